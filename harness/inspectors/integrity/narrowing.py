"""Run only the old test files that the work changed, where the real run can speak for all the others."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from harness.baseline.contents import Overlay
from harness.checks.runner import CheckRun
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.side_of_tests import is_code, is_support_file, is_test_path, texts_of_tests
from harness.inspectors.integrity.weakening import may_reach_other_tests
from harness.runners import selects_tests
from harness.runners.outcomes import Suite, cases_in
from harness.text import as_text

# A line that runs as its module loads, or that writes to something which other tests may read.
_MAY_LEAVE_STATE = (
    r"^(?!(?:async )?(?:def|function) |class |import |from |pytestmark|(?:describe|test|it)[.(]"
    r"|const .* = require\()\w.*\(|\b(?:vi|jest)\.(?!fn\b)"
    r"|\benviron\b|\b(?:builtins|vars|exec)\b|\.__\w+__\b"
    r"|^\s*(?:\w+\.[\w.]+|[A-Z_]\w*)(?:\[.*\]\s*=(?!=)|\.(?:update|append|add|insert|clear|pop|setdefault)\()"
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
    others = _with_cases_from(real, lambda file: file not in restored)
    edited = tuple(path for path in restored if not check.changes.is_new(path))
    if not edited:
        return replace(real, suites=others)
    run = check.run_tests_with(restored, only=edited)
    reached = {case.file for case in cases_in(run.suites)}
    if not reached.issuperset(edited):  # The copy or the selection may be at fault, which a whole run shows.
        return check.run_tests_with(restored)
    return replace(run, suites=others + _with_cases_from(run, lambda file: file in restored))


def _with_cases_from(run: CheckRun, is_wanted: Callable[[str], bool]) -> tuple[Suite, ...]:
    """Return a run's suites with only the cases of the wanted files."""
    suites = []
    for suite in run.suites:
        cases = tuple(case for case in suite.cases if is_wanted(case.file))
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

    stems = "|".join(re.escape(posixpath.splitext(posixpath.basename(path))[0]) for path in restored)
    imports_one = re.compile(_LOADS_A_MODULE.replace("MODULES", stems))
    return not any(map(imports_one.search, texts_of_tests(changes)))
