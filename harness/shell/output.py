"""Keep what a program prints: in bounded memory, and in a bounded, masked log."""

from pathlib import Path

from harness.masking import Mask, MaskedOutput
from harness.shell.process import STDERR, STDOUT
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
