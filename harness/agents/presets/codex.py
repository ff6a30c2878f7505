"""OpenAI's Codex CLI. Its sandbox limits where commands write, not which ones run."""

import json
from collections.abc import Iterator

from harness.agents.failures import failed_reply
from harness.agents.json_value import JsonValue
from harness.agents.messages import Reply, Request
from harness.agents.presets.base import HookFile, Invocation, Preset
from harness.agents.presets.call_context import CallContext
from harness.agents.schemas import strict_schema
from harness.agents.transcripts import (
    MAX_REPLY_BYTES,
    TOO_LONG,
    EventTranscript,
    Finished,
    describe_tool_call,
)
from harness.usage import Usage

_LAST_MESSAGE_FILE = "last-message.txt"


def _invocation(request: Request, context: CallContext) -> Invocation:
    args = ["exec", "--json", "--ephemeral", "--skip-git-repo-check"]
    args += ["-o", str(context.folder / _LAST_MESSAGE_FILE)]
    args += ["--sandbox", "workspace-write" if request.may_write else "read-only"]
    args += ["-c", "allow_login_shell=false"]  # A login shell may reset PATH, and lose the project's tools.
    schema = strict_schema(request.schema)
    if schema:
        schema_file = context.folder / "schema.json"
        schema_file.write_text(json.dumps(schema))
        args += ["--output-schema", str(schema_file)]
    return Invocation(args, last_args=["-"])


class _Transcript(EventTranscript):
    IGNORED_LINES = ("WARNING: This thread is configured to ask a human", "- To (review|change|disable) ")

    def read_event(self, event: JsonValue) -> Iterator[str]:
        match event.text("type"):
            case "item.started" if event["item.command"]:
                yield f"→ {describe_tool_call('run', event['item'])}"
            case "item.completed":
                self.error = None
                yield from self._read_item(event["item"])
            case "error":  # It may yet recover.
                self.error = failed_reply(event.text("message"))
                yield f"✗ {self.error.detail}"
            case "turn.failed":
                self.error = failed_reply(event.text("error.message", "error", "message"))
            case "turn.completed":
                self.usage += Usage(event.total("usage.input_tokens"), event.total("usage.output_tokens"))
                self.error = None

    def reply(self, finished: Finished) -> Reply:
        """Return the reply, with the text from the last-message file if codex wrote one."""
        path = self.folder / _LAST_MESSAGE_FILE
        is_too_long = path.is_file() and path.stat().st_size > MAX_REPLY_BYTES
        if path.is_file() and not is_too_long:
            self.text = path.read_bytes().decode(errors="replace")
        path.unlink(missing_ok=True)  # It isn't masked.
        if is_too_long and not self.error and not finished.code:
            return TOO_LONG
        return super().reply(finished)

    def _read_item(self, item: JsonValue) -> Iterator[str]:
        """Read a completed step of the turn, such as a message or a set of edits."""
        if item.text("type") == "agent_message":
            self.text = item.text("text")
        message = item.text("text", "message")
        if message:
            yield message
        for change in item["changes"].children():
            edit = describe_tool_call(change.text("kind"), change)
            if item.text("status") == "completed":
                self.add_edit(change.text("path"))
                yield f"→ {edit}"
            else:
                self.add_refusal(edit)
                yield f"✗ {edit}"


PRESET = Preset(
    _invocation,
    _Transcript,
    login_advice="run `codex login`, or set CODEX_API_KEY",
    tested="0.177.3",
    writes_in_folder=True,
    hook_file=HookFile(".codex/hooks.json", "Stop", caveat=", once you have trusted the hook in codex"),
)
