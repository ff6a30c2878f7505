"""Our side of a conversation with an ACP agent: answer its requests, and print its updates as events."""

import json
import sys
from collections import defaultdict
from typing import Any

from acp import RequestError, schema

from harness.agents.acp.rules import EDIT_KINDS, Rules, paths_of
from harness.agents.json_value import JsonValue
from harness.text import one_line


def emit(kind: str, **fields: object) -> None:
    """Print an event for `AcpTranscript`."""
    sys.stdout.write(json.dumps({"enso": kind, **fields}) + "\n")
    sys.stdout.flush()


class Client:
    """Answers an agent's requests by the rules, and keeps what it says. The SDK calls the `async` methods."""

    def __init__(self, rules: Rules) -> None:
        self.text = ""
        """What the agent has said since its last tool call."""
        self._rules = rules
        self._partial_line = ""
        self._calls: dict[str, dict[str, Any]] = defaultdict(dict)

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        """Take in a piece of the agent's text, news of a tool call, or its usage so far."""
        event = _as_json(update)
        match event.text("sessionUpdate"):
            case "agent_message_chunk":
                self._add_to_text(event.text("content.text"))
            case "tool_call":
                self.flush()
                self.text = ""  # What it said before was not its last word.
                emit("line", text=f"→ {one_line(event.text('title'))}")
                self._note_call(event)
            case "tool_call_update":
                self._note_call(event)
            case "usage_update":
                used = event["cumulativeUsage"]
                usd = event.number("cost.amount") if event.text("cost.currency") == "USD" else None
                emit("usage", input=used.total("inputTokens"), output=used.total("outputTokens"), usd=usd)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        """Allow or reject a call, and only this once, so that the agent stores no new right."""
        call = self._note_call(_as_json(tool_call))
        allow, reject = _first_option(options, "allow_once"), _first_option(options, "reject_once")
        if allow is not None and self._rules.allow(call):
            return _choosing(allow)
        self._refuse(" ".join(paths_of(call)) or call.text("title"), call.text("kind") in EDIT_KINDS)
        return _choosing(reject)

    async def write_text_file(
        self, session_id: str, path: str, content: str, **_: Any
    ) -> schema.WriteTextFileResponse:
        if not self._rules.allow_writing(path):
            self._refuse(path, is_edit=True)
            raise RequestError.invalid_params({"details": f"this role may not write {path}"})
        file = self._rules.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        emit("edited", path=path)
        return schema.WriteTextFileResponse()

    async def read_text_file(
        self, session_id: str, path: str, line: int | None = None, limit: int | None = None, **_: Any
    ) -> schema.ReadTextFileResponse:
        if not self._rules.allow_reading(path):
            raise RequestError.invalid_params({"details": f"this role may not read {path}"})
        file = self._rules.root / path
        if not file.is_file():
            raise RequestError.resource_not_found(path)
        skipped = max((line or 1) - 1, 0)
        lines = file.read_bytes().splitlines(keepends=True)[skipped:][:limit]
        return schema.ReadTextFileResponse(content=b"".join(lines).decode())

    def flush(self) -> None:
        """Show the line that the agent has begun."""
        if self._partial_line:
            emit("line", text=self._partial_line)
        self._partial_line = ""

    def _add_to_text(self, piece: str) -> None:
        self.text += piece
        *lines, self._partial_line = (self._partial_line + piece).split("\n")
        for line in lines:
            emit("line", text=line)

    def _note_call(self, update: JsonValue) -> JsonValue:
        """Add an update to what is known of its tool call, and return all of that."""
        known = self._calls[update.text("toolCallId")]
        known.update(update.mapping())
        call = JsonValue(known)
        if update.text("status") == "completed" and call.text("kind") in EDIT_KINDS:
            for path in paths_of(call):
                emit("edited", path=path)
        return call

    def _refuse(self, what: str, is_edit: bool) -> None:
        """Show that something wasn't allowed and, if it was an edit, have it recorded."""
        emit("line", text=f"✗ not allowed: {one_line(what)}")
        if is_edit:
            emit("refused", text=what)


def _as_json(message: Any) -> JsonValue:
    """Return one of the SDK's models as the JSON that was sent."""
    return JsonValue(message.model_dump(mode="json", by_alias=True, exclude_none=True))


def _first_option(options: list[schema.PermissionOption], kind: str) -> str | None:
    """Return the id of the first option of this kind, if the agent offers one."""
    for option in options:
        if option.kind == kind:
            return option.option_id
    return None


def _choosing(option_id: str | None) -> schema.RequestPermissionResponse:
    """Return the response that selects an option, or that cancels the call if there is none to select."""
    if option_id is None:
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
    outcome = schema.AllowedOutcome(outcome="selected", option_id=option_id)
    return schema.RequestPermissionResponse(outcome=outcome)
