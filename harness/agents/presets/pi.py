"""pi. It has no permission system, so a generator gets a small extension that stands in for one."""

import json
from collections.abc import Iterator
from pathlib import Path

from harness.agents.failures import failure
from harness.agents.messages import Request
from harness.agents.payloads import Payload
from harness.agents.permits import permitted
from harness.agents.presets import Invocation, Preset
from harness.agents.transcripts import EventTranscript, action
from harness.results import Usage
from harness.text import one_line


def _invocation(request: Request, root: Path, folder: Path) -> Invocation:
    args = ["-p", "--mode", "json", "--no-session", "--no-extensions"]
    if not request.may_write:
        return Invocation([*args, "--tools", "read,grep,find,ls"])
    tools = "read,grep,find,ls,edit,write" + (",bash" if request.may_run else "")
    return Invocation(
        [*args, "--tools", tools, "--extension", str(Path(__file__).with_name("pi_guard.js"))],
        {"ENSO_PI_COMMANDS": json.dumps(permitted(request.may_run))},
    )


class _Transcript(EventTranscript):
    IGNORED = ("message_start", "message_update", "tool_execution_update", "turn_end")
    _streamed = False

    def line(self, stream: int, text: str) -> Iterator[str]:
        # The closing event repeats the whole session, and may be too long to read.
        if not (self._streamed and text.startswith('{"type":"agent_end"')):
            yield from super().line(stream, text)

    def event(self, event: Payload) -> Iterator[str]:
        match event.text("type"):
            case "message_end" | "message" | "":
                self._streamed = True
                yield from self._message(event["message"] or event)
            case "agent_end" if not self._streamed:
                for message in event["messages"].each():
                    yield from self._message(message)

    def _message(self, message: Payload) -> Iterator[str]:
        blocks = message["content"].each()
        text = message.text("content") or "\n".join(filter(None, (block.text("text") for block in blocks)))
        if message["isError"]:
            if text.startswith("Not allowed: write"):
                self.refuse(text.removeprefix("Not allowed: "))
            yield f"✗ {one_line(text)}"
        if message.text("role") == "assistant":
            self._answer(message, text)
            yield from filter(None, [text])
            yield from (
                f"→ {action(each.text('name'), each['arguments'])}" for each in blocks if each["name"]
            )

    def _answer(self, message: Payload, text: str) -> None:
        usage, stop = message["usage"], message.text("stopReason")
        read = usage.total("input", "cacheRead", "cacheWrite")
        self.usage += Usage(read, usage.total("output"), usage.number("cost.total"))
        self.text = text
        failed = stop in ("error", "aborted", "length")
        self.error = failure(message.text("errorMessage") or f"it stopped early ({stop})") if failed else None


PRESET = Preset(_invocation, _Transcript, "run `pi` and type `/login`, or set your provider's API key")
