"""A story's contract: its text, its digest, and putting it back after an edit while keeping other edits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from harness.story.data_comments import DATA_COMMENT_START
from harness.story.document import Document, Span, Splice
from harness.story.formats import format_of, read_if_story, read_story
from harness.story.inline import BOX
from harness.story.model import Story
from harness.text import digest

_WHAT_A_FORMATTER_CHANGES = re.compile(r"\s+|(?<=-)-+")
_MOST_LINES_COMPARED = 5000


def contract_digest(story: Story) -> str:
    """Return a digest that changes with the contract, but not with ticks, blank lines or line ends."""
    story = _closed(story)
    lines = [_unticked(line).rstrip() for line in _lines(story.document, story.contract)]
    return digest("\n".join([*lines, *format_of(story).contract_values(story)]))


def contract_text(story: Story) -> str:
    """Return the contract as its author wrote it. A tick is no evidence, so none is shown."""
    text = "".join(map(story.document.source, format_of(story).contract_spans(story)))
    if story.document.sources:
        text += "\n".join(format_of(story).contract_values(story))
    return "\n".join(map(_unticked, text.split("\n")))


def plan_text(story: Story) -> str:
    """Return the story without the loop's own records. A planner's output is part of the plan."""
    skipped = _filled_lines(story.document, _record_spans(story, kept="planner output"))
    lines = []
    for index, line in enumerate(story.document.bare_lines):
        if index not in skipped:
            lines.append(line)
    for source in story.document.sources:
        lines += ["", f"===== {source.name} =====", *source.bare_lines]
    return "\n".join(lines).rstrip("\n")


def is_reworded(old: Story, new: Story) -> bool:
    """Return whether the Goal or the Acceptance Criteria differ between two versions."""
    old, new = _closed(old), _closed(new)
    return (old.goal.split(), _requirement_texts(old)) != (new.goal.split(), _requirement_texts(new))


def is_tampered(original: Story, edited: bytes | None) -> bool:
    """Return whether an edit did more to the contract and the records than tick boxes and reformat."""
    if edited == original.document.data:
        return False
    story = _read_version(original, edited)
    return story is None or _frozen_view(story) != _frozen_view(original)


def only_adds(original: Story, edited: bytes) -> bool:
    """Return whether an edit only asks for more: it adds lines, and no leave to write, record or ruling."""
    story = _read_version(original, edited)
    if story is None or story.problems or contract_digest(story) == contract_digest(original):
        return False
    # Each search goes on where the last one stopped, so the lines must also keep their order.
    new_lines = iter(_words_in(story, _frozen_spans(story)))
    has_every_line = all(line in new_lines for line in _words_in(original, _frozen_spans(original)))
    has_every_check = _check_meanings(original) <= _check_meanings(story)
    return has_every_line and has_every_check and _leeway(story) == _leeway(original)


def restored(original: Story, edited: bytes | None) -> Document:
    """Return the original story with those of the edits that leave its contract and its records alone."""
    if edited == original.document.data:
        return original.document
    story = _read_version(original, edited)
    if story is None:
        return original.document
    merged = _read_version(original, original.document.edited(_harmless_edits(original, story)).data)
    if merged and _frozen_view(merged) == _frozen_view(original):
        return merged.document
    return original.document


def without_records(story: Story) -> bytes:
    """Return a story's file without the loop's records."""
    records = _record_spans(story)
    if not records:
        return story.document.data
    lines = []
    for index, line in enumerate(story.document.lines):
        if not any(index in span for span in records):
            lines.append(line)
    return ("".join(lines).rstrip() + "\n").encode(errors="replace")


def _read_version(original: Story, data: bytes | None) -> Story | None:
    """Read other content for a story's file, or return None if there is none or it can't be read."""
    return read_if_story(data, original.name, original.document.sources)


def _closed(story: Story) -> Story:
    """Return the story as it reads once a fence or a comment that is open at its end has been closed.

    The first record to be appended closes it, and that must not count as a change to the contract.
    """
    document = story.document.closed
    if document is story.document:
        return story
    closed = read_story(document)
    return replace(story, document=document, contract=closed.contract, goal=closed.goal)


def _leeway(story: Story) -> object:
    """Return a value that changes with whatever may make a story easier to meet."""
    records = _words_in(story, _record_spans(story))
    return _header_values(story), story.scope.write, story.scope.changes_tests, records


def _header_values(story: Story) -> object:
    """Return what names and places a story, without the lines that it stands on."""
    places = [place and place.value for place in (story.branch, story.worktree)]
    return story.dialect, story.id, story.kind, places


def _check_meanings(story: Story) -> set[object]:
    """Return what each criterion runs or asserts, without its id and its wording."""
    return {(criterion.steps, criterion.assertions, criterion.kind) for criterion in story.criteria}


def _words_in(story: Story, spans: Sequence[Span]) -> list[str]:
    """Return the lines in these spans, without ticks and what a formatter changes."""
    return [_WHAT_A_FORMATTER_CHANGES.sub("", _unticked(line)) for line in _lines(story.document, spans)]


def _requirement_texts(story: Story) -> list[str]:
    return [requirement.text for requirement in story.requirements]


def _unticked(line: str) -> str:
    return BOX.sub(r"\1[ ]", line)


def _record_spans(story: Story, kept: str | None = None) -> list[Span]:
    """Return the lines of the loop's records, but for the section whose key is `kept`."""
    sections = format_of(story).record_sections(story.document)
    spans = [section.span for section in sections if section.key != kept]
    for index, line in enumerate(story.document.lines):
        if DATA_COMMENT_START in line:
            spans.append(Span(index, index + 1))
    return spans


def _frozen_spans(story: Story) -> list[Span]:
    """Return the lines that a generator may not edit: the contract and the records."""
    return [*format_of(story).contract_spans(story), *_record_spans(story)]


def _frozen_view(story: Story) -> object:
    """Return a value that two versions share if their frozen parts have the same words and meaning."""
    words = _words_in(story, _frozen_spans(story))
    checks = []
    for criterion in story.criteria:
        checks.append((criterion.id, criterion.kind, criterion.expect, criterion.steps, criterion.assertions))
    return words, checks, replace(story.scope, line=None), _header_values(story), story.depends_on


def _lines(document: Document, spans: Sequence[Span]) -> list[str]:
    """Return the lines in these spans that aren't blank, each once and in the order of the file."""
    return [document.lines[index] for index in sorted(_filled_lines(document, spans))]


def _filled_lines(document: Document, spans: Sequence[Span]) -> set[int]:
    """Return the indexes of the lines in these spans that aren't blank."""
    indexes = set()
    for span in spans:
        for index in range(span.start, span.end):
            if document.lines[index].strip():
                indexes.add(index)
    return indexes


def _harmless_edits(original: Story, edited: Story) -> Iterator[Splice]:
    """Yield the edits that touch no frozen line of either version."""
    old, new = original.document.bare_lines, edited.document.bare_lines
    if max(len(old), len(new)) > _MOST_LINES_COMPARED:
        return
    old_frozen = _filled_lines(original.document, _frozen_spans(original))
    new_frozen = _filled_lines(edited.document, _frozen_spans(edited))
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        if old_frozen.isdisjoint(range(start, end)) and new_frozen.isdisjoint(range(new_start, new_end)):
            yield Splice(Span(start, end), edited.document.source(Span(new_start, new_end)))
