"""The sections that every v1 story has: finding one, reading its items, and adding to what is there."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from harness.errors import InputError, Problem
from harness.story import escaping
from harness.story.document import Document, Section, Span, Splice
from harness.story.headings import key_of
from harness.story.inline import without_marker
from harness.story.outline import Outline

INTENT = ("Goal", "Non-Goals", "Constraints")
"""These are the part of the contract that is prose."""
MIRRORS = ("Acceptance Criteria", "Verification Contract", "Context Scope")
"""These repeat the frontmatter for a reader, and decide nothing."""
RECORDS = ("Generator Iterations", "Evaluator Results", "Human Decisions", "Evidence", "Transition Log")
REQUIRED = (*INTENT, *MIRRORS, "Planner Output", *RECORDS)

# An id such as `V1` or `**AC-2:**` that opens an item or a table's row, and what sets it off.
_OPENING_ID = re.compile(r"[|\s*_`]*([A-Za-z]+[-_]?\d[\w.-]*?)[*_`]*[.:)]?[*_]*(?:[\s|]+(?:[-–—:]\s)?|$)")


@dataclass(frozen=True)
class BodyItem:
    """The body's copy of a criterion in the frontmatter."""

    id: str | None
    text: str
    line: int
    has_box: bool


def find_section(document: Document, title: str) -> Section | None:
    """Return the outermost section of that title, since a plan may have a `#### Evidence` of its own."""
    key = key_of(title)
    named = [section for section in document.sections if section.key == key]
    return min(named, key=lambda section: section.level, default=None)


def require_section(document: Document, title: str) -> Section:
    """Return the section of that title. Raise InputError if it is missing."""
    section = find_section(document, title)
    if section is None:
        raise InputError(missing_section(document, title))
    return section


def missing_section(document: Document, title: str) -> Problem:
    """Return the problem of a missing section, at the line where it belongs."""
    line = len(document.lines)
    for later_title in REQUIRED[REQUIRED.index(title) :]:
        later = find_section(document, later_title)
        if later:
            line = later.span.start + 1
            break
    return Problem(f"the section `## {title}` is missing; add it, even if it is empty", document.name, line)


def subsections(document: Document, parent: Section) -> list[Section]:
    return [section for section in document.sections if section.span.start in parent.body]


def body_items(outline: Outline, title: str) -> list[BodyItem]:
    """Return the list items and table rows of a section. An item's text runs on to the next item."""
    section = find_section(outline.document, title)
    if section is None:
        return []
    items = []
    end = section.body.end
    for index in reversed(range(section.body.start, section.body.end)):
        if index in outline.fenced:
            continue
        item = _item_at(outline, Span(index, end))
        if item:
            items.append(item)
            end = index
    return items[::-1]


def _item_at(outline: Outline, span: Span) -> BodyItem | None:
    """Return the item that fills a span, if its first line opens one."""
    line = outline.lines[span.start]
    text = without_marker(line)
    marker = line[: len(line) - len(text)]
    named = _OPENING_ID.match(text)
    if named and (marker.strip() or text.startswith(("|", "*"))):
        id, text = named[1], text[named.end() :]
    elif marker.strip() and not marker.startswith("  "):
        id = None
    else:
        return None
    text = "\n".join([text, *outline.lines[span.start + 1 : span.end]]).strip()
    return BodyItem(id, text, span.start + 1, has_box="[" in marker)


def last_table(document: Document, section: Section) -> Span | None:
    """Return the lines of the section's last table that isn't in a list or a quote."""
    for token in reversed(document.tokens):
        if token.type == "table_open" and token.level == 0 and token.map and token.map[0] in section.body:
            return Span(*token.map)
    return None


def add_block(document: Document, section: Section, block: str) -> Splice:
    """Return a splice that puts Markdown at the end of a section."""
    return document.inserting(section.span.end, block)


def add_rows(document: Document, section: Section, rows: Sequence[Mapping[str, object]]) -> Splice:
    """Return a splice that adds rows to the section's table, or adds a new table if they don't fit that."""
    table = last_table(document, section)
    if table:
        columns = [key_of(cell) for cell in document.lines[table.start].strip().strip("|").split("|")]
        has_columns = set(map(key_of, rows[0])) <= set(columns)
        below = document.lines[table.end : section.span.end]
        has_stray_rows = any(line.lstrip().startswith("|") for line in below)
        if has_columns and not has_stray_rows:
            old = "".join(f"{line.rstrip()}\n" for line in document.lines[table.start : table.end])
            added = _rows_in_order(rows, columns)
            if old == escaping.aligned(old):  # A formatter has been here, and would want it so again.
                return Splice(table, escaping.aligned(old + added))
            return Splice(Span(table.end, table.end), added)
    return add_block(document, section, escaping.table(list(rows[0]), [row.values() for row in rows]))


def _rows_in_order(rows: Sequence[Mapping[str, object]], columns: list[str]) -> str:
    """Return the rows' lines, in a table's own order of columns."""
    lines = []
    for row in rows:
        cells = dict(zip(map(key_of, row), row.values(), strict=True))
        lines.append(escaping.row(cells.get(column, "") for column in columns))
    return "".join(lines)


def add_items(document: Document, section: Section, items: Iterable[str]) -> Splice:
    """Return a splice that adds lines to the section's list, but for those that it has."""
    lines = document.lines
    present = set(map(str.strip, lines[section.body.start : section.body.end]))
    block = "".join(f"{item}\n" for item in items if item not in present)
    end = document.end_of_text(section)
    if block and not lines[end - 1].startswith("- "):
        return add_block(document, section, block)
    return Splice(Span(end, end), block)
