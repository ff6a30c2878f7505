"""Keep a story within its size limit as a loop adds to it. The logs hold whatever is left out."""

from collections.abc import Sequence
from dataclasses import replace

from harness.errors import CouldNotRun, Problem
from harness.results import Finding, Result
from harness.story.document import MAX_STORY_BYTES, Document, Splice
from harness.story.formats import format_of
from harness.story.model import Story
from harness.story.records import LoopEntry
from harness.text import one_line

ROOM_FOR_RECORDS = 16 << 10
"""What a story must have to spare when a loop begins."""

_KEPT_WHEN_BRIEF = 3
_EXPENDABLE_SECTIONS = ("execution notes", "evaluation result", "loop paused")


def with_entry_that_fits(story: Story, entry: LoopEntry, time: str) -> Document:
    """Record a verdict. If it doesn't fit, older entries make way for it, and then it is made brief."""
    story_format = format_of(story)
    document = story_format.with_entry(story, entry, time)
    if _fits(document):
        return document

    removals = []
    for section in story.document.records:
        if section.key.startswith(_EXPENDABLE_SECTIONS):
            removals.append(Splice(section.span, ""))
    story = replace(story, document=story.document.edited(removals))
    document = story_format.with_entry(story, entry, time)
    if _fits(document):
        return document

    return require_fit(story_format.with_entry(story, _brief_entry(entry), time))


def require_fit(document: Document) -> Document:
    """Return the document, or raise CouldNotRun if it is over the limit."""
    if not _fits(document):
        message = f"the story has no room left under its limit of {MAX_STORY_BYTES:,} bytes; shorten it"
        raise CouldNotRun(Problem(message, document.name))
    return document


def _fits(document: Document) -> bool:
    return len(document.data) <= MAX_STORY_BYTES


def _brief_entry(entry: LoopEntry) -> LoopEntry:
    """Return an entry with only its first few files, checks and findings, and without their output."""
    record = replace(entry.record, findings=_without_details(entry.record.findings))
    entry = replace(entry, record=record, files=entry.files[:_KEPT_WHEN_BRIEF])
    if entry.notes:
        entry = replace(entry, notes=one_line(entry.notes))
    if entry.evaluated:
        entry = replace(entry, evaluated=_brief_result(entry.evaluated))
    if not entry.result.accepted:  # An accepted result needs all its checks, to tick their boxes.
        entry = replace(entry, result=_brief_result(entry.result))
    return entry


def _brief_result(result: Result) -> Result:
    findings = _without_details(result.findings[:_KEPT_WHEN_BRIEF])
    return replace(result, checks=result.checks[:_KEPT_WHEN_BRIEF], findings=findings, notes=(), honoured=())


def _without_details(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(replace(finding, detail="") for finding in findings)
