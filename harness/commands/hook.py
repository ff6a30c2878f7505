"""`enso hook stop`: evaluate a story when an agent wants to stop, and say whether it must go on.

Agents read exit code 2, and some any above it, as "go on", so every error here is exit 1.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

import click

from harness.agents.json_value import JsonValue
from harness.cli import options, output
from harness.cli.asking import agent_role
from harness.config import find_root
from harness.errors import EnsoError, InputError
from harness.hook.answer import answer_for
from harness.hook.session import open_session
from harness.plan_files import plan_path
from harness.store import state_folder
from harness.story_file import absolute, stand_in_story

_ENDED_TASK_STATUSES = ("completed", "failed", "killed", "stopped", "cancelled")


class _Hooks(click.Group):
    """Turns every failure into exit 1, with a message that the agent's CLI shows to the person."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _report_unchecked(error)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit:
            raise
        except Exception as error:
            _report_unchecked(error)


def _report_unchecked(error: Exception) -> NoReturn:
    """Tell the person that the story was not checked, and why, and exit with 1."""
    if isinstance(error, click.ClickException):
        words = error.format_message()
    elif isinstance(error, EnsoError | OSError):
        words = str(error)
    else:
        words = f"enso crashed ({error!r}); please report this"
    output.warn(f"error: the story was not checked: {words}")
    output.emit({"systemMessage": f"enso: the story was NOT checked: {words}"})
    raise click.exceptions.Exit(1) from None


@click.group(cls=_Hooks, no_args_is_help=False)
def command() -> None:
    """Hooks for claude, codex and gemini."""


@command.command()
@click.argument("story", type=options.STORY, required=False)
def stop(story: Path | None) -> None:
    """Keep an agent working while OBJECTIVE findings stand. Reads the hook's JSON on stdin.

    With no story, the session's change is held to the project's checks and rules.
    """
    if agent_role():  # enso started this agent, and evaluates the work itself.
        output.emit({})
        return
    event = _read_event()
    if _is_not_done(event):
        output.emit({})
        return
    folders = [Path.cwd()]
    if os.path.isdir(event.text("cwd")):  # noqa: PTH112 (no error for a bad name)
        folders.append(Path(event.text("cwd")))
    path = _find_story(story, folders) if story else stand_in_story(find_root(folders[-1].resolve())).path
    # Rejections are counted for each session. Those with no id count as one session a day.
    session_id = event.text("session_id") or f"unnamed on {date.today()}"
    output.emit(answer_for(open_session(path, session_id, Path(event.text("transcript_path")))))


def _is_not_done(event: JsonValue) -> bool:
    """Return whether the agent only plans, or waits for its background tasks, and so claims nothing yet."""
    is_busy = any(
        task.text("status") not in _ENDED_TASK_STATUSES for task in event["background_tasks"].children()
    )
    return is_busy or event.text("permission_mode") == "plan"


def _read_event() -> JsonValue:
    if sys.stdin is not None and not sys.stdin.isatty():
        with suppress(ValueError, RecursionError):
            event = json.loads(sys.stdin.buffer.read())
            if isinstance(event, dict):
                return JsonValue(event)
    raise InputError("stdin holds no JSON object, as an agent's stop hook gets; by hand, use `enso verify`")


def _find_story(story: Path, starts: Sequence[Path]) -> Path:
    """Return the story's path. The agent may have changed folder since it started, or deleted the story."""
    for start in starts:
        for folder in (start, *start.parents):
            path = absolute(folder / story)
            if plan_path(path).exists() or state_folder(path).exists():
                return path
    return absolute(find_root(starts[-1]) / story)
