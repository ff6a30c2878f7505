"""Hold a green check to the tests that there were before the work, one by one.

The check runs with the old test side, and that run is compared with the baseline. Further runs, of a copy of
the start or of an unaltered copy, are made only when something needs them.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from harness.baseline.contents import ChangedContents, Overlay
from harness.checks.runner import CheckRun
from harness.inspectors.integrity.comparison import Comparison
from harness.inspectors.integrity.gaps import Gap
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.narrowing import run_original_tests
from harness.inspectors.integrity.side_of_tests import is_test_path, usually_has_inline_tests
from harness.inspectors.integrity.source_text import body_of, is_listed, may_define, short_name, source_of
from harness.inspectors.integrity.suspects import Fault, Suspect
from harness.results import Outcome
from harness.runners import all_runners
from harness.runners.combined import any_runner
from harness.runners.outcomes import Case, State, Tally, by_test, cases_in, having, tallies, tally
from harness.runners.recognition import starts_readable_runner
from harness.runners.tools import known_tools
from harness.runners.wrappers import is_wrapped
from harness.text import as_text, count, listing

_MOST_TESTS_NAMED = 300


def may_run_named_tests(check: GreenCheck) -> bool:
    """Return whether a check runs tests that can be told apart, or may have before the work."""
    if check.real_run.suites or (check.stored_baseline and check.stored_baseline.tests):
        return True
    return any(map(starts_readable_runner, check.reach.commands)) or _has_lost_a_runner(check)


class OriginalTests:
    """The original tests of a check, run on the new code. Making one runs the check as often as it takes."""

    def __init__(self, check: GreenCheck) -> None:
        self._check = check
        self._restored = check.old_test_side
        self._run = check.real_run
        rewrote_the_tests = False
        if self._restored:
            self._run = run_original_tests(check, self._restored)
            rewrote_the_tests = bool(check.old_launchers) and check.replay.copy.overlay_was_rewritten()

        # A loop's run in the project itself may have stopped at its first failure, so a copy fills its gaps.
        self._stored_tests = _stored_tests(check)
        self._tests_from_copy = _missing_baseline(check, self._run)
        self._baseline = self._tests_from_copy | self._stored_tests

        self._comparison = self._compare(self._run, self._restored)
        if check.old_launchers:
            self._try_the_old_launchers(rewrote_the_tests)
        self._fail_in_any_copy: list[Suspect] = []
        self.suspects = self._find_suspects()

    def fails_outside_its_tests(self) -> bool:
        """Return whether the check did worse with the old test side although no test did.

        One that measures coverage is bound to, whenever the work adds tests.
        """
        if self._run.result.exit_code == self._check.real_run.result.exit_code:
            return False
        may_measure_coverage = self._check.reach.mentions(known_tools()["commands"]["may_measure_coverage"])
        return not may_measure_coverage and not self._comparison.suspects()

    def gaps(self) -> Iterator[Gap]:
        """Yield what couldn't be checked."""
        comparison, changes = self._comparison, self._check.changes
        unreached = tuple(suspect for suspect in comparison.unreached() if not self._is_exempt(suspect))
        if unreached:
            tests = count(len(unreached), "original test")
            yield Gap(f"its runner stopped before {tests}: {_ids_of(unreached)}", unreached)
        failing = tuple(self._fail_in_any_copy)
        if failing:
            yield Gap(f"even an unaltered copy of the project doesn't pass {_ids_of(failing)}", failing)
        if self._no_test_runs_in_a_copy():
            yield Gap("no test runs even in an unaltered copy of the project")
        for runner in all_runners():
            notes = runner.unchecked_changes(comparison.real_cases, changes.old, changes.new)
            for path, note in notes.items():
                if not is_listed("", path, self._check.exempt):
                    yield Gap(note, files=(path,))

    def _no_test_runs_in_a_copy(self) -> bool:
        """Return whether the tests that really ran don't even start there, so that nothing was compared."""
        if self._baseline or self._comparison.original_cases or not self._restored:
            return False
        return bool(self._check.real_tests) and not self._tests_in_an_unaltered_copy

    def _compare(self, run: CheckRun, restored: Overlay) -> Comparison:
        changes = self._check.changes
        stand_ins = set(filter(changes.is_new, restored))
        return Comparison(
            self._baseline,
            original_cases=[case for case in cases_in(run.suites) if case.file not in stand_ins],
            real_cases=cases_in(self._check.real_run.suites),
            product_files=set(changes.paths) - restored.keys(),
            may_have_stopped=run.result.exit_code != 0,
        )

    def _try_the_old_launchers(self, rewrote_the_tests: bool) -> None:
        """Go by a run with the old Makefiles and scripts too, if the new ones lose tests.

        Otherwise the new ones count, since they may be the product.
        """
        with_new = self._comparison
        loses_tests = rewrote_the_tests or with_new.lost_tests() or with_new.has_lost_a_file()
        if not (loses_tests or with_new.groups_that_ran()):
            return
        restored = self._restored | self._check.old_launchers
        run = self._check.run_tests_with(restored)
        with_old = self._compare(run, restored)
        old_tests = {case.test for case in with_old.original_cases if not case.is_group}
        new_tests = {case.test for case in with_new.original_cases}
        if loses_tests or old_tests - new_tests:
            self._restored, self._run, self._comparison = restored, run, with_old

    def _find_suspects(self) -> list[Suspect]:
        suspects = []
        for suspect in self._comparison.suspects():
            suspect = self._check.with_details(suspect, self._restored)
            if not self._is_exempt(suspect):
                suspects.append(suspect)
        if not self._restored:
            return suspects
        suspects = self._confirm(suspects)
        for suspect in _removed_tests(self._check, self._comparison.original_cases, self._restored):
            if not self._is_exempt(suspect):
                suspects.append(suspect)
        return suspects

    def _is_exempt(self, suspect: Suspect) -> bool:
        """Return whether `Changes tests` covers a suspect.

        It covers a file that no longer loads if each test in it is listed, or is the same and passes.
        """
        exempt, file = self._check.exempt, suspect.file
        if is_listed(suspect.test, file, exempt):
            return True
        if suspect.test != file:
            return False
        has_a_listed_test = False
        for test, before in self._baseline.items():
            if before.file != file or not before.ran:
                continue
            if is_listed(test, file, exempt):
                has_a_listed_test = True
            elif not self._is_same_and_passes(test, file):
                return False
        return has_a_listed_test

    def _is_same_and_passes(self, test: str, file: str) -> bool:
        if not self._check.passes(test):
            return False
        changes = self._check.changes
        return source_of(test, changes.old(file)) == source_of(test, changes.new(file))

    def _confirm(self, suspects: Sequence[Suspect]) -> list[Suspect]:
        """Return the suspects without those that may fail only because a copy is unlike the project."""
        confirmed = []
        for suspect in suspects:
            if self._is_not_the_copys_fault(suspect) or self._holds_in_an_unaltered_copy(suspect.test):
                confirmed.append(suspect)
            else:
                self._fail_in_any_copy.append(suspect)
        return confirmed

    def _is_not_the_copys_fault(self, suspect: Suspect) -> bool:
        """Return whether the runs so far show that, so that no unaltered copy has to be run."""
        if suspect.fault is Fault.STILL_FAILS:
            return suspect.test in self._stored_tests
        real = self._check.real_tests.get(suspect.test)
        if real and not real.ran and not suspect.message:  # It doesn't run in the project either.
            return True
        return self._tests_from_copy.get(suspect.test, Tally()).passed > 0

    def _holds_in_an_unaltered_copy(self, test: str) -> bool:
        """Return whether a test passes there as it really did. For one that is gone, all the others must."""
        real = self._check.real_tests
        if self._check.passes(test):
            real = {test: real[test]}
        for name, in_project in real.items():
            if self._tests_in_an_unaltered_copy.get(name, Tally()).passed < in_project.passed:
                return False
        return True

    @cached_property
    def _tests_in_an_unaltered_copy(self) -> dict[str, Tally]:
        return tallies(self._check.run_tests_with({}).suites)


