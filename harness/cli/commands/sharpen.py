"""`enso sharpen`: commands in place of prose criteria."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import options, output
from harness.text import count, listing, one_line

if TYPE_CHECKING:
    from harness.workflows.sharpen.sharpen import Sharpened


@click.command()
@options.story
@click.option(
    "--agent",
    metavar="CMD",
    callback=options.not_blank,
    help="A preset or shell command that proposes. Default: the reviewer.",
)
@click.option("--write", is_flag=True, help="Put the proposals into the story.")
@options.root
@options.as_json
def command(story: Path, agent: str | None, write: bool, root: Path | None, as_json: bool) -> int:
    """Propose commands for prose criteria.

    It shows a diff, runs no proposal, and drops those that aren't safe to run unattended.
    """
    from harness.cli.terminal import Terminal
    from harness.workflows.sharpen.sharpen import sharpen

    sharpened = sharpen(story, agent, write, root, Terminal())
    _show(sharpened)
    if as_json:
        dropped = [{**vars(proposal), "reason": reason} for proposal, reason in sharpened.dropped]
        kept = [vars(proposal) for proposal in sharpened.kept]
        output.emit({"schema": "enso.sharpen/1", **vars(sharpened), "kept": kept, "dropped": dropped})
    return output.FINE


def _show(sharpened: "Sharpened") -> None:
    say, paint = output.say, output.paint
    output.say_diff(sharpened.diff.split("\n") if sharpened.diff else ())
    for proposal, reason in sharpened.dropped:
        say(
            paint(
                f"dropped {one_line(proposal.id, 40)}: {one_line(proposal.command, 100)}: {reason}", "yellow"
            )
        )
    if sharpened.left:
        say(paint(f"still for a reviewer or a person: {listing(sharpened.left, 20)}", dim=True))
    say(paint(f"{sharpened.story}: {_summary(sharpened)}", bold=True))


def _summary(sharpened: "Sharpened") -> str:
    criteria = count(len(sharpened.kept), "criterion", "criteria")
    if sharpened.written:
        return f"sharpened {criteria}. No command has been run: read each before you run the story."
    if sharpened.kept:
        return f"commands proposed for {criteria}. Nothing was written; add --write for that."
    return "no usable proposal" if sharpened.left else "nothing to sharpen: the tool decides every criterion"
