"""`enso lint`: say what stops a story's run, and what weakens it. The rules are in `harness.lint`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from harness.cli import options, output
from harness.cli.output import paint, say
from harness.errors import InputError
from harness.lint import LintResult, lint_story
from harness.story_file import expand, open_story
from harness.text import count


@click.command()
@options.stories
@click.option("--strict", is_flag=True, help="Exit 1 when there is a weakness.")
@options.write
@options.root
@options.as_json
def command(
    stories: tuple[Path, ...], strict: bool, write: tuple[str, ...], root: Path | None, as_json: bool
) -> int:
    """Say what stops a run, and what weakens one.

    It executes nothing. Exit 2 when something stops a run; weaknesses alone are exit 0.
    """
    results = [_lint_file(path, root, write) for path in expand(stories)]

    errors = weaknesses = 0
    for result in results:
        _show(result)
        errors += len(result.errors)
        weaknesses += len(result.weaknesses)
    summary = "nothing wrong"
    if errors or weaknesses:
        summary = f"{count(errors, 'error')}, {count(weaknesses, 'weakness', 'weaknesses')}"
    say(f"{count(len(results), 'story', 'stories')}: {summary}")
    if as_json:
        output.emit({"schema": "enso.lint/1", "stories": [_as_json(result) for result in results]})

    if errors:
        return output.BAD_INPUT
    if strict and weaknesses:
        return output.REJECTED
    return output.FINE


def _lint_file(path: Path, root: Path | None, write: Sequence[str]) -> LintResult:
    """Lint one story. If it can't be read, that is its error, and the other stories are still linted."""
    try:
        return lint_story(open_story(path, root, write))
    except InputError as error:
        return LintResult(str(path), error.problems)


def _show(result: LintResult) -> None:
    for problem in result.errors:
        say(f"{paint('error:', 'red', bold=True)} {paint(str(problem))}")
    for weakness in result.weaknesses:
        rule = paint(f"[{weakness.rule}]", dim=True)
        say(f"{paint('warning:', 'yellow', bold=True)} {paint(str(weakness.problem))} {rule}")
    output.say_notes(f"{result.story}: {note}" for note in result.notes)


def _as_json(result: LintResult) -> dict[str, Any]:
    return {
        "story": result.story,
        "errors": [asdict(problem) for problem in result.errors],
        "weaknesses": [{"rule": weakness.rule, **asdict(weakness.problem)} for weakness in result.weaknesses],
        "notes": result.notes,
    }
