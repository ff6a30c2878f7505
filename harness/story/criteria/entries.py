"""Divide verification blocks into entries, each of which becomes one criterion.

A line with a box is never lost: it is an entry, or it gives its box to the first check below it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from harness.shell.parser import outside_quotes
from harness.story.criteria.assertions import assertions_in
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.labels import (
    EXPECTED,
    RUN,
    box_of,
    claim_of,
    has_command,
    is_manual,
    is_title,
    own_text,
    split_id,
    split_paragraphs,
)
from harness.story.criteria.pairs import fence_on_one_line, joined_text, line_entry, pair_at, read_pair
from harness.story.inline import first_code_in, outside_code, plain
from harness.story.outline import Block, Outline, descendants

# An HTML tag, or a whole summary, which is only a title.
_HTML_TAG = r"<summary>[^<]{0,300}</summary>|</?[A-Za-z][\w-]*+(?:\s[^<>]{0,300})?/?>"
# A line of a fence that checks nothing: `echo "Step 1"`, `set -e`.
_DECORATION = r"""echo(?: "[^"$`]*"| '[^']*'| [\w =-]*)?|set -[\w -]+"""
# A nested line that is about the command above it: "Should print `make all`".
_DESCRIBES_OUTPUT = r"(?i)(?:should |must )?(?:prints?|outputs?|shows?|returns?|contains?|note|if)\b"
# A paragraph about the checks: "Note: ...", "Run these from the root", "All checks must pass".
_REMARK = (
    r"(?i)(?:note|nb|tip|source)\**:"
    r"|(?:run|execute) (?:these|the following|each|every|all|everything|them|from)\b"
    r"(?:(?! and | to (?:verify|confirm|check) )[^`]){0,80}$"
    r"|(?:all|each|every)(?: of)?(?: the)? (?:these|following|checks?|commands?)(?: \w+){0,2} "
    r"(?:(?:must|should) (?:pass|succeed|exit 0)|(?:are |is )?runs? from)[^`,]{0,50}$"
)
# What makes a few words a statement, and not a name such as "Backend".
_VERB_OR_DENIAL = r"\b(?:is|are|has|no|not|\w+ed)\b"

# Kinds of column in a table, by their titles in lower case.
_COMMAND_COLUMN = r"command|cmd"
_METHOD_COLUMN = r"\brun\b|\bhow\b|method|verif"
_EXPECTED_COLUMN = r"expect|pass(?:es)? ?(?:_| )?(?:when|if|crit|cond)|success|outcome|signal|result|output"
_EVIDENCE_COLUMN = r"^(?:results?|evidence|actual\b.*|observed)$"
_IGNORED_COLUMN = r"^(?:#|id|no\.?|status|done|purpose|why|notes?|owner|when|applies.*|type|requirements?|)$"
# A grep with basic regular expressions: not egrep or fgrep, and without -E, -P or -F.
_BASIC_GREP = r"(?<![ef])grep (?!(?:-\w+ )*-\w*[EPF])"


@dataclass(frozen=True)
class _Cell:
    """A cell of a table, with the title of its column in lower case."""

    title: str
    text: str

    @property
    def is_titled_as_command(self) -> bool:
        if re.search(_COMMAND_COLUMN, self.title):
            return True
        return bool(re.search(_METHOD_COLUMN, self.title)) and "`" in self.text

    @property
    def is_titled_as_expectation(self) -> bool:
        return bool(re.search(_EXPECTED_COLUMN, self.title)) and "command" not in self.title


def entries_in(blocks: Sequence[Block], outline: Outline, around: Surroundings) -> Iterator[Entry]:
    """Yield the entries of some blocks, each with what the headings and titles above it say."""
    blocks = split_paragraphs(blocks)
    section = around
    index = 0
    while index < len(blocks):
        block = blocks[index]
        if index and block.kind == "paragraph" and blocks[index - 1].kind == "item":
            around = replace(around, claim=section.claim)  # a title's claim ends with its list
        pair_length = pair_at(blocks, index)
        if pair_length:
            yield read_pair(blocks[index : index + pair_length], around)
            index += pair_length
            continue
        if block.kind == "heading":
            section = replace(section, manual=is_manual(block.text))
            around = section
        elif index + 1 < len(blocks) and _is_title_of(block, blocks[index + 1]):
            around = _under_title(block.text, section)
        else:
            yield from _block_entries(block, outline, around)
            if block.kind != "item":
                around = replace(around, claim=section.claim)
        index += 1


def _is_title_of(block: Block, following: Block) -> bool:
    """Return whether a block is only a title for the checks that follow it."""
    if block.kind != "paragraph" or box_of(block) or not is_title(block.text.strip()):
        return False
    has_content = following.kind not in ("heading", "paragraph") or has_command(following.text)
    return has_content and not has_command(block.text)


