"""Ask a person at a terminal, and keep agents out of the commands that speak for a person."""

import os
import sys
from collections.abc import Sequence

import click

from harness.cli.output import paint, say
from harness.errors import InputError


def agent_role() -> str:
    """Return the role of the agent that is running this command, if enso started one, or else nothing."""
    return os.environ.get("ENSO_ROLE", "")


def require_person(command: str) -> None:
    """Raise InputError if an agent that enso started is running the command."""
    role = agent_role()
    if role:
        raise InputError(
            f"`enso {command}` is for a person, and ENSO_ROLE says that this is the {role}; ask one"
        )


def ask_line(prompt: str) -> str:
    """Return the line that the person types. Raise click.Abort at the end of input."""
    say(paint(prompt, bold=True), end="")
    line = sys.stdin.readline()
    if not line:
        raise click.Abort
    return line.strip()


def ask_yes_or_no(question: str) -> bool:
    while True:
        answer = ask_line(f"  {question} [y/N] ").lower()
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y")
        say("  Type y or n.")


def ask_choice(question: str, choices: Sequence[str]) -> str:
    """Ask for a choice by its number, or by the start of its name. Enter takes the last."""
    say()
    for number, choice in enumerate(choices, 1):
        say(f"  {number}. {choice}")
    while True:
        answer = ask_line(f"{question} [{choices[-1]}]: ").lower() or choices[-1]
        meant = []
        for number, choice in enumerate(choices, 1):
            if answer == str(number) or choice.startswith(answer):
                meant.append(choice)
        if len(meant) == 1:
            return meant[0]
