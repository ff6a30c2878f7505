"""A project made ready for checks and agents: its root, its terms, its repository and its environment."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.agents.budget import Budget
from harness.agents.presets import load_preset
from harness.config import AgentSettings, Settings
from harness.conventions.load import Conventions
from harness.git import Repository
from harness.masking import Mask
from harness.progress import Notice, Progress
from harness.runners.remap import importing_from
from harness.shell.environment import check_shell, user_shell, with_venv
from harness.shell.running import Shell
from harness.shell.sandbox_policy import with_sandbox
from harness.shell.services import free_ports, set_up
from harness.story.contract import plan_text
from harness.story_file import StoryFile
from harness.terms import Terms

if TYPE_CHECKING:
    from harness.agents.agent import Agent

_LONGEST_PUBLIC_WORD = 32


@dataclass(frozen=True)
class Project:
    root: Path
    repository: Repository | None
    terms: Terms
    check_shell: Shell
    """The user's environment, with `env_file`."""
    agent_shell: Shell
    """The user's environment. Agents don't get the values of `env_file`, but have them masked."""
    budget: Budget
    progress: Progress
    notes: tuple[str, ...] = ()
    """What every result should say of how the project was found."""

    @property
    def settings(self) -> Settings:
        return self.terms.settings

    @property
    def conventions(self) -> Conventions:
        return self.terms.conventions

    @property
    def mask(self) -> Mask:
        return self.check_shell.mask

    def with_settings(self, **changes: Any) -> "Project":
        return replace(self, terms=replace(self.terms, settings=replace(self.settings, **changes)))

    def with_note(self, note: str) -> "Project":
        return replace(self, notes=(*self.notes, note))

    def with_hidden(self, *paths: Path) -> "Project":
        """Keep agents and checks from reading these paths, if they have a sandbox."""
        return replace(
            self, check_shell=self.check_shell.hiding(*paths), agent_shell=self.agent_shell.hiding(*paths)
        )

    def with_default_reviewer(self) -> "Project":
        """Have a generator that is a preset review too, in calls of its own, unless a reviewer is set."""
        generator, reviewer = self.settings.generator, self.settings.reviewer
        preset = load_preset(generator.command)
        if reviewer.command is not None or preset is None or not preset.can_read_only:
            return self
        text = f"A fresh, read-only call of {generator.command} reviews; `--reviewer none` turns that off."
        self.progress(Notice(text))
        model = reviewer.model or generator.model
        return self.with_settings(reviewer=replace(reviewer, command=generator.command, model=model))

    def generator(self) -> "Agent | None":
        """Return a new generator, or None if none is set. Raises if its preset isn't installed."""
        return self._agent(self.settings.generator, may_write=True)

    def reviewer(self) -> "Agent | None":
        """Return a new reviewer, or None if none is set. Raises if its preset isn't installed."""
        return self._agent(self.settings.reviewer, may_write=False)

    def _agent(self, settings: AgentSettings, may_write: bool) -> "Agent | None":
        if not settings.is_set:
            return None
        from harness.agents.agent import Agent  # Most calls of `verify` have none.

        agent = Agent(settings, self.agent_shell, self.budget, self.progress)
        agent.check(may_write)
        return agent

    @contextmanager
    def set_up(self, logs: Path) -> Iterator["Project"]:
        """Run `setup`, yield the project with its own programs on PATH, and then run `teardown`.

        The `.venv` is looked for again after `setup`, which may be what makes it.
        """
        with set_up(self.settings, with_venv(self.check_shell, self.root), logs, self.progress):
            checks = with_project_programs(self.check_shell, self.repository, logs)
            agents = with_project_programs(self.agent_shell, self.repository, logs)
            project = replace(self, check_shell=checks, agent_shell=agents)
            venv = checks.env.get("VIRTUAL_ENV", "")
            if venv != self.check_shell.env.get("VIRTUAL_ENV", ""):
                name = venv.removeprefix(f"{self.root}/")
                project = project.with_note(f"no environment is active, so {name}/bin went first on PATH")
            yield project


def open_project(
    file: StoryFile,
    terms: Terms,
    progress: Progress,
    *,
    env: Mapping[str, str] | None = None,
    budget: Budget | None = None,
    main_home: Path | None = None,
) -> Project:
    """Return the project that a story's work happens in. Nothing of the project's is run.

    `main_home` is the user's own checkout, from which a backlog's worktree borrows `env_file`.
    """
    settings = terms.settings
    user = with_sandbox(user_shell(file.root, env), settings, file.repository)
    checks = check_shell(user, settings, main_home or file.home)
    checks = replace(checks, mask=checks.mask.without(_public_words(checks, file)))
    ports = free_ports(settings.services, checks.env)
    checks, agents = checks.with_env(ports), replace(user, mask=checks.mask).with_env(ports)
    budget = budget or Budget(settings.budget_usd, settings.budget_minutes)
    return Project(file.root, file.repository, terms, checks, agents, budget, progress)


def _public_words(shell: Shell, file: StoryFile) -> set[str]:
    """Return the masked values that are no secret, and whose masking would garble paths or the contract.

    Those are the words of the project's paths, and the story's words unless a secret's variable holds them.
    """
    values = [value for value in shell.mask.values if len(value) <= _LONGEST_PUBLIC_WORD]
    if not values:
        return set()
    tracked = file.repository.git.text("ls-files") if file.repository else ""
    paths = "\n".join([tracked, file.root.name, *file.scope.write])
    secrets = Mask.of(shell.env).values
    public = set()
    for value in values:
        text = paths if value in secrets else f"{paths}\n{plan_text(file.story)}"
        if re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text):
            public.add(value)
    return public


def with_project_programs(shell: Shell, repository: Repository | None, logs: Path) -> Shell:
    """Put the project's `.venv` on PATH.

    A linked worktree may borrow the main checkout's environment, but never its code.
    """
    shell = with_venv(shell, shell.root)
    if repository is None or repository.main_checkout is None:
        return shell
    main = repository.main_checkout
    shell = with_venv(shell, main / shell.root.relative_to(repository.top))
    return importing_from(shell, main, repository.top, logs / "remap")
