"""One check that passed, and the versions of the project in which it may have to run again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from harness.baseline.contents import ChangedContents, Overlay, undoing_later_writes
from harness.baseline.scratch import Replay, Unsound
from harness.checks.runner import CheckRun
from harness.globs import matches_any
from harness.inspectors.integrity.control_runs import ControlRuns
from harness.inspectors.integrity.renames import following_renames
from harness.inspectors.integrity.side_of_tests import (
    TestSide,
    is_test_path,
    usually_has_inline_tests,
    with_stand_ins,
)
from harness.inspectors.integrity.source_text import source_of
from harness.inspectors.integrity.suspects import Suspect
from harness.results import Outcome
from harness.runners.outcomes import Before, Tally, tallies
from harness.runners.probing import Departures
from harness.shell.reach import reach_of
from harness.story.model import Criterion


class GreenCheck:
    """A check, with its real run in the project and the means to run it again in a scratch copy."""

    def __init__(
        self,
        criterion: Criterion,
        real_run: CheckRun,
        stored_baseline: Before | None,
        changes: ChangedContents,
        replay: Replay,
        controls: ControlRuns,
        test_globs: Sequence[str],
        exempt: Sequence[str],
    ) -> None:
        """`stored_baseline` is a loop's, if it still applies. `exempt` has the agreed `Changes tests`."""
        self.criterion = criterion
        self.real_run = real_run
        self.stored_baseline = stored_baseline
        self.changes = changes
        self.replay = replay
        self._controls = controls
        self.test_globs = test_globs
        self.exempt = exempt
        command = "\n".join(criterion.commands)
        self.reach = reach_of(command, changes.new)
        self.old_reach = reach_of(command, changes.old)
        self._side = TestSide(changes, test_globs, real_run.suites, self.reach)

    @cached_property
    def real_tests(self) -> dict[str, Tally]:
        """How each test went in the real run."""
        return tallies(self.real_run.suites)

    def passes(self, test: str) -> bool:
        """Return whether a test passed in the real run."""
        return test in self.real_tests and self.real_tests[test].passed > 0

    @cached_property
    def had_tests(self) -> bool:
        """Whether the project may have had any tests before the work."""
        return any(is_test_path(path) or usually_has_inline_tests(path) for path in self.changes.lasting)

    @cached_property
    def lost_originals(self) -> tuple[str, ...]:
        """The changed files of the test side that can't be put back, as git no longer has what they were."""
        return tuple(path for path in self._side.without_an_original() if not matches_any(path, self.exempt))

    # Overlays.

    @cached_property
    def old_test_side(self) -> Overlay:
        """The test side as it was, but for the files that the story says it changes."""
        overlay = self.without_exempt_files(self._before_the_checks | self._side.with_old_tests())
        return with_stand_ins(following_renames(overlay, self.changes), self.reach, self.changes)

    @cached_property
    def old_launchers(self) -> Overlay:
        """The Makefiles and scripts as they were, where the work changed the part that this check uses."""
        old, new = self.old_reach.launchers, self.reach.launchers
        paths = []
        for path in old | new:
            if old.get(path) != new.get(path) and not is_test_path(path):
                paths.append(path)
        return self.without_exempt_files(self.changes.undone(paths))

    def without_exempt_files(self, overlay: Overlay) -> Overlay:
        return {path: content for path, content in overlay.items() if not matches_any(path, self.exempt)}

    @cached_property
    def _before_the_checks(self) -> Overlay:
        """The test files that the checks rewrote, as they were. A new script may update snapshots."""
        if not self.old_launchers:
            return {}
        change = self.changes.change
        later = change.workspace.snapshot()
        return undoing_later_writes(change, later, lambda file: bool(file.before) and is_test_path(file.path))

    # Runs in the scratch copy.

    def run_with(self, overlay: Overlay) -> CheckRun:
        """Run the check as it is written, for its verdict."""
        return self._run(overlay, None)

    def run_tests_with(self, overlay: Overlay, only: tuple[str, ...] = ()) -> CheckRun:
        """Run the check for its tests' outcomes, going on after whatever fails or is missing."""
        return self._run(overlay, Departures(lenient=True, only=only))

    def _run(self, overlay: Overlay, departures: Departures | None) -> CheckRun:
        def run_in_copy() -> CheckRun:
            self.replay.lay(overlay)
            return self.replay.run(self.criterion, departures)

        return self._controls.beside(self.real_run, run_in_copy)

    def tests_at_the_start(self, only: tuple[str, ...] = ()) -> dict[str, Tally]:
        """Return how the tests go in a copy of the project as it was before the work."""
        stand_ins = {path: new for path, new in self.old_test_side.items() if self.changes.is_new(path)}
        run = self.run_tests_with(self._before_the_checks | self._side.at_the_start() | stand_ins, only)
        return {test: tally for test, tally in tallies(run.suites).items() if tally.file not in stand_ins}

    def verdict_at_the_start(self) -> Before:
        """Return how the check ended before the work, from a run in a copy if no loop has stored that."""
        if self.stored_baseline:
            return self.stored_baseline
        return self.replay.as_before(self.run_with(self._before_the_checks | self._side.at_the_start()))

    def require_faithful_copy(self) -> None:
        """Raise `Unsound` if the check fails in a copy in which nothing is put back."""
        result = self.run_with({}).result
        if result.result is Outcome.FAIL or result.exit_code != self.real_run.result.exit_code:
            raise Unsound("it fails even in an unaltered copy of the project")

    def with_details(self, suspect: Suspect, restored: Overlay) -> Suspect:
        """Return the suspect with this check's id, its test's old and new text, and the restored files."""
        changes = self.changes
        paths = [suspect.file]
        if not suspect.file:
            paths = list(filter(is_test_path, changes.paths))
        changes.load(paths)
        for path in paths:
            old = source_of(suspect.test, changes.old(path))
            if old:
                suspect = replace(suspect, file=path, old=old, new=source_of(suspect.test, changes.new(path)))
                break
        return replace(
            suspect,
            criterion=self.criterion.id or "",
            restored=tuple(restored),
            is_doubtful=suspect.is_doubtful or changes.may_be_a_persons(restored),
        )
