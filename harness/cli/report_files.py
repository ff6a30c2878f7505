"""Write reports to the paths that were asked for. None ever replaces a story, a device or another report."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from harness.errors import CouldNotRun, InputError, Problem
from harness.files import nearest_existing, read_if_present, require_writable, write_atomically
from harness.own_files import remember_own
from harness.reports import render
from harness.results import Result
from harness.story.formats import read_if_story
from harness.story.identity import SUFFIXES, is_story

_MAX_STEP_SUMMARY_BYTES = 1024 * 1024
_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def check_report_paths(paths: Iterable[Path], stories: Iterable[Path]) -> None:
    """Raise InputError for a path that no report may go to, so that it shows before any check has run."""
    story_files = set(map(os.path.realpath, stories))
    taken = set()
    for path in paths:
        if str(path) == "-":
            raise InputError("a report can't go to `-`; name a file, or /dev/stdout")
        _check_writable(path)
        target = os.path.realpath(path)
        if target in story_files or _holds_a_story(path):
            raise InputError(Problem("this is a story; name another file for the report", str(path)))
        if target in taken and target != os.devnull:
            raise InputError(Problem("two reports would go to this file; give each its own", str(path)))
        taken.add(target)


def _check_writable(path: Path) -> None:
    """Raise InputError unless the path is a stream, or a regular file can be written there.

    A real write is tried, because permissions can mislead: those of /proc say that root may write there.
    """
    try:
        if _is_stream(path):
            return
        require_writable(path, str(path))
        if path.exists() and not path.is_file():
            raise InputError(Problem("this is not a regular file; name a file", str(path)))
        folder = nearest_existing(Path(os.path.realpath(path)).parent)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        message = f"can't be written: {error.strerror}; name another file"
        raise InputError(Problem(message, str(path))) from None


def _holds_a_story(path: Path) -> bool:
    """Return whether a file holds a story, though the command line doesn't name it as one.

    In `--markdown A.md B.md`, A.md was meant as a story. And the gate finds stories that no one names.
    """
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    from harness.reports.markdown import FIRST_LINE

    content = read_if_present(path) or b""
    if content.startswith(FIRST_LINE.encode()):
        return False
    story = read_if_story(content, path.name)
    if story is None:
        return b"Verification" in content
    return bool(story.checks) or is_story(path.name, story)


def write_reports(paths: Mapping[str, Path], results: Sequence[Result]) -> None:
    """Write each named report to its path. If some can't be written, write the rest and raise CouldNotRun."""
    problems: list[Problem] = []
    for name, path in paths.items():
        try:
            _write(path, render(name, results).encode())
        except CouldNotRun as error:
            problems += error.problems
    if problems:
        raise CouldNotRun(*problems)


def append_step_summary(path: Path, results: Sequence[Result]) -> None:
    """Add as much of the Markdown report as fits, since GitHub drops a summary that is over its limit."""
    from harness.reports.markdown import render_within

    used = len(read_if_present(path) or b"")
    gap = "\n\n" if used else ""
    page = render_within(results, _MAX_STEP_SUMMARY_BYTES - used - len(gap))
    if page:
        _append(path, f"{gap}{page}".encode())


def _write(path: Path, report: bytes) -> None:
    """Add a report to a stream, or replace a file with it and remember that file as enso's own."""
    if _is_stream(path):
        _append(path, report)
    else:
        write_atomically(path, report)
        remember_own(path, report)


def _append(path: Path, data: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        raise CouldNotRun(Problem(f"can't be written: {error.strerror}", str(path))) from None


def _is_stream(path: Path) -> bool:
    """Return whether a path is a pipe, a device, or a name such as /dev/stdout, whatever that leads to."""
    return path.is_fifo() or path.is_char_device() or (path.parent in _DESCRIPTOR_FOLDERS and path.is_file())