def _under_title(title: str, around: Surroundings) -> Surroundings:
    return replace(around, claim=claim_of(title), manual=around.manual or is_manual(title))


def _block_entries(block: Block, outline: Outline, around: Surroundings) -> Iterator[Entry]:
    if block.kind == "item":
        yield from _item_entries(block, outline, around)
    elif block.kind == "paragraph":
        entry = line_entry(block, around)
        if entry.text:
            is_remark = not entry.box and re.match(_REMARK, entry.text.lstrip("*_[> ")) is not None
            yield replace(entry, is_remark=is_remark)
    elif block.is_code:
        yield from _code_entries(block, outline, around)
    elif block.kind == "table":
        yield from _table_entries(block, outline.lines, around)
    elif block.kind == "html":
        inner = outline.fragment(_html_as_markdown(block.text), block.span.start)
        yield from entries_in(inner, outline, around)


def _html_as_markdown(html: str) -> str:
    """Return the same lines with list items and code spans in Markdown, and with no other tags."""
    text = re.sub(r"</?code>", "`", html.replace("<li>", "- "))
    text = re.sub(_HTML_TAG, lambda tag: "\n" * tag[0].count("\n"), text)
    # What is still raw HTML after that would be read for ever.
    return re.sub(r"<(?=[!?/A-Za-z])", "‹", text)


def _code_entries(code: Block, outline: Outline, around: Surroundings) -> Iterator[Entry]:
    """Yield the entries of a fence or an indented block, which may be a list that is indented too far."""
    from harness.story.criteria.fences import calls_in, is_shell  # most stories have no fence

    if code.kind == "indented" and re.match(r"[-*+] |\d+[.)] ", code.text):
        unindented = re.sub(r"(?m)^[ \t]+", "", code.text)
        yield from entries_in(outline.fragment(unindented, code.span.start), outline, around)
    elif is_shell(code.info, code.text):
        for offset, call in calls_in(code.text):
            if not re.fullmatch(_DECORATION, call.command):
                yield Entry(code.text_line + offset, "", around, (call,))
    elif not around.cautious and code.text.strip():
        yield Entry(code.line, fence_on_one_line(code), around, is_code=True)


def _item_entries(item: Block, outline: Outline, around: Surroundings) -> Iterator[Entry]:
    """Yield the entries of a list item. What is nested in it is detail, or else further checks."""
    children = split_paragraphs(item.children)
    if not children or children[0].kind != "paragraph":
        yield from entries_in(children, outline, around)
        return
    entry, nested = line_entry(children[0], around), children[1:]
    if not nested:
        if entry.text:
            yield entry
    elif not entry.text or _only_names_checks(entry, nested):
        yield from _entries_named_by(entry, nested, outline)
    else:
        details, checks = _split_details(nested)
        yield _with_details(entry, details)
        yield from entries_in(checks, outline, around)


def _only_names_checks(entry: Entry, nested: list[Block]) -> bool:
    """Return whether an item only names the checks nested in it, and so is none itself."""
    if has_command(entry.text) or assertions_in(entry.text):
        return False
    commands = [_holds_command(block) for block in nested]
    has_boxes = _holds_box(nested)
    is_procedure = nested[0].kind == "fence" or any(RUN.match(own_text(block)) for block in nested)
    if any(commands) and (is_title(entry.text) or is_procedure):
        return True
    if all(commands) and not has_boxes:
        return True
    is_name = len(entry.text.split()) <= 3 and not re.search(_VERB_OR_DENIAL, entry.text)
    return entry.box is None and (has_boxes or any(commands)) and (is_name or is_title(entry.text))


def _entries_named_by(entry: Entry, nested: list[Block], outline: Outline) -> Iterator[Entry]:
    """Yield the checks nested in an item. The first takes the item's box and id, unless it has its own."""
    id, title = split_id(entry.text)
    inner = entries_in(nested, outline, _under_title(title, entry.around))
    first = next(inner, None)
    if first is None:
        if entry.text:
            yield entry
        return
    if entry.box and not first.box:
        first = replace(first, line=entry.line, box=entry.box)
    if not first.id:
        first = replace(first, id=id)
    yield first
    yield from inner


def _split_details(nested: list[Block]) -> tuple[list[Block], list[Block]]:
    """Return the nested blocks that only say more of their item, and those that are checks of their own."""
    details, checks = [], []
    follows_check = False
    for block in nested:
        # An `Expected:` belongs to the block above it.
        if _is_own_check(block) or (follows_check and EXPECTED.match(own_text(block))):
            checks.append(block)
            follows_check = True
        else:
            details.append(block)
            follows_check = False
    return details, checks


