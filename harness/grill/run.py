"""`enso grill run`: begin a run, or go on with the one in the folder, which is never replaced."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from harness.agents.agent import Agent
from harness.agents.budget import Budget
from harness.config import AgentSettings, Settings, find_root, load_settings, on_disk
from harness.errors import CouldNotRun, InputError
from harness.files import read_if_present, write_atomically
from harness.git import Repository
from harness.grill.folder import RunFolder
from harness.grill.inputs import Plan, read_plan, read_rubric
from harness.grill.loop import GrillLoop
from harness.grill.records import BASELINE, GrillRun, Mode, RunStatus
from harness.grill.roles import RoleAgents, Roles
from harness.grill.state_commands import Choices, new_run
from harness.grill.stored import IterationJournal
from harness.grill.write_guard import WriteGuard, open_write_guard
from harness.progress import Notice, Progress
from harness.shell.environment import check_shell, user_shell
from harness.shell.running import Shell
from harness.shell.sandbox_policy import with_sandbox
from harness.store import Journal
from harness.text import digest, printable


@dataclass(frozen=True)
class GrillOptions:
    """The arguments of one call of `enso grill run`."""

    plan: Path | None
    choices: Choices
    agent: AgentSettings
    judge: AgentSettings
    sources: Sequence[Path]
    answer: str | None
    root: Path | None
    settings: Mapping[str, Any]
    """The flags that override settings."""


def run_grill(folder: RunFolder, options: GrillOptions, progress: Progress) -> GrillRun:
    """Take a run as far as it can go without a person, and return it. Bad input changes nothing."""
    plan = read_plan(options.plan) if options.plan else None
    is_new = plan is not None and not folder.has_run
    run = new_run(folder, plan, options.choices, progress) if plan and is_new else folder.load()
    root = _project_root(options.root, folder.find_plan(run))
    agents = None
    if options.agent.command is None:
        _refuse_what_needs_an_agent(run, options)
    else:
        agents = _make_agents(root, options, progress)
    if is_new and options.answer:
        raise InputError("no question has been asked yet; leave out --answer")

    with folder.lock(create=is_new):
        if plan and is_new:
            run = folder.begin(run, plan.text)
        else:
            run = _load_same_run(folder, plan, options.choices, progress)
        if agents:
            run = _AgentCall(folder, root, agents, options.sources, progress).play(run, options.answer)
        elif not run.finished:
            progress(Notice("No --agent was given, so no role runs. Go on by `enso grill record`."))
        if run.finished:
            folder.write_final(run)
        return run


def _project_root(given: Path | None, plan_path: Path | None) -> Path:
    """Return `--root`, or else the root of the project that the plan is in, or that we are in."""
    if given:
        return given.resolve()
    if plan_path:
        return find_root(plan_path.parent)
    return find_root(Path.cwd())


def _refuse_what_needs_an_agent(run: GrillRun, options: GrillOptions) -> None:
    """Raise if a call without `--agent` asks for something that takes one."""
    if options.answer:
        what = "--answer"
    elif options.judge.command:
        what = "--judge"
    elif run.mode is Mode.AUTONOMOUS and not run.finished:
        what = "an autonomous run"
    else:
        return
    raise InputError(f"{what} needs an agent to play the roles; name one with --agent")


def _make_agents(root: Path, options: GrillOptions, progress: Progress) -> RoleAgents:
    """Return the roles' agents, which share one budget. Raise if one is missing, or can't be read-only."""
    settings = load_settings(on_disk(root), options.settings)
    shell = _role_shell(root, settings)
    budget = Budget(settings.budget_usd, settings.budget_minutes)
    judge_settings = options.judge
    if judge_settings.command is None:
        judge_settings = options.agent
        if options.judge.model:
            judge_settings = replace(judge_settings, model=options.judge.model)
    agent = Agent(options.agent, shell, budget, progress)
    judge = Agent(judge_settings, shell, budget, progress)
    agent.check(may_write=False)
    judge.check(may_write=False)
    return RoleAgents(judge, others=agent)


def _role_shell(root: Path, settings: Settings) -> Shell:
    """Return the user's shell, masking the values in the checks' `env_file` too, since research may read it.

    No role needs that file to exist.
    """
    shell = with_sandbox(user_shell(root), settings, Repository.around(root))
    with suppress(CouldNotRun):
        return replace(shell, mask=check_shell(shell, replace(settings, require_env=()), root).mask)
    return shell


def _load_same_run(folder: RunFolder, plan: Plan | None, choices: Choices, progress: Progress) -> GrillRun:
    """Return the run in the folder, or raise if this call means a run on another plan or other terms."""
    run = folder.load_intact()
    difference = None
    if plan:
        difference = _plan_difference(run, folder.find_plan(run), plan)
    if difference is None:
        difference = _choices_difference(run, choices)
    if difference:
        raise folder.refusal(f"{difference}, and a run is never replaced; name another --run-dir")
    if plan and not _has_known_text(plan, run):
        progress(Notice("The plan has changed since the run began. The run goes on from its own drafts."))
    return run


def _has_known_text(plan: Plan, run: GrillRun) -> bool:
    """Return whether the plan holds the text that the run began with, or its current draft."""
    known = {run.plan_hash, run.file_hashes[BASELINE], run.draft_hash}
    return not known.isdisjoint(plan.hashes)


def _plan_difference(run: GrillRun, run_plan_path: Path | None, plan: Plan) -> str | None:
    """Return why the run is not one on this plan, if it isn't. A plan on stdin is known by its text."""
    is_same_plan = plan.path == run_plan_path if plan.path else _has_known_text(plan, run)
    if not is_same_plan:
        return f"this is a run on another plan ({run_plan_path or 'from stdin'})"
    if run.finished and not _has_known_text(plan, run):
        # Its verdict must not be taken for one on the text that is there now.
        return "this is a finished run on an earlier version of the plan"
    return None


