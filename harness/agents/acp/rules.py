"""Decide what an ACP agent may do, by the rules that the presets hold their CLIs to."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from harness.agents.json_value import JsonValue

EDIT_KINDS = ("edit", "delete", "move")

_MORE_ARGUMENTS = r"[^;&|<>$`()\n]*"  # What a `*` stands for: never a second command.
_SECRETS_FILE = r"(?:.*\.env|.*\.env\.(?!example$|sample$).*)"
_PATH_KEYS = ("path", "file_path", "filePath", "filepath", "fileName", "source", "destination")


@dataclass(frozen=True)
class Rules:
    """What one call of an agent may read, write and run."""

    root: Path
    may_write: bool
    may_run: list[str]

    def allow(self, call: JsonValue) -> bool:
        """Return whether a tool call may go ahead. One with no kind, or an edit with no path, may not."""
        kind, paths = call.text("kind"), paths_of(call)
        if kind in ("read", "search", "think"):
            return all(map(self.allow_reading, paths))
        if kind in EDIT_KINDS:
            return bool(paths) and all(map(self.allow_writing, paths))
        return kind == "execute" and self._allow_running(_command_of(call))

    def allow_reading(self, path: str) -> bool:
        return self._is_inside(path) and not re.fullmatch(_SECRETS_FILE, Path(path).name)

    def allow_writing(self, path: str) -> bool:
        return self.may_write and self._is_inside(path)

    def _is_inside(self, path: str) -> bool:
        """Return whether a path leads into the project, and not into a `.git` folder."""
        root = self.root.resolve()
        real = Path(os.path.realpath(self.root / Path(path).expanduser()))
        return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts

    def _allow_running(self, command: str) -> bool:
        return any(re.fullmatch(_pattern_of(allowed), command.strip()) for allowed in self.may_run)


def paths_of(call: JsonValue) -> list[str]:
    """Return every path that a tool call names."""
    places = call["locations"].children() + call["content"].children()
    paths = [place.text("path") for place in places]
    paths += [call["rawInput"].text(key) for key in _PATH_KEYS]
    return [path for path in dict.fromkeys(paths) if path]


def _command_of(call: JsonValue) -> str:
    """Return the shell text that a tool call would run. Some agents give it only as the call's title."""
    words = call["rawInput.command"].texts()
    if len(words) == 3 and words[1] in ("-c", "-lc") and Path(words[0]).name in ("sh", "bash", "zsh"):
        return words[2]
    return shlex.join(words) or call.text("rawInput.command", "rawInput.cmd", "title")


def _pattern_of(allowed: str) -> str:
    """Return the regex for an allowed command. A final ` *` may stand for nothing."""
    pattern = _MORE_ARGUMENTS.join(map(re.escape, allowed.removesuffix(" *").split("*")))
    if allowed.endswith(" *"):
        pattern += f"(?: {_MORE_ARGUMENTS})?"
    return pattern