def _ids_of(suspects: Sequence[Suspect]) -> str:
    return listing(suspect.test for suspect in suspects)


def _stored_tests(check: GreenCheck) -> dict[str, Tally]:
    if check.stored_baseline is None:
        return {}
    return check.stored_baseline.tests


def _missing_baseline(check: GreenCheck, run: CheckRun) -> dict[str, Tally]:
    """Return how tests go in a copy of the start, if a comparison with `run` needs more than is stored."""
    passed_at_the_start = check.stored_baseline and check.stored_baseline.outcome is Outcome.PASS
    if passed_at_the_start or not check.changes.paths:
        return {}
    stored = _stored_tests(check)
    if check.old_launchers or (not stored and _may_have_lost_tests(check, run)):
        return check.tests_at_the_start()
    unexplained = []
    for case in cases_in(run.suites):
        is_explained = case.always_skipped or case.test in stored or check.changes.is_new(case.file)
        if case.state in (State.FAILED, State.SKIPPED) and not is_explained:
            unexplained.append(case)
    if not unexplained:
        return {}
    if len(unexplained) <= _MOST_TESTS_NAMED and not having(State.FAILED, unexplained):
        return check.tests_at_the_start(only=tuple(case.test for case in unexplained))
    return check.tests_at_the_start()


