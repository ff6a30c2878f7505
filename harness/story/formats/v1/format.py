"""enso.story/v1: the contract is in the frontmatter, and the story moves through a lifecycle."""

from dataclasses import replace

from harness.errors import InputError, Problem
from harness.results import FindingKind, Result
from harness.story.data_comments import find_data_comments
from harness.story.document import Document, Section, Span, Splice
from harness.story.formats.format import StoryFormat
from harness.story.formats.v1.entries import (
    RECORD_KEYS,
    add_decision,
    add_evaluation,
    add_iteration,
    decisions,
)
from harness.story.formats.v1.lifecycle import State
from harness.story.formats.v1.lock import contract_problem, seal
from harness.story.formats.v1.position import read_position
from harness.story.formats.v1.reader import SCHEMA, read_v1
from harness.story.formats.v1.sections import require_section
from harness.story.formats.v1.transitions import require_move, transition
from harness.story.frontmatter import fields_by_name, read_frontmatter
from harness.story.model import Story
from harness.story.records import LoopEntry, LoopRecord
from harness.story.rulings import Ruling, with_judgements

_STANDING_ORDER = "standing order: --auto-revise retries OBJECTIVE rejections"
_RAISED_BY_GENERATOR = (FindingKind.DISPUTE, FindingKind.SCOPE_REQUEST)


class V1(StoryFormat):
    name = SCHEMA
    is_native = True
    has_lifecycle = True
    how_to_list_write = "list its files under `scope.write`"

    def read(self, document: Document) -> Story | None:
        schema = fields_by_name(document).get("schema")
        if schema is None or not schema.text.lower().startswith("enso.story"):
            return None
        if schema.text != self.name:
            message = f"the schema {schema.text!r} is not known; use {self.name}, or upgrade enso-harness"
            raise InputError(Problem(message, document.name, schema.span.start + 1))
        return read_v1(document)

    def state(self, document: Document) -> str:
        return read_frontmatter(document).root["state"].text

    def rulings(self, document: Document) -> list[Ruling]:
        return [*super().rulings(document), *map(Ruling, decisions(document))]

    def problems_for_run(self, story: Story) -> list[Problem]:
        if story.problems:
            return []
        problem = contract_problem(story)
        return [problem] if problem else []

    def contract_spans(self, story: Story) -> list[Span]:
        assert story.document.frontmatter is not None
        return [story.document.frontmatter, *story.contract]

    def contract_values(self, story: Story) -> list[str]:
        criteria = [criterion.text for criterion in story.criteria]
        kind = [story.kind] if story.kind else []
        return [*story.scope.write, "", *story.scope.exclude, *criteria, *kind]

    def record_sections(self, document: Document) -> list[Section]:
        own = [section for section in document.sections if section.key in RECORD_KEYS]
        return [*document.records, *own]

    def with_turn_begun(self, document: Document, record: LoopRecord, time: str) -> Document:
        state = read_position(document).state
        if state is State.READY:
            document = transition(document, "start_generation", time=time)
        elif state is State.EVALUATION_REVIEW:
            document = transition(document, "request_revision", time=time, note=_STANDING_ORDER)
        return _with_record(seal(document), record)

    def with_entry(self, story: Story, entry: LoopEntry, time: str) -> Document:
        document = story.document
        if entry.notes is not None and read_position(document).state is State.GENERATING:
            findings = entry.result.findings
            raised = [finding.message for finding in findings if finding.kind in _RAISED_BY_GENERATOR]
            document = add_iteration(document, entry.record.iteration, entry.notes, entry.files, raised)
            document = transition(document, "submit_generation", time=time)
        if entry.evaluated:
            document = add_evaluation(document, replace(entry.evaluated, history=entry.result.history), time)
            if read_position(document).state is State.EVALUATING:
                document = transition(document, "submit_evaluation", time=time, note=entry.evaluated.status)
        return with_judgements(_with_record(seal(document), entry.record), entry.judged)

    def with_ruling(self, document: Document, ruling: Ruling) -> Document:
        settled = replace(ruling, text="").as_markdown()
        return add_decision(document, "ruling", ruling.text, time=ruling.time, extra=settled)

    def with_loop_retired(self, document: Document) -> Document:
        return document  # The next record takes the place of the last.

    def require_completable(self, document: Document) -> None:
        require_move(document, read_position(document), "mark_done")

    def marked_complete(self, story: Story, result: Result, time: str) -> Document:
        document = add_decision(story.document, "mark_done", "Verified by enso done.", time=time)
        return transition(document, "mark_done", time=time)


def _with_record(document: Document, record: LoopRecord) -> Document:
    """Put the loop's data comment in place of the last one, or at the top of Evidence."""
    earlier = find_data_comments(document, "loop")
    if earlier:
        return document.edited([Splice(earlier[-1].span, record.as_line())])
    evidence = require_section(document, "Evidence")
    return document.edited([document.inserting(evidence.body.start, record.as_line())])


FORMAT = V1()
