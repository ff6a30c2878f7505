"""The report flags, and the delivery of results to files, to GitHub Actions and to `--json`.

A report's path is refused before anything runs, and no earlier report outlives a command that gave up.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, cast

import click

from harness.cli import options, output
from harness.errors import CouldNotRun, EnsoError, InputError, Problem
from harness.results import Result

_FORMATS = {
    "junit": "Write JUnit XML to F.",
    "sarif": "Write SARIF 2.1.0 to F.",
    "html": "Write one self-contained HTML page to F.",
    "markdown": "Write a Markdown summary to F.",
}
_REQUESTED, _DELIVERED = "enso.reports", "enso.delivered"


def flags(command: options.Command) -> options.Command:
    """Add a flag for each format. `deliver` has their values; the function doesn't get them."""

    @wraps(command)
    def guarded(**arguments: Any) -> Any:
        refuse_unfit(_requested().values(), arguments.get("stories") or ())
        try:
            return command(**arguments)
        except EnsoError as error:
            _report_failure(error)
            raise
        except KeyboardInterrupt:
            _report_failure(CouldNotRun("interrupted; run the same command to go on"))
            raise

    return options.together(*map(_flag, _FORMATS))(cast(options.Command, guarded))


def deliver(results: Sequence[Result], several: bool) -> None:
    """The JSON comes last, so that a report which can't be written leaves stdout one object: the error."""
    _report(results)
    if output.wants_json():
        stories = [result.to_json() for result in results]
        output.emit({"schema": "enso.results/1", "stories": stories} if several else stories[0])


def refuse_unfit(paths: Iterable[Path], stories: Iterable[Path]) -> None:
    from harness.files import require_writable

    taken = {os.path.realpath(story): "this is a story" for story in stories}
    for path in paths:
        if owner := taken.get(os.path.realpath(path)):
            raise InputError(Problem(f"{owner}; name another file for the report", str(path)))
        require_writable(path, str(path))
        taken[os.path.realpath(path)] = "two reports would go to this file"


def _flag(name: str) -> Callable[[Any], Any]:
    def keep(context: click.Context, parameter: click.Parameter, path: Path | None) -> None:
        if path is not None:
            context.meta.setdefault(_REQUESTED, {})[name] = path

    return click.option(
        f"--{name}", type=options.PATH, metavar="F", callback=keep, expose_value=False, help=_FORMATS[name]
    )


def _requested() -> dict[str, Path]:
    return dict(click.get_current_context().meta.get(_REQUESTED, {}))


def _report(results: Sequence[Result]) -> None:
    click.get_current_context().meta[_DELIVERED] = True
    for name, path in _requested().items():
        from harness.files import write_atomically
        from harness.reports import render

        write_atomically(path, render(name, results).encode())


def _report_failure(error: EnsoError) -> None:
    if not click.get_current_context().meta.get(_DELIVERED):
        with suppress(EnsoError):  # the first error is the one to tell
            _report([output.result_of(error)])
