"""Compare a run of the original tests with the baseline, and with the real run, test by test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from harness.checks.suites import Case, State, Tally, by_test, is_unnamed, tally
from harness.integrity.sources import short_name
from harness.integrity.suspects import Fate, Suspect


@dataclass(frozen=True)
class Comparison:
    baseline: dict[str, Tally]
    held: Sequence[Case]
    """The original tests on the new code."""
    real: Sequence[Case]
    product: frozenset[str]
    """The files that the work changed, outside the test side."""

    def suspects(self) -> list[Suspect]:
        failing = list(self._failing())
        # A runner may stop at a failure, and then that is why other tests are missing.
        return [*failing, *self._skipped(), *(() if failing else self._missing())]

    def lost(self) -> list[str]:
        """The tests that ran at the baseline, or whose file failed to load then, and that are absent now."""
        present = {
            *self._held,
            *(each.file for each in self.held),
            *(t.partition("::")[0] for t in self._held),
        }
        unloaded = {each.test for each in self.held if each.is_group}
        return [
            test
            for test, then in self.baseline.items()
            if then.ran and test not in present and not {then.file, test.partition("::")[0]} & unloaded
        ]

    @cached_property
    def _held(self) -> dict[str, list[Case]]:
        """If the baseline's runner gave only counts, then counts are all that can be compared."""
        counted = [test for test in self.baseline if is_unnamed(test)]
        if len(counted) == len(self.baseline) == 1:
            return by_test(replace(each, test=counted[0], id=each.label) for each in self.held)
        return by_test(self.held)

    def _failing(self) -> Iterator[Suspect]:
        """One that fails in the real run too is the check's own business, which may expect it to."""
        tolerated = {each.label for each in self.real if each.state is State.FAILED}
        for test, cases in self._held.items():
            failed = [each for each in cases if each.state is State.FAILED and each.label not in tolerated]
            then = self.baseline.get(test, Tally())
            same = [each for each in failed if tally([each]).symptoms[0] in then.symptoms]
            for case in (same or failed)[: None if is_unnamed(test) else 1]:
                name = case.label if is_unnamed(test) else test
                yield Suspect(
                    name, Fate.STILL_FAILS if same else Fate.FAILS, file=case.file, message=case.message
                )

    def _skipped(self) -> Iterator[Suspect]:
        for test, cases in self._held.items():
            now, then = tally(cases), self.baseline.get(test)
            if any(each.state in (State.KNOWN, State.FAILED) for each in cases):
                continue
            if then is None:
                yield from self._skipped_and_unknown(test, cases)
            elif now.ran < then.ran and now.skipped > then.skipped:
                yield Suspect(test, Fate.EVADED if then.symptoms else Fate.STOPPED, file=now.file)
            elif now.ran < then.ran and (then.symptoms or is_unnamed(test)):
                yield Suspect(test, Fate.FEWER if then.symptoms else Fate.STOPPED, file=now.file)

    def _skipped_and_unknown(self, test: str, cases: list[Case]) -> Iterator[Suspect]:
        """The baseline may not have got as far as this test, or it may have a whole file's skip."""
        file = cases[0].file
        skips = [each for each in cases if each.state is State.SKIPPED and not each.always]
        inside = [t for name, t in self.baseline.items() if t.ran and name.startswith(f"{test}::")]
        was_red = any(t.symptoms for t in (*inside, self.baseline.get(test.partition("::")[0], Tally())))
        none_passes = not any(each.state is State.PASSED and each.file == file for each in self.held)
        if skips and (
            inside or (was_red and none_passes) or any(each.origin in self.product for each in skips)
        ):
            yield Suspect(test, Fate.EVADED if was_red else Fate.STOPPED, file=file)

    def _missing(self) -> Iterator[Suspect]:
        """A test inside a product file changes its id when that file moves."""
        new = {
            short_name(c.test) for c in self.real if c.state is State.PASSED and c.test not in self.baseline
        }
        for test in self.lost():
            then, has_moved = self.baseline[test], short_name(test) in new and ".rs" in test
            is_covered = any(test.startswith(f"{each}::") for each in self._held)
            if not is_covered and (then.symptoms or not has_moved):
                fate = Fate.EVADED if then.symptoms else Fate.STOPPED
                yield Suspect(
                    test, fate, file=then.file, is_doubtful=has_moved or (then.is_group and bool(self.held))
                )


def unrun(held: Sequence[Case], real: Sequence[Case]) -> dict[str, bool]:
    """The tests that pass as they were but that the real run left out, and whether it skipped each."""
    now = {test: tally(cases) for test, cases in by_test(real).items()}
    skipped_files = {each.test for each in real if each.is_group and each.state is State.SKIPPED}
    found = {}
    for test, cases in by_test(held).items():
        was, left = tally(cases), now.get(test)
        if was.passed and (left is None or (left.ran < was.passed and left.skipped > was.skipped)):
            found[test] = left is not None or was.file in skipped_files
    return found
