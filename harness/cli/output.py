"""Write to stdout and stderr, and pick exit codes.

Under `--json`, stdout gets one object and nothing else. A closed stream never stops the work.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, redirect_stdout, suppress
from textwrap import indent
from typing import TYPE_CHECKING, Any, TextIO

import click

from harness.errors import EnsoError
from harness.text import printable

if TYPE_CHECKING:  # A command that gives no verdict, such as `enso explain`, starts faster without it.
    from harness.results import Result

FINE = 0
REJECTED = 1
BAD_INPUT = 2
PERSON_DECIDES = 3
COULD_NOT_RUN = 4
INTERRUPTED = 130

# The exit code of each `Status`. With several results, the first row that applies decides.
_EXIT_CODES = {
    "INVALID": BAD_INPUT,
    "ERROR": COULD_NOT_RUN,
    "REJECTED": REJECTED,
    "ESCALATED": PERSON_DECIDES,
    "EXHAUSTED": PERSON_DECIDES,
    "ACCEPTED": FINE,
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def exit_code(results: Iterable["Result"]) -> int:
    """Return the exit code of the worst result, or 0 if there is none."""
    codes = [_EXIT_CODES[result.status] for result in results]
    worst_first = list(_EXIT_CODES.values())
    return min(codes, key=worst_first.index, default=FINE)


def give_up(error: EnsoError) -> int:
    """Print an error's problems, as a result too under `--json`, and return the exit code."""
    result = result_of(error)
    for problem in result.errors:
        warn(f"error: {problem}")
    if wants_json():
        emit(result.to_json())
    return exit_code([result])


def result_of(error: EnsoError) -> "Result":
    """Return the result that stands for an error. Its story is the first path that the error names."""
    from harness.results import failed

    for problem in error.problems:
        if problem.path:
            return failed(problem.path, error)
    return failed("", error)


def wants_json() -> bool:
    """Return whether `--json` was given. The raw arguments are read, since they may not parse."""
    return "--json" in sys.argv[1:]


def human_stream() -> TextIO:
    """Return the stream for text that a person reads: stdout, unless `--json` has taken it."""
    return sys.stderr if wants_json() else sys.stdout


def saying_on_stderr() -> AbstractContextManager[object]:
    """Return a context in which text for a person goes to stderr, for a command whose stdout is a value."""
    return redirect_stdout(sys.stderr)


def at_terminal() -> bool:
    """Return whether there is a person to ask."""
    return _is_terminal(sys.stdin) and _is_terminal(human_stream())


def takes_colour(stream: TextIO) -> bool:
    """Return whether a stream may be given colours and cursor movements."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return _is_terminal(stream)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Return any text made safe for a terminal, and styled if the terminal takes colours."""
    text = printable(text)
    if not takes_colour(human_stream()):
        return text
    # For False, click would write a code that turns the style off.
    return click.style(text, colour, bold=bold or None, dim=dim or None)


def with_reason(status: str, reason: str | None) -> str:
    """Return a status with its reason, if it has one, as in `ESCALATED (BUDGET)`."""
    return f"{status} ({reason})" if reason else status


def say(text: str = "", end: str = "\n") -> None:
    """Write a line for a person. Text that isn't ours must have been through `paint`."""
    _write(human_stream(), _without_ci_commands(text) + end)


def say_notes(notes: Iterable[str]) -> None:
    """Write each note dimly, on a line of its own."""
    for note in notes:
        say(paint(f"note: {note}", dim=True))


def say_next(commands: Sequence[str]) -> None:
    """List the commands that a person may want to type next, if there are any."""
    if commands:
        say("\nNext:\n" + paint(indent("\n".join(commands), "  "), "cyan"))


def say_diff(lines: Iterable[str]) -> None:
    """Write the lines of a unified diff for a person, in colour."""
    for line in lines:
        say(paint(line, _DIFF_COLOURS.get(line[:1])))


def warn(text: str) -> None:
    """Write a line of any text to stderr."""
    _write(sys.stderr, _without_ci_commands(printable(text)) + "\n")


def emit(data: Any) -> None:
    """Write JSON to stdout, for a program."""
    _write(sys.stdout, json.dumps(data, indent=2) + "\n")


def emit_patch(patch: bytes) -> None:
    """Write a patch to stdout byte for byte, except to a terminal, which would obey any codes in it."""
    if sys.stdout.isatty():
        say_diff(patch.decode(errors="replace").splitlines())
        return
    with suppress(BrokenPipeError), os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.write(patch)


def annotate(commands: Iterable[str]) -> None:
    """Write workflow commands for GitHub's runner, which reads both streams. The caller has escaped them."""
    _write(human_stream(), "".join(f"{command}\n" for command in commands))


def _without_ci_commands(text: str) -> str:
    """Break up what GitHub's runner would obey: `::` at a line's start, after any spaces, and any `##[`."""
    if "::" not in text and "##[" not in text:
        return text
    lines = []
    for line in text.replace("##[", "## [").split("\n"):
        if line.lstrip().startswith("::"):
            line = line.replace("::", "| ::", 1)
        lines.append(line)
    return "\n".join(lines)


def _write(stream: TextIO | None, text: str) -> None:
    """Write and flush, replacing what the stream can't encode. A stream that fails gets nothing more."""
    if stream is None:
        return
    try:
        stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))
        stream.flush()
    except OSError:
        # Otherwise Python tries again as it exits, and changes the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
