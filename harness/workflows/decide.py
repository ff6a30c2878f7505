"""A person's event on a v1 story. It is logged and made whole, or refused with the file untouched."""

import os
from pathlib import Path

from harness.errors import InputError, Problem
from harness.evaluation.project import Site
from harness.evaluation.relations import parent_problems, unfinished_dependencies
from harness.files import require_writable
from harness.immutable import immutable
from harness.journal import now
from harness.loops.story.v1 import decisions_open
from harness.machine.lifecycle import AMEND, RUNNABLE, Lock, Move, Role, State
from harness.masking import Mask
from harness.results import Status
from harness.stories.model import Dialect
from harness.stories.v1.entries import add_decision, last_status
from harness.stories.v1.position import Position, read_position
from harness.stories.v1.transitions import require_move, transition
from harness.workflows.locate import locate_to_write
from harness.workflows.person import require_person

_MAY_BE_UNFINISHED = (State.PLANNING, State.PLAN_REVIEW, State.ESCALATED, State.BLOCKED)


@immutable
class Decided:
    story: str
    move: Move
    position: Position
    notes: tuple[str, ...]
    next_commands: tuple[str, ...]


def decide(path: Path, event: str, rationale: str, root: Path | None) -> Decided:
    require_person("decide")
    _, site = locate_to_write(path, root)
    with site.lock():
        site = site.reread()
        move = _allowed(site, event.replace("-", "_"))
        require_writable(site.path, site.story.name)
        document, time, rationale = site.story.document, now(), Mask.of(os.environ)(rationale)
        if move.actor is Role.HUMAN:
            document = add_decision(document, move.event, rationale, time=time)
        moved = site.save(transition(document, move.event, time=time, note=rationale))
    position = read_position(moved.story.document)
    return Decided(site.label, move, position, _notes(site, move, position), _next_commands(moved, position))


def _next_commands(site: Site, position: Position) -> tuple[str, ...]:
    run = [f"enso run {site.typed}"] if position.state in RUNNABLE else []
    return (*run, *decisions_open(site.story.document, site.typed))


def _allowed(site: Site, event: str) -> Move:
    story = site.story
    if story.dialect is not Dialect.V1:
        message = f"only an {Dialect.V1} story has events; use `enso rule` or `enso done` on this one"
        raise InputError(Problem(message, story.name))
    position = read_position(story.document)
    move = require_move(story.document, position, event)
    if not move.is_decided:
        message = f"`{event}` is the {move.actor}'s event, not a person's; use `enso run {site.typed}`"
        raise InputError(Problem(message, story.name, position.root["state"].line))
    if problems := _obstacles(site, move):
        raise InputError(*problems)
    return move


def _obstacles(site: Site, move: Move) -> list[Problem]:
    problems = [] if move.target in _MAY_BE_UNFINISHED else list(site.story.problems)
    # Not only the moves to `ready`, or `unblock_to_generating` would be a way round.
    if move.lock is Lock.APPROVES and move.target in RUNNABLE:
        if not site.scope.write:
            message = "`scope.write` names no path; list what the generator may change"
            problems.append(Problem(message, site.story.name, site.scope.line))
        problems += [*parent_problems(site), *(unfinished_dependencies(site) if move.event != AMEND else ())]
    return problems


def _notes(before: Site, move: Move, position: Position) -> tuple[str, ...]:
    document, notes = before.story.document, []
    if position.contract_version > read_position(document).contract_version:
        notes.append(f"the contract is now version {position.contract_version}")
    if move.target is State.ACCEPTED and (status := last_status(document)) is not Status.ACCEPTED:
        said = f"the last evaluation was {status}" if status else "no evaluation is recorded"
        notes.append(f"{said}; `enso gate` runs the checks again, whatever the state")
    return tuple(notes)
