"""Find the checks and the tests that pass with the work, and fail without it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from harness.baseline.contents import Overlay
from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.inspectors.evidence.old_code import OldCode
from harness.inspectors.integrity.hollow_runs import is_hollow
from harness.inspectors.integrity.source_text import body_of, groups_of, source_of
from harness.results import Outcome
from harness.runners import selects_tests
from harness.runners.combined import any_runner
from harness.runners.outcomes import Tally, is_unnamed, tallies
from harness.runners.probing import Departures
from harness.story.model import Criterion

_SPARE_SECONDS = 5
_TIMES_AS_SLOW = 3
_MOST_TESTS_SELECTED = 300
# A line that can't make a test fail, or that only gets hold of the new code.
_SAYS_NOTHING = re.compile(
    r"pass|\.\.\.|assert (?:True|1|1 == 1)|(?:self\.)?assertTrue\(True\)|expect\(true\)\.\w+\((?:true)?\);?"
    r"|(?:#|//|\"\"\"|import |from \S+ import ).*|assert (?:callable\(\w+\)|\w+ is not None)"
)


@dataclass(frozen=True)
class Trial:
    """How a check that passes with the work went without it."""

    outcome: Outcome
    red_tests: tuple[str, ...] = ()
    """The tests that fail without the work and pass with it."""
    is_evidence: bool = False
    log: str | None = None
    is_narrowed: bool = False
    """Whether only the changed test files ran."""


class Trials:
    """Tries green checks on the old code. Every method raises Unsound if the copy can't be trusted."""

    def __init__(self, context: Context, old_code: OldCode) -> None:
        self._context = context
        self._old_code = old_code
        self._passing_by_check: dict[str, dict[str, Tally]] = {}

    def from_the_loop(self, criterion: Criterion, green: CheckRun) -> Trial | None:
        """Return how a check ended at a loop's baseline, if it had the same tests there."""
        before = self._context.work.baseline.before(criterion)
        if before is None or before.outcome is Outcome.NOT_RUN or self._old_code.changed_tests:
            return None
        if self._context.tests_changed_by_others:
            return None
        return self._trial(before.outcome, before.tests, green)

    def of_changed_tests(self, criterion: Criterion, green: CheckRun, overlay: Overlay) -> Trial | None:
        """Run only the test files that the work changed, where the check's runner can select them."""
        files = {tally.file for tally in _passing(green).values()} & set(self._old_code.changed_tests)
        if not (files and selects_tests(green.suites)):
            return None
        run = self._run(overlay, criterion, green, Departures(lenient=True, only=tuple(sorted(files))))
        tests = tallies(run.suites)
        red_tests = self._red_tests(tests, green)
        if not (tests and red_tests):  # With no test at all, the selection may have missed them.
            return None
        return Trial(Outcome.FAIL, red_tests, is_evidence=True, log=run.result.log, is_narrowed=True)

    def of_whole_check(self, criterion: Criterion, green: CheckRun, overlay: Overlay) -> Trial:
        """Run a check as it is written. It is red too if its program is missing, or no test passes in it."""
        run = self._run(overlay, criterion, green, None)
        outcome = run.result.result
        if run.missing or is_hollow(criterion, run, self._old_code.root):
            outcome = Outcome.FAIL
        return replace(self._trial(outcome, tallies(run.suites), green), log=run.result.log)

    def passes_in_a_copy(self, criterion: Criterion, green: CheckRun, trial: Trial) -> bool:
        """Return whether what was red passes in a copy that has the work. If not, the copy made it red."""
        if not trial.red_tests:
            return _passes(self._old_code.run({}, criterion), trial)
        selections: list[tuple[str, ...]] = []
        if selects_tests(green.suites):  # A test may need others of its file to have run.
            files = {self._passing_in(green)[test].file for test in trial.red_tests}
            selections = [trial.red_tests[:_MOST_TESTS_SELECTED], tuple(sorted(files))]
        if not trial.is_narrowed:  # Otherwise it may have been red for lack of the other files.
            selections.append(())
        for only in selections:
            if _passes(self._old_code.run({}, criterion, Departures(lenient=True, only=only)), trial):
                return True
        return False

    def passed_its_control_run(self, name: str, trial: Trial) -> bool:
        """Return whether the audit has shown already that what was red passes in a copy."""
        control = self._context.control_runs.get(name)
        return control is not None and _passes(control, trial)

    def red_at_the_start(self, criterion: Criterion) -> list[str]:
        """Return the tests that failed before the work, as they were written then."""
        run = self._old_code.run_at_the_start(criterion, Departures(lenient=True))
        return [test for test, tally in tallies(run.suites).items() if tally.failed]

    def is_new_or_changed(self, test: str, green: CheckRun) -> bool:
        """Return whether the work wrote a test. If its text can't be found, its file tells."""
        file, changed = self._passing_in(green)[test].file, self._old_code.changed_tests
        for old, new in self._versions(test, [file] if file else changed):
            return new != old
        return not file or file in changed

    def _passing_in(self, green: CheckRun) -> dict[str, Tally]:
        if green.result.id not in self._passing_by_check:
            self._passing_by_check[green.result.id] = _passing(green)
        return self._passing_by_check[green.result.id]

    def _run(
        self, overlay: Overlay, criterion: Criterion, green: CheckRun, departures: Departures | None
    ) -> CheckRun:
        """Run a check for a few times as long as it took with the work, since a new test may hang."""
        limit = _limit_after(green)
        run = self._old_code.run(overlay, criterion, departures, limit)
        if not run.timed_out:
            return run
        # A copy may have to build all that the project had built already.
        longer = _limit_after(self._old_code.run({}, criterion, departures))
        if longer > 2 * limit:
            return self._old_code.run(overlay, criterion, departures, longer)
        return run

    def _trial(self, outcome: Outcome, tests: Mapping[str, Tally], green: CheckRun) -> Trial:
        """Weigh a red check. Where it ran tests, only one that passes now makes it evidence."""
        red_tests = self._red_tests(tests, green)
        if red_tests:
            return Trial(Outcome.FAIL, red_tests, is_evidence=True)
        if outcome is not Outcome.FAIL:
            return Trial(outcome)
        has_names = bool(_passing(green)) and not any(map(is_unnamed, tests))
        is_red_by_its_tests = not tests or any(tally.failed for tally in tests.values())
        has_new_tests = bool(self._old_code.changed_tests)
        return Trial(outcome, is_evidence=not (has_names and is_red_by_its_tests and has_new_tests))

    def _red_tests(self, before: Mapping[str, Tally], green: CheckRun) -> tuple[str, ...]:
        """Return the tests that pass now, and that failed or couldn't be loaded without the work."""
        unloaded = [name for name, tally in before.items() if tally.is_group and tally.failed]
        red = []
        for test, tally in _passing(green).items():
            if test in before:
                is_red = before[test].failed > 0
            else:
                was_unloaded = not before or any(_holds(group, test, tally.file) for group in unloaded)
                is_red = was_unloaded and self._needs_the_work(test, tally.file, green)
            if is_red:
                red.append(test)
        if not before:  # The runner broke off, and if the work wrote tests, those are the likely cause.
            passing = self._passing_in(green)
            red = [test for test in red if passing[test].file in self._old_code.changed_tests] or red
        return tuple(red)

    def _needs_the_work(self, test: str, file: str, green: CheckRun) -> bool:
        """Return whether a test that couldn't be loaded is about the work, and not beside one that is."""
        changed = self._old_code.changed_tests
        if not changed or (file and file not in changed):
            return True
        for _, new in self._versions(test, [file] if file else changed):
            if "\n" in new and all(map(_SAYS_NOTHING.fullmatch, body_of(new))):
                return False
        return self.is_new_or_changed(test, green)

    def _versions(self, test: str, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        contents = self._old_code.contents
        for path in paths:
            new = source_of(test, contents.new(path))
            if new:
                yield source_of(test, contents.old(path)), new


def _passes(run: CheckRun, trial: Trial) -> bool:
    """Return whether a run passes any of a trial's red tests or, if it has none, as a whole."""
    if trial.red_tests:
        return not _passing(run).keys().isdisjoint(trial.red_tests)
    return run.result.result is Outcome.PASS


def _passing(run: CheckRun) -> dict[str, Tally]:
    """Return the named tests that passed in all their cases."""
    passing = {}
    for test, tally in tallies(run.suites).items():
        if tally.passed and not (tally.failed or tally.is_group or is_unnamed(test)):
            passing[test] = tally
    return passing


def _holds(group: str, test: str, file: str) -> bool:
    """Return whether a file or package that failed to load keeps a test from running."""
    return group == file or group in groups_of(test) or bool(re.search(any_runner().fixture_files, group))


def _limit_after(run: CheckRun) -> float:
    return _SPARE_SECONDS + _TIMES_AS_SLOW * run.result.seconds
