"""Run checks in a scratch copy from which the work has been taken out."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from harness.baseline.contents import ChangedContents, Overlay, undoing_later_writes
from harness.baseline.scratch import Replay
from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.inspectors.integrity.side_of_tests import TestSide
from harness.runners.outcomes import Before, Suite
from harness.runners.probing import Departures
from harness.shell.reach import reach_of
from harness.shell.services import running
from harness.story.model import Criterion

_NAMED_AS_A_TEST = r"(?i)(?:^|[/_.-])(?:tests?|specs?|smoke|e2e)(?:[_.-][^/]*)?$"


class OldCode(ExitStack):
    """One copy, made when it is first needed. The project's own services must have ended."""

    def __init__(
        self, context: Context, criteria: Sequence[Criterion], runs: Sequence[CheckRun], name: str
    ) -> None:
        """`runs` are those of `criteria` with the work. They show which files are the tests'."""
        super().__init__()
        self._context = context
        self._criteria = criteria
        self._name = name
        change = context.work.change
        files = {file.path: file for file in (*change.to_review(context.scope).files, *change.to_audit)}
        self.contents = ChangedContents(change, files.values())
        commands: list[str] = []
        suites: list[Suite] = []
        for criterion in criteria:
            commands += criterion.commands
        for run in runs:
            suites += run.suites
        reach = reach_of("\n".join(commands), self.contents.new)
        self._side = TestSide(self.contents, context.project.settings.integrity.tests, suites, reach)
        self._replay = self.enter_context(Replay(change, context.checks.runner, name))
        self._services = self.enter_context(ExitStack())
        self._laid: Overlay | None = None

    @property
    def root(self) -> Path:
        return self._replay.copy.root

    def isolate(self) -> None:
        """Prepare the copy for commands that no person has read."""
        self._replay.copy.isolate()

    @cached_property
    def without_the_work(self) -> Overlay:
        """The overlay that gives the old code the work's tests, but not those of other stories."""
        overlay = self._side.without_the_work()
        for criterion in self._criteria:
            for path in criterion.paths:
                if self.contents.is_new(path) and re.search(_NAMED_AS_A_TEST, path):
                    overlay.pop(path, None)
        return overlay | self.contents.undone(self._context.work.by_other_stories)

    @cached_property
    def changed_tests(self) -> list[str]:
        """The files of the work that hold tests or what tests need, in whole or in part."""
        paths = []
        for file in self.contents.files:
            if file.path not in self._context.work.by_other_stories and not file.ignored:
                old = self.without_the_work.get(file.path)
                is_put_back = (old.data if old else None) == self.contents.old(file.path)
                if file.path not in self.without_the_work or not is_put_back:
                    paths.append(file.path)
        return paths

    def run_at_the_start(self, criterion: Criterion, departures: Departures | None = None) -> CheckRun:
        """Run a check on the project as it was, with its old tests."""
        return self.run(self._side.at_the_start(), criterion, departures)

    def run(
        self,
        overlay: Overlay,
        criterion: Criterion,
        departures: Departures | None = None,
        limit: float | None = None,
    ) -> CheckRun:
        """Run a check with these files in place of the project's. Raises Unsound if it would prove nothing.

        Checks that follow each other under one overlay see each other's files, as they do in the project.
        """
        if overlay != self._laid:
            self._services.close()
            self._laid = None
            self._replay.lay(self._before_the_checks | overlay)
            services, logs = self._context.project.settings.services, self._context.logs / self._name
            self._services.enter_context(running(services, self._replay.copy.shell, logs))
            self._laid = overlay
        return self._replay.run(criterion, departures, limit)

    def as_before(self, run: CheckRun) -> Before:
        return self._replay.as_before(run)

    @cached_property
    def _before_the_checks(self) -> Overlay:
        """The overlay that takes out what the checks wrote, which would pass for the old code's own."""
        return undoing_later_writes(self._context.change, self._context.after_checks.now)
