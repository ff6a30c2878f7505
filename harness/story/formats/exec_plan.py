"""ExecPlans. Only Validation and Acceptance says what must hold: the other commands are steps of the work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.story.assembly import assemble
from harness.story.criteria.entries import entries_in
from harness.story.criteria.entry import Entry
from harness.story.criteria.reading import offers_commands
from harness.story.document import Document, Span
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.labelled import blocks_under, has_section, with_goal
from harness.story.formats.plan.markdown import IN_A_PLAN
from harness.story.model import Requirement, Scope, Story
from harness.story.outline import Block, Outline, span_of
from harness.story.requirements import numbered, requirements_in_sentences

_VALIDATION = "validation (?:and )?acceptance.*"
_ONLY_LEADS_IN = (
    r"(?is).*\b(?:run|commands?|execute|from the repo\w*|like|output|transcript)\b[^.]*:|[^.]{0,40}:"
)


class ExecPlan(StoryFormat):
    name = "execplan"

    def read(self, document: Document) -> Story | None:
        outline = Outline(document)
        if not has_section(outline, _VALIDATION):
            return None
        entries: list[Entry] = []
        spans = []
        for blocks in blocks_under(outline, _VALIDATION):
            entries += _entries(blocks, outline)
            spans.append(span_of(blocks))
        story = assemble(outline, self.name, Scope(), filter(offers_commands, entries), spans)
        requirements = list(story.requirements)
        for entry in entries:
            requirements += _requirements_in(entry)
        story = replace(story, requirements=numbered(requirements, story.checks))
        return with_goal(story, outline, "purpose.*|big picture")


def _entries(blocks: Sequence[Block], outline: Outline) -> Iterator[Entry]:
    """Yield the section's entries. An ExecPlan may hold no fence, so its commands are indented."""
    as_fenced = []
    for block in blocks:
        if block.kind == "indented":  # A fence would open on the line before.
            block = replace(block, kind="fence", span=Span(block.span.start - 1, block.span.end))
        as_fenced.append(block)
    yield from entries_in(as_fenced, outline, IN_A_PLAN)


def _requirements_in(entry: Entry) -> Iterator[Requirement]:
    """Yield a requirement for each sentence of an entry of prose, but for those that only introduce code."""
    if offers_commands(entry) or entry.is_code:
        return
    for requirement in requirements_in_sentences(entry.text, entry.line):
        if not re.fullmatch(_ONLY_LEADS_IN, requirement.text):
            yield requirement


FORMAT = ExecPlan()
