"""Run shell text in a project, with bounded memory and a bounded, masked log, however much it prints."""

import math
import shutil
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from harness.errors import CouldNotRun
from harness.masking import Mask
from harness.shell.output import Capture, Log
from harness.shell.process import STDERR, STDOUT, Exit, Process
from harness.shell.sandbox import Sandbox


@dataclass(frozen=True)
class CommandRun:
    """How a command ended. The captures are raw, for deciding; only `shown` may be passed on."""

    exit: Exit
    stdout: Capture
    stderr: Capture
    output: Capture
    """Both streams, in the order in which they came."""
    shown: str
    """The output as printable text, with secrets masked."""


@dataclass(frozen=True)
class Shell:
    """Where and with what environment a project's commands run."""

    root: Path
    env: Mapping[str, str]
    mask: Mask
    cancel: threading.Event = field(default_factory=threading.Event)
    """Set it to end the commands that other threads are running."""
    sandbox: Sandbox | None = None

    @cached_property
    def bash(self) -> str:
        """The path of bash: the one on this shell's PATH, or else the system's."""
        for search_path in (self.env.get("PATH"), "/bin:/usr/bin"):
            found = shutil.which("bash", path=search_path)
            if found:
                return found
        raise CouldNotRun("bash is not on PATH, and commands run with it; install bash")

    def has_program(self, name: str) -> bool:
        """Return whether a program is on this shell's PATH."""
        return shutil.which(name, path=self.env.get("PATH")) is not None

    def with_env(self, extra: Mapping[str, str]) -> "Shell":
        """Return the same shell with these variables set as well."""
        return replace(self, env={**self.env, **extra})

    def writing_to(self, *paths: Path) -> "Shell":
        """Return the same shell with leave to write these paths too, if it has a sandbox."""
        if self.sandbox is None:
            return self
        return replace(self, sandbox=self.sandbox.with_writable(*paths))

    def hiding(self, *paths: Path) -> "Shell":
        """Return the same shell without leave to read these paths, if it has a sandbox."""
        if self.sandbox is None:
            return self
        return replace(self, sandbox=self.sandbox.with_hidden(*paths))

    def confined(self, argv: Sequence[str]) -> list[str]:
        """Return the words that run a program in this shell's sandbox, if it has one."""
        return self.sandbox.around(argv) if self.sandbox else list(argv)

    def run(self, script: str, log: Path, timeout: float, linger: float = 0) -> CommandRun:
        """Run a script until it exits, and end what it leaves running. See `Job.wait` for `linger`."""
        with Job(self, script, log) as job:
            return job.wait(timeout, linger)


class Job:
    """A started script and its log. Leaving the `with` block ends the script and its children.

    The log is opened first, so the script may write beside it from its first moment. Use this rather than
    `Shell.run` when what the script starts must outlive it.
    """

    def __init__(self, shell: Shell, script: str, log: Path) -> None:
        self._shell = shell
        self._captures = {STDOUT: Capture(), STDERR: Capture()}
        self._output = Capture()
        self._log = Log(log, shell.mask)
        env = {**shell.env, "PWD": str(shell.root)}
        try:
            self._process = Process(shell.confined([shell.bash, "-c", script]), shell.root, env)
        except BaseException:
            self._log.close()
            raise

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def wait(self, timeout: float, linger: float = 0) -> CommandRun:
        """Record the output until the script exits, and for `linger` more seconds what its children print."""
        with self._log:
            ended = self._process.wait(self._record, timeout, self._shell.cancel)
            if linger and not ended.timed_out:
                self._process.read_remaining(self._record, linger, self._shell.cancel)
        return self._result(ended)

    def watch(self, stop: threading.Event) -> CommandRun:
        """Record a server's output until `stop` is set, the script fails, or no process is left to print.

        A script that exits with 0 may have left the server running in the background.
        """
        with self._log:
            ended = self._process.wait(self._record, math.inf, stop)
            if ended.code == 0:
                self._process.read_remaining(self._record, math.inf, stop)
        return self._result(ended)

    def end(self, *, daemons: bool = False) -> None:
        """End the script and its children and, if asked, the daemons that it started."""
        with self._log:
            self._process.end(daemons=daemons)

    def _record(self, stream: int, chunk: bytes) -> None:
        self._captures[stream].add(chunk)
        self._output.add(chunk)
        self._log.add(stream, chunk)

    def _result(self, ended: Exit) -> CommandRun:
        # The two streams may each hold a part of a secret.
        shown = self._shell.mask(self._log.text())
        return CommandRun(ended, self._captures[STDOUT], self._captures[STDERR], self._output, shown)