def _choices_difference(run: GrillRun, choices: Choices) -> str | None:
    """Return the first of the run's terms that a given flag disagrees with, if any."""
    if choices.mode and choices.allowed_mode is not run.mode:
        return f"this run is {run.mode}"
    if choices.rubric and read_rubric(choices.rubric) != run.rubric:
        return "this run has another rubric"
    for name, value in asdict(run.thresholds).items():
        if choices.thresholds.get(name, value) != value:
            return f"this run has --{name.replace('_', '-')} {value}"
    return None


@dataclass(frozen=True)
class _AgentCall:
    """The part of a call in which agents play the roles. The run folder is locked throughout."""

    folder: RunFolder
    root: Path
    agents: RoleAgents
    sources: Sequence[Path]
    progress: Progress

    def play(self, run: GrillRun, answer: str | None) -> GrillRun:
        """Take the person's answer, if any, run the loop if it can go on, and say what the roles cost."""
        logs = self.folder.state_folder / "runs" / digest(run.run_id)
        _remove_other_runs_logs(logs)
        # If this file outlives the call, the same command typed again must not answer a later question too.
        answer_in_use = logs / "answer"
        if answer:
            run = self._take_answer(run, self.agents.mask(printable(answer).strip()), answer_in_use)
        if not run.finished and not run.unanswered_escalation:
            run = self._run_loop(run, logs)
        answer_in_use.unlink(missing_ok=True)
        cost = self.agents.usage.cost_usd
        if cost:
            self.progress(Notice(f"The roles cost ${cost:.2f} in this call."))
        return run

    def _take_answer(self, run: GrillRun, answer: str, answer_in_use: Path) -> GrillRun:
        """Save the answer to the question that waits. An answer that was taken before is only remarked on."""
        if run.blocking_escalation and read_if_present(answer_in_use) != answer.encode():
            run = self.folder.set_status(replace(run, answer=answer), RunStatus.ACTIVE)
            write_atomically(answer_in_use, answer.encode())
            return run
        earlier_answers = [packet.answer for packet in run.packets]
        if answer != run.answer and answer not in earlier_answers:
            raise InputError("no question is waiting for an answer; leave out --answer")
        self.progress(Notice("That answer has already been taken."))
        return run

    def _run_loop(self, run: GrillRun, logs: Path) -> GrillRun:
        """Resume the run if it is paused, and run the loop under a guard against writes."""
        folder, root = self.folder, self.root
        if run.status is RunStatus.PAUSED:
            run = folder.set_status(run, RunStatus.ACTIVE)
        plan_path = folder.find_plan(run)
        sources = [source.resolve() for source in self.sources]
        guarded = [*sources, plan_path] if plan_path else sources

        with open_write_guard(root, folder, guarded) as guard:
            run = self._give_warnings(run, guard)
            roles = Roles(self.agents, guard, plan_path, logs)
            journal = IterationJournal(Journal(logs))
            loop = GrillLoop(run, folder, journal, roles, root, plan_path, sources or [root], self.progress)
            return loop.iterate()

    def _give_warnings(self, run: GrillRun, guard: WriteGuard) -> GrillRun:
        """Say what the person should know before a role starts. An interrupted role is also logged."""
        mask = self.agents.mask
        if guard.workspace is None:
            watched = "only the plan, sources and run folder are watched"
            self.progress(Notice(f"{self.root} is large and outside git, so {watched}."))
        draft = self.folder.read_draft(run.current_draft)
        if mask(draft) != draft:
            text = "The plan holds a secret variable's value. Roles see ***, and it may stay in new drafts."
            self.progress(Notice(text))
        interruption = guard.describe_interrupted_role()
        if interruption:
            text = mask(interruption)
            self.progress(Notice(text))
            run = self.folder.add_note(run, text)
        return run


def _remove_other_runs_logs(logs: Path) -> None:
    """Remove the logs of the runs that had the same run folder before."""
    for other in list(logs.parent.glob("*")):
        if other != logs:
            shutil.rmtree(other, ignore_errors=True)
