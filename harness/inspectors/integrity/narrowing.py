"""Run only the old test files that the work changed, where the real run can speak for all the others."""

import posixpath
import re
from dataclasses import replace

from harness.baseline.contents import Overlay
from harness.checks.runner import CheckRun
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.side_of_tests import is_code, is_support_file, is_test_path, texts_of_tests
from harness.inspectors.integrity.weakening import may_reach_other_tests
from harness.runners import selects_tests
from harness.text import as_text

# A line that runs as its module loads, or that writes to something which other tests may read.
_MAY_LEAVE_STATE = (
    r"^(?!def |async def |class |import |from |pytestmark)\w.*\("
    r"|\benviron\b|\b(?:builtins|vars|exec)\b|\.__\w+__\b"
    r"|^\s*(?:\w+\.[\w.]+|[A-Z_]\w*)(?:\[.*\]\s*=(?!=)|\.(?:update|append|add|insert|clear|pop|setdefault)\()"
)
# The ways in which a file names one of some MODULES in order to load it.
_LOADS_A_MODULE = (
    r"(?m)^.*(?:import|plugins).*\b(?:MODULES)\b|^\s*from \S*\b(?:MODULES) |^\s*\S*\b(?:MODULES)\W?,$"
)


def run_original_tests(check: GreenCheck, restored: Overlay) -> CheckRun:
    """Return a run of the check with its test side as it was."""
    if not _touches_only_its_own_tests(check, restored):
        return check.run_tests_with(restored)
    real = check.real_run
    others = []
    for suite in real.suites:
        untouched = tuple(case for case in suite.cases if case.file not in restored)
        others.append(replace(suite, cases=untouched))
    edited = tuple(path for path in restored if not check.changes.is_new(path))
    if not edited:
        return replace(real, suites=tuple(others))
    run = check.run_tests_with(restored, only=edited)
    if not any(suite.cases for suite in run.suites):  # The copy may be at fault, which a whole run shows.
        return check.run_tests_with(restored)
    return replace(run, suites=(*others, *run.suites))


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
