"""Report each test's outcome from unittest's text runner, which Django's and others are built on."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import enso_probe  # type: ignore[import-not-found]

_TRACEBACK_FRAME = r'(?m)^  File ".*\n(?:    .*\n)*'


def attach(runner_module: Any) -> None:
    """Wrap `TextTestRunner.run`, so that it reports on its result."""
    runner_class, result_class = runner_module.TextTestRunner, runner_module.result.TestResult
    run, start_test = runner_class.run, result_class.startTest

    def run_and_report(self: Any, tests: Any) -> Any:
        report = enso_probe.Report.begin("unittest")
        if report is None:
            return run(self, tests)
        started: list[tuple[Any, Any]] = []

        def note_and_start_test(result: Any, test: Any) -> None:
            started.append((result, test))
            start_test(result, test)

        result_class.startTest = note_and_start_test
        if report.departures.get("lenient"):
            self.failfast = False
        _select(tests, report.departures)
        try:
            result = run(self, tests)
        finally:
            result_class.startTest = start_test
        _report_on(result, [test for owner, test in started if owner is result], report)
        return result

    runner_class.run = run_and_report


def _select(suite: Any, departures: dict[str, Any]) -> None:
    """Drop the tests that no wanted file holds or imports, unless that would leave no test to run."""
    root, only = departures.get("root", ""), departures.get("only", ())
    if not only:
        return
    modules = _modules_at({Path(root, test.partition("::")[0]).resolve() for test in only})
    if any(hasattr(module, "load_tests") for module in modules):  # It may load tests from anywhere.
        return
    wanted = {id(member) for module in modules for member in vars(module).values()}
    unwanted, kept = [], 0
    for siblings, test in _tests_in(suite):
        if id(type(test)) in wanted or not _identify(test, "").get("file"):
            kept += 1
        else:
            unwanted.append((siblings, test))
    if kept:
        for siblings, test in unwanted:
            siblings.remove(test)


def _modules_at(files: set[Path]) -> list[Any]:
    """Return the loaded modules that come from these files."""
    stems = {file.stem for file in files} | {"__main__"}
    named_alike = [name for name in sys.modules if name.rpartition(".")[2] in stems]
    return [sys.modules[name] for name in named_alike if Path(_file_of(name)).resolve() in files]


def _tests_in(suite: Any) -> Iterator[tuple[list[Any], Any]]:
    """Yield each test of a suite and of the suites in it, after the list that holds it."""
    members = getattr(suite, "_tests", [])
    for member in members:
        if hasattr(member, "id"):
            yield members, member
        else:
            yield from _tests_in(member)


def _report_on(result: Any, started: list[Any], report: Any) -> None:
    """Report the failures and skips that the result lists, and the other tests that started as passed."""
    failed = [*result.failures, *result.errors]
    for test in result.unexpectedSuccesses:
        failed.append((test, "unexpected success"))
    skipped = [*result.skipped, *result.expectedFailures]
    not_passed = set()
    for state, outcomes in (("failed", failed), ("skipped", skipped)):
        for test, traceback in outcomes:
            whole_test = getattr(test, "test_case", test)  # `test` may be one of its subtests.
            if whole_test is test or state == "failed":
                not_passed.add(id(whole_test))
            identity = _identify(whole_test, traceback)
            if identity:
                parameters = test.id()[len(whole_test.id()) :]
                message = f"{parameters} {_after_last_frame(traceback)}".strip()
                report.write(state=state, message=enso_probe.head(message), **identity)
    for test in started:
        if id(test) not in not_passed:
            report.write(state="passed", **_identify(test, ""))
    report.end()


def _identify(test: Any, traceback: str) -> dict[str, str]:
    """Return a test's file and name, or nothing for a name that was asked for and doesn't exist."""
    kind, last_name = type(test), test.id().rpartition(".")[2]
    if kind.__name__ == "_FailedTest":
        return _identify_broken_module(last_name, traceback)
    if kind.__name__ == "ModuleSkipped":
        return _identify_skipped_module(test._testMethodName)
    if kind.__name__ == "_ErrorHolder":  # Its id is like `setUpClass (tests.test_a.Things)`.
        owner = test.id().partition("(")[2].rstrip(")")
        if owner in sys.modules:
            return {"file": _file_of(owner), "name": ""}
        module, _, name = owner.rpartition(".")
        return {"file": _file_of(module), "name": name}
    if kind.__module__ == "doctest":
        return {"file": "", "name": test.id()}
    return {"file": _file_of(kind.__module__), "name": f"{kind.__name__}::{last_name}"}


def _identify_broken_module(name: str, traceback: str) -> dict[str, str]:
    for file in re.findall(r'File "(.*?)"', traceback):
        if file.endswith(f"/{name}.py"):
            return {"file": file, "name": ""}
    return {}


def _identify_skipped_module(module: str) -> dict[str, str]:
    for folder in sys.path:
        file = Path(f"{folder or '.'}/{module.replace('.', '/')}.py")
        if file.exists():
            return {"file": str(file.absolute()), "name": ""}
    return {}


def _file_of(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file:
        return ""
    return str(Path(file).absolute())


def _after_last_frame(traceback: str) -> str:
    return re.split(_TRACEBACK_FRAME, traceback)[-1].strip()
