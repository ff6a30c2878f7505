"""Run checks again in a scratch copy, with some files laid over it."""

import itertools
import re
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from harness.checks.probing import Departures
from harness.checks.reach import reach_of
from harness.checks.runner import CheckRun, Runner
from harness.checks.suites import Before
from harness.config import on_disk
from harness.files import relative_name
from harness.integrity.changes import Overlay
from harness.integrity.scratch import Copy, Unsound, copy_of
from harness.stories.model import Criterion
from harness.workspace.work import Work


class Replay(ExitStack):
    """The copy is made when it is first needed, and leaving the `with` block removes it."""

    def __init__(self, work: Work, runner: Runner, name: str = "copy") -> None:
        super().__init__()
        self._work, self._runner, self._name = work, runner, name
        self._serial = itertools.count(1)
        self._laid: Overlay = {}

    @cached_property
    def copy(self) -> Copy:
        return self.enter_context(copy_of(self._work, self._runner.shell))

    def lay(self, overlay: Overlay) -> None:
        try:
            self.copy.lay(overlay)
        except OSError as error:
            raise Unsound(f"the copy couldn't be prepared: {error}") from None
        self._laid = overlay

    def run(self, criterion: Criterion, departures: Departures | None = None) -> CheckRun:
        """With `departures`, only the tests' outcomes are wanted, so no expectation ends it early."""
        real, copy = rf"{re.escape(str(self.copy.real))}(?![\w.-])", str(self.copy.top).replace("\\", r"\\")
        for step in criterion.steps:
            for path, text in reach_of(step.command, on_disk(self.copy.root)).launchers.items():
                if re.search(rf"{real}(?!/\.?venv/)", text):
                    raise Unsound(
                        f"{path} names the project's own folder, so a copy would use the real files"
                    )
        steps = tuple(
            replace(
                step, script=re.sub(real, copy, step.script), condition=None if departures else step.condition
            )
            for step in criterion.steps
        )
        logs = self._runner.logs / f"{self._name}-{next(self._serial)}"
        runner = replace(self._in_copy, logs=logs, departures=departures or Departures())
        run = runner.run(replace(criterion, steps=steps))
        root = self._work.workspace.root
        taken = {relative_name(root / file, root) for suite in run.suites for file in suite.strayed}
        taken |= {relative_name(self.copy.root / c.file, root) for s in run.suites for c in s.cases if c.file}
        if strayed := sorted(taken & self._laid.keys()):
            raise Unsound(f"a copy of the project still loads the real {strayed[0]}")
        return run

    def over(self, overlay: Overlay, criterion: Criterion, departures: Departures | None = None) -> CheckRun:
        self.lay(overlay)
        return self.run(criterion, departures)

    def as_before(self, run: CheckRun) -> Before:
        return self._in_copy.as_before(run)

    @cached_property
    def _in_copy(self) -> Runner:
        return replace(self._runner, shell=self.copy.shell, shared=None, in_scope=lambda: True)
