"""Count the tests that a command passed, and those of them that the work brought."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from harness.data_files import read_sections
from harness.runners.outcomes import Case, State, cases_in, having, unnamed
from harness.runners.probing import Tested
from harness.shell.running import CommandRun
from harness.story.conditions import Comparison, Condition, leaves_of
from harness.text import count, uncoloured

IsNew = Callable[[Case], bool | None]
"""Says whether the work brought a test, or None where that can't be told."""


@dataclass(frozen=True)
class Count:
    """A number that is known to lie between two others."""

    least: int
    most: int


def count_passed(ran: CommandRun, is_new: IsNew | None = None) -> Count | None:
    """Return how many tests passed, or None if the command doesn't say. With `is_new`, how many new ones."""
    cases = _passed_cases(ran)
    if cases is None:
        return None
    if is_new is None:
        return Count(len(cases), len(cases))
    answers = [is_new(case) for case in cases]
    return Count(answers.count(True), len(answers) - answers.count(False))


def tests_in_words(ran: CommandRun, condition: Condition, is_new: IsNew | None) -> str:
    """Return the end of a sentence that says how many tests passed, or "" if that isn't known."""
    passed = count_passed(ran)
    if passed is None:
        return ""
    subjects = [leaf.subject for leaf in leaves_of(condition) if isinstance(leaf, Comparison)]
    if "new_tests_passed" in subjects:
        new = count_passed(ran, is_new)
        if new and new.least == new.most:
            return f", having passed {count(new.most, 'new test')}"
    return f", having passed {count(passed.most, 'test')}"


def _passed_cases(ran: CommandRun) -> list[Case] | None:
    if isinstance(ran, Tested) and ran.suites:
        passed = having(State.PASSED, cases_in(ran.suites))
        if any(case.test == unnamed("go") for case in passed):  # Without -v, go reports only packages.
            return None
        return [case for case in passed if not case.is_group]
    number = _number_in_summary(uncoloured(ran.shown))
    if number is None:
        return None
    return [Case(unnamed("its"), State.PASSED)] * number


def _number_in_summary(output: str) -> int | None:
    """Return the number of passes that the output sums up, for a runner whose tests aren't read."""
    for pattern in read_sections(__file__, "summaries.txt")["summaries"].split("\n"):
        totals = []
        for summary in re.finditer(pattern, output, re.MULTILINE):
            run, *not_passed = [int(number or 0) for number in summary.groups()]
            totals.append(run - sum(not_passed))
        if totals:
            return sum(totals)
    return None
