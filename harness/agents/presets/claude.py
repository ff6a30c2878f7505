"""Claude Code. `--restricted` keeps a repository's own hooks and permissions out of the call."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from harness.agents.failures import failure
from harness.agents.messages import Request
from harness.agents.payloads import Payload
from harness.agents.permits import permitted
from harness.agents.presets import Invocation, Preset
from harness.agents.schemas import inlined
from harness.agents.transcripts import EventTranscript, action
from harness.results import Usage

_COMMON = "-p --output-format stream-json --verbose --no-session-persistence --restricted --strict-mcp-config"


def _invocation(request: Request, root: Path, folder: Path) -> Invocation:
    tools = "Read,Glob,Grep"
    args: list[str] = []
    if request.may_write:
        tools += ",Edit,Write,Bash" if request.may_run else ",Edit,Write"
        args += _allowing(permitted(request.may_run))
    if schema := inlined(request.schema):
        args += ["--json-schema", json.dumps(schema)]
    mode = "acceptEdits" if request.may_write else "dontAsk"
    return Invocation([*_COMMON.split(), "--tools", tools, *args, "--permission-mode", mode])


def _allowing(commands: list[str]) -> Iterator[str]:
    rules = ["Bash({})".format(re.sub(r"[\\()]", r"\\\g<0>", command)) for command in commands]
    # `--allowedTools` splits a rule after its first `)`. `--settings` doesn't, but users may pass theirs.
    if plain := [rule for rule in rules if rule.count(")") == 1]:
        yield from ("--allowedTools", *plain)
    if bracketed := [rule for rule in rules if rule not in plain]:
        yield from ("--settings", json.dumps({"permissions": {"allow": bracketed}}))


class _Transcript(EventTranscript):
    IGNORED = ("user",)
    _resets_in: float | None = None

    def event(self, event: Payload) -> Iterator[str]:
        match event.text("type"), event.text("subtype"):
            case "assistant", _:
                yield from filter(None, map(_shown, event["message.content"].each()))
            case "system", "permission_denied":
                yield f"✗ {event.text('message')}"
            case "system", "api_retry":
                yield f"✗ {event.text('error')}; claude tries again"
            case "rate_limit_event", _ if event.text("rate_limit_info.status") == "rejected":
                self._resets_in = max(0, event.total("rate_limit_info.resetsAt") - time.time())
            case "result" | "", _ if event.has("type", "result", "structured_output", "is_error"):
                yield from filter(None, [] if self.heard else [event.text("result")])
                self._result(event)

    def _result(self, event: Payload) -> None:
        usage, answer = event["usage"], event["structured_output"].value
        read = usage.total("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        self.usage = Usage(read, usage.total("output_tokens"), event.number("total_cost_usd"))
        self.text = event.text("result") if answer is None else json.dumps(answer)
        self.error = None
        if event["is_error"] or event.text("subtype").startswith("error"):
            errors = "; ".join(str(each.value) for each in event["errors"].each())
            words = event.text("result") or errors or event.text("subtype")
            self.error = failure(words, event.total("api_error_status"), self._resets_in)
        for denial in event["permission_denials"].each():
            if denial.text("tool_name").endswith(("Edit", "Write")):
                self.refuse(action(denial.text("tool_name"), denial["tool_input"]))


def _shown(block: Payload) -> str:
    if block.text("type") == "tool_use":
        return f"→ {action(block.text('name'), block['input'])}"
    return block.text("text")


PRESET = Preset(_invocation, _Transcript, "run `claude auth login`, or set ANTHROPIC_API_KEY")
