"""Find the files that an agent is known to have changed, from its notes or from its session's transcript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.agents.json_value import JsonValue
from harness.files import read_if_present
from harness.text import names

_CHANGED = re.compile(r"^ {0,3}(?:[-*] )?[*_]{0,2}CHANGED[*_]{0,2}:[*_]{0,2}(.*)$", re.MULTILINE)
_IN_A_PATCH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_EDIT_TOOLS = names("Edit MultiEdit NotebookEdit Write write_file replace")


def declared_in(notes: str) -> Iterator[str]:
    """Yield what may be the paths on each `CHANGED:` line: all of it, what is quoted, or each item."""
    for line in map(str.strip, _CHANGED.findall(notes)):
        yield line
        quoted = [name for _, name in re.findall(r"""([`"'])(.+?)\1""", line)]
        for item in quoted or re.split(r",\s*", re.split(r" [(—–-]|: ", line)[0]):
            yield item.strip()


def edited_in_session(transcript: Path) -> Iterator[str]:
    """Yield the paths that a session of claude, codex or gemini has written, or declares as changed."""
    records = list(_records(transcript))
    failed = {record.text("tool_use_id") for record in records if record["is_error"]}
    for record in records:
        if record.text("id", default="?") in failed or record.text("status") in (
            "error",
            "cancelled",
            "failed",
        ):
            continue
        if record.text("name") in _EDIT_TOOLS:
            yield record.text("input.file_path", "input.notebook_path", "args.file_path")
        elif record.text("type") in ("function_call", "custom_tool_call"):
            yield from _IN_A_PATCH.findall(record.text("input", "arguments").replace("\\n", "\n"))
        elif record.text("role") == "assistant" or record.text("type") == "gemini":
            texts = [record.text("content"), *(block.text("text") for block in record["content"].children())]
            yield from declared_in("\n".join(texts))


def ran_in_session(transcript: Path, pattern: str) -> bool:
    """Return whether a session has called a tool with a command in which a regex is found."""
    for record in _records(transcript):
        if re.search(pattern, record.text("input.command", "args.command", "arguments")):
            return True
    return False


def _records(transcript: Path) -> Iterator[JsonValue]:
    """Yield every object in a file of JSON, or of JSON lines."""
    data, waiting = read_if_present(transcript) or b"", []
    for text in (data, *data.splitlines()):
        with suppress(ValueError, RecursionError):
            waiting.append(JsonValue(json.loads(text)))
    while waiting:
        payload = waiting.pop()
        waiting += payload.children()
        if isinstance(payload.value, dict):
            yield payload
