"""Gemini CLI. No approval mode is read-only when it is headless, so a policy file does that."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.agents.allowed_commands import allowed_commands
from harness.agents.failures import failed_reply
from harness.agents.json_value import JsonValue
from harness.agents.messages import Reply, Request
from harness.agents.presets.base import HookFile, Invocation, Preset
from harness.agents.presets.call_context import CallContext, read_settings
from harness.agents.transcripts import MAX_REPLY_BYTES, EventTranscript, Finished, describe_tool_call
from harness.files import text_of
from harness.text import one_line
from harness.usage import Usage

_SHELL_TOOL = "run_shell_command"
_EDIT_TOOLS = ("write_file", "replace")
_COMMAND_KEYS = ("commandPrefix", "commandRegex")
_DENIED_TOOLS = ("enter_plan_mode", "exit_plan_mode", "web_fetch", "google_web_search", "invoke_agent")

# An HTTP status becomes the exit code, modulo 256. 41 is gemini's own code for a missing login.
_STATUS_BY_EXIT_CODE = {41: 401, 145: 401, 147: 403, 173: 429}

_REGEX_SYNTAX_BUT_STAR = r"[\\^$.+?()\[\]{}|]"
_REFUSAL = "policy|not_registered|not in workspace"  # in the type or the message of a tool's error


def _invocation(request: Request, context: CallContext) -> Invocation:
    users_policies = _users_policies(context)
    policy = _policy(request) + "".join(_forbidden_commands(users_policies))
    policy_file = context.folder / "policy.toml"
    policy_file.write_bytes(policy.encode())
    args = ["-o", "stream-json", "--skip-trust"]
    for path in (policy_file, *users_policies):
        args += ["--policy", str(path)]
    args += ["--approval-mode", "auto_edit" if request.may_write else "default"]
    return Invocation(args)


def _users_policies(context: CallContext) -> list[Path]:
    """Return the policy files that gemini would load, were it not given `--policy`."""
    home = context.users_path("$GEMINI_CLI_HOME/.gemini")
    named = read_settings(home / "settings.json")["policyPaths"].texts()
    places = [Path(name).expanduser() for name in named]
    files = []
    for place in places or [home / "policies"]:
        if place.is_file():
            files.append(place)
        else:
            files += sorted(place.glob("*.toml"))
    return files


def _forbidden_commands(policies: list[Path]) -> Iterator[str]:
    """Yield the user's rules against particular commands again, so that they outrank those that we allow."""
    for path in policies:
        try:
            policy = JsonValue(tomllib.loads(text_of(path) or ""))
        except tomllib.TOMLDecodeError:
            continue  # gemini says what is wrong with it.
        for rule in policy["rule"].children():
            commands = {key: value for key, value in rule.mapping().items() if key in _COMMAND_KEYS}
            if commands and rule.text("decision") == "deny":
                yield _rule(toolName=_SHELL_TOOL, **commands, decision="deny", priority=999)


def _policy(request: Request) -> str:
    """Return the TOML rules that hold gemini to what the request allows."""
    if not request.may_write:
        return _rule(toolName=[*_DENIED_TOOLS, _SHELL_TOOL, *_EDIT_TOOLS], decision="deny", priority=999)
    if not request.may_run:
        return _rule(toolName=[*_DENIED_TOOLS, _SHELL_TOOL], decision="deny", priority=999)
    policy = _rule(toolName=_DENIED_TOOLS, decision="deny", priority=999)
    for command in allowed_commands(request):
        policy += _rule(
            toolName=_SHELL_TOOL,
            commandRegex=_command_regex(command),
            decision="allow",
            priority=998,
            allowRedirection=True,
            allowCommandSubstitution=True,
        )
    # Without a regex, the rule against other commands would hide the tool altogether.
    return policy + _rule(toolName=_SHELL_TOOL, commandRegex=".", decision="deny", priority=997)


def _rule(**fields: object) -> str:
    """Return one rule of a policy, as TOML."""
    rule = "[[rule]]\n"
    for key, value in fields.items():
        rule += f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
    # JSON strings are TOML strings, but for this one character.
    return rule.replace("\x7f", r"\u007f")


