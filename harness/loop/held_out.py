"""A loop's held-out checks. Once it has some it keeps them, so that leaving out the flag mends nothing."""

from dataclasses import replace
from pathlib import Path

from harness.checks.held_out import HeldOut, read_held_out
from harness.errors import InputError, Problem
from harness.loop.call import RunOptions
from harness.loop.routing import Phase
from harness.loop.state import LoopState
from harness.story.records import LoopRecord
from harness.story_file import StoryFile, absolute


def held_out_for(
    file: StoryFile, options: RunOptions, record: LoopRecord | None, state: LoopState | None
) -> HeldOut | None:
    """Return the checks that `--holdout` names, or else those that the loop had."""
    path = options.holdout
    if path is None and state and state.held_out:
        path = Path(state.held_out)
    if path is None:
        if record and record.has_held_out and record.status != "ACCEPTED":
            message = "its loop has held-out checks, which aren't known here; pass `--holdout FILE`"
            raise InputError(Problem(message, file.story.name))
        return None

    for story in filter(None, (file, options.origin)):
        for place in (absolute(path), path.resolve()):
            if place.is_relative_to(story.top) or place.is_relative_to(story.home):
                message = "held-out checks can't lie in the project, where agents read; move the file out"
                raise InputError(Problem(message, str(path)))
    return read_held_out(path)


def with_held_out(state: LoopState, held_out: HeldOut) -> LoopState:
    """Note the checks in the loop's state. A pause that had none is looked at again."""
    if state.phase is Phase.STOPPED and not state.record.has_held_out:
        state = replace(state, phase=Phase.RECHECK)
    return replace(state.with_record(has_held_out=True), held_out=str(held_out.path))
