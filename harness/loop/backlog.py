"""Work through a backlog. Running it again carries on, since each story knows where it stands."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from harness.agents.budget import Budget
from harness.errors import CouldNotRun, EnsoError, InputError, Problem
from harness.loop import worktrees
from harness.loop.call import RunOptions
from harness.loop.cross_edits import has_unconfirmed_edit
from harness.loop.parallel import SharedBudget, StoryJob, Workers
from harness.loop.recovery import recover, recover_folder
from harness.loop.run import run_hook, run_story
from harness.progress import Notice, Progress, Stage, Update
from harness.relations import Standing, known_as, outside_dependencies, standing_of
from harness.results import Reason, Result, failed
from harness.story_file import StoryFile, at_its_loops_root, backlog_branch, expand, holds_stories, open_story
from harness.terms import load_terms


@dataclass(frozen=True)
class BacklogOptions:
    keep_going: bool = False
    worktrees: bool = False
    parallel: int = 1


@dataclass(frozen=True)
class Unstarted:
    """A story that this call didn't run."""

    story: str
    why: str
    is_finished: bool = False


class Backlog:
    """After `run`, `results` and `unstarted` say what became of each story."""

    def __init__(
        self,
        options: RunOptions,
        backlog_options: BacklogOptions,
        progress: Callable[[str, Update], None],
        on_result: Callable[[Result], None],
    ) -> None:
        self.results: list[Result] = []
        self.unstarted: list[Unstarted] = []
        self._options = options
        self._backlog = backlog_options
        self._progress = progress
        self._on_result = on_result
        self._was_accepted: dict[Path, bool] = {}
        """For each story that has been dealt with."""
        self._why_halted: str | None = None

    def run(self, paths: Sequence[Path]) -> None:
        """Run each story once those that it depends on have been dealt with."""
        files = self._open(paths)
        needs = _dependencies(files)
        budget = self._budget(files)
        at_once = self._how_many_at_once(files)
        waiting = list(files)
        running: dict[str, StoryFile] = {}
        with closing(Workers(self._progress)) as workers:
            while waiting or running:
                file = self._first_ready(waiting, needs)
                if file is None or len(workers) >= at_once:
                    label, result = workers.next_result()
                    self._finish(running.pop(label), result)
                    continue
                waiting.remove(file)
                job = self._job(file, needs[file.path], files, budget)
                if job is None:
                    continue
                if self._backlog.parallel == 1:
                    self._finish(file, job(partial(self._progress, file.label)))
                else:
                    running[file.label] = file
                    workers.start(file.label, job)

    def _first_ready(
        self, waiting: Sequence[StoryFile], needs: Mapping[Path, Sequence[StoryFile]]
    ) -> StoryFile | None:
        for file in waiting:
            if all(need.path in self._was_accepted for need in needs[file.path]):
                return file
        return None

    def _open(self, paths: Sequence[Path]) -> list[StoryFile]:
        """Open every story.

        What is wrong with any is said before the first starts, rather than in the night.
        """
        options = self._options
        for path in paths:
            if holds_stories(path):
                recover_folder(path, for_restart=options.restart)
            else:
                recover(path, for_restart=options.restart)
        files = []
        for path in expand(paths):
            try:
                file = open_story(path, options.root, options.write)
                files.append(file if options.restart else at_its_loops_root(file, options.root))
            except EnsoError as error:
                self._finish(None, failed(str(path), error))
        for file in files:
            try:
                self._require_ready(file, files)
            except EnsoError as error:
                self._finish(file, failed(file.label, error))
        return files

    def _require_ready(self, file: StoryFile, files: Sequence[StoryFile]) -> None:
        story = file.story
        if standing_of(file.path, story) in (Standing.FINISHED, Standing.WAITING):
            return
        gaps = file.gaps_for_run()
        if self._backlog.worktrees and story.branch:  # It gets a branch of its own.
            gaps = [gap for gap in gaps if gap.line != story.branch.line]
        if self._gets_worktree(file):
            worktrees.require_repository(file)
            branch = backlog_branch(story)
            if any(other is not file and backlog_branch(other.story) == branch for other in files):
                message = f"another story would have the branch `{branch}` too; change its id"
                gaps.append(Problem(message, story.name))
        if gaps:
            raise InputError(*gaps)

    def _gets_worktree(self, file: StoryFile) -> bool:
        return self._backlog.worktrees and not file.story.worktree

    def _how_many_at_once(self, files: Sequence[StoryFile]) -> int:
        """Return `--parallel`, or 1 if one story's checks could reach another's server."""
        for file in files if self._backlog.parallel > 1 else ():
            settings = load_terms(file.read, self._options.flags).settings
            if not all(service.takes_a_port for service in settings.services.values()):
                text = "A service doesn't use $PORT, so the stories run one at a time."
                self._progress(file.label, Stage(text, short=text))
                return 1
        return self._backlog.parallel

    def _budget(self, files: Sequence[StoryFile]) -> Budget:
        if not files:
            return Budget()
        settings = load_terms(files[0].read, self._options.flags).settings
        kind = Budget if self._backlog.parallel == 1 else SharedBudget
        return kind(settings.budget_usd, settings.budget_minutes)

    def _job(
        self, file: StoryFile, needs: Sequence[StoryFile], files: Sequence[StoryFile], budget: Budget
    ) -> StoryJob | None:
        """Return the work of running a story, or None after recording why it isn't started."""
        if file.path in self._was_accepted:
            return None
        outside = [open_story(path) for path, _ in outside_dependencies(file, files)]
        lacking = [need.story.id for need in needs if not self._was_accepted[need.path]]
        lacking += [need.story.id for need in outside if not self._standing(need).is_settled]
        unstarted = self._why_not_started(file, lacking)
        if unstarted:
            self._was_accepted[file.path] = unstarted.is_finished
            self.unstarted.append(unstarted)
            return None

        in_worktree = None
        if self._gets_worktree(file):
            try:
                unmerged = [need for need in outside if worktrees.where_its_loop_is(need) is not need]
                in_worktree = worktrees.open_worktree(file, [*needs, *unmerged])
            except EnsoError as error:
                self._finish(file, failed(file.label, error))
                return None
        return partial(_run_one, file, in_worktree, self._options, budget)

    def _standing(self, file: StoryFile) -> Standing:
        """Return where a story stands. What it says counts for nothing if another's generator wrote it."""
        if self._backlog.worktrees:
            file = worktrees.where_its_loop_is(file)
        standing = standing_of(file.path, file.story)
        if standing.is_settled and has_unconfirmed_edit(file):
            return Standing.OPEN
        return standing

    def _why_not_started(self, file: StoryFile, lacking: Sequence[str]) -> Unstarted | None:
        standing = self._standing(file)
        if standing is Standing.FINISHED:
            return Unstarted(file.label, "it is finished already", is_finished=True)
        if standing is Standing.WAITING:
            return Unstarted(file.label, "it waits for a person's decision; see `enso status`")
        if lacking:
            return Unstarted(file.label, f"it depends on {', '.join(lacking)}, which wasn't accepted")
        if self._why_halted:
            return Unstarted(file.label, self._why_halted)
        return None

    def _finish(self, file: StoryFile | None, result: Result) -> None:
        if file:
            self._was_accepted[file.path] = result.accepted
        self.results.append(result)
        if result.reason is Reason.BUDGET:
            self._why_halted = "the budget is spent"
        elif not (result.accepted or self._backlog.keep_going or self._why_halted):
            self._why_halted = f"{result.story} wasn't accepted, and `--keep-going` is off"
        self._on_result(result)


