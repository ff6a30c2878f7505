"""`enso grill`: harden a plan before any code is written."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options, output

if TYPE_CHECKING:
    from harness.loops.grill.folder import RunFolder
    from harness.machine.grill.run import Run
    from harness.workflows.grill.by_hand import Choices


def _folder(context: click.Context, parameter: click.Parameter, path: Path) -> "RunFolder":
    from harness.loops.grill.folder import RunFolder

    return RunFolder(path)


def _text(name: str, metavar: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(name, metavar=metavar, callback=options.not_blank, help=help)


def _number(name: str, allowed: click.IntRange, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(name, type=allowed, metavar="N", help=help)


_run_dir = click.option(
    "--run-dir",
    "folder",
    type=options.PATH,
    default=".grill-loop",
    callback=_folder,
    help="The run folder. Default: .grill-loop.",
)
_state_command = options.together(
    _run_dir,
    click.option("--json", is_flag=True, expose_value=False, help="Print errors as JSON too."),
)
_choices = options.together(
    click.option(
        "--mode",
        type=click.Choice(["supervised", "autonomous"]),
        help="Whether to pause for a person. Default: supervised.",
    ),
    _text("--rubric", "FILE", "A rubric file, or `story` for the one that fits implementation stories."),
    _text("--kind", "KIND", "What the plan is. The default rubric fits product, strategy and experiment."),
    _number("--score-target", click.IntRange(0, 100), "The score that passes. Default: 85."),
    _number("--stable-iterations", options.COUNT, "Iterations with no material new issue. Default: 2."),
    _number("--stagnation-delta", click.IntRange(min=0), "The least gain over two iterations. Default: 3."),
    _number("--max-iterations", options.COUNT, "The most iterations. Default: 10."),
)


def _given(mode: str | None, rubric: str | None, kind: str | None, **thresholds: int | None) -> "Choices":
    from harness.workflows.grill.by_hand import Choices

    return Choices(mode, rubric, kind, {name: n for name, n in thresholds.items() if n is not None})


def _emit(run: "Run", **more: Any) -> None:
    from harness.loops.grill.state import summary

    output.emit({**summary(run), **more})


@click.group()
def command() -> None:
    """Harden a plan by independent critique, one question at a time.

    `run` drives the whole loop. The other commands keep the record while you play the roles.
    """


@command.command()
@click.argument("plan", type=options.PATH, required=False)
@_text("--agent", "CMD", "A preset or shell command that plays the roles.")
@_text("--judge", "CMD", "Another agent for the judge.")
@_text("--model", "NAME", "The model for the --agent preset.")
@_text("--judge-model", "NAME", "The model for the judge's preset.")
@click.option("--timeout", type=options.AMOUNT, metavar="S", help="Seconds for each role. Default: 1800.")
@click.option(
    "--source",
    "sources",
    type=click.Path(path_type=Path, exists=True),
    multiple=True,
    help="A file or folder that research may cite. Repeatable. Default: the project root.",
)
@_text("--answer", "TEXT", "Your answer to the question that paused the run.")
@click.option("--quiet", "-q", is_flag=True, help="Don't show the roles' own output.")
@options.together(_run_dir, _choices, options.budget, options.root, options.as_json)
def run(
    plan: Path | None,
    agent: str | None,
    judge: str | None,
    model: str | None,
    judge_model: str | None,
    timeout: float | None,
    sources: tuple[Path, ...],
    answer: str | None,
    quiet: bool,
    folder: "RunFolder",
    root: Path | None,
    as_json: bool,
    **choices: Any,
) -> int:
    """Grill PLAN (`-` for stdin) until a stop rule holds. Run it again to go on."""
    from harness.cli import grill as view
    from harness.config import AgentSettings
    from harness.workflows.grill.run import GrillOrders, run_grill

    seconds = timeout or AgentSettings.timeout
    agents = AgentSettings(agent, seconds, model), AgentSettings(judge, seconds, judge_model)
    orders = GrillOrders(plan, _given(**choices), *agents, sources, answer, root, options.given_settings())
    ended = run_grill(folder, orders, view.progress(quiet))
    view.show_outcome(ended, folder, has_agent=agent is not None)
    if as_json:
        _emit(ended, **view.deliverables(ended))
    return view.exit_code(ended)


@command.command()
@click.option("--source", type=options.PATH, required=True, help="The plan, or `-` for stdin.")
@options.together(_choices, _state_command)
def init(source: Path, folder: "RunFolder", **choices: Any) -> None:
    """Begin a run, with the plan as its baseline."""
    from harness.cli.grill import progress_on_stderr
    from harness.workflows.grill import by_hand

    _emit(by_hand.init(folder, source, _given(**choices), progress_on_stderr))


@command.command()
@click.option("--input", "packet", type=options.PATH, required=True, help="The packet, or `-` for stdin.")
@click.option("--candidate", type=options.PATH, help="The revised plan, if the decision keeps it.")
@click.option("--resume", is_flag=True, help="Go on from a pause.")
@_state_command
def record(packet: Path, candidate: Path | None, resume: bool, folder: "RunFolder") -> None:
    """Record one iteration, and apply the stop rules."""
    from harness.workflows.grill import by_hand

    _emit(by_hand.record(folder, packet, candidate, resume))


@command.command()
@_state_command
def status(folder: "RunFolder") -> None:
    """Say where the run stands."""
    _emit(folder.load())


@command.command()
@_state_command
def validate(folder: "RunFolder") -> None:
    """Check that nothing in the run folder was edited."""
    from harness.workflows.grill import by_hand

    _emit(by_hand.validate(folder), valid=True)


@command.command()
@click.option("--apply", is_flag=True, help="Also replace the plan, unless it changed since the run began.")
@_state_command
def finalize(apply: bool, folder: "RunFolder") -> None:
    """Write a finished run's last draft to final.md."""
    from harness.cli.grill import deliverables
    from harness.workflows.grill import by_hand

    ended = by_hand.finalize(folder, apply)
    if apply:
        output.warn(f"{folder.source(ended)} now holds the final draft.")
    _emit(ended, **deliverables(ended), applied=apply)


@command.command()
@click.option(
    "--reason",
    type=click.Choice(["subagent_failure", "controller_failure", "user_cancelled"]),
    required=True,
    help="Why the run ends.",
)
@click.option("--detail", metavar="TEXT", help="More on why, for the log.")
@_state_command
def abort(reason: str, detail: str | None, folder: "RunFolder") -> None:
    """Stop a run for good."""
    from harness.workflows.grill import by_hand

    _emit(by_hand.abort(folder, reason, detail))
