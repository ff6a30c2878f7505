"""`enso decide`: a person's transition on an enso.story/v1 story."""

from pathlib import Path

import click

from harness.cli import options, output


def _events(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from harness.machine.lifecycle import MOVES

    return sorted({move.event for move in MOVES if move.is_decided and move.event.startswith(start)})


@click.command()
@options.story
@click.argument("event", shell_complete=_events)
@click.option("--rationale", metavar="TEXT", default="", help="Why. It is recorded, and agents are told.")
@options.root
@options.as_json
def command(story: Path, event: str, rationale: str, root: Path | None, as_json: bool) -> int:
    """Move an enso.story/v1 story on, as a person.

    \b
    seeded             begin_planning
    planning           submit_plan
    plan_review        approve_plan, reject_plan, block
    evaluation_review  accept_result, request_revision, escalate, block
    escalated          ruling_to_planning, ruling_to_ready, ruling_to_generating, block
    accepted           mark_done, reopen_for_revision
    blocked            unblock_to_planning, unblock_to_ready, unblock_to_generating, unblock_to_done

    In ready, generating or evaluating, amend_contract approves your edit to the contract.
    """
    from harness.workflows.decide import decide

    decided = decide(story, event, rationale, root)
    move, say, paint = decided.move, output.say, output.paint
    say(f"{paint(decided.story)}: {move.source} → {paint(move.target, bold=True)} ({move.event})")
    for note in decided.notes:
        say(paint(f"  note: {note}", dim=True))
    output.say_next(decided.next_commands)
    if as_json:
        moved = {"event": move.event, "from": move.source, "state": move.target}
        counts = {
            "iteration": decided.position.iteration,
            "contract_version": decided.position.contract_version,
        }
        advice = {"notes": decided.notes, "next_commands": decided.next_commands}
        output.emit({"schema": "enso.decide/1", "story": decided.story, **moved, **counts, **advice})
    return output.FINE
