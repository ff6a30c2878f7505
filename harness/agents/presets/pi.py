"""pi. It has no permission system, so a generator gets a small extension, pi_guard.js, in place of one."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.agents.allowed_commands import allowed_commands
from harness.agents.failures import failed_reply
from harness.agents.json_value import JsonValue, message_text
from harness.agents.messages import Request
from harness.agents.presets.base import Invocation, Preset
from harness.agents.presets.call_context import CallContext
from harness.agents.transcripts import EventTranscript, describe_tool_call
from harness.text import one_line
from harness.usage import Usage

_GUARD_PREFIX = "Not allowed: "
"""How pi_guard.js starts its reason for blocking a tool call, which is all that pi reports of it."""


def _invocation(request: Request, context: CallContext) -> Invocation:
    args = ["-p", "--mode", "json", "--no-session", "--no-extensions"]
    tools = "read,grep,find,ls"
    if not request.may_write:
        return Invocation([*args, "--tools", tools])
    tools += ",edit,write"
    if request.may_run:
        tools += ",bash"
    args += ["--tools", tools, "--extension", str(Path(__file__).with_name("pi_guard.js"))]
    return Invocation(args, env={"ENSO_PI_COMMANDS": json.dumps(allowed_commands(request))})


class _Transcript(EventTranscript):
    IGNORED_TYPES = ("message_start", "message_update", "tool_execution_update", "turn_end")

    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(root, folder)
        self._has_streamed_messages = False

    def read_line(self, stream: int, line: str) -> Iterable[str]:
        # The closing event repeats the whole session, and may be too long to read.
        if self._has_streamed_messages and line.startswith('{"type":"agent_end"'):
            return []
        return super().read_line(stream, line)

    def read_event(self, event: JsonValue) -> Iterator[str]:
        match event.text("type"):
            case "message_end" | "message" | "":
                self._has_streamed_messages = True
                yield from self._read_message(event.unwrap("message"))
            case "agent_end" if not self._has_streamed_messages:
                for message in event["messages"].children():
                    yield from self._read_message(message)

    def _read_message(self, message: JsonValue) -> Iterator[str]:
        """Read a message of the model's, or the result of a tool call."""
        text = message_text(message)
        self.end_call(message.text("toolCallId"), succeeded=not message["isError"])
        if message["isError"]:
            if text.startswith(f"{_GUARD_PREFIX}write"):
                self.add_refusal(text.removeprefix(_GUARD_PREFIX))
            yield f"✗ {one_line(text)}"
        if message.text("role") != "assistant":
            return
        self._record_answer(message, text)
        if text:
            yield text
        for block in message["content"].children():
            if block.text("name") in ("edit", "write"):
                self.begin_edit(block.text("id"), block.text("arguments.path").removeprefix("@"))
            if block["name"]:
                yield f"→ {describe_tool_call(block.text('name'), block['arguments'])}"

    def _record_answer(self, message: JsonValue, text: str) -> None:
        """Take a message of the model's as the answer so far, and add its usage."""
        usage = message["usage"]
        input_tokens = usage.total("input", "cacheRead", "cacheWrite")
        self.usage += Usage(input_tokens, usage.total("output"), usage.number("cost.total"))
        self.text = text
        self.error = None
        reason = message.text("stopReason")
        if reason in ("error", "aborted", "length"):
            self.error = failed_reply(message.text("errorMessage", default=f"it stopped early ({reason})"))


PRESET = Preset(
    _invocation,
    _Transcript,
    login_advice="run `pi` and type `/login`, or set your provider's API key",
    tested="0.74.2",
)
