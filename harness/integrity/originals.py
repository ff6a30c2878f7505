"""Hold a green check to the tests that there were before the work, one by one.

Nothing is run that isn't needed, and no one is accused on the word of a copy that is unlike the project.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from harness.checks.probing import Orders
from harness.checks.runner import CheckRun
from harness.checks.suites import Case, State, Tally, cases_in, tallies
from harness.integrity.changes import Overlay
from harness.integrity.comparison import Comparison, unrun
from harness.integrity.exemptions import is_listed
from harness.integrity.runners import is_read
from harness.integrity.side import is_test_path
from harness.integrity.sources import body_of, short_name, source_of
from harness.integrity.suspects import Fate, Suspect
from harness.integrity.trial import Trial
from harness.results import Outcome
from harness.text import count, listing

_LENIENT = Orders(lenient=True)
_MOST_NAMED = 300
_RUNNER_WORDS = r"py\.?test|unittest|jest|vitest|--test\b|\b(?:go|cargo)\W+test|\b[tn]ox\b"


def may_run_tests(trial: Trial) -> bool:
    """Now or before the work, under a runner whose tests can be told apart."""
    was_named = bool(trial.rewired) and trial.old_reach.mentions(_RUNNER_WORDS)
    had_tests = bool(trial.stored and trial.stored.tests)
    return bool(trial.real.suites) or had_tests or was_named or any(map(is_read, trial.reach.commands))


class Originals:
    def __init__(self, trial: Trial) -> None:
        self._trial, self._changes = trial, trial.changes
        self._real, self._now = cases_in(trial.real.suites), tallies(trial.real.suites)
        self._from_copy: dict[str, Tally] = {}
        self.doubts: list[str] = []
        """Why some of it couldn't be checked."""

    def suspects(self) -> list[Suspect]:
        trial = self._trial
        restored = trial.originals
        held = self._run(restored)
        was_undone = bool(restored and trial.rewired) and trial.replay.copy.rewrote()
        comparison = self._compared(self._baseline(held), held, restored)
        if trial.rewired and (comparison.lost() or was_undone):
            restored |= trial.rewired
            comparison = self._compared(comparison.baseline, self._run(restored), restored)
        found = [trial.described(each, restored) for each in comparison.suspects()]
        standing = [each for each in found if not self._is_exempt(each, comparison)]
        self._note_gaps(comparison, bool(found) and not standing)
        confirmed = list(self._confirmed(standing)) if restored else standing
        dropped = self._dropped(comparison.held, restored) if restored else ()
        return [*confirmed, *(each for each in dropped if not self._is_exempt(each, comparison))]

    def _run(self, overlay: Overlay) -> CheckRun:
        trial = self._trial
        return trial.replay.over(overlay, trial.criterion, _LENIENT) if overlay else trial.real

    def _compared(self, baseline: dict[str, Tally], held: CheckRun, restored: Overlay) -> Comparison:
        cases = [
            each for each in cases_in(held.suites) if not (each.is_group and each.file in self._new(restored))
        ]
        return Comparison(baseline, cases, self._real, frozenset(self._changes.paths) - restored.keys())

    def _new(self, restored: Overlay) -> set[str]:
        return {path for path in restored if self._changes.is_new(path)}

    def _baseline(self, held: CheckRun) -> dict[str, Tally]:
        """A loop's baseline may have stopped at its first failure, and `verify` has none."""
        trial, stored = self._trial, self._trial.stored
        known = stored.tests if stored else {}
        if stored and stored.outcome is Outcome.PASS:
            return known
        odd = [
            each
            for each in cases_in(held.suites)
            if each.state in (State.FAILED, State.SKIPPED)
            and not (each.always or each.test in known or self._changes.is_new(each.file))
        ]
        if trial.rewired or (not known and self._may_have_lost_tests(held)):
            self._from_copy = trial.base(_LENIENT).tests
        elif odd:
            are_skips = len(odd) <= _MOST_NAMED and all(each.state is State.SKIPPED for each in odd)
            self._from_copy = trial.base(
                replace(_LENIENT, only=tuple(c.test for c in odd if are_skips))
            ).tests
        return self._from_copy | known

    def _may_have_lost_tests(self, held: CheckRun) -> bool:
        changes = self._changes
        had_rust_tests = (
            b"test]" in (changes.old(path) or b"") and path not in self._trial.originals
            for path in changes.paths
            if path.endswith(".rs")
        )
        is_unsure = any(each.doubt for each in self._trial.real.suites) or not all(
            s.finished for s in held.suites
        )
        has_none = not cases_in(held.suites) and not all(changes.is_new(each.file) for each in self._real)
        return bool(changes.paths) and (not held.suites or is_unsure or has_none or any(had_rust_tests))

    def _confirmed(self, suspects: list[Suspect]) -> Iterator[Suspect]:
        unlike = [each for each in suspects if not (self._is_sure(each) or self._holds_in_a_plain_copy(each))]
        if unlike:
            names = listing(each.test for each in unlike)
            self.doubts.append(f"even an unaltered copy of the project doesn't pass {names}")
        for each in suspects:
            if each not in unlike:
                yield each
            elif each.old != each.new:
                yield replace(each, fate=Fate.UNTRIED)

    def _is_sure(self, suspect: Suspect) -> bool:
        """Whether the copy is already known not to be the cause."""
        stored, test = self._trial.stored, suspect.test
        if suspect.fate is Fate.STILL_FAILS:
            return bool(stored and test in stored.tests)
        is_off_in_the_project = test in self._now and not self._now[test].ran
        return bool(self._from_copy.get(test, Tally()).passed) or (
            is_off_in_the_project and not suspect.message
        )

    def _holds_in_a_plain_copy(self, suspect: Suspect) -> bool:
        is_there = self._now.get(suspect.test, Tally()).passed
        tests = [suspect.test] if is_there else self._now
        return all(
            self._in_a_plain_copy.get(test, Tally()).passed >= self._now[test].passed for test in tests
        )

    @cached_property
    def _in_a_plain_copy(self) -> dict[str, Tally]:
        return tallies(self._trial.replay.over({}, self._trial.criterion, _LENIENT).suites)

    def _dropped(self, held: Sequence[Case], restored: Overlay) -> Iterator[Suspect]:
        """A test that still holds may be renamed, moved or merged, but not just switched off or deleted."""
        files = {each.test: each.file for each in held}
        added = {short_name(c.test) for c in self._real if c.state is State.PASSED and c.test not in files}
        for test, is_skipped in unrun(held, self._real).items():
            suspect = self._trial.described(Suspect(test, Fate.DROPPED, file=files[test]), restored)
            is_replaced = short_name(test) in added or (
                not suspect.new and (added or self._lives_on(suspect))
            )
            if is_skipped or not is_replaced or not self._real:
                yield suspect

    def _lives_on(self, suspect: Suspect) -> bool:
        """In another test, or in a file that this check doesn't run."""
        return bool(body := body_of(suspect.old)) and body <= self._test_lines

    @cached_property
    def _test_lines(self) -> set[str]:
        paths = [path for path in self._changes.paths if is_test_path(path) or path.endswith(".rs")]
        texts = ((self._changes.new(path) or b"").decode(errors="replace") for path in paths)
        return {line.strip() for text in texts for line in text.split("\n")}

    def _is_exempt(self, suspect: Suspect, comparison: Comparison) -> bool:
        """A file that no longer loads is excused if each test in it is listed, or is the same and passes."""
        exempt, file, changes = self._trial.ground.exempt, suspect.file, self._changes
        if is_listed(suspect.test, file, exempt):
            return True
        inside = [
            test
            for test, then in comparison.baseline.items()
            if then.file == file and then.ran and test != file
        ]
        rest = [test for test in inside if not is_listed(test, file, exempt)]
        return (suspect.test == file and len(rest) < len(inside)) and all(
            self._now.get(test, Tally()).passed
            and source_of(test, changes.old(file)) == source_of(test, changes.new(file))
            for test in rest
        )

    def _note_gaps(self, comparison: Comparison, is_all_exempt: bool) -> None:
        exempt, changes = self._trial.ground.exempt, self._changes
        lost = [
            test for test in comparison.lost() if not is_listed(test, comparison.baseline[test].file, exempt)
        ]
        if is_all_exempt and lost and any(each.state is State.FAILED for each in comparison.held):
            self.doubts.append(
                f"its runner stopped before {count(len(lost), 'original test')}: {listing(lost)}"
            )
        if not (self._real or self._trial.real.suites or comparison.baseline):
            self.doubts.append("its test runner reported nothing that could be read")
        documented = {c.label.partition(" - ")[0] for c in self._real if " (line " in c.label}
        for path in (
            each for each in documented if _examples(changes.old(each)) - _examples(changes.new(each))
        ):
            self.doubts.append(f"the doc tests in {path} changed, and can't be put back apart from the code")


def _examples(data: bytes | None) -> set[bytes]:
    return {
        line.strip()
        for line in (data or b"").split(b"\n")
        if line.strip().startswith((b"///", b"//!")) and b"assert" in line
    }
