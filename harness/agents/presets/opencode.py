"""opencode, versions 1 and 2. The project's config is off, since it could override our permissions."""

import json
from collections.abc import Iterator

from harness.agents.failures import failed_reply
from harness.agents.json_value import JsonValue
from harness.agents.messages import Reply, Request
from harness.agents.presets.base import Invocation, Preset
from harness.agents.presets.call_context import CallContext
from harness.agents.presets.opencode_config import AGENT, config_for
from harness.agents.transcripts import EventTranscript, describe_tool_call
from harness.text import one_line
from harness.usage import Usage

_EDIT_TOOL_ENDINGS = ("write", "edit", "patch")


def _invocation(request: Request, context: CallContext) -> Invocation:
    args = ["run", "--format", "json", "--agent", AGENT, "--title", f"enso {request.role}"]
    if context.version >= (2,):
        args.append("--standalone")  # Its background service wouldn't see these variables.
    else:
        args += ["--pure", "--dir", str(context.root)]
    config = json.dumps(config_for(request, context))
    return Invocation(args, env={"OPENCODE_CONFIG_CONTENT": config, "OPENCODE_DISABLE_PROJECT_CONFIG": "1"})


class _Transcript(EventTranscript):
    def read_event(self, event: JsonValue) -> Iterator[str]:
        part = event.unwrap("part")
        match event.text("type"):
            case "text":
                self.text = part.text("text")
                yield self.text
            case "tool_use":
                self.text = ""  # What the model said before was not its last word.
                yield self._read_tool_use(part.text("tool"), part["state"])
            case "step_finish":
                input_tokens = part["tokens"].total("input", "cache.read", "cache.write")
                output_tokens = part["tokens"].total("output", "reasoning")
                self.usage += Usage(input_tokens, output_tokens, part.number("cost"))
            case "error":
                self.error = _reply_for_error(event)

    def _read_tool_use(self, tool: str, state: JsonValue) -> str:
        """Record the edits that a finished tool call made or was refused, and return the line to show."""
        call = describe_tool_call(tool, state["input"])
        error = state.text("error")
        if not error:
            if tool.endswith(_EDIT_TOOL_ENDINGS):
                self._add_edits(state)
            return f"→ {call}"
        is_refusal = "a rule which prevents" in error or "permission" in error.lower()
        if is_refusal and tool.endswith(_EDIT_TOOL_ENDINGS):
            self.add_refusal(call)
        return f"✗ {call}: {one_line(error, 90)}"

    def _add_edits(self, state: JsonValue) -> None:
        """Record the file that a tool wrote, or the files of a patch."""
        self.add_edit(state["input"].text("filePath", "path"))
        for file in state["metadata.files"].children():
            self.add_edit(file.text("filePath"))
            self.add_edit(file.text("movePath"))


def _reply_for_error(event: JsonValue) -> Reply:
    """Return the failure for an `error` event, with the status and retry time of the provider's response."""
    error = event["error"].unwrap("data")
    message = error.text("message", default=event.text("error", "message"))
    message = f"{event.text('error.name')}: {message}"
    retry_after = error.text("responseHeaders.retry-after")
    if retry_after:
        message += f" (retry after {retry_after})"
    return failed_reply(message.removeprefix(": "), error.total("statusCode"))


PRESET = Preset(
    _invocation, _Transcript, login_advice="run `opencode auth login`", tested="1.19.5", oldest="1.0.0"
)
