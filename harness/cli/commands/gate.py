"""`enso gate`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import options, output, reporting
from harness.cli.terminal import Terminal, show_result, show_table
from harness.results import Result
from harness.text import count

_HOW_TO_COMPLETE = "move one to docs/reference/completed/ with `enso done STORY`, or leave out the flag"


@click.command()
@click.argument("stories", metavar="[STORY]...", type=options.PATH, nargs=-1)
@click.option(
    "--base",
    metavar="REF",
    help="What to compare with. Default: the base that GitHub or GitLab names, else the default branch.",
)
@click.option("--all", "everything", is_flag=True, help="Run the checks of every completed story.")
@click.option("--require-story", is_flag=True, help="Fail a change that completes no story.")
@click.option(
    "--strict-scope", is_flag=True, help="Fail a changed file that is in no completed story's scope."
)
@click.option("--share", is_flag=True, help="Run a command that several stories have only once.")
@options.evaluation
@reporting.flags
def command(
    stories: tuple[Path, ...],
    base: str | None,
    everything: bool,
    require_story: bool,
    strict_scope: bool,
    share: bool,
    root: Path | None,
    as_json: bool,
) -> int:
    """Verify again the stories that a change completes, for CI."""
    from harness.evaluation.options import Options
    from harness.workflows.gate.gate import GateOrders, gate

    orders = GateOrders(stories, root, everything, strict_scope, share)
    gated = gate(orders, Options(base, options.given_settings(), progress=Terminal()), show_result)
    _sum_up(gated.results, gated.notes)
    errors = [f"`--require-story` needs a completed story; {_HOW_TO_COMPLETE}"] * (
        require_story and not gated.results
    )
    for error in errors:
        output.warn(f"error: {error}")
    reporting.deliver(gated.results, several=True, base=gated.base, notes=gated.notes, errors=errors)
    return output.REJECTED if errors else output.exit_code(gated.results)


def _sum_up(results: Sequence[Result], notes: Sequence[str]) -> None:
    """A CI's log is read from its end."""
    for note in notes:
        output.say(output.paint(f"note: {note}"))
    if len(results) < 2:
        return
    if others := [each for each in results if not each.accepted]:
        output.say()
        show_table(("story", "result", "why"), [(each.story, each.status, _why(each)) for each in others])
    tally = ", ".join(f"{number:,} {status}" for status, number in Counter(r.status for r in results).items())
    output.say("\n" + output.paint(f"{count(len(results), 'story', 'stories')}: {tally}", bold=True))


def _why(result: Result) -> str:
    return next(iter((*result.errors, *(each.message for each in result.findings))), "")
