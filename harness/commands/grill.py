"""`enso grill`: harden a plan before any code is written. This module holds its flags and its output."""

import shlex
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from harness.cli import options, output
from harness.cli.output import paint, say, with_reason
from harness.cli.terminal import Terminal
from harness.config import AgentSettings
from harness.files import read_if_present
from harness.grill import state_commands
from harness.grill.folder import RunFolder
from harness.grill.inputs import sha256
from harness.grill.records import BASELINE, FINAL, LOG, GrillRun, RunStatus, StopReason, draft_name
from harness.grill.stored import summary
from harness.progress import AgentLine, Notice, Progress, Update
from harness.text import count, one_line

_DEFAULT_RUN_DIR = ".grill-loop"
_STATUS_COLOURS = {RunStatus.PASSED: "green", RunStatus.STOPPED: "red"}
_MAX_LINE_LENGTH = 1000
_CHANGES_SHOWN = 3


def _number_option(
    name: str, allowed: click.IntRange, help: str
) -> Callable[[options.Command], options.Command]:
    return click.option(name, type=allowed, metavar="N", help=help)


_run_dir_option = click.option(
    "--run-dir",
    "folder",
    type=options.PATH,
    default=_DEFAULT_RUN_DIR,
    callback=lambda context, parameter, path: RunFolder(path),
    help=f"The run folder. Default: {_DEFAULT_RUN_DIR}.",
)
_state_options = options.combine(
    _run_dir_option,
    click.option("--json", is_flag=True, expose_value=False, help="Print errors as JSON too."),
)
_choice_options = options.combine(
    click.option(
        "--mode",
        type=click.Choice(["supervised", "autonomous"]),
        help="Whether to pause for a person. Default: supervised.",
    ),
    options.text(
        "--rubric", "FILE", "A rubric file, or `story` for the one that fits implementation stories."
    ),
    options.text(
        "--kind", "KIND", "What the plan is. The default rubric fits product, strategy and experiment."
    ),
    _number_option("--score-target", click.IntRange(0, 100), "The score that passes. Default: 85."),
    _number_option(
        "--stable-iterations", options.COUNT, "Iterations with no material new issue. Default: 2."
    ),
    _number_option(
        "--stagnation-delta", click.IntRange(min=0), "The least gain over two iterations. Default: 3."
    ),
    _number_option("--max-iterations", options.COUNT, "The most iterations. Default: 10."),
)


@click.group()
def command() -> None:
    """Harden a plan by independent critique, one question at a time.

    `run` drives the whole loop. The other commands keep the record while you play the roles.
    """


@command.command()
@click.argument("plan", type=options.PATH, required=False)
@options.text("--agent", "CMD", "A preset or shell command that plays the roles.")
@options.text("--judge", "CMD", "Another agent for the judge.")
@options.text("--model", "NAME", "The model for the --agent preset.")
@options.text("--judge-model", "NAME", "The model for the judge's preset.")
@click.option("--timeout", type=options.AMOUNT, metavar="S", help="Seconds for each role. Default: 1800.")
@click.option(
    "--source",
    "sources",
    type=click.Path(path_type=Path, exists=True),
    multiple=True,
    help="A file or folder that research may cite. Repeatable. Default: the project root.",
)
@options.text("--answer", "TEXT", "Your answer to the question that paused the run.")
@click.option("--quiet", "-q", is_flag=True, help="Don't show the roles' own output.")
@options.combine(_run_dir_option, _choice_options, options.budget, options.root, options.as_json)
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
    folder: RunFolder,
    root: Path | None,
    as_json: bool,
    **choices: Any,
) -> int:
    """Grill PLAN (`-` for stdin) until a stop rule holds. Run it again to go on."""
    from harness.grill.run import GrillOptions, run_grill  # The state commands don't import the agents.

    if timeout is None:
        timeout = AgentSettings.timeout
    grill_options = GrillOptions(
        plan=plan,
        choices=_to_choices(**choices),
        agent=AgentSettings(agent, timeout, model),
        judge=AgentSettings(judge, timeout, judge_model),
        sources=sources,
        answer=answer,
        root=root,
        settings=options.given_settings(),
    )
    ended = run_grill(folder, grill_options, _progress_printer(quiet))
    _show_outcome(ended, folder)
    output.say_next(_next_commands(ended, folder, has_agent=agent is not None))
    if as_json:
        _emit_summary(ended, **_result_files(ended))
    return _exit_code(ended)


