"""The small process between subprocess-tee and an agent, which does what subprocess-tee can't.

It owns the agent's process group, time limit and log, and ends the agent when its own stdin closes.
What it prints is masked, valid UTF-8 in short lines, and bounded, so subprocess-tee can't choke on it.

It starts for every call, and without site-packages: neither it nor a preset may import a third-party package.
"""

import json
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from queue import SimpleQueue

from harness.agents import acp
from harness.agents.messages import LOG_FILE, PROMPT_FILE, REPLY_FILE, Failure, Reply
from harness.agents.presets import load_preset
from harness.agents.transcripts import MAX_REPLY_BYTES, Finished, Transcript
from harness.errors import EnsoError
from harness.masking import Mask, MaskedStream
from harness.shell.output import Capture, Log
from harness.shell.process import STDERR, STDOUT, Process
from harness.text import printable

_MAX_SHOWN_WIDTH = 4000
_MAX_SHOWN_CHARACTERS = 4 << 20
_OVERHEAD_PER_LINE = 100
"""In characters. subprocess-tee pays for each line too, so a flood of short ones must also run out."""


@dataclass(frozen=True)
class SupervisorJob:
    """What the supervisor is to run. It arrives on stdin, as one line of JSON."""

    command: str
    """The agent as the settings name it, which decides how its output is read."""
    argv: Sequence[str]
    timeout: float
    root: str
    folder: str
    """The folder for this call's files, in which the prompt is already."""
    env: Mapping[str, str]
    secrets: Sequence[str]


def main() -> None:
    """Read a job from stdin, run its agent, and leave the reply in its folder."""
    os.setsid()  # Ctrl-C is for the parent, which then closes our stdin.
    with open(0, "rb", closefd=False) as stdin:
        job = SupervisorJob(**json.loads(stdin.readline()))
    mask = _mask_for(job.secrets)
    try:
        reply = _masked(_run_agent(job, mask), mask)
        reply_json = json.dumps(asdict(reply), ensure_ascii=False)
        Path(job.folder, REPLY_FILE).write_bytes(reply_json.encode(errors="replace"))
    except (EnsoError, OSError) as error:
        sys.exit(str(error))


def _mask_for(secrets: Sequence[str]) -> Mask:
    """Return a mask that hides the secrets as they are, and as a JSON string would spell them."""
    escaped = []
    for secret in secrets:
        escaped.append(json.dumps(secret, ensure_ascii=True)[1:-1])
        escaped.append(json.dumps(secret, ensure_ascii=False)[1:-1])
    return Mask(tuple(secrets)).including(escaped)


def _run_agent(job: SupervisorJob, mask: Mask) -> Reply:
    """Run the agent to its end, logging and showing its output, and return its reply."""
    root, folder = Path(job.root), Path(job.folder)
    transcript = _transcript_class(job.command)(root, folder)
    display = _Display(mask)
    streams = {STDOUT: _OutputStream(mask), STDERR: _OutputStream(mask)}
    with (folder / PROMPT_FILE).open("rb") as prompt, Log(folder / LOG_FILE, mask) as log:

        def on_output(stream: int, chunk: bytes) -> None:
            log.add(stream, chunk)
            streams[stream].add_to_capture(chunk)
            if display.is_full and type(transcript) is Transcript:
                return  # The lines of a shell command are only for showing.
            shown: list[str] = []
            for line in streams[stream].complete_lines(chunk):
                shown += transcript.read_line(stream, line)
            display.show(shown)

        process = Process(job.argv, root, job.env, prompt)
        status = process.wait(on_output, job.timeout, _watch_for_closed_stdin())
        process.end(daemons=True)
        for stream in streams:
            on_output(stream, b"")
    display.close()

    reply = transcript.reply(Finished(status.code, streams[STDOUT].capture, streams[STDERR].capture))
    if status.timed_out:
        reply = Reply("", failure=Failure.FAILED, detail=f"no reply within {job.timeout:g} s")
    else:
        reply = replace(reply, refused=tuple(transcript.refused))
    return replace(reply, usage=transcript.usage, edited=tuple(transcript.edited))


def _transcript_class(command: str) -> type[Transcript]:
    """Return the class that reads the output of this agent."""
    if command.startswith(acp.PREFIX):
        from harness.agents.acp.events import AcpTranscript

        return AcpTranscript
    preset = load_preset(command)
    return preset.transcript if preset else Transcript


def _masked(reply: Reply, mask: Mask) -> Reply:
    """Return the reply without secrets, and without colour codes, which could hide one or break JSON."""
    text = reply.text
    if "\x1b" in text:
        text = printable(text)
    return replace(
        reply,
        text=mask(text),
        detail=mask(reply.detail),
        limit_notice=mask(reply.limit_notice),
        refused=tuple(map(mask, reply.refused)),
    )


def _watch_for_closed_stdin() -> threading.Event:
    """Return an event that is set when the parent closes our stdin, or dies."""
    closed = threading.Event()

    def watch() -> None:
        os.read(0, 1)
        closed.set()

    threading.Thread(target=watch, daemon=True).start()
    return closed


class _Display:
    """Our stdout, from which subprocess-tee passes lines on.

    A thread does the writing, so that a reader that stalls can't hold up the time limit.
    """

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._characters_left = _MAX_SHOWN_CHARACTERS
        self._queue: SimpleQueue[bytes | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write_queue, daemon=True)
        self._writer.start()

    @property
    def is_full(self) -> bool:
        return self._characters_left <= 0

    def show(self, texts: list[str]) -> None:
        """Print the texts, masked and with long lines cut, unless too much has been shown."""
        if self.is_full or not texts:
            return
        lines = []
        for text in texts:
            for line in self._mask(printable(text[: 16 * _MAX_SHOWN_WIDTH])).split("\n"):
                self._characters_left -= len(line) + _OVERHEAD_PER_LINE
                if len(line) > _MAX_SHOWN_WIDTH:
                    line = line[:_MAX_SHOWN_WIDTH] + "…"
                lines.append(f"{line}\n")
        if self.is_full:
            lines = ["[… further output is only in the log …]\n"]
        self._queue.put("".join(lines).encode())

    def close(self) -> None:
        """Wait until everything has been written."""
        self._queue.put(None)
        self._writer.join()

    def _write_queue(self) -> None:
        for data in iter(self._queue.get, None):
            with suppress(BrokenPipeError), open(STDOUT, "wb", closefd=False) as stdout:
                stdout.write(data)


class _OutputStream:
    """The agent's stdout or stderr. It arrives in chunks, and an empty chunk is its end."""

    def __init__(self, mask: Mask) -> None:
        self.capture = Capture()
        """The stream's head and tail, masked."""
        self._masked = MaskedStream(mask)
        self._partial_line = bytearray()

    def add_to_capture(self, chunk: bytes) -> None:
        if chunk:
            self.capture.add(self._masked.feed(chunk))
        else:
            self.capture.add(self._masked.close())

    def complete_lines(self, chunk: bytes) -> list[str]:
        """Return the lines that this chunk completes, unmasked, and cut at MAX_REPLY_BYTES."""
        if not chunk and self._partial_line:
            chunk = b"\n"
        first, *rest = chunk.split(b"\n")
        self._partial_line += first[: MAX_REPLY_BYTES - len(self._partial_line)]
        if not rest:
            return []
        lines = [bytes(self._partial_line), *rest[:-1]]
        self._partial_line = bytearray(rest[-1])
        return [line.decode(errors="replace").removesuffix("\r") for line in lines]
