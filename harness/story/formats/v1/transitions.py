"""Move a story from one state to the next. The frontmatter and the log change together, or neither does."""

from harness.errors import InputError, Problem
from harness.results import Status
from harness.story.document import Document
from harness.story.formats.v1.edits import Scalar, set_values
from harness.story.formats.v1.entries import last_status
from harness.story.formats.v1.lifecycle import (
    AMEND,
    EVENTS,
    GATES,
    Lock,
    Move,
    State,
    find_move,
    moves_from,
    role_in,
)
from harness.story.formats.v1.lock import changed_contract_problem, changed_parts, is_sealed, record_contract
from harness.story.formats.v1.position import Position, read_position
from harness.story.formats.v1.sections import add_rows, require_section
from harness.text import listing, one_line


def transition(document: Document, event: str, *, time: str, note: str = "") -> Document:
    """Return the story after an event. Raise InputError if the story can't make that move now."""
    position = read_position(document)
    move = require_move(document, position, event)
    changes = _frontmatter_changes(position, move, time, note)

    changed = changed_parts(document, position.root)
    approves = move.lock in (Lock.APPROVES, Lock.REOPENS)
    always_reopens = move.lock is Lock.REOPENS and _had_contract(document, position)
    is_new_version = always_reopens or (approves and bool(changed))
    version = position.contract_version
    if is_new_version:
        version += 1
        changes["current_contract_version"] = version
        note = _reopening_note(version, changed, note)

    row = {
        "Time": time,
        "Actor": move.actor,
        "Event": event,
        "From": move.source,
        "To": move.target,
        "Note": note,
    }
    log = add_rows(document, require_section(document, "Transition Log"), [row])
    moved = document.edited([*set_values(document, position.root, changes, after="updated_at"), log])
    is_first_approval = approves and not is_sealed(document) and move.target is not State.PLANNING
    if is_new_version or is_first_approval:
        return record_contract(moved, position.root, version, move.target)
    return moved


def allowed_moves(document: Document) -> list[Move]:
    """Return the moves that the story can make as it stands."""
    position = read_position(document)
    return [move for move in moves_from(position.state) if not _obstacle(document, position, move)]


def require_move(document: Document, position: Position, event: str) -> Move:
    """Return the move for an event. Raise InputError if the story can't make it now."""
    move = find_move(position.state, event)
    if move is None:
        message = _no_such_move_message(document, position, event)
        raise InputError(Problem(message, document.name, position.root["state"].line))
    problem = _obstacle(document, position, move)
    if problem:
        raise InputError(problem)
    return move


def _obstacle(document: Document, position: Position, move: Move) -> Problem | None:
    """Return what keeps a story from making a move that its state has."""
    if position.iteration >= position.max_iterations and _is_barred_at_limit(move, last_status(document)):
        message = (
            f"the story has not passed after {position.iteration} of its {position.max_iterations} "
            f"iterations, so `{move.event}` is not allowed; use `escalate` or `block`"
        )
        return Problem(message, document.name, position.root["max_iterations"].line)
    if move.event == AMEND and not changed_parts(document, position.root):
        return Problem(f"the contract has not changed; edit it first, then use `{AMEND}`", document.name)
    if move.lock is Lock.NEEDS:
        return changed_contract_problem(document, position.root, position.state)
    return None


def _is_barred_at_limit(move: Move, status: Status | None) -> bool:
    """Return whether a story at `max_iterations`, with this last evaluation, can't make the move."""
    if move.event == "request_revision":
        return status is not Status.ACCEPTED
    return move.event == "accept_result" and status is Status.REJECTED


def _no_such_move_message(document: Document, position: Position, event: str) -> str:
    if event in EVENTS:
        wrong = f"`{event}` is not allowed in the state `{position.state}`"
    else:
        wrong = f"`{one_line(event, 60)}` is not an event"
    names = []
    for move in allowed_moves(document):
        if move.is_decided:
            names.append(f"`{move.event}`")
        else:
            names.append(f"`{move.event}` (by `enso run`)")
    if not names:
        return f"{wrong}; a story that is done has no further event"
    return f"{wrong}; from `{position.state}` the events are {', '.join(names)}"


def _had_contract(document: Document, position: Position) -> bool:
    """Return whether there is a contract to reopen. A story that was blocked at its plan review has none."""
    return position.state is not State.BLOCKED or position.iteration > 0 or is_sealed(document)


def _reopening_note(version: int, changed: list[str], note: str) -> str:
    text = f"Contract reopened as version {version}"
    if changed:
        text += f", with changes to {listing(changed, 6)}"
    return f"{text}; {note}".removesuffix("; ")


def _frontmatter_changes(position: Position, move: Move, time: str, note: str) -> dict[str, Scalar]:
    """Return the new value of each field that a move sets."""
    target = move.target
    changes: dict[str, Scalar] = {
        "state": target,
        "active_role": role_in(target),
        "updated_at": time,
        "pending_gate": None,
        "escalation_reason": None,
        "blocked_reason": None,
    }
    if target in GATES:
        changes["pending_gate"] = target
    reason = one_line(note, 300)
    if reason and target is State.ESCALATED:
        changes["escalation_reason"] = reason
    if reason and target is State.BLOCKED:
        changes["blocked_reason"] = reason
    if target is State.GENERATING and move.source is not target:
        changes["iteration"] = position.iteration + 1
    return changes
