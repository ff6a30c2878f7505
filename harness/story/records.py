"""What a story carries of its loop, so that the loop can resume from the story alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from harness import stored
from harness.results import Finding, Reason, Result, Status
from harness.story.data_comments import data_comment, read_data_comments
from harness.story.document import Document
from harness.story.machine_paths import without_machine_paths
from harness.story.objections import Objection
from harness.story.rulings import Ruling

LoopStatus = Literal["RUNNING", "ACCEPTED", "ESCALATED", "EXHAUSTED"]

_LABELLED_WORD = re.compile(r"\*\*([\w ]+):\*\*[ \t]*(\w*)")


@dataclass(frozen=True)
class FileEdit:
    """A file that the work changed. `before` and `after` are git's `MODE ID`, or None for no file."""

    path: str
    before: str | None
    after: str | None
    doubt: str = ""
    """Why undoing it might undo a person's work."""


@dataclass(frozen=True)
class LogRow:
    """A line of the iteration log."""

    number: int
    summary: str
    verdict: Status
    tier: str = ""
    finding: str = ""


@dataclass(frozen=True)
class LoopRecord:
    """Where a loop stood at its last verdict."""

    id: str
    """Empty for a Loop State that another tool wrote."""
    invoked: str
    max_iterations: int
    status: LoopStatus = "RUNNING"
    reason: Reason | None = None
    iteration: int = 0
    """The last one that was evaluated."""
    floor: int = 0
    """The iteration after which the present allowance of iterations began."""
    serial: int = 0
    """Counts the verdicts written, so that a journal can tell whether it is this story's."""
    story: str = ""
    """Its path from the project root."""
    base: str | None = None
    """HEAD when the loop began."""
    contract: str = ""
    """The contract's digest."""
    frozen: dict[str, str] = field(default_factory=dict)
    """The digest of each settings file and convention doc that the loop is held to."""
    reviewed_digest: str = ""
    """A digest of the files in Write, if they have been reviewed as they stood at the last verdict."""
    rulings: tuple[str, ...] = ()
    """The digests of the rulings that the loop has acted on."""
    findings: tuple[Finding, ...] = ()
    strays: tuple[FileEdit, ...] | None = ()
    """The stray writes, and the edits to uncommitted work. None when there are too many to list."""
    rows: tuple[LogRow, ...] = ()
    has_held_out: bool = False
    """Whether it has held-out checks. A story never says where they are."""
    inherited: tuple[Finding, ...] = ()
    """What the loop before a restart had left unanswered."""
    objections: tuple[Objection, ...] = ()
    """The reviewer's findings that stand, each with what would end it."""
    finding_ids: dict[str, str] = field(default_factory=dict)
    """The id of each finding that the loop has had, by its key."""
    generator: str = ""
    """A digest of the settings of the generator that took the last turn."""

    @property
    def limit(self) -> int:
        """The last iteration that is allowed."""
        return self.floor + self.max_iterations

    @property
    def is_paused(self) -> bool:
        return self.status in ("ESCALATED", "EXHAUSTED")

    def as_line(self) -> str:
        """Return the data comment that stores it."""
        portable = replace(
            self,
            findings=tuple(map(_portable_finding, self.findings)),
            inherited=tuple(map(_portable_finding, self.inherited)),
            rows=tuple(map(_portable_row, self.rows)),
        )
        return data_comment("loop", stored.convert(portable, stored.LoopRecord))


def _portable_finding(finding: Finding) -> Finding:
    message, detail = without_machine_paths(finding.message), without_machine_paths(finding.detail)
    return replace(finding, message=message, detail=detail)


def _portable_row(row: LogRow) -> LogRow:
    summary, finding = without_machine_paths(row.summary), without_machine_paths(row.finding)
    return replace(row, summary=summary, finding=finding)


@dataclass(frozen=True)
class LoopEntry:
    """What a loop writes into its story after a verdict or a pause."""

    record: LoopRecord
    result: Result
    """The loop's own, with its history and its question."""
    evaluated: Result | None
    """The evaluation to set out. None if there was none, or it says nothing new."""
    notes: str | None
    """The generator's. None if no turn came before the verdict."""
    files: Sequence[str]
    """What the turn changed."""
    judged: Ruling
    """What the reviewer passed."""


def read_record(document: Document) -> LoopRecord | None:
    """Return the story's loop, if it has one."""
    records = read_data_comments(document, "loop", stored.LoopRecord, LoopRecord)
    if not records:
        return _read_visible_loop_state(document)
    return records[max(records)]


def _read_visible_loop_state(document: Document) -> LoopRecord | None:
    """Read a Loop State that another tool kept, which has no data comment."""
    section = document.section("loop state")
    if section is None:
        return None
    values = dict(_LABELLED_WORD.findall(document.source(section.body)))
    iteration = values.get("Current iteration", "")[:6]
    limit = values.get("Max iterations", "")[:6]
    if not (iteration.isdecimal() and limit.isdecimal()):
        return None
    record = LoopRecord("", "", int(limit), iteration=int(iteration))
    if values.get("Status") == "EXHAUSTED":
        return replace(record, status="EXHAUSTED", reason=Reason.MAX_ITERATIONS)
    if values.get("Status") == "ESCALATED":
        return replace(record, status="ESCALATED", reason=Reason.SUBJECTIVE_DISAGREEMENT)
    return record
