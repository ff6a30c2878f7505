"""OpenAI's Codex CLI. Its sandbox limits where commands write, not which ones run."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.agents.failures import failure
from harness.agents.messages import Reply, Request
from harness.agents.payloads import Payload
from harness.agents.presets import Invocation, Preset
from harness.agents.schemas import strict
from harness.agents.transcripts import LONGEST_REPLY, TOO_LONG, Ended, EventTranscript, action
from harness.results import Usage

_LAST_MESSAGE = "last-message.txt"


def _invocation(request: Request, root: Path, folder: Path) -> Invocation:
    args = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "-o", str(folder / _LAST_MESSAGE)]
    args += ["--sandbox", "workspace-write" if request.may_write else "read-only"]
    args += ["-c", "allow_login_shell=false"]  # A login shell may reset PATH, and lose the project's tools.
    if schema := strict(request.schema):
        (folder / "schema.json").write_text(json.dumps(schema))
        args += ["--output-schema", str(folder / "schema.json")]
    return Invocation(args, last_args=["-"])


class _Transcript(EventTranscript):
    NOISE = r"WARNING: This thread is configured to ask a human|- To (review|change|disable) "

    def event(self, event: Payload) -> Iterator[str]:
        match event.text("type"):
            case "item.started" if event["item.command"]:
                yield f"→ {action('run', event['item'])}"
            case "item.completed":
                yield from self._item(event["item"])
            case "error":  # It may yet recover.
                self.error = failure(event.text("message"))
                yield f"✗ {self.error.detail}"
            case "turn.failed":
                self.error = failure(event.text("error.message", "error", "message"))
            case "turn.completed":
                self.usage += Usage(event.total("usage.input_tokens"), event.total("usage.output_tokens"))
                self.error = None

    def reply(self, ended: Ended) -> Reply:
        path = self.folder / _LAST_MESSAGE
        too_long = path.is_file() and path.stat().st_size > LONGEST_REPLY
        if path.is_file() and not too_long:
            self.text = path.read_bytes().decode(errors="replace")
        path.unlink(missing_ok=True)  # It isn't masked.
        is_failure = bool(self.error or ended.code)
        return replace(TOO_LONG, usage=self.usage) if too_long and not is_failure else super().reply(ended)

    def _item(self, item: Payload) -> Iterator[str]:
        self.error = None
        if item.text("type") == "agent_message":
            self.text = item.text("text")
        if words := item.text("text", "message"):
            yield words
        for change in item["changes"].each():
            edit, done = action(change.text("kind"), change), item.text("status") == "completed"
            if not done:
                self.refuse(edit)
            yield f"{'→' if done else '✗'} {edit}"


PRESET = Preset(_invocation, _Transcript, "run `codex login`, or set CODEX_API_KEY")