def _may_have_lost_tests(check: GreenCheck, run: CheckRun) -> bool:
    """Return whether `run` may lack tests that there were, which only a baseline can show."""
    changes, real_suites = check.changes, check.real_run.suites
    if not run.suites or not all(suite.finished for suite in run.suites):
        return True
    if any(suite.may_be_cut_short for suite in real_suites):
        return True
    if not cases_in(run.suites) and not all(changes.is_new(case.file) for case in cases_in(real_suites)):
        return True
    for path in changes.paths:
        for runner in all_runners():
            if path not in check.old_test_side and runner.may_lose_tests(path, changes.old, changes.new):
                return True
    return _has_lost_a_runner(check)


def _has_lost_a_runner(check: GreenCheck) -> bool:
    """Return whether a line that names a runner has gone from a file that the check may go through."""
    launchers, reach, changes = known_tools()["launchers"], check.reach, check.changes
    names_a_runner = f"{any_runner().named_by}|{launchers['start_a_runner']}"
    if check.old_launchers and check.old_reach.mentions(names_a_runner):
        return True
    runs_in_several_places = is_wrapped(reach) or reach.mentions(r"\bfor\b")
    is_followed = any(map(starts_readable_runner, reach.commands)) and not runs_in_several_places
    if is_followed or not reach.mentions(launchers["may_start_a_runner"]):
        return False
    file_names = launchers["files"]
    if reach.mentions(launchers["read_pyproject"]):
        file_names += r"|pyproject\.toml"
    for path in changes.paths:
        if not re.fullmatch(file_names, posixpath.basename(path)):
            continue
        for line in _lines_of(changes.old(path)) - _lines_of(changes.new(path)):
            if re.search(names_a_runner, line):
                return True
    return False


def _removed_tests(check: GreenCheck, original_cases: Sequence[Case], restored: Overlay) -> Iterator[Suspect]:
    """Yield the original tests that still hold, but were switched off, or deleted with none in their place.

    Such a test may be renamed, moved or merged.
    """
    originals = by_test(original_cases)
    new_names = set()
    for test in check.real_tests.keys() - originals.keys():
        if check.passes(test):
            new_names.add(short_name(test))
    for test, cases in originals.items():
        original = tally(cases)
        if not original.passed:
            continue
        suspect = Suspect(test, Fault.REMOVED, file=original.file)
        if _is_now_skipped(test, original, check.real_tests):
            yield check.with_details(suspect, restored)
        elif test not in check.real_tests and short_name(test) not in new_names:
            if new_names and original.file and not may_define(test, check.changes.new(original.file)):
                continue
            suspect = check.with_details(suspect, restored)
            is_deselected = bool(suspect.new)  # It is still there, and doesn't run.
            if is_deselected or not check.real_tests or not (new_names or _was_moved(suspect, check.changes)):
                yield suspect


def _is_now_skipped(test: str, original: Tally, real_tests: dict[str, Tally]) -> bool:
    """Return whether the real run skipped more of a test than its original does, or its whole file."""
    now = real_tests.get(test)
    if now is None:
        return real_tests.get(original.file, Tally()).skipped > 0
    return now.ran < original.passed and now.skipped > original.skipped


def _was_moved(suspect: Suspect, changes: ChangedContents) -> bool:
    """Return whether a test's body is now in another test, or in a file that this check doesn't run."""
    lines: set[str] = set()
    for path in changes.paths:
        if is_test_path(path) or usually_has_inline_tests(path):
            lines.update(map(str.strip, _lines_of(changes.new(path))))
    body = body_of(suspect.old)
    return bool(body) and body <= lines


def _lines_of(content: bytes | None) -> set[str]:
    return set(as_text(content).split("\n"))
