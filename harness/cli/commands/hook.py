"""`enso hook`. Agents read exit code 2, and some any above it, as "go on", so every error here is exit 1."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options, output
from harness.errors import EnsoError


def _unchecked(error: Exception) -> click.exceptions.Exit:
    words = error.format_message() if isinstance(error, click.ClickException) else str(error)
    if not isinstance(error, click.ClickException | EnsoError | OSError):
        words = f"enso crashed ({error!r}); please report this"
    output.warn(f"error: the story was not checked: {words}")
    output.emit({"systemMessage": f"enso: the story was NOT checked: {words}"})
    return click.exceptions.Exit(1)


class _Hooks(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise _unchecked(error) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit:
            raise
        except Exception as error:
            raise _unchecked(error) from None


@click.group(cls=_Hooks, no_args_is_help=False)
def command() -> None:
    """Hooks for claude, codex and gemini."""


@command.command()
@options.story
def stop(story: Path) -> None:
    """Keep an agent working while OBJECTIVE findings stand. Reads the hook's JSON on stdin."""
    if os.environ.get("ENSO_ROLE"):  # enso started this agent, and evaluates the work itself.
        output.emit({})
        return
    from harness.workflows.hook.stop import on_stop

    answer = on_stop(story, b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read())
    block = {"decision": "block", "reason": answer.feedback} if answer.feedback else {}
    output.emit({**block, "systemMessage": f"enso: {answer.message}"})