@command.command()
@click.option("--source", type=options.PATH, required=True, help="The plan, or `-` for stdin.")
@options.combine(_choice_options, _state_options)
def init(source: Path, folder: RunFolder, **choices: Any) -> None:
    """Begin a run, with the plan as its baseline."""
    _emit_summary(state_commands.init(folder, source, _to_choices(**choices), _warn_of_notice))


@command.command()
@click.option("--input", "packet", type=options.PATH, required=True, help="The packet, or `-` for stdin.")
@click.option("--candidate", type=options.PATH, help="The revised plan, if the decision keeps it.")
@click.option("--resume", is_flag=True, help="Go on from a pause.")
@_state_options
def record(packet: Path, candidate: Path | None, resume: bool, folder: RunFolder) -> None:
    """Record one iteration, and apply the stop rules."""
    _emit_summary(state_commands.record(folder, packet, candidate, resume))


@command.command()
@_state_options
def status(folder: RunFolder) -> None:
    """Say where the run stands."""
    _emit_summary(folder.load())


@command.command()
@_state_options
def validate(folder: RunFolder) -> None:
    """Check that nothing in the run folder was edited."""
    _emit_summary(state_commands.validate(folder), valid=True)


@command.command()
@click.option("--apply", is_flag=True, help="Also replace the plan, unless it changed since the run began.")
@_state_options
def finalize(apply: bool, folder: RunFolder) -> None:
    """Write a finished run's last draft to final.md."""
    ended = state_commands.finalize(folder, apply)
    if apply:
        output.warn(f"{folder.find_plan(ended)} now holds the final draft.")
    _emit_summary(ended, **_result_files(ended), applied=apply)


@command.command()
@click.option(
    "--reason",
    type=click.Choice(["subagent_failure", "controller_failure", "user_cancelled"]),
    required=True,
    help="Why the run ends.",
)
@click.option("--detail", metavar="TEXT", help="More on why, for the log.")
@_state_options
def abort(reason: str, detail: str | None, folder: RunFolder) -> None:
    """Stop a run for good."""
    _emit_summary(state_commands.abort(folder, StopReason(reason), detail))


def _to_choices(
    mode: str | None, rubric: str | None, kind: str | None, **thresholds: int | None
) -> state_commands.Choices:
    given = {name: value for name, value in thresholds.items() if value is not None}
    return state_commands.Choices(mode, rubric, kind, given)


def _exit_code(run: GrillRun) -> int:
    if run.status is RunStatus.PASSED:
        return output.FINE
    if run.status is not RunStatus.STOPPED:
        return output.PERSON_DECIDES
    if run.stop_reason is StopReason.SUBAGENT_FAILURE:
        return output.COULD_NOT_RUN
    return output.REJECTED


def _emit_summary(run: GrillRun, **more: Any) -> None:
    output.emit({**summary(run), **more})


def _result_files(run: GrillRun) -> dict[str, str]:
    """Return the files that a person should read, by their JSON keys and their names in the run folder."""
    if run.finished:
        return {"final_path": FINAL, "decisions_path": LOG}
    return {"decisions_path": LOG}


def _progress_printer(quiet: bool) -> Progress:
    """Return a callback that shows the notices undimmed, and the roles' own output unless `quiet`."""
    terminal = Terminal()

    def show(update: Update) -> None:
        if isinstance(update, Notice):
            say(paint(indent(update.text, "  ")))
        elif not (quiet and isinstance(update, AgentLine)):
            terminal(update)

    return show


def _warn_of_notice(update: Update) -> None:
    if isinstance(update, Notice):
        output.warn(update.text)


