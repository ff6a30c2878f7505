"""Read an agent's output as it comes: what to show of each line, and in the end the reply.

A reply is whole or it is a failure. When part of one is lost, no earlier one stands in.
"""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from harness.agents.failures import failed_reply, limit_notice
from harness.agents.json_value import JsonValue
from harness.agents.messages import Failure, Reply
from harness.shell.output import KEPT_BYTES, Capture
from harness.shell.process import STDOUT
from harness.text import one_line
from harness.usage import Usage

MAX_REPLY_BYTES = 2 * KEPT_BYTES
TOO_LONG = Reply("", failure=Failure.TOO_LONG, detail=f"it is over {MAX_REPLY_BYTES >> 20} MB")

_MAX_REFUSALS = 100


@dataclass(frozen=True)
class Finished:
    """An agent process that has ended: its exit code, and the masked head and tail of its streams."""

    code: int
    stdout: Capture
    stderr: Capture


class Transcript:
    """The output of one call. As it stands it suits a shell command: all is shown, and stdout is the reply.

    A preset for a CLI that prints plain text overrides `read_line` and `reply`. The supervisor adds `usage`,
    `edited` and `refused` to the reply.
    """

    def __init__(self, root: Path, folder: Path) -> None:
        self.root = root
        """The project root, in which the agent runs."""
        self.folder = folder
        """The folder for this call's files."""
        self.usage = Usage()
        self.edited: set[str] = set()
        """The absolute paths of the files that the output shows to have been written."""
        self.refused: list[str] = []
        """The edits that the CLI didn't allow, each in a few words."""

    def add_edit(self, path: str) -> None:
        """Record that a file was written, moved or deleted. A relative path starts at the project root."""
        if path and "\0" not in path:
            self.edited.add(os.path.realpath(self.root / path))

    def add_refusal(self, edit: str) -> None:
        """Record an edit that the CLI didn't allow."""
        edit = one_line(edit)
        if edit not in self.refused and len(self.refused) < _MAX_REFUSALS:
            self.refused.append(edit)

    def read_line(self, stream: int, line: str) -> Iterable[str]:
        """Take a line of STDOUT or STDERR, cut at MAX_REPLY_BYTES, and return the lines to show for it."""
        return [line]

    def reply(self, finished: Finished) -> Reply:
        """Return the reply, once every line has been read."""
        if finished.code:
            return _reply_for_exit_code(finished)
        text = finished.stdout.text()
        if finished.stdout.left_out:
            return replace(TOO_LONG, text=text)
        return Reply(text, limit_notice=limit_notice(text.strip() or finished.stderr.text()))


class EventTranscript(Transcript, ABC):
    """The output of a CLI that prints events: JSON objects, one to a line or indented over several.

    A preset implements `read_event`, in which it sets `text`, `error` and `usage`, and calls `add_edit` and
    `add_refusal`. The reply is made from those.
    """

    IGNORED_TYPES: ClassVar[tuple[str, ...]] = ()
    """The `type` of events that say nothing new and may be huge. They aren't parsed."""
    IGNORED_LINES: ClassVar[tuple[str, ...]] = ()
    """Regexes for the start of plain lines that aren't worth showing."""

    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__(root, folder)
        self.text: str | None = None
        """The model's latest answer, or None while there is no whole one."""
        self.error: Reply | None = None
        """The `failed_reply` for an error from which the CLI hasn't recovered. It outranks `text`."""
        self.has_shown_event = False
        self._paths_by_call: dict[str, str] = {}
        self._partial_events: dict[int, bytearray] = {}
        """For each stream that is in the middle of an indented event, its lines so far."""

    @abstractmethod
    def read_event(self, event: JsonValue) -> Iterable[str]:
        """Record what the event says of the reply, and yield the lines to show for it.

        By custom a tool call is shown after `→`, and an error after `✗`.
        """

    def begin_edit(self, call_id: str, path: str) -> None:
        """Record that a tool call is about to write a file. It counts only once `end_call` says it did."""
        self._paths_by_call[call_id] = path

    def end_call(self, call_id: str, succeeded: bool) -> None:
        """Record the result of a tool call, which may be one that `begin_edit` was told of."""
        path = self._paths_by_call.pop(call_id, "")
        if succeeded:
            self.add_edit(path)

    def discard_text(self) -> None:
        """Forget the answer so far, because a later event couldn't be read and may have replaced it."""
        self.text = None

    def read_line(self, stream: int, line: str) -> Iterable[str]:
        if line in ("{", "[") or stream in self._partial_events:
            return self._read_indented_line(stream, line)
        if line.startswith(('{"', '[{"', '{ "')):
            return self._read_json(stream, line)
        if not line.strip():
            return []
        for pattern in self.IGNORED_LINES:
            if re.match(pattern, line):
                return []
        return [line]

    def reply(self, finished: Finished) -> Reply:
        if STDOUT in self._partial_events:
            self.discard_text()
        if self.error:
            return self.error
        if finished.code:
            reply = _reply_for_exit_code(finished)
            if self.has_shown_event:
                return reply
            # It gave up before a model spoke, so stderr holds only its own words.
            return replace(reply, failure=failed_reply(finished.stderr.text()[-2000:]).failure)
        if self.text is None:
            return Reply("", failure=Failure.FAILED, detail="its output holds no whole reply")
        return Reply(self.text)

    def _read_indented_line(self, stream: int, line: str) -> list[str]:
        """Collect a line of an indented event, and read the event if this line closes it."""
        partial_event = self._partial_events.setdefault(stream, bytearray())
        if len(partial_event) <= MAX_REPLY_BYTES:
            partial_event += line.encode()
        if line not in ("}", "]"):
            return []
        del self._partial_events[stream]
        return self._read_json(stream, partial_event.decode())

    def _read_json(self, stream: int, text: str) -> list[str]:
        """Read one event or a list of them, and return the lines to show."""
        for event_type in self.IGNORED_TYPES:
            if text.startswith(f'{{"type":"{event_type}"'):
                return []
        try:
            events = json.loads(text, strict=False)
        except (ValueError, RecursionError):
            if stream == STDOUT:
                self.discard_text()
            return [one_line(text)]
        if not isinstance(events, list):
            events = [events]
        shown: list[str] = []
        for event in events:
            shown += self.read_event(JsonValue(event))
        if shown:
            self.has_shown_event = True
        return shown


def describe_tool_call(tool: str, arguments: JsonValue) -> str:
    """Return a tool call in a few words, such as `Write src/a.py`."""
    target = arguments.text("command", "file_path", "filePath", "pattern", "path", "dir_path")
    return one_line(f"{tool} {target}")


def _reply_for_exit_code(finished: Finished) -> Reply:
    """Return a failure that gives the exit code, and the end of what the process printed."""
    output = finished.stderr.text().strip() or finished.stdout.text().strip()
    detail = f"exit code {finished.code}"
    last_words = one_line(output[-200:])
    if last_words:
        detail += f": {last_words}"
    return Reply("", failure=Failure.FAILED, detail=detail)
