"""`enso run`."""

from pathlib import Path

import click

from harness.cli import options, output, reporting
from harness.cli.options import setting
from harness.cli.terminal import Terminal, show_result


@click.command()
@options.stories
@setting(
    "generator.command", "--generator", metavar="CMD", help="A preset or shell command that does the work."
)
@setting("max_iterations", "--max-iterations", type=options.COUNT, metavar="N", help="Default: 3.")
@click.option("--restart", is_flag=True, help="Begin a new loop from the tree as it stands.")
@setting(
    "defer_subjective", "--defer-subjective", is_flag=True, help="Mend OBJECTIVE findings before pausing."
)
@click.option("--auto-revise", is_flag=True, help="On a v1 story, retry OBJECTIVE rejections without asking.")
@click.option("--keep-going", is_flag=True, help="Go on to other stories after one that isn't accepted.")
@click.option("--worktrees", is_flag=True, help="Give each story a branch and a git worktree.")
@click.option(
    "--parallel", type=options.COUNT, default=1, metavar="N", help="With --worktrees, run N at once."
)
@options.budget
@options.write
@options.evaluation
@reporting.flags
def command(
    stories: tuple[Path, ...],
    restart: bool,
    auto_revise: bool,
    keep_going: bool,
    worktrees: bool,
    parallel: int,
    write: tuple[str, ...],
    root: Path | None,
    as_json: bool,
) -> int:
    """Loop an agent until a story is accepted or needs a person.

    Run it again to resume. A folder stands for the stories in it.
    """
    from dataclasses import replace

    from harness.cli.asking import sends_back
    from harness.loops.story.state import Orders
    from harness.workflows.run import run

    if parallel > 1 and not worktrees:
        raise click.UsageError(
            "`--parallel` needs `--worktrees`, since two stories can't share a working tree"
        )
    orders = Orders(options.given_settings(), root, write, restart, auto_revise)
    several = len(stories) > 1 or stories[0].is_dir()
    if several or worktrees:
        from harness.cli.board import run_backlog
        from harness.workflows.backlog.backlog import BacklogOrders

        return run_backlog(stories, orders, BacklogOrders(keep_going, worktrees, parallel), several)
    show_result(result := run(stories[0], orders, Terminal()))
    while sends_back(stories[0], root, result):
        show_result(result := run(stories[0], replace(orders, restart=False), Terminal()))
    reporting.deliver([result], several=False)
    return output.exit_code([result])
