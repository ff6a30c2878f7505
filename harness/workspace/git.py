"""Call git defensively: with a time limit, no prompts, and none of the variables that a hook inherits."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from harness.errors import CouldNotRun
from harness.immutable import immutable
from harness.text import one_line

_TIMEOUT_SECONDS = 600
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_KEPT_PREFIXES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
_FIXED = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
REDIRECTING_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
"""These would point a check's or an agent's git at another repository than the one it is in."""


class GitFailed(CouldNotRun):
    pass


@immutable
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()

    def bytes(self, *args: str, stdin: bytes = b"") -> bytes:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in _KEPT or name.startswith(_KEPT_PREFIXES)
        }
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *self.options, *args],
                env={**inherited, **_FIXED, **self.env},
                input=stdin,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except FileNotFoundError:
            raise CouldNotRun("git is not on PATH; install it") from None
        except subprocess.TimeoutExpired:
            raise CouldNotRun(f"git {args[0]} took over {_TIMEOUT_SECONDS} s in {self.folder}") from None
        if done.returncode:
            raise GitFailed(f"git {args[0]} failed: {one_line(os.fsdecode(done.stderr), 400)}")
        return done.stdout

    def text(self, *args: str) -> str:
        return os.fsdecode(self.bytes(*args)).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """None when git says no."""
        try:
            return self.text(*args)
        except GitFailed:
            return None

    def fields(self, *args: str) -> list[str]:
        """NUL-separated output."""
        return os.fsdecode(self.bytes(*args)).split("\0")[:-1]
