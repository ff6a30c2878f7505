"""Work through a backlog. Running it again carries on, since each story knows where it stands."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.agents.budget import Budget
from harness.contract.readiness import backlog_branch
from harness.contract.terms import load_terms
from harness.errors import CouldNotRun, EnsoError, InputError, Problem
from harness.evaluation.project import Site, expand, open_site
from harness.immutable import immutable
from harness.loops.story.loop import run_story
from harness.loops.story.meddling import unwaived_meddling
from harness.loops.story.recovery import at_its_root, recover, recover_folder
from harness.loops.story.state import Orders
from harness.progress import Notice, Progress, Update
from harness.results import Reason, Result, failed
from harness.workflows.backlog import worktrees
from harness.workflows.backlog.crew import Crew, SharedBudget
from harness.workflows.backlog.order import dependencies, outside_dependencies
from harness.workflows.run import announced
from harness.workflows.stand import Stand, stand_of


@immutable
class BacklogOrders:
    keep_going: bool = False
    worktrees: bool = False
    parallel: int = 1


@immutable
class Unstarted:
    story: str
    why: str
    is_finished: bool = False


@dataclass
class Worked:
    results: list[Result] = field(default_factory=list)
    unstarted: list[Unstarted] = field(default_factory=list)


class Backlog:
    def __init__(
        self,
        orders: Orders,
        backlog: BacklogOrders,
        progress: Callable[[str, Update], None],
        ended: Callable[[Result], None],
    ) -> None:
        self._orders, self._backlog, self._progress, self._ended = orders, backlog, progress, ended
        self._worked = Worked()
        self._accepted: dict[Path, bool] = {}
        self._halt: str | None = None

    def run(self, paths: Sequence[Path]) -> Worked:
        sites = self._opened(paths)
        needs = dependencies(sites)
        budget, waiting, running = self._budget(sites), list(sites), dict[str, Site]()
        with Crew(self._progress) as crew:
            while waiting or running:
                free = (
                    each for each in waiting if all(need.path in self._accepted for need in needs[each.path])
                )
                site = next(free, None) if len(crew) < self._backlog.parallel else None
                if site is None:
                    name, result = crew.next_result()
                    self._finish(running.pop(name), result)
                    continue
                waiting.remove(site)
                if job := self._job(site, needs[site.path], sites, budget):
                    if self._backlog.parallel == 1:
                        self._finish(site, job(partial(self._progress, site.label)))
                    else:
                        running[site.label] = site
                        crew.start(site.label, job)
        return self._worked

    def _opened(self, paths: Sequence[Path]) -> list[Site]:
        """What is wrong with any story is said before the first one starts, rather than in the night."""
        sites, orders = [], self._orders
        for path in paths:
            recover_folder(path) if path.is_dir() else recover(path)
        for path in expand(paths):
            try:
                site = open_site(path, orders.root, orders.write)
                sites.append(site if orders.restart else at_its_root(site, orders.root))
            except EnsoError as error:
                self._finish(None, failed(str(path), error))
        for site in sites:
            try:
                self._require_ready(site, sites)
            except EnsoError as error:
                self._finish(site, failed(site.label, error))
        return sites

    def _require_ready(self, site: Site, sites: Sequence[Site]) -> None:
        if stand_of(site.path, site.story) in (Stand.FINISHED, Stand.GATED):
            return
        gaps = [
            gap
            for gap in site.gaps_for_run()
            if not (self._backlog.worktrees and site.story.branch and gap.line == site.story.branch.line)
        ]
        if self._backlog.worktrees and not site.story.worktree:
            worktrees.require_worktrees(site)
            branch = backlog_branch(site.story)
            if any(each is not site and backlog_branch(each.story) == branch for each in sites):
                gaps.append(
                    Problem(
                        f"another story would have the branch `{branch}` too; change its id", site.story.name
                    )
                )
        if gaps:
            raise InputError(*gaps)

    def _budget(self, sites: Sequence[Site]) -> Budget:
        if not sites:
            return Budget()
        settings = load_terms(sites[0].read, self._orders.flags).settings
        return (Budget if self._backlog.parallel == 1 else SharedBudget)(
            settings.budget_usd, settings.budget_minutes
        )

    def _job(
        self, site: Site, needs: Sequence[Site], sites: Sequence[Site], budget: Budget
    ) -> Callable[[Progress], Result] | None:
        """None for a story that isn't to be started."""
        if site.path in self._accepted:
            return None
        outside = [open_site(path) for path, _ in outside_dependencies(site, sites)]
        lacking = [each.story.id for each in needs if not self._accepted[each.path]]
        lacking += [each.story.id for each in outside if self._stand(each) in (Stand.OPEN, Stand.GATED)]
        if unstarted := self._unstarted(site, lacking):
            self._accepted[site.path] = unstarted.is_finished
            self._worked.unstarted.append(unstarted)
            return None
        try:
            unmerged = [each for each in outside if worktrees.located(each) is not each]
            moves = self._backlog.worktrees and not site.story.worktree
            there = worktrees.worktree_site(site, [*needs, *unmerged]) if moves else None
        except EnsoError as error:
            self._finish(site, failed(site.label, error))
            return None
        return partial(_run_one, site, there, self._orders, budget)

    def _stand(self, site: Site) -> Stand:
        """What a story says of itself counts for nothing if another's generator wrote it."""
        here = worktrees.located(site) if self._backlog.worktrees else site
        stand = stand_of(here.path, here.story)
        is_doubted = stand in (Stand.ACCEPTED, Stand.FINISHED) and unwaived_meddling(here)
        return Stand.OPEN if is_doubted else stand

    def _unstarted(self, site: Site, lacking: Sequence[str]) -> Unstarted | None:
        stand = self._stand(site)
        if stand is Stand.FINISHED:
            return Unstarted(site.label, "it is finished already", is_finished=True)
        if stand is Stand.GATED:
            return Unstarted(site.label, "it waits for a person's decision; see `enso status`")
        why = f"it depends on {', '.join(lacking)}, which wasn't accepted" if lacking else self._halt
        return Unstarted(site.label, why) if why else None

    def _finish(self, site: Site | None, result: Result) -> None:
        if site:
            self._accepted[site.path] = result.accepted
        self._worked.results.append(result)
        if result.reason is Reason.BUDGET:
            self._halt = "the budget is spent"
        elif not (result.accepted or self._backlog.keep_going or self._halt):
            self._halt = f"{result.story} wasn't accepted, and `--keep-going` is off"
        self._ended(result)


def _run_one(site: Site, there: Site | None, orders: Orders, budget: Budget, progress: Progress) -> Result:
    """Whatever goes wrong with one story is that story's result."""
    try:
        if there is None:
            return announced(run_story(site.path, orders, progress, budget))
        progress(Notice(f"{site.label} runs in {there.top}"))
        stopped = run_story(there.path, replace(orders, root=there.home, origin=site), progress, budget)
        worktrees.commit_work(stopped)
        where = f"the work is on the branch {backlog_branch(site.story)}, in {there.top}"
        return announced(
            replace(stopped, result=replace(stopped.result, notes=(*stopped.result.notes, where)))
        )
    except EnsoError as error:
        return failed(site.label, error)
    except Exception as error:
        progress(Notice(traceback.format_exc()))
        return failed(site.label, CouldNotRun(f"{site.label}: {error!r}"))
