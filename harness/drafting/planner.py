"""Have a read-only agent turn a sentence or an issue into a story whose checks have been tried."""

import posixpath
from collections.abc import Sequence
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
from harness.story.conditions import SUCCEEDS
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
        conversation = _Conversation(project, agent, workspace, logs, asked)
        progress(Stage("Drafting the story"))
        draft = conversation.ask()
        if not draft.checks or conversation.lacks_a_failing_check(draft):
            progress(Stage("Asking for a check that fails"))
            draft = conversation.ask()
    if not draft.checks:
        draft = conversation.with_the_projects_tests(draft)
    if conversation.lacks_a_failing_check(draft):
        progress(Notice("No check fails yet, so the generator will be asked for a test that does."))
    return project.mask.over(draft)


class _Conversation:
    """The requests to a planner for one story. Each tells it what became of the checks in its last reply."""

    def __init__(
        self, project: Project, agent: Agent, workspace: Workspace, logs: Path, asked: Draft
    ) -> None:
        self._project = project
        self._agent = agent
        self._workspace = workspace
        self._logs = logs
        self._asked = asked
        self._has_replied = False
        self._feedback: list[str] = []
        """What became of each check in the last reply."""
        self._has_failing_check = False

    def ask(self) -> Draft:
        """Ask for a plan, and return it with those of its checks that are fit, once they have been run."""
        inputs: dict[str, Any] = {
            "title": self._asked.title,
            "text": excerpt(self._asked.source, _LONGEST_TEXT),
            "test_commands": self._test_commands(),
            "earlier_checks": self._feedback if self._has_replied else None,
        }
        request = Request(_ROLE, render("planner", **inputs), inputs, schema=msgspec.json.schema(Plan))
        unchanged = watch_for_writes(self._workspace, _ROLE)
        draft = self._agent.ask(request, self._logs, partial(_read_plan, asked=self._asked), unchanged)
        self._has_replied = True
        self._feedback = []
        self._has_failing_check = False
        return self._with_checks_tried(self._with_fit_checks(draft))

    def lacks_a_failing_check(self, draft: Draft) -> bool:
        """Return whether the work changes behaviour, and yet none of the last reply's checks failed."""
        return not draft.kind and not self._has_failing_check

    def with_the_projects_tests(self, draft: Draft) -> Draft:
        """Return the draft with the project's own test commands as its checks, or raise if none is fit."""
        checks = [Proposal("V1", command, str(SUCCEEDS)) for command in self._test_commands()]
        draft = self._with_fit_checks(replace(draft, checks=checks))
        if not draft.checks:
            raise AgentFailed(f"the planner proposed no check that can be used, twice; see {self._logs}")
        return draft

    def _test_commands(self) -> Sequence[str]:
        return self._project.settings.checks or commands_that_test(self._project.root)

    def _with_fit_checks(self, draft: Draft) -> Draft:
        """Drop the checks that aren't safe to run, or that `lint --strict` would object to."""
        fit = []
        for proposal in draft.checks[:_MOST_CHECKS]:
            try:
                vetted = vet_proposal(proposal, self._project.mask)
                _require_lint_passes(replace(draft, checks=[vetted]), self._project.root)
            except UnfitProposal as reason:
                self._report_dropped(f"`{one_line(proposal.command, 100)}` was dropped: {reason}")
            else:
                fit.append(vetted)
        return replace(draft, checks=tuple(fit))

    def _with_checks_tried(self, draft: Draft) -> Draft:
        """Run the checks in a scratch copy, and drop those whose program is missing."""
        project = self._project
        project.progress(Notice("Trying its checks before any work, where at least one should fail."))
        shell = with_project_programs(project.check_shell, project.repository, self._logs)
        runner = CheckRunner(shell, project.settings, self._logs)
        with Replay(Change(self._workspace), runner) as replay, suppress(Unsound):
            replay.copy.isolate()
            replay.enter_context(running(project.settings.services, replay.copy.shell, self._logs))
            return replace(draft, checks=self._run_checks(draft.checks, replay))
        project.progress(Notice("The checks couldn't be tried in a copy of the project."))
        return draft

    def _run_checks(self, proposals: Sequence[Proposal], replay: Replay) -> tuple[Proposal, ...]:
        """Run each check and note its outcome for the planner. Return those that could be run."""
        kept: list[Proposal] = []
        for proposal in proposals:
            run = replay.run(read_command_check(f"V{len(kept) + 1}", 1, proposal.command, proposal.pass_when))
            if run.missing:
                self._report_dropped(f"`{proposal.command}` was dropped: {run.result.reason}")
                continue
            kept.append(proposal)
            self._project.progress(CheckFinished(run.result))
            outcome = f"`{proposal.command}`: {run.result.result}\n{excerpt(run.transcript, 1000)}"
            self._feedback.append(self._project.mask(outcome))
            if run.result.result is Outcome.FAIL:
                self._has_failing_check = True
        return tuple(kept)

    def _report_dropped(self, message: str) -> None:
        """Tell both the user and the planner why a check was dropped."""
        message = self._project.mask(message)
        self._feedback.append(message)
        self._project.progress(Notice(message))


def _read_plan(reply: str, asked: Draft) -> Draft:
    """Return the draft that a reply gives. Raise UnusableReply if it names nothing that may be written."""
    plan = read_json(reply, Plan, ("goal", "requirements", "write"))
    checks = []
    for number, check in enumerate(plan.checks or (), 1):
        checks.append(Proposal(f"V{number}", check.command.strip(), check.pass_when or str(SUCCEEDS)))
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
    """Return the texts that aren't blank, up to the limit."""
    return [text.strip() for text in texts if text.strip()][:_MOST_ITEMS]


def _is_narrow_path(path: str) -> bool:
    """Return whether a path names some part of the project: not all of it, `.git`, or a place outside."""
    first = posixpath.normpath(path).split("/")[0]
    is_plain = one_line(path) == path and "`" not in path and not path.startswith(("/", "~"))
    return is_plain and first not in (".", "..", ".git") and path.strip("*/") != ""


def _require_lint_passes(draft: Draft, root: Path) -> None:
    """Raise UnfitProposal unless a story with this one check reads back as it, and has no weakness."""
    story = read_story(Document(story_text(draft, "STORY-1").encode(), "the story"))
    linted = lint_story(StoryFile(root / STORIES / "STORY-1.md", story, root, root))
    problems = [*linted.errors, *(weakness.problem for weakness in linted.weaknesses)]
    if problems:
        raise UnfitProposal(problems[0].message)
    if [check.commands for check in story.checks.values()] != [(draft.checks[0].command,)]:
        raise UnfitProposal("it doesn't read back as it was written")
