"""Confine a command with bubblewrap, so that it can write only some folders. The network stays as it is."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from harness.text import one_line

# In a user namespace of its own, a process can't reach the real files through another's /proc/PID/root.
_CONFINED = ("--unshare-user", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev")
_SHARED_MEMORY = ("--dev-bind-try", "/dev/shm", "/dev/shm")
# An agent that has a sandbox of its own, as codex does, sets that up through /proc/self.
_PROCESSES = ("--bind", "/proc", "/proc", "--ro-bind-try", "/proc/sys", "/proc/sys")


@dataclass(frozen=True)
class Sandbox:
    """The paths that a confined command may write, and no others.

    Of two that hold a file, the longer decides.
    """

    writable: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Files that can't be read, and folders that look empty."""

    def with_writable(self, *paths: Path) -> "Sandbox":
        return replace(self, writable=(*self.writable, *paths))

    def with_hidden(self, *paths: Path) -> "Sandbox":
        return replace(self, hidden=(*self.hidden, *paths))

    def around(self, argv: Iterable[str]) -> list[str]:
        """Return the words that run a command in the sandbox. Paths that don't exist now are left out."""
        mounts: dict[Path, list[str]] = {}
        for path in _existing(self.read_only):
            mounts[path] = ["--ro-bind", str(path), str(path)]
        for path in _existing(self.writable):
            mounts[path] = ["--bind", str(path), str(path)]
        for path in _existing(self.hidden):
            mounts[path] = ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
        words = [shutil.which("bwrap") or "bwrap", *_CONFINED, *_SHARED_MEMORY, *_PROCESSES]
        if os.geteuid() == 0:
            words += ["--cap-add", "CAP_SETFCAP"]  # Without it, root can't be mapped into such a sandbox.
        for path in sorted(mounts, key=lambda path: len(path.parts)):
            words += mounts[path]
        return [*words, "--", *argv]


@cache
def why_no_sandbox() -> str | None:
    """Return why bubblewrap can't be used here, with the remedy, or None if it can."""
    if shutil.which("bwrap") is None:
        return "`bwrap` is not on PATH; on Linux, install the package bubblewrap"
    tried = subprocess.run(
        Sandbox().around(["/bin/sh", "-c", ":"]), capture_output=True, stdin=subprocess.DEVNULL
    )
    if tried.returncode == 0:
        return None
    complaint = one_line(os.fsdecode(tried.stderr))
    return (
        f"bubblewrap can't start ({complaint}); "
        "allow unprivileged user namespaces on this machine or container"
    )


def temporary_folders(env: Mapping[str, str]) -> tuple[Path, ...]:
    """Return the folders in which a command with this environment, or enso itself, makes temporary files."""
    return Path(env.get("TMPDIR") or "/tmp"), Path(tempfile.gettempdir()), Path("/tmp")


def _existing(paths: Iterable[Path]) -> list[Path]:
    return [path.resolve() for path in paths if path.exists()]
