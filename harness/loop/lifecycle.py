"""How the loop takes up a story that has a lifecycle: its own `state` and `iteration` have the last word."""

from dataclasses import replace

from harness.baseline.base_commit import usual_base
from harness.errors import InputError, Problem
from harness.loop.call import LoopCall
from harness.loop.resuming import from_story
from harness.loop.routing import Phase
from harness.loop.state import LoopState, Turn
from harness.relations import parent_problems
from harness.results import Reason
from harness.story.document import Document
from harness.story.formats.v1.lifecycle import RUNNABLE, State
from harness.story.formats.v1.position import read_position
from harness.story.formats.v1.transitions import allowed_moves
from harness.story_file import StoryFile


def require_runnable_state(file: StoryFile) -> None:
    """Raise unless `run` can start here. `evaluation_review` is let through, to give the verdict again."""
    story = file.story
    position = read_position(story.document)
    if position.state not in (*RUNNABLE, State.EVALUATION_REVIEW):
        message = f"`run` starts from {', '.join(RUNNABLE)}, and the story is `{position.state}`"
        commands = decide_commands(story.document, file.typed)
        if commands:
            message += "; use " + " or ".join(f"`{command}`" for command in commands)
        raise InputError(Problem(message, story.name, position.root["state"].line))
    problems = list(parent_problems(file))
    if problems:
        raise InputError(*problems)


def open_decisions(document: Document) -> list[str]:
    """Return the events that a person can give the story as it stands."""
    return [move.event for move in allowed_moves(document) if move.is_decided]


def decide_commands(document: Document, typed: str) -> list[str]:
    return [f"enso decide {typed} {event}" for event in open_decisions(document)]


def at_lifecycle_state(call: LoopCall, state: LoopState, is_new: bool) -> LoopState:
    """Return the loop's state, corrected to where the story says it stands."""
    position = read_position(call.file.story.document)
    is_under_way = position.state in (State.GENERATING, State.EVALUATING)
    evaluated = position.iteration - 1 if is_under_way else position.iteration
    limit = min(position.max_iterations, call.options.flags.get("max_iterations", position.max_iterations))
    state = state.with_record(iteration=max(state.record.iteration, evaluated), floor=0, max_iterations=limit)

    if position.state in (State.EVALUATING, State.EVALUATION_REVIEW):
        if is_new:
            state = _with_earlier_work(call, state)
        if position.state is State.EVALUATING:
            return replace(state, phase=Phase.EVALUATE, turn=Turn(is_over=True))
        return _at_evaluation_review(state, call.options.auto_revise)
    if state.record.status == "RUNNING" or state.record.reason is Reason.BUDGET:
        return state
    # A person has sent it back for more work, so more work is done.
    return replace(state, phase=Phase.PREPARE, previous=())


def _at_evaluation_review(state: LoopState, auto_revise: bool) -> LoopState:
    if state.phase is Phase.STOPPED and not auto_revise:
        return state
    if state.record.status == "RUNNING":
        if auto_revise and state.phase is Phase.PREPARE and state.result:
            return state
        state = state.with_record(status="ESCALATED", reason=Reason.HUMAN_GATE)
    return replace(state, phase=Phase.RECHECK, may_go_on=False)


def _with_earlier_work(call: LoopCall, state: LoopState) -> LoopState:
    """Take all that differs from the base for the work, which was done before this loop began."""
    repository = call.file.repository
    base = usual_base(repository) if repository else None
    return from_story(call, replace(state.record, base=base, strays=None if base else ()), doubt="")
