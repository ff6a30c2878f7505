"""Run shell text in a project, with bounded memory and a bounded, masked log, however much it prints."""

import math
import shutil
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from harness.errors import CouldNotRun
from harness.masking import Mask, MaskedOutput
from harness.shell.process import STDERR, STDOUT, Exit, Process
from harness.shell.sandbox import Sandbox
from harness.text import printable

KEPT_BYTES = 2 << 20
"""How much of the start of a stream is kept, and as much again of its end."""

_BINARY_BYTES_SHOWN = 1 << 16
_BINARY_GAP = "\n[… binary output left out …]\n".encode()


class Capture:
    """The head and tail of a stream."""

    def __init__(self) -> None:
        self.head = bytearray()
        self._tail = bytearray()
        self.size = 0

    def add(self, chunk: bytes) -> None:
        """Take in the stream's next chunk."""
        room = KEPT_BYTES - len(self.head)
        self.size += len(chunk)
        self.head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[:-KEPT_BYTES]

    @property
    def left_out(self) -> int:
        """How many bytes were dropped between the head and the tail."""
        return self.size - len(self.head) - len(self._tail)

    def after_head(self) -> bytes:
        """Return what follows the head, with a line in place of what was left out."""
        if not self.left_out:
            return bytes(self._tail)
        return f"\n[… {self.left_out:,} bytes left out …]\n".encode() + self._tail

    def parts(self) -> list[bytearray]:
        """Return the whole stream as one part or, if some was left out, its head and its tail."""
        if self.left_out:
            return [self.head, self._tail]
        return [self.head + self._tail]

    def text(self) -> str:
        """Return all that was kept, as text."""
        return (self.head + self.after_head()).decode(errors="replace")


class Log:
    """A masked record of both streams. Its head reaches the file as it comes, and its tail when it closes."""

    def __init__(self, path: Path, mask: Mask) -> None:
        """Open the file for appending, and make its folder if need be."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        self._streams = {STDOUT: MaskedOutput(mask), STDERR: MaskedOutput(mask)}
        self._kept = Capture()

    def __enter__(self) -> "Log":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, stream: int, chunk: bytes) -> None:
        """Record a chunk that was printed on STDOUT or STDERR."""
        self._write(self._streams[stream].feed(chunk))

    def close(self) -> None:
        """Write what was held back, and close the file, unless it is closed already."""
        if self._file.closed:
            return
        with self._file:
            for stream in self._streams.values():
                self._write(stream.close())
            tail = self._kept.after_head()
            if tail:
                self._file.write(tail)

    def text(self) -> str:
        """Return the log as text that is safe to show."""
        if not self._is_long_and_binary():
            return printable(self._kept.text())
        # As text it would take eight times its size, and there is nothing to read in it.
        start = self._kept.head[:_BINARY_BYTES_SHOWN]
        end: bytes | bytearray = self._kept.after_head()
        if not end:
            end = self._kept.head
        return printable((start + _BINARY_GAP + end[-_BINARY_BYTES_SHOWN:]).decode(errors="replace"))

    def _is_long_and_binary(self) -> bool:
        """Return whether it is worth shortening, and over a tenth of its start isn't UTF-8."""
        if self._kept.size <= 4 * _BINARY_BYTES_SHOWN:
            return False
        return self._kept.head[:8000].decode(errors="replace").count("\ufffd") > 800

    def _write(self, data: bytes) -> None:
        written = len(self._kept.head)
        self._kept.add(data)
        if len(self._kept.head) > written:
            self._file.write(self._kept.head[written:])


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
