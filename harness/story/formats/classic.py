"""The classic format: Goal, Acceptance Criteria, Context Scope and Verification, at any heading level."""

import re
from collections.abc import Iterator

from harness.errors import Problem
from harness.story.assembly import assemble
from harness.story.criteria.entries import entries_in
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.labels import box_of
from harness.story.criteria.reading import read_criteria
from harness.story.document import Document, Span
from harness.story.formats.format import StoryFormat
from harness.story.headings import english_key, key_pattern
from harness.story.model import Criterion, Story
from harness.story.outline import Block, Outline
from harness.story.scope import read_scope

NOT_CHECKS = re.compile(
    r"risks?(?: .*)?|reflection|rollback(?: .*)?|troubleshooting"
    r"|(?:(?:verification|test|run|implementation|execution) )?(?:notes?|results?|logs?|evidence)"
)
"""The key of a subsection that tells of the checks, and holds none."""

_SCOPE = key_pattern("context scope")
_LOOSE_SCOPE = key_pattern("(?:file )?scope")
_VERIFICATION = key_pattern(
    r"(?:automated |manual |final |additional |more )?verifications?"
    r"(?: (?:plan|steps|checks|checklist|commands|contract|criteria|continued|automated|manual|\d+))?"
)
_WRITE_LABEL = r"(?i)(?:[-*+] )?(?:\*\*|__)write(?::(?:\*\*|__)|(?:\*\*|__):)"
_VERIFICATION_LABEL = r"(?i)(?:\*\*|__)?verification:?(?:\*\*|__)?:?\s*$"


class Classic(StoryFormat):
    name = "classic"
    is_native = True
    how_to_list_write = "list its files under `**Write:**`"

    def read(self, document: Document) -> Story | None:
        outline = Outline(document)
        if not _is_classic(outline):
            return None
        scopes = scope_spans(outline)
        checks = _verification_spans(outline)
        scope = read_scope(outline, scopes)
        return assemble(outline, self.name, scope, _entries(outline, checks), [*scopes, *checks])


FORMAT = Classic()


def verification_criteria(document: Document) -> tuple[tuple[Criterion, ...], tuple[Problem, ...]]:
    """Read only the Verification of a file, which need be no story. Also return what is written wrongly."""
    outline = Outline(document)
    return read_criteria(_entries(outline, _verification_spans(outline)), document.name)


def _is_classic(outline: Outline) -> bool:
    """Return whether it has a section of the template, or Verification with a story's title or a scope."""
    for section in outline.sections:
        if section.key.endswith(("context scope", "approach verification plan")):
            return True
    if not outline.outermost(_VERIFICATION):
        return False
    first = outline.sections[0]
    if re.match(r"story \d", first.key) and "STORY-" in first.title:
        return True
    return bool(scope_spans(outline))


def scope_spans(outline: Outline) -> list[Span]:
    """Return where the scope is: Context Scope, else Scope with a Write list, else a `**Write:**` label."""
    sections = outline.outermost(_SCOPE)
    if sections:
        return [section.span for section in sections]
    candidates = []
    for section in outline.outermost(_LOOSE_SCOPE):
        if "write" in outline.text(section.body).lower():
            candidates.append(section.span)
    if candidates:
        return [span for span in candidates if read_scope(outline, [span]).write]
    return _labelled_spans(outline, _WRITE_LABEL)


def _verification_spans(outline: Outline) -> list[Span]:
    """Return the Verification sections or, without one, what follows a `**Verification:**` label."""
    sections = outline.outermost(_VERIFICATION)
    if sections:
        return [section.span for section in sections]
    return _labelled_spans(outline, _VERIFICATION_LABEL)


def _labelled_spans(outline: Outline, label: str) -> list[Span]:
    """Return the span from the first line that opens with the label to the next heading, if there is one."""
    pattern = re.compile(label)
    for index, line in enumerate(outline.lines):
        if pattern.match(line) and index not in outline.fenced:
            return [Span(index, _next_heading(outline, index))]
    return []


def _next_heading(outline: Outline, index: int) -> int:
    for section in outline.document.sections:
        if section.span.start > index:
            return section.span.start
    return len(outline.lines)


def _entries(outline: Outline, spans: list[Span]) -> Iterator[Entry]:
    for span in spans:
        yield from entries_in(_blocks_with_checks(outline, span), outline, Surroundings())


def _blocks_with_checks(outline: Outline, span: Span) -> list[Block]:
    """Return the blocks in a span. Of a subsection of notes or results, only the items with a box count."""
    inside = outline.blocks_in(span)
    heading_keys = {}
    for block in inside:
        if block.kind == "heading":
            heading_keys[block.line] = english_key(block.text[:200])
    # Beside a Verification of their own, as in a "Verification Plan", Steps are steps of the work.
    has_inner_verification = len(list(filter(_VERIFICATION.fullmatch, heading_keys.values()))) > 1

    blocks = []
    skipped_level = None  # The level of the heading whose subsection is being passed over.
    is_work = False
    for block in inside:
        if block.kind == "heading" and (skipped_level is None or block.level <= skipped_level):
            key = heading_keys[block.line]
            is_work = has_inner_verification and key == "steps"
            skipped_level = block.level if is_work or NOT_CHECKS.fullmatch(key) else None
        if skipped_level is None or (box_of(block) and not is_work):
            blocks.append(block)
    return blocks
