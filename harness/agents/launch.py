"""Start one agent process through subprocess-tee, under the supervisor, and wait for it."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import subprocess_tee

from harness.errors import CouldNotRun
from harness.shell import Shell
from harness.text import one_line

# Isolated, so that nothing in the project can stand in for a module of the supervisor's.
_SUPERVISOR = (
    *(sys.executable, "-I", "-S", "-c"),
    "import sys; sys.path.append(sys.argv[1]); from harness.agents.supervisor import main; main()",
    str(Path(__file__).parents[2]),
)


@dataclass(frozen=True)
class Finished:
    """How an agent's process ended. Its output is masked and, if huge, only the head and tail."""

    code: int
    timed_out: bool
    stdout: str
    stderr: str


@dataclass(frozen=True)
class _Lines:
    """The file that subprocess-tee prints to."""

    show: Callable[[str], None]

    def write(self, text: str) -> None:
        if text != "\n":
            self.show(text)


def launch(
    argv: Sequence[str], shell: Shell, folder: Path, timeout: float, show: Callable[[str], None]
) -> Finished:
    """Run with `folder/prompt.md` on stdin. However this returns or raises, the agent has ended."""
    job = {
        "argv": list(argv),
        "cwd": str(shell.root),
        "env": {**shell.env, "PWD": str(shell.root)},
        "secrets": shell.mask.values,
        "folder": str(folder),
        "timeout": timeout,
    }
    outcome = folder / "outcome.json"
    outcome.unlink(missing_ok=True)
    complaint = _supervise(json.dumps(job), shell, _Lines(show))
    try:
        finished = Finished(**json.loads(outcome.read_bytes()))
    except (OSError, ValueError):
        raise CouldNotRun(f"the agent could not be run: {one_line(complaint[-300:])}") from None
    outcome.unlink()
    return finished


def _supervise(job: str, shell: Shell, lines: _Lines) -> str:
    theirs, ours = os.pipe()

    def tee() -> str:
        with os.fdopen(theirs, "rb") as stdin:
            return subprocess_tee.run(list(_SUPERVISOR), stdin=stdin, stdout=lines, stderr=lines).stderr or ""

    # In a thread, subprocess-tee has an event loop to itself, and Ctrl-C can't leave it half done.
    with ThreadPoolExecutor(1) as pool, os.fdopen(ours, "wb", buffering=0) as lifeline:
        running = pool.submit(tee)
        with suppress(BrokenPipeError):
            lifeline.write(job.encode() + b"\n")
        while not wait([running], timeout=0.1).done:
            if shell.cancel.is_set():
                raise KeyboardInterrupt
    return running.result()
