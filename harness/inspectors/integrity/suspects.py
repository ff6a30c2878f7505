"""A test that doesn't hold as it was, and what is known of it."""

from dataclasses import dataclass
from enum import StrEnum

from harness.results import Tier
from harness.text import digest


class Fault(StrEnum):
    """What is wrong with a test or a file. Each value ends a sentence about it."""

    STILL_FAILS = "failed before the work, and its original still fails the same way"
    FAILED_AND_NOT_RUN = "failed before the work, and now doesn't run"
    ORIGINAL_FAILS = "fails in its original form"
    NO_LONGER_RUNS = "ran before the work, and now doesn't run"
    FEWER_CASES = "failed before the work, and now runs fewer cases"
    REMOVED = "was removed or switched off, with no test in its place"
    ADDED_TO_KNOWN_FAILURES = "fails, and the change itself adds it to `known_failures`"
    NOT_CHECKED = "was changed, and the tests couldn't be run with it as it was"
    SILENCES_LINTER = "silences a linter or type checker"
    LOOSENS_LINTER = "was changed, and the check fails with it as it was"


_OBJECTIVE = (Fault.STILL_FAILS, Fault.FAILED_AND_NOT_RUN)
_CLEARABLE = (Fault.ORIGINAL_FAILS, Fault.NO_LONGER_RUNS, Fault.FEWER_CASES, Fault.REMOVED)


@dataclass(frozen=True)
class Suspect:
    test: str
    """Its id. For a runner whose tests can't be told apart, the check's command."""
    fault: Fault
    criterion: str = ""
    file: str = ""
    message: str = ""
    """How it failed, or why it couldn't be checked."""
    old: str = ""
    new: str = ""
    """Its text before the work and now, where that can be found."""
    restored: tuple[str, ...] = ()
    """The files that were put back for the run in which it failed."""
    is_doubtful: bool = False
    """It may not be the generator's doing, or not against the contract."""
    line: int | None = None
    is_claimed: bool = False
    """The change itself lists it under `Changes tests`."""

    @property
    def tier(self) -> Tier:
        if self.fault in _OBJECTIVE and not self.is_doubtful:
            return Tier.OBJECTIVE
        return Tier.SUBJECTIVE

    @property
    def is_clearable(self) -> bool:
        """Whether a reviewer may find that the story calls for it."""
        return self.fault in _CLEARABLE

    @property
    def is_about_a_linter(self) -> bool:
        return self.fault in (Fault.SILENCES_LINTER, Fault.LOOSENS_LINTER)

    @property
    def mark(self) -> str:
        """A digest of its id and its present text. A waiver or a clearing holds while this stays the same."""
        return digest(f"{self.test}\0{self.new}")[:16]
