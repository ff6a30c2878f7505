"""`enso report`: write the HTML page of a story's last run."""

from pathlib import Path

import click

from harness.cli import options, output
from harness.cli.report_files import check_report_paths, write_reports
from harness.loop.locate import last_result
from harness.store import state_folder
from harness.story_file import absolute


@click.command()
@options.story
@click.option(
    "-o",
    "--output",
    "--html",
    "page",
    type=options.PATH,
    metavar="F",
    help="Where to write the page. Default: the story's state folder.",
)
@click.option("--markdown", type=options.PATH, metavar="F", help="Write it as a pull request's body instead.")
@options.root
def command(story: Path, page: Path | None, markdown: Path | None, root: Path | None) -> int:
    """Write a story's last run as an HTML page.

    Without a run, it is the last `enso verify`. Nothing is run again. Prints the page's path.
    """
    paths = {name: path for name, path in (("html", page), ("markdown", markdown)) if path}
    if not paths:
        paths["html"] = state_folder(absolute(story)) / "report.html"  # In the project it would be a change.
    check_report_paths(paths.values(), [story])
    write_reports(paths, [last_result(story, root)])
    may_be_on_stdout = any(path.parent == Path("/dev") for path in paths.values())
    if not may_be_on_stdout:
        output.say(output.paint("\n".join(map(str, paths.values()))))
    return output.FINE
