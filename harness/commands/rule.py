"""`enso rule`: record a person's ruling in a story. It is recorded whole, or the story is untouched."""

import os
import shlex
import sys
from pathlib import Path

import click

from harness.cli import options, output
from harness.cli.asking import ask_yes_or_no, require_person
from harness.cli.output import paint, say
from harness.cli.rulings import Answers, OpenQuestions, ask_for_answers
from harness.files import require_writable
from harness.loop.locate import locate_to_write
from harness.masking import MASK


@click.command()
@options.story
@click.argument("text", default="")
@click.option(
    "--pass", "passes", metavar="ID", multiple=True, help="Settle a judgement, for the files as they stand."
)
@click.option("--pass-all", is_flag=True, help="Settle every judgement.")
@click.option(
    "--waive", "waivers", metavar="ID", multiple=True, help="Let a finding stand. Not for a failed check."
)
@click.option(
    "--fix", "fixes", metavar="ID", multiple=True, help="Send a SUBJECTIVE finding to the generator."
)
@click.option("--allow", "allowed", metavar="PATH", multiple=True, help="Add a path or glob to Write.")
@options.write
@options.root
@options.as_json
def command(
    story: Path,
    text: str,
    passes: tuple[str, ...],
    pass_all: bool,
    waivers: tuple[str, ...],
    fixes: tuple[str, ...],
    allowed: tuple[str, ...],
    write: tuple[str, ...],
    root: Path | None,
    as_json: bool,
) -> None:
    """Record a person's ruling. TEXT binds every later agent.

    With nothing but the story, at a terminal, it walks through what is open.
    """
    require_person("rule")
    named, file = locate_to_write(story, root, write)
    require_writable(file.path, file.story.name)
    answers = Answers(text, passes, waivers, allowed, pass_all, fixes)
    words = ""
    with file.lock():
        questions = OpenQuestions(named, file.reread())
        is_asked = answers == Answers() and output.at_terminal()
        if is_asked:
            answers = ask_for_answers(questions)
        if not is_asked or answers != Answers():
            words = questions.record(answers).in_words()

    next_command = questions.next_command()
    if words:
        say(paint(f"Recorded in {story}:\n{words}"))
        output.say_next([next_command])
    else:
        say("Nothing was recorded.")
    if as_json:
        output.emit(
            {"schema": "enso.rule/1", "story": str(story), "ruling": words, "next_commands": [next_command]}
        )
    elif words and questions.is_paused and output.at_terminal():
        _offer_to_resume(next_command)


def _offer_to_resume(command: str) -> None:
    """Replace this process with the command that resumes the loop, if the person agrees.

    A command in which a secret was masked wouldn't work, so it isn't offered.
    """
    if MASK not in command and ask_yes_or_no("Resume the loop now?"):
        os.execv(sys.executable, [sys.executable, "-P", "-m", "harness", *shlex.split(command)[1:]])
