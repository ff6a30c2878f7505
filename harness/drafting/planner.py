"""Have a read-only agent turn a sentence or an issue into a story whose checks have been tried."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from harness.agents.agent import Agent
from harness.agents.messages import AgentFailed, Request, UnusableReply
from harness.agents.replies import read_json
from harness.baseline.change import Change
from harness.baseline.scratch import Replay, Unsound
from harness.baseline.workspace import Workspace, watch_for_writes
from harness.checks.runner import CheckRunner
from harness.config import AgentSettings, Settings
from harness.drafting.proposals import Proposal, UnfitProposal, vet_proposal
from harness.drafting.story_text import Draft, story_text
from harness.lint import lint_story
from harness.progress import CheckFinished, Notice, Progress, Stage
from harness.project import Project, open_project, with_project_programs
from harness.project_commands import commands_that_test
from harness.prompts import render
from harness.results import Outcome
from harness.shell.services import running
from harness.store import new_folder
from harness.story.criteria.reading import read_command_check
from harness.story.document import Document
from harness.story.formats import read_story
from harness.story.model import WorkKind
from harness.story_file import STORIES, StoryFile, stand_in_story
from harness.terms import Terms
from harness.text import excerpt, one_line

_ROLE = "planner"
_MOST_CHECKS = 10
_MOST_ITEMS = 50
_LONGEST_TEXT = 60_000


# The classes of the reply have no docstrings, since those would become part of its JSON Schema.
@dataclass(frozen=True)
class ProposedCheck:
    command: str
    pass_when: str | None = None


@dataclass(frozen=True)
class Plan:
    goal: str
    requirements: tuple[str, ...]
    write: tuple[str, ...]
    kind: str | None = None
    checks: tuple[ProposedCheck, ...] | None = None
    questions: tuple[str, ...] | None = None


def draft_story(
    root: Path, asked: Draft, settings: Settings, planner: AgentSettings, progress: Progress
) -> Draft:
    """Return the story for a title and its source. It passes `lint --strict`, or this raises."""
    file = stand_in_story(root)
    project = open_project(file, Terms(replace(settings, reviewer=planner)), progress)
    agent, logs = project.reviewer(), new_folder(file.state, "plan")
    assert agent is not None
    with Workspace.open(root, file.repository, logs) as workspace:
        drafting = _Drafting(project, workspace, logs, asked)
        draft = drafting.ask(agent)
        if not (draft.checks and (drafting.has_red_check or draft.kind)):
            draft = drafting.ask(agent)
    if not draft.checks:
        draft = drafting.with_the_projects_tests(draft)
    if not (drafting.has_red_check or draft.kind):
        progress(Notice("No check fails yet, so the generator will be asked for a test that does."))
    return project.mask.over(draft)


class _Drafting:
    def __init__(self, project: Project, workspace: Workspace, logs: Path, asked: Draft) -> None:
        self._project = project
        self._workspace = workspace
        self._logs = logs
        self._asked = asked
        self._fates: list[str] | None = None
        """What became of each check of the last reply, if there has been one."""
        self.has_red_check = False

    def ask(self, agent: Agent) -> Draft:
        """Ask for a plan, and return it with those of its checks that are fit, once they have been run."""
        project = self._project
        project.progress(
            Stage("Drafting the story" if self._fates is None else "Asking for a check that fails")
        )
        inputs: dict[str, Any] = {
            "title": self._asked.title,
            "text": excerpt(self._asked.source, _LONGEST_TEXT),
            "test_commands": project.settings.checks or commands_that_test(project.root),
            "earlier_checks": self._fates,
        }
        request = Request(_ROLE, render("planner", **inputs), inputs, schema=msgspec.json.schema(Plan))
        unchanged = watch_for_writes(self._workspace, _ROLE)
        draft = agent.ask(request, self._logs, partial(_read_plan, asked=self._asked), unchanged)
        self._fates = []
        return self._tried(replace(draft, checks=tuple(self._fit_checks(draft))))

    def with_the_projects_tests(self, draft: Draft) -> Draft:
        commands = self._project.settings.checks or commands_that_test(self._project.root)
        draft = replace(draft, checks=[Proposal("V1", command, "exit_code == 0") for command in commands])
        checks = tuple(self._fit_checks(draft))
        if not checks:
            raise AgentFailed(f"the planner proposed no check that can be used, twice; see {self._logs}")
        return replace(draft, checks=checks)

    def _fit_checks(self, draft: Draft) -> Iterator[Proposal]:
        for proposal in draft.checks[:_MOST_CHECKS]:
            try:
                vetted = vet_proposal(proposal, self._project.mask)
                _require_lint_passes(replace(draft, checks=[vetted]), self._project.root)
            except UnfitProposal as reason:
                self._tell(f"`{one_line(proposal.command, 100)}` was dropped: {reason}", is_shown=True)
            else:
                yield vetted

    def _tried(self, draft: Draft) -> Draft:
        """Run the checks in a scratch copy. One whose program is missing is dropped."""
        project, self.has_red_check = self._project, False
        kept: list[Proposal] = []
        project.progress(Notice("Trying its checks before any work, where at least one should fail."))
        runner = CheckRunner(
            with_project_programs(project.check_shell, project.repository, self._logs),
            project.settings,
            self._logs,
        )
        with Replay(Change(self._workspace), runner) as replay, suppress(Unsound):
            replay.copy.isolate()
            replay.enter_context(running(project.settings.services, replay.copy.shell, self._logs))
            for proposal in draft.checks:
                run = replay.run(
                    read_command_check(f"V{len(kept) + 1}", 1, proposal.command, proposal.pass_when)
                )
                if run.missing:
                    self._tell(f"`{proposal.command}` was dropped: {run.result.reason}", is_shown=True)
                    continue
                kept.append(proposal)
                project.progress(CheckFinished(run.result))
                self._tell(f"`{proposal.command}`: {run.result.result}\n{excerpt(run.transcript, 1000)}")
                self.has_red_check |= run.result.result is Outcome.FAIL
            return replace(draft, checks=tuple(kept))
        project.progress(Notice("The checks couldn't be tried in a copy of the project."))
        return draft

    def _tell(self, fate: str, *, is_shown: bool = False) -> None:
        fate = self._project.mask(fate)
        self._fates = [*(self._fates or ()), fate]
        if is_shown:
            self._project.progress(Notice(fate))


def _read_plan(reply: str, asked: Draft) -> Draft:
    plan = read_json(reply, Plan, ("goal", "requirements", "write"))
    checks = []
    for number, check in enumerate(plan.checks or (), 1):
        checks.append(Proposal(f"V{number}", check.command.strip(), check.pass_when or "exit_code == 0"))
    draft = replace(
        asked,
        goal=plan.goal if plan.goal.strip(". \n") else asked.title,
        requirements=_filled(plan.requirements) or [asked.title],
        write=[path for path in _filled(plan.write) if _is_narrow_path(path)],
        kind=WorkKind.named(plan.kind or ""),
        checks=checks,
        questions=_filled(plan.questions or ()),
    )
    if not draft.write:
        raise UnusableReply("`write` must list files or folders inside the project, and not all of it")
    return draft


def _filled(texts: Sequence[str]) -> list[str]:
    return [text.strip() for text in texts if text.strip()][:_MOST_ITEMS]


def _is_narrow_path(path: str) -> bool:
    first = posixpath.normpath(path).split("/")[0]
    is_plain = one_line(path) == path and "`" not in path and not path.startswith(("/", "~"))
    return is_plain and first not in (".", "..", ".git") and path.strip("*/") != ""


def _require_lint_passes(draft: Draft, root: Path) -> None:
    """Raise UnfitProposal unless a story with this one check reads back as it, and has no weakness."""
    story = read_story(Document(story_text(draft, "STORY-1").encode(), "the story"))
    linted = lint_story(StoryFile(root / STORIES / "STORY-1.md", story, root, root))
    for problem in (*linted.errors, *(weakness.problem for weakness in linted.weaknesses)):
        raise UnfitProposal(problem.message)
    if [check.commands for check in story.checks.values()] != [(draft.checks[0].command,)]:
        raise UnfitProposal("it doesn't read back as it was written")
