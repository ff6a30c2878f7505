"""Run a check in an unaltered copy while the audit runs it in another, which saves evidence a run later.

Evidence needs that control run, to know that a check wasn't red merely for being in a copy. Two copies may
clash over a port or a database that nothing names, and a clash looks like a failure. So only these two runs
go side by side, since both are expected to pass, and whichever doesn't is made again alone.
"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from harness.baseline.contents import ChangedContents, Overlay, undoing_later_writes
from harness.baseline.scratch import Replay, Unsound
from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.inspectors.integrity.side_of_tests import is_test_path, texts_of_tests
from harness.results import Outcome
from harness.runners import selects_tests
from harness.runners.outcomes import State, cases_in
from harness.runners.probing import Departures

_LEAST_SECONDS = 1
"""A quicker check gains less than a second copy costs."""
_NAMES_A_SERVER = re.compile(
    r"(?i)\blocalhost\b|\b127\.0\.0\.1\b|\b0\.0\.0\.0\b|\[::1\]|(?<![a-z])port\b|\.listen\(|\bsocket\b"
    r"|docker|database_url|postgres|mysql|redis\b|mongo"
)


class ControlRuns:
    """Makes at most one control run of each check, and puts it in `context.control_runs`."""

    def __init__(self, context: Context, changes: ChangedContents) -> None:
        self._context = context
        self._changes = changes
        self._tried: set[str] = set()

    def beside(self, green: CheckRun, run_in_copy: Callable[[], CheckRun]) -> CheckRun:
        """Return what `run_in_copy` gives, with the green check's control run made meanwhile if it may be."""
        name = green.result.id
        if name in self._tried or not self._is_worth_it(green) or self._may_share_a_server(name):
            return run_in_copy()
        self._tried.add(name)
        change, cancel = self._context.change, self._context.checks.runner.shell.cancel
        overlay = undoing_later_writes(change, change.workspace.snapshot())
        with ThreadPoolExecutor(1) as pool:
            try:
                control = pool.submit(self._run_control, green, overlay)
                run = run_in_copy()
                control.result()
            except KeyboardInterrupt:
                cancel.set()
                raise
        if _did_as_well(run, green):
            return run
        return run_in_copy()

    def _run_control(self, green: CheckRun, overlay: Overlay) -> None:
        context, name = self._context, green.result.id
        departures = None
        if selects_tests(green.suites):
            departures = Departures(lenient=True, only=self._changed_test_files(green))
        with Replay(context.change, context.checks.runner, f"control-{name}") as replay, suppress(Unsound):
            replay.lay(overlay)
            context.control_runs[name] = replay.run(context.criteria[name], departures)

    def _is_worth_it(self, green: CheckRun) -> bool:
        if not self._context.seeks_evidence or green.result.seconds < _LEAST_SECONDS:
            return False
        return not selects_tests(green.suites) or bool(self._changed_test_files(green))

    def _changed_test_files(self, green: CheckRun) -> tuple[str, ...]:
        with_tests = {case.file for case in cases_in(green.suites)}
        return tuple(path for path in self._changes.paths if path in with_tests and is_test_path(path))

    def _may_share_a_server(self, name: str) -> bool:
        context = self._context
        settings, reach = context.project.settings, context.reach_of(context.criteria[name])
        if settings.services or settings.setup or _NAMES_A_SERVER.search(reach.text):
            return True
        return self._tests_name_a_server

    @cached_property
    def _tests_name_a_server(self) -> bool:
        return any(map(_NAMES_A_SERVER.search, texts_of_tests(self._changes)))


def _did_as_well(run: CheckRun, green: CheckRun) -> bool:
    """Return whether a run has no failure, skip or early end that the green one lacks."""
    if run.result.result is Outcome.FAIL or run.result.exit_code != green.result.exit_code:
        return False
    return all(suite.finished for suite in run.suites) and _not_passed(run) <= _not_passed(green)


def _not_passed(run: CheckRun) -> set[tuple[str, State]]:
    return {(case.label, case.state) for case in cases_in(run.suites) if case.state is not State.PASSED}
