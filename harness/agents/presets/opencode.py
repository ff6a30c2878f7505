"""opencode. Its permissions come from a variable, which a repository's own config would override."""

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

_EDITING = ("write", "edit", "patch")


def _invocation(request: Request, root: Path, folder: Path) -> Invocation:
    # Of the rules that match, the last one holds.
    rules: dict[str, object] = {"*": "deny", "read": "allow", "glob": "allow", "grep": "allow"}
    if request.may_write:
        rules |= {"edit": "allow", "bash": {"*": "deny"} | dict.fromkeys(permitted(request.may_run), "allow")}
    return Invocation(
        ["run", "--format", "json", "--pure", "--title", f"enso {request.role}", "--dir", str(root)],
        {"OPENCODE_PERMISSION": json.dumps(rules), "OPENCODE_DISABLE_PROJECT_CONFIG": "1"},
    )


class _Transcript(EventTranscript):
    def event(self, event: Payload) -> Iterator[str]:
        part = event["part"] or event
        match event.text("type"):
            case "text":
                self.text = part.text("text")
                yield self.text
            case "tool_use":
                self.text = ""  # What it said before was not its last word.
                yield self._tool(part.text("tool"), part["state"])
            case "step_finish":
                tokens = part["tokens"]
                read, written = (
                    tokens.total("input", "cache.read", "cache.write"),
                    tokens.total("output", "reasoning"),
                )
                self.usage += Usage(read, written, part.number("cost"))
            case "error":
                self._error(event)

    def _tool(self, tool: str, state: Payload) -> str:
        call, error = action(tool, state["input"]), state.text("error")
        if tool.endswith(_EDITING) and ("a rule which prevents" in error or "permission" in error.lower()):
            self.refuse(call)
        return f"✗ {call}: {one_line(error, 90)}" if error else f"→ {call}"

    def _error(self, event: Payload) -> None:
        error = event["error.data"] or event["error"]
        words = f"{event.text('error.name')}: {error.text('message') or event.text('error', 'message')}"
        if stated := error.text("responseHeaders.retry-after"):
            words += f" (retry after {stated})"
        self.error = failure(words.removeprefix(": "), error.total("statusCode"))


PRESET = Preset(_invocation, _Transcript, "run `opencode auth login`")
