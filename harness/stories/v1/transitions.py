"""Move a story from one state to the next. The frontmatter and the log change together, or neither does."""

from harness.errors import InputError, Problem
from harness.machine.lifecycle import (
    AMEND,
    EVENTS,
    GATES,
    Lock,
    Move,
    State,
    barred_at_limit,
    find_move,
    moves_from,
    role_in,
)
from harness.results import Status
from harness.stories.document import Document
from harness.stories.v1.entries import last_status
from harness.stories.v1.frontmatter import Scalar, setting
from harness.stories.v1.header import Header, read_header
from harness.stories.v1.lock import breach, changed_parts, is_sealed, sealed
from harness.stories.v1.sections import adding_rows, require_section
from harness.text import listing, one_line


def transition(
    document: Document, event: str, *, time: str, note: str = "", actor: str | None = None
) -> Document:
    """`actor` is for the log, where it isn't the one that the table names."""
    header = read_header(document)
    move = require_move(document, header, event)
    changed = changed_parts(document, header.root)
    approves = move.lock in (Lock.APPROVES, Lock.REOPENS)
    reopens = approves and bool(changed or (move.lock is Lock.REOPENS and _was_frozen(document, header)))
    version = header.contract_version + reopens
    changes = _changes(header, move, time, note)
    if reopens:
        changes["current_contract_version"] = version
        what = f", with changes to {listing(changed, 6)}" if changed else ""
        note = f"Contract reopened as version {version}{what}; {note}".removesuffix("; ")
    row = {
        "Time": time,
        "Actor": actor or move.actor,
        "Event": event,
        "From": move.source,
        "To": move.target,
        "Note": note,
    }
    log = adding_rows(document, require_section(document, "Transition Log"), [row])
    moved = document.edited([*setting(document, header.root, changes, after="updated_at"), log])
    records = reopens or (approves and not is_sealed(document) and move.target is not State.PLANNING)
    return sealed(moved, header, version, move.target) if records else moved


def open_moves(document: Document) -> list[Move]:
    """The moves that the story can make as it stands."""
    header = read_header(document)
    return [move for move in moves_from(header.state) if not _obstacle(document, header, move)]


def require_move(document: Document, header: Header, event: str) -> Move:
    move = find_move(header.state, event)
    if move is None:
        raise InputError(
            Problem(_no_such_move(document, header, event), document.name, header.root["state"].line)
        )
    if problem := _obstacle(document, header, move):
        raise InputError(problem)
    return move


def _obstacle(document: Document, header: Header, move: Move) -> Problem | None:
    passed = {Status.ACCEPTED: True, Status.REJECTED: False, None: None}.get(last_status(document))
    if header.iteration >= header.max_iterations and barred_at_limit(move, passed):
        message = (
            f"the story has not passed after {header.iteration} of its {header.max_iterations} iterations, "
            f"so `{move.event}` is not allowed; use `escalate` or `block`"
        )
        return Problem(message, document.name, header.root["max_iterations"].line)
    if move.event == AMEND and not changed_parts(document, header.root):
        return Problem(f"the contract has not changed; edit it first, then use `{AMEND}`", document.name)
    return breach(document, header.root, header.state) if move.lock is Lock.NEEDS else None


def _no_such_move(document: Document, header: Header, event: str) -> str:
    wrong = (
        f"`{event}` is not allowed in the state `{header.state}`"
        if event in EVENTS
        else f"`{one_line(event, 60)}` is not an event"
    )
    names = [
        f"`{move.event}`{'' if move.is_decided else ' (by `enso run`)'}" for move in open_moves(document)
    ]
    return (
        f"{wrong}; from `{header.state}` the events are {', '.join(names)}"
        if names
        else f"{wrong}; a story that is done has no further event"
    )


def _was_frozen(document: Document, header: Header) -> bool:
    """A story that was blocked at its plan review has no contract to reopen."""
    return header.state is not State.BLOCKED or header.iteration > 0 or is_sealed(document)


def _changes(header: Header, move: Move, time: str, note: str) -> dict[str, Scalar]:
    target, reason = move.target, one_line(note, 300) or None
    changes: dict[str, Scalar] = {
        "state": target,
        "active_role": role_in(target),
        "updated_at": time,
        "pending_gate": target if target in GATES else None,
        "escalation_reason": reason if target is State.ESCALATED else None,
        "blocked_reason": reason if target is State.BLOCKED else None,
    }
    if target is State.GENERATING and move.source is not target:
        changes["iteration"] = header.iteration + 1
    return changes
