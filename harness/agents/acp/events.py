"""Start the bridge for an `acp:COMMAND` agent, and read what it prints."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from harness.agents.acp import PREFIX
from harness.agents.allowed_commands import allowed_commands
from harness.agents.failures import failed_reply
from harness.agents.json_value import JsonValue
from harness.agents.messages import Request
from harness.agents.transcripts import EventTranscript
from harness.config import AgentSettings
from harness.errors import CouldNotRun, InputError
from harness.usage import Usage

CANCEL_SECONDS = 3
"""How long an agent whose time is up has to answer the cancellation."""
BRIDGE_SECONDS = 15
"""How much longer than the agent's time limit the bridge may take, to start and to end it."""

# The project is not on the bridge's path, so that nothing in it can stand in for a module.
_START = "import sys; sys.path.append(sys.argv[1]); from harness.agents.acp.bridge import main; main()"


@dataclass(frozen=True)
class BridgeJob:
    """What the bridge is to do. It is the bridge's last argument, as JSON."""

    argv: list[str]
    """The words that start the agent."""
    may_write: bool
    may_run: list[str]
    model: str | None
    timeout: float


def require_usable(command: str) -> None:
    """Raise an error if an `acp:` agent names no command, or the SDK isn't installed."""
    if not command.removeprefix(PREFIX).strip():
        raise InputError("`acp:` needs the command that starts the agent, as in `acp:gemini --acp`")
    if find_spec("acp") is None:
        raise CouldNotRun("an `acp:` agent needs the protocol's SDK; run `pip install 'enso-harness[acp]'`")


def bridge_command(argv: list[str], request: Request, settings: AgentSettings) -> list[str]:
    """Return the words that start the bridge, which starts the agent with `argv`."""
    job = BridgeJob(argv, request.may_write, allowed_commands(request), settings.model, settings.timeout)
    import_path = str(Path(__file__).parents[3])
    return [sys.executable, "-P", "-E", "-c", _START, import_path, json.dumps(vars(job))]


class AcpTranscript(EventTranscript):
    """The output of the bridge, whose events are those that `client.emit` prints."""

    def read_event(self, event: JsonValue) -> Iterator[str]:
        match event.text("enso"):
            case "line":
                yield event.text("text")
            case "edited":
                self.add_edit(event.text("path"))
            case "refused":
                self.add_refusal(event.text("text"))
            case "usage":
                self.usage = Usage(event.total("input"), event.total("output"), event.number("usd"))
            case "reply":
                self.text = event.text("text")
            case "error":
                self.error = failed_reply(event.text("text"), event.total("status"))
