"""Ask a person at a terminal. Without one, nothing here asks."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import output
from harness.cli.output import paint, say
from harness.cli.terminal import show_findings
from harness.contract.rulings import is_waivable
from harness.results import Finding, Reason, Result, Source

if TYPE_CHECKING:
    from harness.workflows.rule import Answers, Docket

_LATER = "later"


def sends_back(story: Path, root: Path | None, result: Result) -> bool:
    """At a v1 story's gate, take the person's decision, and say whether the generator is to go again."""
    if result.reason is not Reason.HUMAN_GATE or not output.at_terminal():
        return False
    from harness.evaluation.project import open_site
    from harness.machine.lifecycle import RUNNABLE
    from harness.stories.v1.transitions import open_moves
    from harness.workflows.decide import decide

    events = [move.event for move in open_moves(open_site(story, root).story.document) if move.is_decided]
    event = _choice("Your decision", [*events, _LATER])
    if event == _LATER:
        return False
    decided = decide(story, event, _line("Rationale (Enter for none): "), root)
    say(paint(f"{decided.story} is now {decided.position.state}."))
    return decided.position.state in RUNNABLE


def walk_through(docket: "Docket") -> "Answers":
    """One yes or no for each finding that a ruling can settle, and then any instruction."""
    from harness.workflows.rule import Answers

    passes, waivers, allowed = [], [], []
    for finding in docket.findings:
        show_findings([finding])
        if docket.can_pass(finding):
            passes += [finding.criterion or ""] if _agrees(f"Does {finding.criterion} hold?") else []
        elif path := _stray_path(finding):
            allowed += [path] if _agrees(f"Allow the change to {path}?") else []
        elif is_waivable(finding) and _agrees(f"Waive {finding.id}?"):
            waivers.append(finding.id)
    text = _line("\nAn instruction for the generator (Enter for none): ")
    return Answers(text, tuple(passes), tuple(waivers), tuple(allowed))


def _stray_path(finding: Finding) -> str | None:
    return finding.file if finding.source is Source.SCOPE else None


def _agrees(question: str) -> bool:
    while (answer := _line(f"  {question} [y/N] ").lower()) not in ("", "y", "yes", "n", "no"):
        say("  Type y or n.")
    return answer.startswith("y")


def _choice(question: str, choices: Sequence[str]) -> str:
    """By its number, or by the start of its name. Enter takes the last."""
    say("\n" + "\n".join(f"  {number}. {choice}" for number, choice in enumerate(choices, 1)))
    while True:
        answer = _line(f"{question} [{choices[-1]}]: ").lower() or choices[-1]
        meant = [
            each for number, each in enumerate(choices, 1) if answer == str(number) or each.startswith(answer)
        ]
        if len(meant) == 1:
            return meant[0]


def _line(prompt: str) -> str:
    say(paint(prompt, bold=True), end="")
    if line := sys.stdin.readline():
        return line.strip()
    raise click.Abort
