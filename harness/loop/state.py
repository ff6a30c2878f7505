"""Where a loop stands between steps, and the journal that keeps that."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness import stored
from harness.baseline.baseline import CheckHistory
from harness.baseline.change import Ledger
from harness.baseline.snapshots import Snapshot
from harness.baseline.workspace import FileChange
from harness.loop.routing import Phase
from harness.results import Finding, FindingKind, Iteration, Result, Tier, of_tier
from harness.store import LOOP_KIND, Journal, folders, load_live, state_folder
from harness.story.identity import is_in_completed
from harness.story.records import LoopRecord, read_record
from harness.story.rulings import Ruling
from harness.story_file import StoryFile
from harness.usage import Usage

_LASTING_KINDS = (
    FindingKind.FLAKY_CHECK,
    FindingKind.DISPUTE,
    FindingKind.SCOPE_REQUEST,
    FindingKind.TAMPERING,
    FindingKind.LOST_WORK,
)


@dataclass(frozen=True)
class Turn:
    """The generator's work towards the next iteration, over however many tries."""

    notes: str = ""
    files: tuple[FileChange, ...] = ()
    seconds: float = 0.0
    usage: Usage = Usage()
    is_over: bool = False
    missing: tuple[str, ...] = ()
    """Programs for want of which it couldn't be evaluated."""


@dataclass(frozen=True)
class Checkpoint:
    """How things stood when code that can't be trusted was started: a generator, or checks of its work."""

    story: str
    """The digest of the story, which the journal keeps. Empty once the story has been put back."""
    file: str
    """The story's path with every link resolved."""
    head: str | None = None
    branch: str | None = None


@dataclass(frozen=True)
class UnwrittenVerdict:
    """What is still to be written into the story."""

    turn: Turn | None = None
    """None for a verdict that follows no generator turn."""
    evaluated: Result | None = None
    judged: Ruling = field(default_factory=Ruling)
    subject: Finding | None = None


@dataclass(frozen=True)
class LoopState:
    phase: Phase
    record: LoopRecord
    """The part that the story holds too."""
    top: str
    root: str

    # The baseline and the change.
    start: Snapshot
    seen: Snapshot
    """The tree when the ledger was last brought up to date."""
    from_commit: bool = False
    """Whether `start` is a commit, as it is when the loop was rebuilt from its story."""
    ledger: Ledger = field(default_factory=Ledger)
    check_history: CheckHistory = field(default_factory=CheckHistory)
    terms_on_disk: dict[str, str] = field(default_factory=dict)
    """The digests of the settings and docs when the loop last had the tree. Later edits are a person's."""

    # The step under way.
    checkpoint: Checkpoint | None = None
    turn: Turn = field(default_factory=Turn)
    pending: tuple[Finding, ...] = ()
    """For the next evaluation, which can't raise them itself."""
    previous: tuple[Finding, ...] = ()
    """The last iteration's findings, unless a person has spoken since."""
    may_go_on: bool = False
    """Whether a person has given the loop leave to call the generator again."""
    notes: tuple[str, ...] = ()
    unwritten: UnwrittenVerdict | None = None

    # What has been decided.
    result: Result | None = None
    history: tuple[Iteration, ...] = ()
    changes: tuple[tuple[int, tuple[FileChange, ...]], ...] = ()
    """Each iteration's number, and what its generator changed."""
    held_out: str | None = None
    """The path of the held-out checks."""
    earlier_notes: tuple[str, ...] = ()
    """The generator's own, from its last few turns."""

    def with_pending(self, *findings: Finding) -> "LoopState":
        by_key = {finding.key: finding for finding in (*self.pending, *findings)}
        return replace(self, pending=tuple(by_key.values()))

    def with_note(self, note: str) -> "LoopState":
        if note in self.notes:
            return self
        return replace(self, notes=(*self.notes, note))

    def with_record(self, **changes: Any) -> "LoopState":
        return replace(self, record=replace(self.record, **changes))


def is_lasting(finding: Finding) -> bool:
    """Return whether a finding stands until someone deals with it.

    Running the checks wouldn't raise it again.
    """
    return finding.kind in _LASTING_KINDS


def waiting_for_person(findings: Iterable[Finding]) -> list[Finding]:
    """Return the lasting findings that only a person can settle."""
    return list(filter(is_lasting, of_tier(Tier.SUBJECTIVE, findings)))


class LoopJournal(Journal):
    """A journal of LoopStates."""

    def append(self, event: str, state: object) -> None:
        super().append(event, stored.convert(state, stored.LoopState))

    def state(self) -> LoopState | None:
        return load_live(self.state_file, stored.LoopState, LoopState)


def last_loop(story: Path) -> tuple[LoopJournal, LoopState] | None:
    """Return the newest loop that was run on a story file on this machine."""
    for folder in reversed(folders(state_folder(story), LOOP_KIND)):
        journal = LoopJournal(folder)
        state = journal.state()
        if state:
            return journal, state
    return None


def journal_of(file: StoryFile, record: LoopRecord | None) -> tuple[LoopJournal | None, LoopState | None]:
    """Return the journal and state of the loop in a story's record, if this machine has them."""
    if record is None:
        return None, None
    found = last_loop(file.path)
    if found is None and is_in_completed(file.path):
        found = last_loop(file.home / record.story)  # where it was when it ran
    if found is None:
        return None, None
    journal, state = found
    is_same_loop = state.record.id == record.id and state.root == str(file.root)
    is_about_to_write = state.phase is Phase.RECORD and state.record.serial == record.serial + 1
    if is_same_loop and (state.record.serial == record.serial or is_about_to_write):
        return journal, state
    return None, None


def state_of(file: StoryFile) -> LoopState | None:
    """Return the state of a story's loop, if it has one and its journal is on this machine."""
    _, state = journal_of(file, read_record(file.story.document))
    return state
