"""Read a plan's list of tasks: which of them are checks, and the rest as its requirements."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from harness.story.criteria.labels import box_of, own_text
from harness.story.document import Document, Span
from harness.story.model import Requirement, Story
from harness.story.outline import Outline, descendants, merge_spans
from harness.story.requirements import numbered

# In a task with nothing to run, these show a step of the work or a pause in it.
_IS_NO_CHECK = r"(?i)`|\bcheckpoint\b|\bask the user\b|\bensure all tests pass\b"


def is_task_list(document: Document) -> bool:
    return PurePosixPath(document.name).name == "tasks.md"


def with_only_checks(tasks: Story) -> Story:
    """Leave out the tasks that look like checks, but that only tell the agent to pause or to do something."""
    criteria = []
    for check in tasks.checks.values():
        if check.steps or check.assertions or not re.search(_IS_NO_CHECK, check.text):
            criteria.append(check)
    if all(re.fullmatch(r"V\d+", name) for name in tasks.checks):
        criteria = [replace(check, id=f"V{number}") for number, check in enumerate(criteria, 1)]
    return replace(tasks, criteria=tuple(criteria))


def tasks_in(story: Story, outline: Outline) -> Iterator[Requirement]:
    """Yield each innermost task that isn't one of the story's checks, as a requirement."""
    checks = {criterion.line - 1 for criterion in story.criteria}
    for block in descendants(outline.blocks):
        if block.kind != "item" or not box_of(block) or any(line in block.span for line in checks):
            continue
        if not any(map(box_of, descendants(block.children[1:]))):
            yield Requirement("", block.line, " ".join(own_text(block).split()))


def with_tasks_as_requirements(story: Story, tasks: Iterable[Requirement]) -> Story:
    """Return a story whose requirements are these tasks, with the first line of each in its contract."""
    requirements = numbered(tasks, story.checks)
    spans = [Span(task.line - 1, task.line) for task in requirements]
    return replace(story, requirements=requirements, contract=merge_spans([*story.contract, *spans]))
