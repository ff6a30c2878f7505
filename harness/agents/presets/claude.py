"""Claude Code. `--restricted` keeps settings that a generator may have written out of the call."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from harness.agents.allowed_commands import allowed_commands
from harness.agents.failures import failed_reply
from harness.agents.json_value import JsonValue
from harness.agents.messages import Reply, Request
from harness.agents.presets.base import HookFile, Invocation, Preset
from harness.agents.presets.call_context import CallContext
from harness.agents.presets.claude_settings import memory_folders, settings_for
from harness.agents.schemas import inline_schema
from harness.agents.transcripts import EventTranscript, describe_tool_call
from harness.usage import Usage

_ARGS = "-p --output-format stream-json --verbose --no-session-persistence --restricted --strict-mcp-config"
_EDIT_TOOLS = ("Edit", "MultiEdit", "NotebookEdit", "Write")


def _invocation(request: Request, context: CallContext) -> Invocation:
    args = _ARGS.split()
    tools = "Read,Glob,Grep"
    if request.may_write:
        tools += ",Edit,Write"
        if request.may_run:
            tools += ",Bash"
    args += ["--tools", tools]
    settings = settings_for(context, allow=list(map(_rule_for, allowed_commands(request))))
    settings_file = context.folder / "settings.json"
    settings_file.write_text(json.dumps(settings.content, indent=2))
    args += ["--settings", str(settings_file), "--add-dir", *map(str, memory_folders(context))]
    schema = inline_schema(request.schema)
    if schema:
        args += ["--json-schema", json.dumps(schema)]
    args += ["--permission-mode", "acceptEdits" if request.may_write else "dontAsk"]
    variables = {**settings.variables, "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}
    return Invocation(args, variables, users_args=settings.other_args)


def _rule_for(command: str) -> str:
    """Return the permission rule that names a command."""
    escaped = re.sub(r"[\\()]", r"\\\g<0>", command)
    return f"Bash({escaped})"


class _Transcript(EventTranscript):
    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(root, folder)
        self._seconds_to_reset: float | None = None

    def read_event(self, event: JsonValue) -> Iterator[str]:
        match event.text("type"), event.text("subtype"):
            case "assistant", _:
                yield from self._read_message(event["message"])
            case "user", _:
                for block in event["message.content"].children():
                    self.end_call(block.text("tool_use_id"), succeeded=not block["is_error"])
            case "system", "permission_denied":
                yield f"✗ {event.text('message')}"
            case "system", "api_retry":
                yield f"✗ {event.text('error')}; claude tries again"
            case "rate_limit_event", _ if event.text("rate_limit_info.status") == "rejected":
                self._seconds_to_reset = max(0, event.total("rate_limit_info.resetsAt") - time.time())
            case "result" | "", _ if event.has("type", "result", "structured_output", "is_error"):
                if event.text("result") and not self.has_shown_event:
                    yield event.text("result")
                self._read_result(event)

    def _read_message(self, message: JsonValue) -> Iterator[str]:
        """Yield the text and the tool calls in a message of the model's."""
        for block in message["content"].children():
            if block.text("type") == "tool_use":
                if block.text("name") in _EDIT_TOOLS:
                    self.begin_edit(block.text("id"), block["input"].text("file_path", "notebook_path"))
                yield f"→ {describe_tool_call(block.text('name'), block['input'])}"
            elif block.text("text"):
                yield block.text("text")

    def _read_result(self, event: JsonValue) -> None:
        """Read the closing event, which has the answer or the error, the usage and the refused edits."""
        usage = event["usage"]
        input_tokens = usage.total("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        self.usage = Usage(input_tokens, usage.total("output_tokens"), event.number("total_cost_usd"))

        structured_output = event["structured_output"].value
        if structured_output is None:
            self.text = event.text("result")
        else:
            self.text = json.dumps(structured_output)
        self.error = self._error_in(event)

        for denial in event["permission_denials"].children():
            tool = denial.text("tool_name")
            if tool in _EDIT_TOOLS:
                self.add_refusal(describe_tool_call(tool, denial["tool_input"]))

    def _error_in(self, result: JsonValue) -> Reply | None:
        """Return the failure that the closing event reports, if it reports one."""
        if not result["is_error"] and not result.text("subtype").startswith("error"):
            return None
        message = result.text("result")
        if not message:
            message = "; ".join(str(error.value) for error in result["errors"].children())
        if not message:
            message = result.text("subtype")
        return failed_reply(message, result.total("api_error_status"), self._seconds_to_reset)


PRESET = Preset(
    _invocation,
    _Transcript,
    login_advice="run `claude auth login`, or set ANTHROPIC_API_KEY",
    tested="2.1.358",
    oldest="2.1.248",
    hook_file=HookFile(".claude/settings.json", "Stop", personal_files=(".claude/settings.local.json",)),
    skills_folder=".claude",
)