def _with_details(entry: Entry, details: list[Block]) -> Entry:
    """Return the entry with its details: as what its command is to do, or else as more of its text."""
    if not details:
        return entry
    if has_command(entry.text):
        return replace(entry, expected=joined_text(details))
    separator = " " if entry.text.endswith(":") else " — "
    return replace(entry, text=entry.text + separator + joined_text(details))


def _is_own_check(block: Block) -> bool:
    """Return whether a nested block has a box, an assertion, or a command that isn't only quoted output."""
    if _holds_box([block]) or assertions_in(own_text(block)):
        return True
    return _holds_command(block) and not re.match(_DESCRIBES_OUTPUT, own_text(block))


def _holds_box(blocks: list[Block]) -> bool:
    return any(map(box_of, descendants(blocks)))


def _holds_command(block: Block) -> bool:
    """Return whether a block gives a command at any depth, other than in an `Expected:`."""
    return not EXPECTED.match(own_text(block)) and any(map(_gives_command, descendants([block])))


def _gives_command(block: Block) -> bool:
    """Return whether a block is itself a fence of shell, or a paragraph with a command."""
    if block.kind == "fence":
        from harness.story.criteria.fences import is_shell  # most stories have no fence

        return is_shell(block.info, block.text)
    if block.kind != "paragraph":
        return False
    text = own_text(block)
    if not text or EXPECTED.match(text):
        return False
    return bool(RUN.match(text)) or has_command(text)


def _table_entries(table: Block, lines: Sequence[str], around: Surroundings) -> Iterator[Entry]:
    """Yield an entry for each row of a table, in which the title of a column says what its cells are.

    In a plan, a table of results is a record of what once happened, and gives none.
    """
    header, *rows = table.children
    titles = [plain(cell[:100]).lower() for cell in _cells(lines[header.span.start])[:50]]
    if around.cautious and any(re.search(_EVIDENCE_COLUMN, title) for title in titles):
        return
    for row in rows:
        cells = _cells(lines[row.span.start])
        if any(cells):
            yield _row_entry(row.line, titles, cells, around)


def _row_entry(line: int, titles: list[str], texts: list[str], around: Surroundings) -> Entry:
    """Return the entry for a row. The cells that have no other part say what the command proves."""
    id = _row_id(texts)
    cells = []
    for title, text in zip_longest(titles, texts, fillvalue=""):
        if text.strip("-–— ") and text.strip("*_` ") != id:
            cells.append(_Cell(title, text))
    expected = [cell.text for cell in cells if cell.is_titled_as_expectation]
    others = [cell for cell in cells if cell.text not in expected]
    command = _command_cell(others)
    if command is None:
        return Entry(line, " — ".join(cell.text for cell in cells), around, id=id)
    claims = []
    for cell in others:
        if cell is not command and not re.search(_IGNORED_COLUMN, cell.title):
            claims.append(cell.text)
    in_row = Surroundings(
        ": ".join(claims), around.manual, around.cautious, trusted=command.is_titled_as_command
    )
    return Entry(line, command.text, in_row, expected="; ".join(expected), id=id)


def _row_id(cells: list[str]) -> str | None:
    """Return the check id in one of a row's first two cells."""
    for cell in cells[:2]:
        text = cell.strip("*_` ")
        if re.fullmatch(r"V\d{1,6}", text):
            return text
    return None


def _command_cell(cells: list[_Cell]) -> _Cell | None:
    """Return the cell that holds the command: by its column's title, or else by opening with code."""
    for cell in cells:
        if cell.is_titled_as_command:
            return cell
    for cell in cells:
        if cell.text.startswith("`"):
            return cell
    return None


def _cells(line: str) -> list[str]:
    """Split a row into cells. Markdown would also split at a bare `|` in a command, and cut it short."""
    row = line.strip().lstrip("> ")
    cells = []
    start = 0
    for bar in re.finditer(r"(?<!\\)\|", outside_code(row)):
        if bar.start() > 0:
            cells.append(_unescape_bars(row[start : bar.start()].strip()))
        start = bar.end()
    last = row[start:].strip()
    if last:
        cells.append(_unescape_bars(last))
    return cells


def _unescape_bars(cell: str) -> str:
    """Turn each `\\|` into `|`, except in a basic grep's quoted pattern, where it means "or" as it stands."""
    code = first_code_in(cell)
    if "\\|" not in code or not re.search(_BASIC_GREP, code):
        return cell.replace("\\|", "|")
    unquoted = outside_quotes(code.replace("\\|", "\0\0"))

    def bar_for(escape: re.Match[str]) -> str:
        return "|" if unquoted[escape.start()] == "\0" else escape[0]

    return cell.replace(code, re.sub(r"\\\|", bar_for, code))
