"""The `enso` command: find the subcommand, and turn whatever stops it into a message and an exit code.

`enso --help` and the completion of command names import nothing of ours but this module.
"""

import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

# Each name is a module in `harness/commands/` that defines `command`, whose help starts with this summary.
COMMANDS = {
    "conventions": "Hold a change to the rules in the convention docs.",
    "decide": "Move an enso.story/v1 story on, as a person.",
    "diff": "Print what the generator changed.",
    "done": "Verify a story and, if it is accepted, mark it complete.",
    "explain": "Show how each line of a story is read.",
    "gate": "Verify again the stories that a change completes, for CI.",
    "grill": "Harden a plan by independent critique, one question at a time.",
    "hook": "Hooks for claude, codex and gemini.",
    "init": "Write settings, a map and starter convention docs.",
    "lint": "Say what stops a run, and what weakens one.",
    "new": "Start a story in docs/stories, with the next number.",
    "prove": "Show whether the checks depend on the change.",
    "report": "Write a story's last run as an HTML page.",
    "rule": "Record a person's ruling.",
    "run": "Loop an agent until a story is accepted or needs a person.",
    "sharpen": "Propose commands for prose criteria.",
    "status": "Show where stories stand, and what waits for a person.",
    "verify": "Evaluate stories once, without changing them.",
}


def load_command(name: str) -> click.Command:
    """Import the module of one of `COMMANDS`, and return its command."""
    command: click.Command = import_module(f"harness.commands.{name}").command
    command.name = name
    return command


class _LazyGroup(click.Group):
    """A group that lists placeholders, and imports a real command only once the arguments name it."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name in COMMANDS:
            return name, load_command(name), args[1:]
        if name.startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)

        from difflib import get_close_matches

        message = f"no such command `{name}`"
        similar = get_close_matches(name, COMMANDS, 1)
        if similar:
            message += f"; did you mean `{similar[0]}`?"
        raise click.UsageError(message, ctx)


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, help=summary) for name, summary in COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="enso-harness", prog_name="enso")
def enso() -> None:
    """Run a coding agent's story until it is accepted or a person must decide.

    \b
    Exit codes: 0 accepted or fine, 1 rejected, 2 bad story, settings or usage,
    3 a person must decide, 4 could not run, 130 interrupted.
    """


def main() -> NoReturn:
    """Run the command that the arguments name, and exit with its code."""
    _treat_signals_as_interrupts()
    try:
        code = int(enso.main(prog_name="enso", standalone_mode=False) or 0)
    except (Exception, KeyboardInterrupt) as error:
        code = _handle_error(error)
    sys.exit(code)


def _treat_signals_as_interrupts() -> None:
    """Make SIGINT, SIGTERM and, except under nohup, SIGHUP raise KeyboardInterrupt.

    SIGINT is set too, because a script's background job starts with it ignored and must still be stoppable.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)


def _handle_error(error: BaseException) -> int:
    """Tell the user what stopped the command, and return the exit code."""
    from harness.cli import output
    from harness.errors import CouldNotRun, EnsoError, InputError, Problem

    match error:
        case click.exceptions.NoArgsIsHelpError():
            output.say(error.format_message())
            return output.BAD_INPUT
        case click.ClickException():
            code = output.give_up(InputError(error.format_message()))
            context = getattr(error, "ctx", None)
            output.warn(f"See `{context.command_path if context else 'enso'} --help`.")
            return code
        case click.Abort(__cause__=EOFError() as cause):  # click takes any EOFError for the end of input.
            return _handle_error(cause)
        case click.Abort() | KeyboardInterrupt():
            output.give_up(CouldNotRun("interrupted; run the same command to go on"))
            return output.INTERRUPTED
        case EnsoError():
            return output.give_up(error)
        case OSError():
            path = None
            if isinstance(error.filename, str | bytes):
                path = os.fsdecode(error.filename)
            return output.give_up(CouldNotRun(Problem(error.strerror or str(error), path)))
        case _:
            import traceback

            output.warn("".join(traceback.format_exception(error)))
            return output.give_up(CouldNotRun(f"enso crashed ({error!r}); please report this"))
