"""A project made ready for checks and agents: its shells, its reviewer and its set-up."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.agents.agent import Agent
from harness.agents.budget import Budget
from harness.config import AgentSettings, Settings
from harness.environment.setup import set_up
from harness.environment.variables import check_shell, user_shell, with_venv
from harness.evaluation.project import Site
from harness.immutable import immutable
from harness.progress import Progress
from harness.shell import Shell
from harness.workspace.repository import Repository


@immutable
class Bench:
    agents: Shell
    checks: Shell
    budget: Budget
    progress: Progress
    repository: Repository | None
    notes: tuple[str, ...] = ()

    def agent(self, settings: AgentSettings, may_write: bool = False) -> Agent | None:
        if settings.command is None:
            return None
        agent = Agent(settings, self.agents, self.budget, self.progress)
        agent.check(may_write)
        return agent


def bench_for(
    site: Site,
    settings: Settings,
    progress: Progress,
    budget: Budget | None = None,
    env: Mapping[str, str] | None = None,
    origin: Site | None = None,
) -> Bench:
    """Runs nothing. Agents don't get the values of `env_file`, but have them masked."""
    user = user_shell(site.root, env)
    checks = check_shell(user, settings, (origin or site).home)
    budget = budget or Budget(settings.budget_usd, settings.budget_minutes)
    return Bench(replace(user, mask=checks.mask), checks, budget, progress, site.repository)


@contextmanager
def ready(bench: Bench, settings: Settings, logs: Path) -> Iterator[Bench]:
    """With `setup` done, which may be what makes the `.venv`."""
    with set_up(settings, with_venv(bench.checks, bench.checks.root), logs, bench.progress):
        agents, checks = (_in_place(each, bench.repository, logs) for each in (bench.agents, bench.checks))
        venv = checks.env.get("VIRTUAL_ENV", "")
        said = f"no environment is active, so {venv.removeprefix(f'{checks.root}/')}/bin went first on PATH"
        notes = () if venv == bench.checks.env.get("VIRTUAL_ENV", "") else (said,)
        yield replace(bench, agents=agents, checks=checks, notes=notes)


def _in_place(shell: Shell, repository: Repository | None, logs: Path) -> Shell:
    """A linked worktree may borrow the main checkout's environment, but never its code."""
    shell = with_venv(shell, shell.root)
    if repository is None or (main := repository.main_checkout) is None:
        return shell
    from harness.integrity.remap import importing_from

    shell = with_venv(shell, main / shell.root.relative_to(repository.top))
    return importing_from(shell, main, repository.top, logs / "remap")
