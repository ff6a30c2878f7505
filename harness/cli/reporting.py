"""The report flags, and the delivery of results to files, to GitHub Actions and to `--json`.

A report's path is refused before anything runs, and no earlier report outlives a command that gave up.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, cast

import click

from harness.cli import options, output
from harness.cli.report_files import append_step_summary, check_report_paths, write_reports
from harness.errors import CouldNotRun, EnsoError, InputError
from harness.reports import REPORTS
from harness.results import Result

# Keys of click's `context.meta`.
_REQUESTED = "enso.reports"
_DELIVERED = "enso.delivered"


def flags(command: options.Command) -> options.Command:
    """Give a command a flag for each of `REPORTS`. Their values go to `deliver`, not to the function.

    The paths are checked before the command runs. If it raises before it delivers, the reports say so.
    """

    @wraps(command)
    def command_with_reports(**arguments: Any) -> Any:
        _check_requested_paths(arguments.get("stories", ()))
        try:
            return command(**arguments)
        except (Exception, KeyboardInterrupt) as error:
            _report_error(error)
            raise

    add_flags = options.combine(*map(_flag, REPORTS))
    return add_flags(cast(options.Command, command_with_reports))


def _flag(name: str) -> Callable[[Any], Any]:
    """Return the flag for one report, which keeps its path for `_requested_paths`."""

    def remember(context: click.Context, parameter: click.Parameter, path: Path | None) -> None:
        if path is not None:
            context.meta.setdefault(_REQUESTED, {})[name] = path

    return click.option(
        f"--{name}", type=options.PATH, metavar="F", callback=remember, expose_value=False, help=REPORTS[name]
    )


def _requested_paths() -> dict[str, Path]:
    """Return the path that the command line gives for each report, by the report's name."""
    return dict(click.get_current_context().meta.get(_REQUESTED, {}))


def _check_requested_paths(stories: Sequence[Path]) -> None:
    paths = _requested_paths().values()
    if not paths:
        return
    if output.wants_json() and (Path("/dev/stdout") in paths or Path("/dev/fd/1") in paths):
        raise InputError("`--json` takes stdout; name a file for the report")
    check_report_paths(paths, stories)


def deliver(
    results: Sequence[Result], several: bool, failures: Sequence[Result] = (), **further: Any
) -> None:
    """Write the reports and then, under `--json`, print the results.

    With `several`, the JSON is an `enso.results/1` that also has the `further` fields; otherwise it is the
    one result. It comes last, so that a report which can't be written leaves stdout one object: the error.
    `failures` fail the command without being any story's verdict, and must not leave its reports green.
    """
    _publish([*results, *failures])
    if not output.wants_json():
        return
    stories = [result.to_json() for result in results]
    if several:
        output.emit({"schema": "enso.results/1", "stories": stories, **further})
    else:
        output.emit(stories[0])


def _report_error(error: BaseException) -> None:
    """Put what stopped the command into its reports, unless it had already begun to deliver them."""
    if click.get_current_context().meta.get(_DELIVERED):
        return
    if isinstance(error, click.ClickException):
        error = InputError(error.format_message())
    elif isinstance(error, KeyboardInterrupt):
        error = CouldNotRun("interrupted")
    elif not isinstance(error, EnsoError):
        error = CouldNotRun(f"stopped by {error!r}")
    with suppress(EnsoError):  # The first error is the one to tell.
        _publish([output.result_of(error)])


def _publish(results: Sequence[Result]) -> None:
    """Write the requested reports, and tell GitHub Actions even if one of them can't be written."""
    click.get_current_context().meta[_DELIVERED] = True
    try:
        write_reports(_requested_paths(), results)
    finally:
        _tell_github(results)


def _tell_github(results: Sequence[Result]) -> None:
    """Under GitHub Actions, print annotations and add the Markdown report to the step's summary."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from harness.reports.annotations import annotations

        output.annotate(annotations(results))
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if summary and Path(summary) not in _requested_paths().values():
        try:
            append_step_summary(Path(summary), results)
        except CouldNotRun as error:  # No one asked for it, so it doesn't change the exit code.
            output.warn(f"warning: no step summary: {error}")
