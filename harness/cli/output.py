"""Write to the two streams, and pick exit codes.

Under `--json`, stdout gets one object and nothing else. A closed stream never stops the work.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any, TextIO

import click

from harness.errors import EnsoError
from harness.results import Result, Status, failed
from harness.text import printable

FINE, REJECTED, BAD_INPUT, PERSON_DECIDES, COULD_NOT_RUN, INTERRUPTED = 0, 1, 2, 3, 4, 130

_CODES = {
    Status.ACCEPTED: FINE,
    Status.REJECTED: REJECTED,
    Status.ESCALATED: PERSON_DECIDES,
    Status.EXHAUSTED: PERSON_DECIDES,
    Status.INVALID: BAD_INPUT,
    Status.ERROR: COULD_NOT_RUN,
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_PRECEDENCE = (BAD_INPUT, COULD_NOT_RUN, REJECTED, PERSON_DECIDES)


def exit_code(results: Iterable[Result]) -> int:
    codes = {_CODES[result.status] for result in results}
    return next((code for code in _PRECEDENCE if code in codes), FINE)


def wants_json() -> bool:
    """Read from the raw arguments, since it must also hold when they don't parse."""
    return "--json" in sys.argv[1:]


def human_stream() -> TextIO:
    return sys.stderr if wants_json() else sys.stdout


def at_terminal() -> bool:
    """Whether there is a person to ask."""
    return all(stream and stream.isatty() for stream in (sys.stdin, human_stream()))


def is_fancy(stream: TextIO) -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return not plain and stream is not None and stream.isatty()


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Text from anywhere, made safe for a terminal and, where that is wanted, coloured."""
    text = printable(text)
    return click.style(text, colour, bold=bold or None, dim=dim or None) if is_fancy(human_stream()) else text


def say(text: str = "", end: str = "\n") -> None:
    """Write for a person. Text that isn't ours must have been through `paint`."""
    _write(human_stream(), _without_ci_commands(text) + end)


def say_next(commands: Sequence[str]) -> None:
    if commands:
        say("\nNext:\n" + paint(indent("\n".join(commands), "  "), "cyan"))


def say_diff(lines: Iterable[str]) -> None:
    for line in lines:
        say(paint(line, _DIFF_COLOURS.get(line[:1])))


def with_reason(status: str, reason: str | None) -> str:
    return f"{status} ({reason})" if reason else status


def warn(text: str) -> None:
    _write(sys.stderr, _without_ci_commands(printable(text)) + "\n")


def emit(data: Any) -> None:
    """Write for a program."""
    _write(sys.stdout, json.dumps(data, indent=2) + "\n")


def annotate(commands: Iterable[str]) -> None:
    """Write for GitHub's runner, which reads both streams. The caller has escaped each line."""
    _write(human_stream(), "".join(f"{line}\n" for line in commands))


def result_of(error: EnsoError) -> Result:
    return failed(next((problem.path for problem in error.problems if problem.path), ""), error)


def emit_patch(patch: bytes) -> None:
    """Byte for byte, unless a terminal would obey what is in it."""
    if sys.stdout.isatty():
        say_diff(patch.decode(errors="replace").splitlines())
        return
    with suppress(BrokenPipeError), os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.write(patch)


def give_up(error: EnsoError) -> int:
    result = result_of(error)
    for problem in result.errors:
        warn(f"error: {problem}")
    if wants_json():
        emit(result.to_json())
    return _CODES[result.status]


def _without_ci_commands(text: str) -> str:
    """GitHub's runner obeys a line that starts with `::`, after any spaces, and `##[` anywhere."""
    if "::" not in text and "##[" not in text:
        return text
    lines = text.replace("##[", "## [").split("\n")
    return "\n".join(
        line.replace("::", "| ::", 1) if line.lstrip().startswith("::") else line for line in lines
    )


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))
        stream.flush()
    except OSError:
        # Otherwise Python tries again as it exits, and changes the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
