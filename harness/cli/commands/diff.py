"""`enso diff`."""

from pathlib import Path

import click

from harness.cli import options, output


@click.command()
@options.story
@click.option("--iteration", type=options.COUNT, metavar="N", help="Only this iteration's changes.")
@options.root
def command(story: Path, iteration: int | None, root: Path | None) -> None:
    """Print what the generator changed. `git apply -R` undoes it."""
    from harness.workflows.diff import diff

    output.emit_patch(diff(story, root, iteration))