def _command_regex(command: str) -> str:
    """Return a regex for the command as a JSON string holds it, up to the closing quote."""
    in_json = json.dumps(command, ensure_ascii=False)[1:]
    regex = re.sub(_REGEX_SYNTAX_BUT_STAR, r"\\\g<0>", in_json)
    # A final ` *` is optional. gemini drops a rule with nested repetition, so that is put as an alternative.
    regex = re.sub(r' \*"$', '(| *)"', regex)
    return regex.replace("*", r"[^\x00]*") + r"\x00"


class _Transcript(EventTranscript):
    IGNORED_LINES = (
        r"\s+\S",  # the rest of a stack trace or a dumped object
        "}$",
        "Warning: 256-color",
        "Ripgrep is not",
        "Error executing tool",
        "Error when talking",
        r"\[STARTUP\]",
    )

    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(root, folder)
        self._edits_by_id: dict[str, str] = {}
        self._partial_line = ""
        self._is_text_whole = True

    def read_event(self, event: JsonValue) -> Iterator[str]:
        event_type = event.text("type")
        if event_type == "message" and event.text("role") == "assistant":
            yield from self._add_to_text(event.text("content"))
            return
        if self._partial_line:
            yield self._partial_line
            self._partial_line = ""
        if event.text("response"):
            yield event.text("response")

        if event_type == "tool_use":
            yield self._read_tool_use(event)
        elif event_type == "tool_result":
            self.end_call(event.text("tool_id"), succeeded=event.text("status") == "success")
            if event["error"]:
                yield self._read_tool_error(event)
        elif event_type in ("result", ""):
            self._read_result(event)

    def discard_text(self) -> None:
        """Forget the answer so far, and ignore its further pieces."""
        super().discard_text()
        self._is_text_whole = False

    def reply(self, finished: Finished) -> Reply:
        """Return the reply, with the kind of failure from the exit code if that tells it."""
        reply = super().reply(finished)
        if finished.code not in _STATUS_BY_EXIT_CODE:
            return reply
        failure = failed_reply(reply.detail, _STATUS_BY_EXIT_CODE[finished.code]).failure
        return replace(reply, failure=failure)

    def _add_to_text(self, piece: str) -> list[str]:
        """Add a piece of the answer, which may end anywhere, and return the lines that it completes."""
        if self._is_text_whole:
            if self.text is None:
                self.text = ""
            self.text += piece
            if len(self.text) > MAX_REPLY_BYTES:
                self.discard_text()
        *lines, self._partial_line = (self._partial_line[:MAX_REPLY_BYTES] + piece).split("\n")
        return lines

    def _read_tool_use(self, event: JsonValue) -> str:
        """Record the start of a tool call, and return the line to show for it."""
        # What the model said before a tool call was not its last word, so the answer starts again.
        self.text = ""
        self._is_text_whole = True
        call = describe_tool_call(event.text("tool_name"), event["parameters"])
        if event.text("tool_name") in _EDIT_TOOLS:
            self._edits_by_id[event.text("tool_id")] = call
            self.begin_edit(event.text("tool_id"), event.text("parameters.file_path"))
        return f"→ {call}"

    def _read_tool_error(self, event: JsonValue) -> str:
        """Record a tool call's error if it is a refused edit, and return the line to show for it."""
        edit = self._edits_by_id.get(event.text("tool_id"))
        message = event.text("error.message")
        if edit and re.search(_REFUSAL, f"{event.text('error.type')} {message}"):
            self.add_refusal(edit)
        return f"✗ {one_line(message)}"

    def _read_result(self, event: JsonValue) -> None:
        """Read the closing event, which has the usage, and may have the answer or an error."""
        if event.has("response"):
            self.text = event.text("response")
        if event["error"] or event.text("status") == "error":
            self.error = failed_reply(event.text("error.message", "error"), event.total("error.code"))
        stats = event["stats"]
        self.usage += Usage(
            _token_count(stats, "input_tokens", "tokens.prompt"),
            _token_count(stats, "output_tokens", "tokens.candidates", "tokens.thoughts"),
        )


def _token_count(stats: JsonValue, total_path: str, *model_paths: str) -> int:
    """Return the total that the stats give, or else the sum of these fields over all the models."""
    total = stats.total(total_path)
    if total:
        return total
    return sum(model.total(*model_paths) for model in stats["models"].children())


PRESET = Preset(
    _invocation,
    _Transcript,
    login_advice="run `gemini` and sign in, or set GEMINI_API_KEY",
    tested="0.72.0",
    hook_file=HookFile(".gemini/settings.json", "AfterAgent", units_per_second=1000),
)
