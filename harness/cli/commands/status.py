"""`enso status`."""

from dataclasses import asdict
from pathlib import Path
from textwrap import indent

import click

from harness.cli import options, output
from harness.cli.output import paint, say, with_reason
from harness.cli.terminal import show_findings, show_table


@click.command()
@click.argument("stories", metavar="[STORY]...", type=options.PATH, nargs=-1)
@options.root
@options.as_json
def command(stories: tuple[Path, ...], root: Path | None, as_json: bool) -> None:
    """Show where stories stand, and what waits for a person."""
    from harness.workflows.status import statuses

    rows = statuses(stories, root)
    if as_json:
        output.emit({"schema": "enso.status/1", "stories": [asdict(row) for row in rows]})
    if not rows:
        say('There is no story in docs/stories/. Write one with: enso new "its title"')
        return
    cells = [
        (
            row.story,
            with_reason(row.state, "interrupted" if row.interrupted else row.reason),
            f"{row.iteration} of {row.max_iterations}" if row.max_iterations else "",
            row.title,
        )
        for row in rows
    ]
    show_table(("Story", "State", "Iteration", "Title"), cells)
    for row in (row for row in rows if row.waiting or len(rows) == 1):
        if row.waiting:
            say("\n" + paint(f"{row.story} waits for a person: {row.waiting}", bold=True))
        show_findings(row.findings, details=len(rows) == 1)
        if row.worktree:
            say(paint(f"\n  Its worktree is {row.worktree}"))
        if row.next_commands:
            say("\n" + paint(indent("\n".join(row.next_commands), "  "), "cyan"))
