"""The fixtures through which tests ask real agent processes: `caller`, and `cli` for a pinned CLI."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness.agents.agent import Agent
from harness.agents.budget import Budget
from harness.agents.messages import Request
from harness.config import AgentSettings
from harness.masking import Mask
from harness.progress import AgentLine, Notice
from harness.shell.running import Shell
from tests.agents.real_cli import RealCli


class SecondTry(Exception):
    """Stops a request after its first failure."""


@dataclass
class Caller:
    """Asks agents in a scratch folder, and keeps the progress events."""

    root: Path
    logs: Path
    events: list = field(default_factory=list)

    def agent(self, command, budget=None, progress=None, **settings):
        shell = Shell(self.root, dict(os.environ), Mask.of(os.environ))
        return Agent(
            AgentSettings(command, **settings), shell, budget or Budget(), progress or self.events.append
        )

    def ask(self, agent, read=str, prompt="the prompt", **request):
        """Ask an Agent, or one made from a command, and return what `read` makes of its reply."""
        if isinstance(agent, str):
            agent = self.agent(agent)
        role = "generator" if request.get("may_write") else "reviewer"
        return agent.ask(Request(role, prompt, **request), self.logs, read)

    def first_failure(self, command, **settings):
        """Ask an agent that fails, and return the notice of that without waiting for its second try."""

        def stop_at_second_try(event):
            if isinstance(event, Notice):
                raise SecondTry(event.text)

        with pytest.raises(SecondTry) as stop:
            self.ask(self.agent(command, progress=stop_at_second_try, **settings), read=pytest.fail)
        return str(stop.value)

    @property
    def lines(self):
        return [event.text for event in self.events if isinstance(event, AgentLine)]

    @property
    def notices(self):
        return [event.text for event in self.events if isinstance(event, Notice)]

    @property
    def calls(self):
        return len(list(self.logs.glob("*")))

    @property
    def stored(self):
        """The text of every file that the calls left."""
        return "".join(path.read_text(errors="replace") for path in self.logs.glob("*/*"))


@pytest.fixture
def caller(tmp_path):
    (tmp_path / "root").mkdir()
    return Caller(tmp_path / "root", tmp_path / "logs")


@pytest.fixture
def cli(name, tmp_path):
    """The pinned CLI that the test's parameter `name` names."""
    return RealCli(name, tmp_path)
