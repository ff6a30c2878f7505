"""`enso decide`: a person's event on an enso.story/v1 story. It is made whole, or the file is untouched."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from harness.cli import options, output
from harness.cli.asking import require_person
from harness.cli.output import paint, say
from harness.errors import InputError, Problem
from harness.files import require_writable
from harness.loop.lifecycle import decide_commands
from harness.loop.locate import locate_to_write
from harness.masking import Mask
from harness.relations import parent_problems, unfinished_dependencies
from harness.results import Status
from harness.store import now
from harness.story.document import Document
from harness.story.formats import format_of
from harness.story.formats.v1.entries import add_decision, last_status
from harness.story.formats.v1.lifecycle import AMEND, MOVES, RUNNABLE, Lock, Move, Role, State
from harness.story.formats.v1.position import Position, read_position
from harness.story.formats.v1.transitions import require_move, transition
from harness.story_file import StoryFile

_MAY_BE_UNFINISHED = (State.PLANNING, State.PLAN_REVIEW, State.ESCALATED, State.BLOCKED)
"""A story can move to these states although it has problems."""


@dataclass(frozen=True)
class Decision:
    """What a person's event did."""

    story: str
    move: Move
    position: Position
    notes: tuple[str, ...]
    next_commands: tuple[str, ...]


def _complete_event(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return sorted({move.event for move in MOVES if move.is_decided and move.event.startswith(start)})


@click.command()
@options.story
@click.argument("event", shell_complete=_complete_event)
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
    decision = decide(story, event, rationale, root)
    move = decision.move
    say(f"{paint(decision.story)}: {move.source} → {paint(move.target, bold=True)} ({move.event})")
    for note in decision.notes:
        say(paint(f"  note: {note}", dim=True))
    output.say_next(decision.next_commands)
    if as_json:
        output.emit(
            {
                "schema": "enso.decide/1",
                "story": decision.story,
                "event": move.event,
                "from": move.source,
                "state": move.target,
                "iteration": decision.position.iteration,
                "contract_version": decision.position.contract_version,
                "notes": decision.notes,
                "next_commands": decision.next_commands,
            }
        )
    return output.FINE


def decide(path: Path, event: str, rationale: str, root: Path | None) -> Decision:
    """Log a person's event in a story, and move it to its next state."""
    require_person("decide")
    _, file = locate_to_write(path, root)
    rationale, when = Mask.of(os.environ)(rationale), now()
    with file.lock():
        file = file.reread()
        move = _require_allowed(file, event.replace("-", "_"))
        require_writable(file.path, file.story.name)
        document = file.story.document
        if move.actor is Role.HUMAN:
            document = add_decision(document, move.event, rationale, time=when)
        moved = file.save(transition(document, move.event, time=when, note=rationale))

    position = read_position(moved.story.document)
    commands = decide_commands(moved.story.document, moved.typed)
    if position.state in RUNNABLE:
        commands.insert(0, f"enso run {moved.typed}")
    notes = tuple(_notes(file.story.document, move, position))
    return Decision(file.label, move, position, notes, tuple(commands))


def _require_allowed(file: StoryFile, event: str) -> Move:
    """Return the move that an event makes, or raise InputError with what stands in its way."""
    story = file.story
    if not format_of(story).has_lifecycle:
        message = "only an enso.story/v1 story has events; use `enso rule` or `enso done` on this one"
        raise InputError(Problem(message, story.name))
    position = read_position(story.document)
    move = require_move(story.document, position, event)
    if not move.is_decided:
        message = f"`{event}` is the {move.actor}'s event, not a person's; use `enso run {file.typed}`"
        raise InputError(Problem(message, story.name, position.root["state"].line))

    problems: list[Problem] = []
    if move.target not in _MAY_BE_UNFINISHED:
        problems += story.problems
    # This isn't only for the moves to `ready`, or `unblock_to_generating` would be a way round.
    if move.lock is Lock.APPROVES and move.target in RUNNABLE:
        if not file.scope.write:
            message = "`scope.write` names no path; list what the generator may change"
            problems.append(Problem(message, story.name, file.scope.line))
        problems += parent_problems(file)
        if move.event != AMEND:
            problems += unfinished_dependencies(file)
    if problems:
        raise InputError(*problems)
    return move


def _notes(before: Document, move: Move, position: Position) -> Iterator[str]:
    """Yield what the person should know of a move: a new contract, or an acceptance with no pass."""
    if position.contract_version > read_position(before).contract_version:
        yield f"the contract is now version {position.contract_version}"
    status = last_status(before)
    if move.target is State.ACCEPTED and status is not Status.ACCEPTED:
        said = f"the last evaluation was {status}" if status else "no evaluation is recorded"
        yield f"{said}; `enso gate` runs the checks again, whatever the state"
