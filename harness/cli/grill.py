"""Draw a grill run for a person: its progress, how it ended, and what to type next."""

import shlex
import sys
from collections.abc import Iterable
from textwrap import indent

from harness.cli import output
from harness.cli.output import paint, say, with_reason
from harness.cli.terminal import Terminal
from harness.files import read_if_present
from harness.loops.grill.changes import gains, largest_changes
from harness.loops.grill.folder import RunFolder
from harness.loops.grill.plans import sha256
from harness.loops.grill.state import FINAL, LOG
from harness.machine.grill.run import Run, RunStatus, StopReason
from harness.progress import AgentLine, Notice, Progress, Update
from harness.text import count, one_line

_COLOURS = {RunStatus.PASSED: "green", RunStatus.STOPPED: "red"}
_LONGEST = 1000


def exit_code(run: Run) -> int:
    if run.status is RunStatus.STOPPED:
        return output.COULD_NOT_RUN if run.stop_reason is StopReason.SUBAGENT_FAILURE else output.REJECTED
    return output.FINE if run.status is RunStatus.PASSED else output.PERSON_DECIDES


def deliverables(run: Run) -> dict[str, str]:
    """By their names in the run folder."""
    return {**({"final_path": FINAL} if run.finished else {}), "decisions_path": LOG}


def progress(quiet: bool) -> Progress:
    """Here the notices tell the story, and the roles' output is the background."""
    terminal = Terminal()

    def draw(update: Update) -> None:
        if isinstance(update, Notice):
            say(paint(indent(update.text, "  ")))
        elif not isinstance(update, AgentLine):
            terminal(update)
        elif not quiet:
            say(paint(f"  {update.role} │ {update.text}", dim=True))

    return draw


def progress_on_stderr(update: Update) -> None:
    if isinstance(update, Notice):
        output.warn(update.text)


def show_outcome(run: Run, folder: RunFolder, has_agent: bool) -> None:
    status = with_reason(run.status, run.stop_reason)
    score = "no score yet" if run.score is None else f"score {run.score} of 100"
    colour = _COLOURS.get(run.status, "yellow")
    say(f"\n{paint(status, colour, bold=True)}  {score}, {count(run.iteration, 'iteration')}, {run.mode}")
    if run.abort_detail:
        say(paint(indent(run.abort_detail, "  ")))
    if run.finished:
        _section("What changed most", _changes(run, folder))
        _section("Open escalations", (entry.question for entry in run.pending))
    _section("Vetoes", run.vetoes)
    _section("Open high-impact items", run.high_impact_open)
    if asked := run.unanswered:
        _section("Question for you", [asked.question])
        _section("Recommended answer", [asked.recommendation])
    _section("Files", (str(folder.path / name) for name in deliverables(run).values()))
    output.say_next(_next_commands(run, folder, has_agent))


def _section(title: str, lines: Iterable[str]) -> None:
    if body := "\n".join(f"  {one_line(line, _LONGEST)}" for line in lines):
        say(f"\n{paint(title, bold=True)}\n{paint(body)}")


def _changes(run: Run, folder: RunFolder) -> list[str]:
    lines = [
        f"Iteration {entry.iteration} (+{added} -{removed} lines): {entry.impact or entry.question}"
        for entry, added, removed in largest_changes(run, folder)
    ]
    if gained := ", ".join(f"{name} {points:+}" for name, points in gains(run)):
        lines.append(f"Points since the first score: {gained}")
    return lines or ["Nothing: the plan is as it was."]


def _next_commands(run: Run, folder: RunFolder, has_agent: bool) -> list[str]:
    where = "" if str(folder.path) == ".grill-loop" else f" --run-dir {shlex.quote(str(folder.path))}"
    if run.finished:
        return [f"enso grill finalize --apply{where}"] if _may_be_applied(run, folder) else []
    resume = " --resume" if run.status is RunStatus.PAUSED else ""
    by_hand = f"enso grill record --input PACKET{resume}{where}"
    if not has_agent:
        return [by_hand]
    if run.unanswered:
        return [f'{_this_command()} --answer "…"']
    return [_this_command(), by_hand, f"enso grill abort --reason user_cancelled{where}"]


def _may_be_applied(run: Run, folder: RunFolder) -> bool:
    source = folder.source(run)
    saved = read_if_present(source) if source else None
    return len(run.drafts) > 1 and saved is not None and sha256(saved) == run.source_sha256


def _this_command() -> str:
    """As it was typed, less an answer that has been used and a plan that came on stdin."""
    words, kept = iter(sys.argv[1:]), ["enso"]
    for word in words:
        if word == "--answer":
            next(words, None)
        elif word != "-" and not word.startswith("--answer="):
            kept.append(word)
    return shlex.join(kept)
