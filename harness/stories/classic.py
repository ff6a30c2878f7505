"""The classic dialect: Goal, Acceptance Criteria, Context Scope and Verification, at any heading level."""

import re
from collections.abc import Iterable, Sequence

from harness.stories.criteria.entries import Entry, entries_in
from harness.stories.criteria.reading import read_criteria
from harness.stories.document import Section, Span
from harness.stories.header import read_header
from harness.stories.inline import MARKER
from harness.stories.model import Dialect, Scope, Story
from harness.stories.outline import Outline, merged
from harness.stories.scope import read_scope

_NUMBER = r"(?:\d+ ){0,3}"
GOAL = re.compile(rf"{_NUMBER}(?:goals?|objective)")
ACCEPTANCE = re.compile(rf"{_NUMBER}acceptance criteria(?: .*)?")
_SCOPE = re.compile(rf"{_NUMBER}(?:context |file )?scope")
_VERIFICATION = re.compile(rf"{_NUMBER}verifications?(?: (?:plan|steps|checks|commands|contract))?")


def is_classic(outline: Outline) -> bool:
    return any(each.key.endswith("context scope") for each in outline.sections)


def read_classic(outline: Outline) -> Story:
    scopes = [section.span for section in outline.outermost(_SCOPE)]
    spans = [section.span for section in outline.outermost(_VERIFICATION)]
    blocks = [block for block in outline.blocks if any(block.span.start in span for span in spans)]
    return assemble(
        outline, Dialect.CLASSIC, read_scope(outline, scopes), entries_in(blocks), [*scopes, *spans]
    )


def assemble(
    outline: Outline, dialect: Dialect, scope: Scope, entries: Iterable[Entry], spans: Iterable[Span]
) -> Story:
    """A story from its scope and entries, which were read in `spans`."""
    header = read_header(outline)
    goals, acceptance = outline.outermost(GOAL), outline.outermost(ACCEPTANCE)
    criteria, problems = read_criteria(entries, outline.document.name)
    return Story(
        document=outline.document,
        dialect=dialect,
        id=header.id,
        title=header.title,
        goal="\n\n".join(outline.text(section.body) for section in goals),
        acceptance=_items(outline, acceptance),
        scope=scope,
        criteria=criteria,
        contract=merged([*header.spans, *spans, *(section.span for section in (*goals, *acceptance))]),
        branch=header.branch,
        worktree=header.worktree,
        depends_on=header.depends_on,
        problems=problems,
    )


def _items(outline: Outline, sections: Sequence[Section]) -> tuple[str, ...]:
    """Each list item or paragraph, on one line and without its box."""
    items: list[list[str]] = []
    for section in sections:
        previous = ""
        for line in outline.lines[section.body.start : section.body.end]:
            text = MARKER.sub("", line, count=1).strip()
            if text and (not previous or text != line.strip()):
                items.append([])
            if text:
                items[-1].append(text)
            previous = text
    return tuple(map(" ".join, items))
