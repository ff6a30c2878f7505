"""The story formats, and reading a document in whichever it is written."""

import re
from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import InputError, Problem
from harness.story.criteria.reading import MAX_CHECKS, too_many_checks
from harness.story.document import Document, Span, Splice
from harness.story.formats.format import StoryFormat
from harness.story.model import Story

if TYPE_CHECKING:
    from harness.story.rulings import Ruling

FORMATS = {
    "v1.format": r"enso\.story",
    "ralph": r"\.json$",
    "task_master": r"\.json$",
    "gherkin": r"\.feature$",
    "classic": "",
    "openspec": r"(?:spec|proposal)\.md$",
    "kiro": r"(?:requirements|bugfix)\.md$",
    "spec_kit": r"spec\.md$",
    "task_list": r"tasks\.md$",
    "backlog": r":begin -->|task-\d",
    "bmad": "dev agent record|dev notes|tasks",
    "exec_plan": "validation",
    "claude_plan": r"\.claude/plans/|# plan:",
    "issue": "",
    "plan.reader": "",
}
"""Each format's module, in the order in which they are tried. `plan` takes any Markdown, so it comes last.

A module is imported only if the regex beside it is found, in any case, in the document or the names of its
files. It defines `FORMAT`.
"""

_LINES_FOR_TOO_MANY_CHECKS = 5 * MAX_CHECKS
_VERIFICATION_HEADING = re.compile(r"(?i)#+ verification:?\s*")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) (?:\[.\] )?[\w`]")

_by_name: dict[str, StoryFormat] = {}


def read_story(document: Document) -> Story:
    """Read a story. The result depends on the document's text and name alone.

    One with no criterion or no Write path is returned too: what is needed depends on the command.
    """
    if not document.text.strip():
        message = "the file is empty; write a story in it, or run `enso new`"
        raise InputError(Problem(message, document.name, 1))
    _refuse_too_many_checks(document)
    return _read_in_any_format(document)


def read_if_story(data: bytes | None, name: str, sources: tuple[Document, ...] = ()) -> Story | None:
    """Read a story from bytes, or return None if there are none or they can't be read."""
    if data is None:
        return None
    try:
        return read_story(Document(data, name, sources))
    except InputError:
        return None


def format_of(story: Story) -> StoryFormat:
    """Return the format that a story was read in."""
    return _by_name[story.dialect]


def read_rulings(story: Story) -> "list[Ruling]":
    """Return people's rulings on a story, in order."""
    return format_of(story).rulings(story.document)


def load_format(module: str) -> StoryFormat:
    """Import one of `FORMATS` and return its format, which `format_of` can then find by its name."""
    story_format: StoryFormat = import_module(f"{__name__}.{module}").FORMAT
    _by_name[story_format.name] = story_format
    return story_format


def _read_in_any_format(document: Document) -> Story:
    """Read a document in the first format that takes it."""
    names = [file.name for file in (document, *document.sources)]
    text = "\n".join([*names, document.text]).lower()
    for module, marker in FORMATS.items():
        if not re.search(marker, text, re.MULTILINE):
            continue
        story = load_format(module).read(document)
        if story:
            return story
    raise AssertionError("the last format reads any document")


def _refuse_too_many_checks(document: Document) -> None:
    """Refuse a huge list of checks early: to parse a hundred thousand lines takes seconds."""
    if len(document.lines) <= MAX_CHECKS:
        return
    items = None
    for number, line in enumerate(document.lines, 1):
        if line.startswith(("#", "```", "~~~", "<")):
            items = 0 if _VERIFICATION_HEADING.fullmatch(line) else None
        elif items is not None and _LIST_ITEM.match(line):
            items += 1
            if items > MAX_CHECKS:
                raise too_many_checks(document.name, number)
    # Checks in any other shape show in the document's opening, unless that cuts its frontmatter short.
    opening_end = _LINES_FOR_TOO_MANY_CHECKS
    is_cut_in_frontmatter = document.frontmatter and document.frontmatter.end >= opening_end
    if len(document.lines) > 2 * opening_end and not is_cut_in_frontmatter:
        _read_in_any_format(document.edited([Splice(Span(opening_end, len(document.lines)), "")]))