def _show_outcome(run: GrillRun, folder: RunFolder) -> None:
    """Tell a person how the run stands, what is still open, and which files to read."""
    colour = _STATUS_COLOURS.get(run.status, "yellow")
    status = paint(with_reason(run.status, run.stop_reason), colour, bold=True)
    score = "no score yet" if run.score is None else f"score {run.score} of 100"
    say(f"\n{status}  {score}, {count(run.iteration, 'iteration')}, {run.mode}")
    if run.stop_detail:
        say(paint(indent(run.stop_detail, "  ")))
    if run.finished:
        _show_section("What changed most", _describe_changes(run, folder))
        _show_section("Open escalations", [packet.question for packet in run.pending_escalations])
    _show_section("Vetoes", run.vetoes)
    _show_section("Open high-impact items", run.high_impact_open)
    if run.unanswered_escalation:
        _show_section("Question for you", [run.unanswered_escalation.question])
        _show_section("Recommended answer", [run.unanswered_escalation.recommendation])
    _show_section("Files", [str(folder.path / name) for name in _result_files(run).values()])


def _show_section(title: str, lines: Sequence[str]) -> None:
    if lines:
        body = "\n".join(f"  {one_line(line, _MAX_LINE_LENGTH)}" for line in lines)
        say(f"\n{paint(title, bold=True)}\n{paint(body)}")


def _describe_changes(run: GrillRun, folder: RunFolder) -> list[str]:
    """Return what a run changed most, measured on its drafts and scores and not taken from a role's word."""
    lines = _largest_revisions(run, folder)
    gains = _largest_gains(run)
    if gains:
        lines.append(f"Points since the first score: {', '.join(gains)}")
    if not lines:
        return ["Nothing: the plan is as it was."]
    return lines


def _largest_revisions(run: GrillRun, folder: RunFolder) -> list[str]:
    """Describe the iterations that added and removed the most lines, largest first."""
    if not run.revisions:
        return []
    sizes = {}
    old = Counter(folder.read_draft(BASELINE).splitlines())
    for packet in run.revisions:
        new = Counter(folder.read_draft(draft_name(packet.iteration)).splitlines())
        added, removed = (new - old).total(), (old - new).total()
        what = packet.impact or packet.question
        sizes[f"Iteration {packet.iteration} (+{added} -{removed} lines): {what}"] = added + removed
        old = new
    return _largest(sizes)


def _largest_gains(run: GrillRun) -> list[str]:
    """Describe the dimensions whose points moved furthest between the first score and the last."""
    if not run.packets:
        return []
    last = run.packets[-1].dimension_scores
    sizes = {}
    for name, first_points in run.packets[0].dimension_scores.items():
        gain = last[name] - first_points
        if gain:
            sizes[f"{name} {gain:+}"] = abs(gain)
    return _largest(sizes)


def _largest(sizes: dict[str, int]) -> list[str]:
    return sorted(sizes, key=lambda description: -sizes[description])[:_CHANGES_SHOWN]


def _next_commands(run: GrillRun, folder: RunFolder, has_agent: bool) -> list[str]:
    """Return the commands that a person might type next."""
    run_dir = ""
    if str(folder.path) != _DEFAULT_RUN_DIR:
        run_dir = f" --run-dir {shlex.quote(str(folder.path))}"
    if run.finished:
        if run.revisions and _plan_is_unchanged(run, folder):
            return [f"enso grill finalize --apply{run_dir}"]
        return []
    resume = " --resume" if run.status is RunStatus.PAUSED else ""
    record_command = f"enso grill record --input PACKET{resume}{run_dir}"
    if not has_agent:
        return [record_command]
    if run.unanswered_escalation:
        return [f'{_this_command()} --answer "…"']
    return [_this_command(), record_command, f"enso grill abort --reason user_cancelled{run_dir}"]


def _plan_is_unchanged(run: GrillRun, folder: RunFolder) -> bool:
    path = folder.find_plan(run)
    if path is None:
        return False
    saved = read_if_present(path)
    return saved is not None and sha256(saved) == run.plan_hash


def _this_command() -> str:
    """Return the command as it was typed, less an answer that has been used and a plan that came on stdin."""
    kept = ["enso"]
    words = iter(sys.argv[1:])
    for word in words:
        if word == "--answer":
            next(words, None)  # Its value.
        elif word != "-" and not word.startswith("--answer="):
            kept.append(word)
    return shlex.join(kept)
