"""Where a story stands, by what it says of itself. Nothing here is a verdict."""

from enum import Enum, auto
from pathlib import Path

from harness.contract.completion import is_in_completed
from harness.machine.lifecycle import RUNNABLE, State
from harness.stories.model import Dialect, Story
from harness.stories.records import read_record


class Stand(Enum):
    OPEN = auto()
    GATED = auto()
    """A v1 story that only a person's event can bring to where `run` starts."""
    ACCEPTED = auto()
    FINISHED = auto()


def stand_of(path: Path, story: Story) -> Stand:
    state = state_name(path, story)
    if state in ("completed", State.ACCEPTED, State.DONE):
        return Stand.FINISHED
    if (
        story.dialect is Dialect.V1
        and not story.problems
        and state not in (*RUNNABLE, State.EVALUATION_REVIEW)
    ):
        return Stand.GATED
    record = read_record(story.document)
    return Stand.ACCEPTED if record and record.status == "ACCEPTED" else Stand.OPEN


def state_name(path: Path, story: Story) -> str:
    """A v1 story's state; for another, its loop's status, or `open` or `completed`."""
    if story.dialect is Dialect.V1:
        from harness.stories.v1.frontmatter import read_frontmatter

        return read_frontmatter(story.document).root["state"].text
    if is_in_completed(path):
        return "completed"
    record = read_record(story.document)
    return record.status if record else "open"
