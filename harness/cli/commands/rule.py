"""`enso rule`."""

from pathlib import Path

import click

from harness.cli import options, output
from harness.cli.output import paint, say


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
    allowed: tuple[str, ...],
    write: tuple[str, ...],
    root: Path | None,
    as_json: bool,
) -> None:
    """Record a person's ruling. TEXT binds every later agent.

    With nothing but the story, at a terminal, it walks through what is open.
    """
    from harness.cli.asking import walk_through
    from harness.workflows.rule import Answers, Docket

    answers = Answers(text, passes, waivers, allowed, pass_all)
    with Docket.open(story, root, write) as docket:
        is_asked = answers == Answers() and output.at_terminal()
        answers = walk_through(docket) if is_asked else answers
        words = "" if is_asked and answers == Answers() else docket.record(answers).in_words()
    say(paint(f"Recorded in {story}:\n{words}" if words else "Nothing was recorded."))
    output.say_next([docket.next_command] if words else [])
    if as_json:
        output.emit(
            {
                "schema": "enso.rule/1",
                "story": str(story),
                "ruling": words,
                "next_commands": [docket.next_command],
            }
        )