def _run_one(
    file: StoryFile, in_worktree: StoryFile | None, options: RunOptions, budget: Budget, progress: Progress
) -> Result:
    """Run one story of a backlog. Whatever goes wrong is that story's result."""
    try:
        if in_worktree is None:
            return run_hook(run_story(file.path, options, progress, budget))
        progress(Notice(f"{file.label} runs in {in_worktree.top}"))
        options = replace(options, root=in_worktree.home, origin=file)
        stopped = run_story(in_worktree.path, options, progress, budget)
        story = stopped.call.file.story
        message = f"{story.title or story.id}\n\nenso: {stopped.result.status}"
        worktrees.commit_all(stopped.call.file, stopped.outputs, message)
        where = f"the work is on the branch {backlog_branch(file.story)}, in {in_worktree.top}"
        return run_hook(stopped.with_note(where))
    except EnsoError as error:
        return failed(file.label, error)
    except Exception as error:
        progress(Notice(traceback.format_exc()))
        return failed(file.label, CouldNotRun(f"{file.label}: {error!r}"))


def _dependencies(files: Sequence[StoryFile]) -> dict[Path, list[StoryFile]]:
    """Return, for each story, those of the backlog that it depends on. A cycle is refused."""
    needs = {}
    order: TopologicalSorter[Path] = TopologicalSorter()
    for file in files:
        wanted = set(map(str.casefold, file.story.depends_on))
        needs[file.path] = [other for other in files if wanted and wanted & known_as(other)]
        order.add(file.path, *(need.path for need in needs[file.path]))
    try:
        order.prepare()
    except CycleError as error:
        stories = {file.path: file.story for file in files}
        cycle = [stories[path] for path in reversed(error.args[1])]
        ids = " → ".join(story.id for story in cycle)
        message = f"the stories depend on each other in a cycle ({ids}); break it"
        raise InputError(Problem(message, cycle[0].name)) from None
    return needs
