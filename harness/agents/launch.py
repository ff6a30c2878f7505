"""Start one agent process through subprocess-tee, under the supervisor, and wait for its reply."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import msgspec
import subprocess_tee

from harness.agents.messages import REPLY_FILE, Reply
from harness.agents.supervisor import SupervisorJob
from harness.errors import CouldNotRun
from harness.shell.running import Shell
from harness.text import one_line

# As in `__main__.py`, no time goes on looking for garbage among modules.
_START = """
import gc, sys
gc.set_threshold(200_000)
sys.path.append(sys.argv[1])
from harness.agents.supervisor import main
gc.freeze()
main()
"""
# Python is isolated, so that nothing in the project can stand in for a module of the supervisor's.
_SUPERVISOR_COMMAND = (
    sys.executable,
    "-I",
    "-S",
    "-c",
    _START,
    str(Path(__file__).parents[2]),
)


class _LineForwarder:
    """The file that subprocess-tee prints to. It passes each line on to a callback.

    An error in the callback is kept for later: if `write` raised, subprocess-tee would stop reading and hang.
    """

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self.error: Exception | None = None

    def write(self, text: str) -> None:
        """Show a line. `print` writes the line end apart, and that is dropped."""
        if text == "\n" or self.error:
            return
        try:
            self._show(text)
        except Exception as error:
            self.error = error


def launch(
    command: str, argv: Sequence[str], timeout: float, shell: Shell, folder: Path, show: Callable[[str], None]
) -> Reply:
    """Run `argv` with the folder's prompt on its stdin, pass its lines to `show`, and return its reply.

    `command` is the agent as the settings name it. However this returns or raises, the agent has ended.
    """
    job = SupervisorJob(
        command=command,
        argv=shell.confined(argv),
        timeout=timeout,
        root=str(shell.root),
        folder=str(folder),
        env={**shell.env, "PWD": str(shell.root)},
        secrets=shell.mask.values,
    )
    supervisor = _run_supervisor(job, shell, _LineForwarder(show))
    if supervisor.returncode:
        complaint = one_line((supervisor.stderr or "")[-300:]) or "its supervisor was killed"
        raise CouldNotRun(f"the agent could not be run: {complaint}")
    return _take_reply(folder / REPLY_FILE)


def _run_supervisor(
    job: SupervisorJob, shell: Shell, forwarder: _LineForwarder
) -> subprocess_tee.CompletedProcess:
    """Send the job to a new supervisor, and wait for it. Closing its stdin early makes it end the agent."""
    read_end, write_end = os.pipe()

    def run() -> subprocess_tee.CompletedProcess:
        with os.fdopen(read_end, "rb") as stdin:
            command = list(_SUPERVISOR_COMMAND)
            return subprocess_tee.run(command, stdin=stdin, stdout=forwarder, stderr=DEVNULL)

    # In a thread, subprocess-tee has an event loop to itself, and Ctrl-C can't leave it half done.
    with ThreadPoolExecutor(1) as pool, os.fdopen(write_end, "wb", buffering=0) as pipe:
        future = pool.submit(run)
        with suppress(BrokenPipeError):
            pipe.write(json.dumps(vars(job)).encode() + b"\n")
        while not forwarder.error and not wait([future], timeout=0.1).done:
            if shell.cancel.is_set():
                raise KeyboardInterrupt
    if forwarder.error:
        raise forwarder.error
    return future.result()


def _take_reply(path: Path) -> Reply:
    """Read the reply that the supervisor left, and delete its file."""
    reply = msgspec.json.decode(path.read_bytes(), type=Reply)
    path.unlink()
    return reply
