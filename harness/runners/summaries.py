"""Read a runner's closing summary, where the probe couldn't get in. It names only the tests that failed."""

import re
from collections.abc import Iterable

from harness.runners.outcomes import Case, State, Suite, unnamed
from harness.runners.runner import NOTHING, Observation, Runner

_MOST_COUNTED = 100_000
_SAYS_FAILED = r"\d fail(?:ed|ing)|FAILED"


class RunnerWithSummary(Runner):
    """A runner whose closing summary is read when its probe has reported nothing."""

    summary: str
    """A regex for its summary, whose one group holds the counts."""
    failure: str
    """A regex for a failure in its output, whose groups are the test and its message."""
    only_if_named_by = ""
    """A regex that a check's shell text must match for the summary to be taken as this runner's."""

    # Regexes for the numbers in a summary, which are added up.

    passed = r"(\d+) passed"
    skipped = NOTHING
    total = ""
    """Set it in place of `passed` if the summary says only how many tests ran, and how many didn't pass."""
    not_passed = NOTHING

    def read(self, observation: Observation) -> Iterable[Suite]:
        if not observation.reach.mentions(self.only_if_named_by):
            return ()
        summaries = re.findall(self.summary, observation.output, re.MULTILINE)
        if not summaries:
            return ()
        with_tests = [summary for summary in summaries if not self._says_none_ran(summary)]
        passed = sum(map(self._count_passed, with_tests))
        skipped = sum(total_of(self.skipped, summary) for summary in with_tests)
        failures = dict(re.findall(self.failure, observation.output, re.MULTILINE))
        if not failures and re.search(_SAYS_FAILED, " ".join(summaries)):
            failures = {"": ""}
        return [suite_from_counts(self.name, passed, skipped, failures)]

    def _says_none_ran(self, summary: str) -> bool:
        return bool(self.total) and total_of(self.total, summary) == 0

    def _count_passed(self, summary: str) -> int:
        if not self.total:
            return total_of(self.passed, summary)
        return max(total_of(self.total, summary) - total_of(self.not_passed, summary), 0)


def suite_from_counts(runner: str, passed: int, skipped: int, failures: dict[str, str]) -> Suite:
    """Return a suite whose cases all belong to one unnamed test. `failures` maps names to messages."""
    test = unnamed(runner)
    cases = [Case(test, State.PASSED)] * min(passed, _MOST_COUNTED)
    cases += [Case(test, State.SKIPPED)] * min(skipped, _MOST_COUNTED)
    for name, message in failures.items():
        cases.append(Case(test, State.FAILED, name, message=f"{name}: {message}"))
    return Suite(runner, tuple(cases))


def total_of(pattern: str, text: str) -> int:
    """Return the sum of the numbers that the pattern's group finds."""
    return sum(map(int, re.findall(pattern, text)))
