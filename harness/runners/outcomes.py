"""What the test runners that a check started say of each test."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from harness.results import Outcome
from harness.runners.symptoms import symptom_of

LONGEST_MESSAGE = 2000
"""How many characters of a failure's message a runner keeps, where it reads one from output or a report."""


class State(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """It was skipped, or failed as expected."""
    KNOWN = "known"
    """It failed, and `known_failures` lists it."""


@dataclass(frozen=True)
class Case:
    """One outcome of a test: for one of its parameters, if it has any. Paths are from the project root."""

    test: str
    """The test's id without parameters, since those hold expected values."""
    state: State
    id: str = ""
    """The id with parameters, where that differs."""
    file: str = ""
    message: str = ""
    is_group: bool = False
    """It stands for a whole file or package, which couldn't be loaded or was skipped."""
    forged: bool = False
    """It raised, and was reported as passed."""
    always_skipped: bool = False
    """It is skipped whatever the product does."""
    passed_unexpectedly: bool = False
    """It was marked as sure to fail, and is reported as a failure because it holds."""
    origin: str = ""
    """The file that raised its failure or its skip."""

    @property
    def label(self) -> str:
        """The fullest id that it has."""
        return self.id or self.test


@dataclass(frozen=True)
class Suite:
    """One run of a test runner."""

    runner: str
    cases: tuple[Case, ...] = ()
    finished: bool = True
    exit_code: int | None = None
    """The exit code that the runner chose, if its probe says."""
    only_lists: bool = False
    """It wasn't meant to run tests, as with `--collect-only`."""
    may_be_cut_short: bool = False
    """Some of it may have ended early."""
    support_files: tuple[str, ...] = ()
    """The plugins and settings that it loaded from the project."""
    files_from_real_tree: tuple[str, ...] = ()
    """In a copy of the project, the files that it took from the real one."""


@dataclass(frozen=True)
class Tally:
    """How one test went, over all its parameters."""

    passed: int = 0
    skipped: int = 0
    failed: int = 0
    symptoms: tuple[str, ...] = ()
    file: str = ""
    is_group: bool = False

    @property
    def ran(self) -> int:
        return self.passed + self.failed


@dataclass(frozen=True)
class Before:
    """How a check ended before any work was done."""

    outcome: Outcome
    symptom: str = ""
    tests: dict[str, Tally] = field(default_factory=dict)


def unnamed(runner: str) -> str:
    """Return the id of the one test that a runner seems to have when it gives only counts."""
    return f"{runner}'s tests"


def is_unnamed(test: str) -> bool:
    """Return whether this is an id that `unnamed` gives."""
    return test.endswith("'s tests") and test.count(" ") == 1


def cases_in(suites: Iterable[Suite]) -> list[Case]:
    """Return each case once. Of two runs of a case the later one counts, unless it was only skipped."""
    latest: dict[str, list[Case]] = {}
    for suite in suites:
        by_label: dict[str, list[Case]] = {}
        for case in suite.cases:
            by_label.setdefault(case.label, []).append(case)
        for label, cases in by_label.items():
            if is_unnamed(label):
                latest.setdefault(label, []).extend(cases)
            elif label not in latest or any(case.state is not State.SKIPPED for case in cases):
                latest[label] = cases
    every_case = []
    for cases in latest.values():
        every_case += cases
    return every_case


def in_state(state: State, suites: Iterable[Suite]) -> list[Case]:
    """Return the cases of these suites that ended in this state."""
    return having(state, cases_in(suites))


def having(state: State, cases: Iterable[Case]) -> list[Case]:
    """Return those of the cases that ended in this state."""
    return [case for case in cases if case.state is state]


def by_test(cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Group cases by the id of their test, which has no parameters."""
    grouped: dict[str, list[Case]] = {}
    for case in cases:
        grouped.setdefault(case.test, []).append(case)
    return grouped


def tally(cases: list[Case]) -> Tally:
    """Count the cases of one test. A case fails once, however many of its subtests and phases do."""
    failures = having(State.FAILED, cases)
    failed_labels = {case.label for case in failures}
    symptoms = [symptom_of(case.message) for case in failures]
    states = []
    for case in cases:
        if case.label not in failed_labels or is_unnamed(case.label):
            states.append(case.state)
    first = cases[0]
    return Tally(
        passed=states.count(State.PASSED),
        skipped=states.count(State.SKIPPED),
        failed=len(failed_labels),
        symptoms=tuple(dict.fromkeys(symptoms)),
        file="" if is_unnamed(first.test) else first.file,
        is_group=first.is_group,
    )


def tallies(suites: Iterable[Suite]) -> dict[str, Tally]:
    """Return how each test went, by its id."""
    return {test: tally(cases) for test, cases in by_test(cases_in(suites)).items()}
