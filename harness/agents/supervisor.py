"""The small process between subprocess-tee and an agent, which does what subprocess-tee can't.

It owns the agent's process group, time limit and log, and ends the agent when its own stdin closes.
What it prints is masked, valid UTF-8 in short lines, and bounded, so subprocess-tee can't choke on it.
"""

import codecs
import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from harness.errors import EnsoError
from harness.masking import Mask, MaskedStream
from harness.process import STDERR, STDOUT, Process
from harness.shell import Capture, Log
from harness.text import printable

_LONGEST_LINE = 256 << 10
_MOST_SHOWN = 4 << 20


class _Echo:
    """One stream of the agent's: kept for the reply, and passed on line by line."""

    def __init__(self, descriptor: int, mask: Mask) -> None:
        self.kept = Capture()
        self._descriptor, self._mask = descriptor, mask
        self._masked = MaskedStream(mask)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""
        self._room = _MOST_SHOWN

    def add(self, chunk: bytes) -> None:
        self._take(self._masked.feed(chunk))

    def close(self) -> None:
        self._take(self._masked.close())
        if self._pending:
            self._print([self._pending])

    def _take(self, data: bytes) -> None:
        self.kept.add(data)
        if self._room <= 0:
            return
        *lines, self._pending = (self._pending + self._decoder.decode(data)).split("\n")
        if len(self._pending) > _LONGEST_LINE:
            lines, self._pending = [*lines, self._pending], ""
        # subprocess-tee pays for each line too, so a flood of short ones must also run out.
        self._room -= len(data) + 100 * len(lines)
        self._print(lines if self._room > 0 else ["[… further output is only in the log …]"])

    def _print(self, lines: list[str]) -> None:
        text = "".join(self._mask(printable(line.removesuffix("\r"))) + "\n" for line in lines)
        with suppress(BrokenPipeError), open(self._descriptor, "wb", closefd=False) as stream:
            stream.write(text.encode())


def main() -> None:
    """Take the job as one line of JSON on stdin, and leave the outcome in the job's folder."""
    os.setsid()  # Ctrl-C is for the parent, which then closes our stdin.
    with open(0, "rb", closefd=False) as stdin:
        job = json.loads(stdin.readline())
    folder, mask = Path(job["folder"]), Mask(tuple(job["secrets"]))
    echoes = {stream: _Echo(stream, mask) for stream in (STDOUT, STDERR)}
    try:
        with (folder / "prompt.md").open("rb") as prompt, Log(folder / "output.log", mask) as log:

            def keep(stream: int, chunk: bytes) -> None:
                log.add(stream, chunk)
                echoes[stream].add(chunk)

            process = Process(job["argv"], Path(job["cwd"]), job["env"], prompt)
            ended = process.wait(keep, job["timeout"], _lifeline())
            process.end(daemons=True)
        for echo in echoes.values():
            echo.close()
        stdout, stderr = (echo.kept.text() for echo in echoes.values())
        outcome = {"code": ended.code, "timed_out": ended.timed_out, "stdout": stdout, "stderr": stderr}
        (folder / "outcome.json").write_bytes(json.dumps(outcome, ensure_ascii=False).encode())
    except (EnsoError, OSError) as error:
        sys.exit(str(error))


def _lifeline() -> threading.Event:
    cut = threading.Event()

    def watch() -> None:
        os.read(0, 1)
        cut.set()

    threading.Thread(target=watch, daemon=True).start()
    return cut
