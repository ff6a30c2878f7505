"""Find the files that an agent is known to have changed, from its notes or from its session's transcript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.agents.json_value import JsonValue, message_text
from harness.files import read_if_present
from harness.text import names

# A line `CHANGED: a.py, b.py`, which may be a list item, and its label bold.
_CHANGED_LINE = re.compile(r"^ {0,3}(?:[-*] )?[*_]{0,2}CHANGED[*_]{0,2}:[*_]{0,2}(.*)$", re.MULTILINE)
_QUOTED = r"""([`"'])(.+?)\1"""
_START_OF_A_REMARK = r" [(—–-]|: "
_PATH_IN_A_PATCH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_EDIT_TOOLS = names("Edit MultiEdit NotebookEdit Write write_file replace")
_FAILED_STATUSES = names("error cancelled failed")


def declared_in(notes: str) -> Iterator[str]:
    """Yield the possible paths on each `CHANGED:` line: all of it, and what is quoted or else each item."""
    for line in map(str.strip, _CHANGED_LINE.findall(notes)):
        yield line
        items = [text for _quote, text in re.findall(_QUOTED, line)]
        if not items:
            items = re.split(_START_OF_A_REMARK, line)[0].split(",")
        yield from map(str.strip, items)


def edited_in_session(transcript: Path) -> Iterator[str]:
    """Yield the paths that a session of claude, codex or gemini has written, or declares as changed."""
    records = list(_records(transcript))
    failed_calls = {record.text("tool_use_id") for record in records if record["is_error"]}
    for record in records:
        call_id = record.text("id")
        if (call_id and call_id in failed_calls) or record.text("status") in _FAILED_STATUSES:
            continue
        if record.text("name") in _EDIT_TOOLS:
            yield record.text("input.file_path", "input.notebook_path", "args.file_path")
        elif record.text("type") in ("function_call", "custom_tool_call"):
            yield from _PATH_IN_A_PATCH.findall(record.text("input", "arguments").replace("\\n", "\n"))
        elif record.text("role") == "assistant" or record.text("type") == "gemini":
            yield from declared_in(message_text(record))


def ran_in_session(transcript: Path, pattern: str) -> bool:
    """Return whether a session has called a tool with a command in which a regex is found."""
    for record in _records(transcript):
        if re.search(pattern, record.text("input.command", "args.command", "arguments")):
            return True
    return False


def _records(transcript: Path) -> Iterator[JsonValue]:
    """Yield every object, at any depth, in a file of JSON or of JSON lines."""
    data = read_if_present(transcript) or b""
    waiting = []
    for text in (data, *data.splitlines()):
        with suppress(ValueError, RecursionError):
            waiting.append(JsonValue(json.loads(text)))
    while waiting:
        record = waiting.pop()
        waiting += record.children()
        if isinstance(record.value, dict):
            yield record
