"""Run only the old test files that the work changed, where the real run can speak for all the others."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from harness.baseline.contents import Overlay
from harness.checks.runner import CheckRun
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.side_of_tests import is_code, is_support_file, is_test_path, texts_of_tests
from harness.inspectors.integrity.weakening import may_reach_other_tests
from harness.runners import selects_tests
from harness.runners.outcomes import Case, State, Suite, cases_in, having
from harness.text import as_text

# How a line at the margin begins if it only defines or imports something.
_DEFINES = (
    r"(?:async )?(?:def|function) |class |import |from |pytestmark|(?:describe|test|it)[.(]"
    r"|const .* = require\("
)
_MAY_LEAVE_STATE = (
    rf"^(?!{_DEFINES})\w.*\("  # a call that runs as its module loads
    r"|\b(?:vi|jest)\.(?!fn\b)"  # a mock of something that exists
    r"|\benviron\b|\b(?:builtins|vars|exec)\b|\.__\w+__\b"
    # A write to a collection that other tests may read.
    r"|^\s*(?:\w+\.[\w.]+|[A-Z_]\w*)(?:\[.*\]\s*=(?!=)|\.(?:update|append|add|insert|clear|pop|setdefault)\()"
)
_IMPORT = r"(?m)^\s*(?:from \S+ )?import (\([^)]*\)|.*)"
_TEST_TOOLS = {"pytest", "unittest", "mock"}
# A call of something that one of some NAMES is or holds.
_CALL_FOR_AN_EFFECT = (
    r"^\s+(?:NAMES)\b[\w.]*\("  # whose result isn't used
    r"|(?<![\w.])(?=(?:NAMES)\b)(?:\w+\.)*(?:set_|configure|register|reset)\w*\("  # named like a setter
)
# The ways in which a file names one of some MODULES in order to load it.
_LOADS_A_MODULE = (
    r"(?m)^.*(?:import|require|plugins).*\b(?:MODULES)\b|^\s*from \S*\b(?:MODULES) |^\s*\S*\b(?:MODULES)\W?,$"
)


def run_original_tests(check: GreenCheck, restored: Overlay) -> CheckRun:
    """Return a run of the check with its test side as it was."""
    if not _touches_only_its_own_tests(check, restored):
        return check.run_tests_with(restored)
    real = check.real_run
    edited = tuple(path for path in restored if not check.changes.is_new(path))
    if not edited:
        return replace(real, suites=_untouched(real, restored, rerun=()))
    run = check.run_tests_with(restored, only=edited)
    cases = list(cases_in(run.suites))
    reached = {case.file for case in cases}
    if not reached.issuperset(edited) or _may_need_other_files(having(State.FAILED, cases), edited, check):
        return check.run_tests_with(restored)
    others = _untouched(real, restored, rerun={case.test for case in cases})
    return replace(run, suites=others + run.suites)


def _may_need_other_files(failed: Collection[Case], files: tuple[str, ...], check: GreenCheck) -> bool:
    """Return whether any of these tests doesn't pass on the old code either, when only these files run."""
    if not failed:
        return False
    before = check.tests_at_the_start(only=files)
    return any(case.test not in before or before[case.test].failed for case in failed)


def _untouched(real: CheckRun, restored: Overlay, rerun: Collection[str]) -> tuple[Suite, ...]:
    """Return the real run's suites without the changed files' cases, or those of tests that ran again."""
    suites = []
    for suite in real.suites:
        cases = tuple(case for case in suite.cases if case.file not in restored and case.test not in rerun)
        suites.append(replace(suite, cases=cases))
    return tuple(suites)


def _touches_only_its_own_tests(check: GreenCheck, restored: Overlay) -> bool:
    """Return whether each changed file is a module of tests that nothing imports, and alters no other."""
    suites, changes = check.real_run.suites, check.changes
    if check.old_launchers or not (suites and selects_tests(suites)):
        return False
    with_tests = {case.file for suite in suites for case in suite.cases if not case.is_group}
    for path, old in restored.items():
        if path not in with_tests or is_support_file(path) or not (is_code(path) and is_test_path(path)):
            return False
        before, now = as_text(old.data if old else None), as_text(changes.new(path))
        added = set(now.split("\n")) - set(before.split("\n"))
        if may_reach_other_tests(before, now) or any(re.search(_MAY_LEAVE_STATE, line) for line in added):
            return False
        if path.endswith(".py") and _calls_for_an_effect(now, added):
            return False

    stems = "|".join(re.escape(posixpath.splitext(posixpath.basename(path))[0]) for path in restored)
    imports_one = re.compile(_LOADS_A_MODULE.replace("MODULES", stems))
    return not any(map(imports_one.search, texts_of_tests(changes)))


def _calls_for_an_effect(source: str, added: Collection[str]) -> bool:
    """Return whether a new line calls something imported to change it. Python's tests share one process."""
    imported = set(re.findall(r"\w+", " ".join(re.findall(_IMPORT, source)))) - _TEST_TOOLS
    if not imported:
        return False
    call = re.compile(_CALL_FOR_AN_EFFECT.replace("NAMES", "|".join(imported)))
    for previous, line in pairwise(source.split("\n")):
        if line in added and call.search(line) and "raises" not in previous.lower():
            return True
    return False
