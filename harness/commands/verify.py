"""`enso verify`: evaluate stories, or a change that has none, once. It never writes a story."""

from pathlib import Path

import click

from harness.checks.held_out import read_held_out
from harness.cli import options, output, reporting
from harness.cli.terminal import Terminal, show_result
from harness.evaluation.verifier import Options
from harness.evaluation.verify import verify_paths
from harness.story_file import holds_stories


@click.command()
@options.any_stories
@options.base
@options.write
@options.holdout
@options.evaluation
@reporting.flags
def command(
    stories: tuple[Path, ...],
    base: str | None,
    write: tuple[str, ...],
    holdout: Path | None,
    root: Path | None,
    as_json: bool,
) -> int:
    """Evaluate stories once, without changing them.

    With none named, it takes this branch's open stories or, if there are none, the change itself.
    """
    held_out = read_held_out(holdout) if holdout else None
    asked = Options(base, options.given_settings(), progress=Terminal(), held_out=held_out)
    if not stories:
        from harness.evaluation.no_story import stories_of_the_branch, verify_the_change

        home = options.project_root(root)
        stories = tuple(stories_of_the_branch(home, base))
    if stories:
        results = verify_paths(stories, root, write, asked, show_result)
    else:
        results = [verify_the_change(home, write, asked)]
        show_result(results[0])
    reporting.deliver(results, several=len(stories) > 1 or any(map(holds_stories, stories)))
    return output.exit_code(results)
