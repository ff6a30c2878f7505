"""Gemini CLI. No approval mode is read-only when it is headless, so a policy file does that."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.agents.failures import failure
from harness.agents.messages import Reply, Request
from harness.agents.payloads import Payload
from harness.agents.permits import permitted
from harness.agents.presets import Invocation, Preset
from harness.agents.transcripts import LONGEST_REPLY, Ended, EventTranscript, action
from harness.results import Usage
from harness.text import one_line

_SHELL, _EDITING = "run_shell_command", ("write_file", "replace")
_DENIED = ("enter_plan_mode", "exit_plan_mode", "web_fetch", "google_web_search", "invoke_agent")
# An HTTP status becomes the exit code, modulo 256. 41 is its own code for a missing login.
_STATUS_BY_EXIT = {41: 401, 145: 401, 147: 403, 173: 429}


def _invocation(request: Request, root: Path, folder: Path) -> Invocation:
    # JSON strings are TOML strings, but for this one character.
    (folder / "policy.toml").write_bytes(_policy(request).replace("\x7f", r"\u007f").encode())
    mode = "auto_edit" if request.may_write else "default"
    policy = str(folder / "policy.toml")
    return Invocation(["-o", "stream-json", "--skip-trust", "--policy", policy, "--approval-mode", mode])


def _policy(request: Request) -> str:
    if not (request.may_write and request.may_run):
        denied = [*_DENIED, _SHELL, *(() if request.may_write else _EDITING)]
        return _rule(toolName=denied, decision="deny", priority=999)
    freely = {
        "decision": "allow",
        "priority": 999,
        "allowRedirection": True,
        "allowCommandSubstitution": True,
    }
    rules = [
        _rule(toolName=_SHELL, commandRegex=_regex(each), **freely) for each in permitted(request.may_run)
    ]
    # Without a regex, this rule would hide the tool altogether.
    others = _rule(toolName=_SHELL, commandRegex=".", decision="deny", priority=998)
    return "".join([_rule(toolName=_DENIED, decision="deny", priority=999), *rules, others])


def _rule(**fields: object) -> str:
    return "[[rule]]\n" + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())


def _regex(command: str) -> str:
    """For the command as a JSON string holds it, up to the closing quote."""
    literal = re.sub(r"[\\^$.+?()\[\]{}|]", r"\\\g<0>", json.dumps(command, ensure_ascii=False)[1:])
    # gemini drops a rule with nested repetition, so "nothing more" is an alternative.
    return re.sub(r' \*"$', '(| *)"', literal).replace("*", r"[^\x00]*") + r"\x00"


class _Transcript(EventTranscript):
    NOISE = r"\s+\S|}$|Warning: 256-color|Ripgrep is not|Error executing tool|Error when talking|\[STARTUP\]"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._edits: dict[str, str] = {}
        self._unshown = ""
        self._whole = True

    def event(self, event: Payload) -> Iterator[str]:
        kind = event.text("type")
        if kind == "message" and event.text("role") == "assistant":
            yield from self._piece(event.text("content"))
            return
        yield from filter(None, [self._unshown, event.text("response")])
        self._unshown = ""
        if kind == "tool_use":
            yield self._tool_use(event)
        elif kind == "tool_result" and event["error"]:
            yield self._tool_error(event)
        elif kind in ("result", ""):
            self._result(event)

    def lose(self) -> None:
        self.text, self._whole = None, False

    def reply(self, ended: Ended) -> Reply:
        reply = super().reply(ended)
        if status := _STATUS_BY_EXIT.get(ended.code):
            return replace(reply, trouble=failure(reply.detail, status).trouble)
        return reply

    def _piece(self, piece: str) -> list[str]:
        """The reply comes in pieces that end anywhere."""
        if self._whole:
            self.text = (self.text or "") + piece
            if len(self.text) > LONGEST_REPLY:
                self.lose()
        *lines, self._unshown = (self._unshown[:LONGEST_REPLY] + piece).split("\n")
        return lines

    def _tool_use(self, event: Payload) -> str:
        self.text, self._whole = "", True
        call = action(event.text("tool_name"), event["parameters"])
        if event.text("tool_name") in _EDITING:
            self._edits[event.text("tool_id")] = call
        return f"→ {call}"

    def _tool_error(self, event: Payload) -> str:
        edit, words = self._edits.get(event.text("tool_id")), event.text("error.message")
        if edit and re.search(
            "policy|not_registered|not in workspace", f"{event.text('error.type')} {words}"
        ):
            self.refuse(edit)
        return f"✗ {one_line(words)}"

    def _result(self, event: Payload) -> None:
        if event.has("response"):
            self.text = event.text("response")
        if event["error"] or event.text("status") == "error":
            self.error = failure(event.text("error.message", "error"), event.total("error.code"))
        stats, models = event["stats"], event["stats.models"].each()
        read = stats.total("input_tokens") or sum(each.total("tokens.prompt") for each in models)
        written = sum(each.total("tokens.candidates", "tokens.thoughts") for each in models)
        self.usage += Usage(read, stats.total("output_tokens") or written)


PRESET = Preset(_invocation, _Transcript, "run `gemini` and sign in, or set GEMINI_API_KEY")
