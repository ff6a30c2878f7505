"""`enso new`: a story to fill in."""

import shlex
from pathlib import Path

import click

from harness.cli import options, output
from harness.files import relative_name


@click.command()
@click.argument("title", nargs=-1, required=True)
@click.option(
    "--dialect",
    type=click.Choice(["classic", "v1"]),
    default="classic",
    help="v1 is enso.story/v1, with states and human gates. Default: classic.",
)
@options.root
@options.as_json
def command(title: tuple[str, ...], dialect: str, root: Path | None, as_json: bool) -> int:
    """Start a story in docs/stories, with the next number.

    Only its path goes to stdout.
    """
    from harness.workflows.new import new_story

    id, path = new_story(" ".join(title), dialect, root)
    name = relative_name(path, Path.cwd())
    output.say(output.paint(name))
    output.warn(f"Fill it in; `enso lint {shlex.quote(name)}` says what is still missing.")
    if as_json:
        output.emit({"schema": "enso.new/1", "id": id, "story": name})
    return output.FINE
