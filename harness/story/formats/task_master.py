"""task-master's tasks.json, with or without tags. A task's test strategy says what must be true of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.errors import InputError, Problem
from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.non_markdown import (
    JsonObject,
    first_text,
    json_in,
    left_out_task,
    line_of,
    objects_in,
    story_of,
    texts_in,
)
from harness.story.model import LeftOut, Requirement, Story
from harness.story.requirements import requirements_in_sentences


@dataclass(frozen=True)
class _Task:
    """A task or a subtask."""

    title: str
    demand: str
    """What must be true of it. It is empty if the task doesn't say, or was cancelled or deferred."""


class TaskMaster(StoryFormat):
    name = "task-master"

    def read(self, document: Document) -> Story | None:
        plan = json_in(document)
        if plan is None:
            return None
        tasks = list(_tasks_in(plan))
        if not tasks:  # It is the last of the JSON formats to be tried.
            message = (
                "this is neither ralph's `userStories` nor task-master's `tasks`; name a story or a plan"
            )
            raise InputError(Problem(message, document.name, 1))
        requirements: list[Requirement] = []
        titles = []
        for task in tasks:
            requirements += requirements_in_sentences(task.demand, line_of(task.demand, document))
            if task.title and task.demand:
                titles.append(task.title)
        return story_of(document, self.name, "", "; ".join(titles), requirements)

    def left_out(self, story: Story) -> list[LeftOut]:
        parts = []
        for task in _tasks_in(json_in(story.document)):
            if task.title and not task.demand:
                parts.append(left_out_task(task.title, story.document))
        return parts


def _tasks_in(plan: Any) -> Iterator[_Task]:
    """Yield each task and subtask, whether it is at the top of the plan or under a tag."""
    if not isinstance(plan, dict):
        return
    for tag in (plan, *objects_in(list(plan.values()))):
        for task in objects_in(tag.get("tasks")):
            demand = ""
            if not _is_dropped(task):
                demand = first_text(task.get("testStrategy"), task.get("description"))
            yield _Task(first_text(task.get("title")), demand)
            for subtask in objects_in(task.get("subtasks")):
                demand = ""
                if not _is_dropped(task) and not _is_dropped(subtask):
                    demand = first_text(*texts_in(subtask.get("testStrategy")))
                yield _Task(first_text(subtask.get("title")), demand)


def _is_dropped(task: JsonObject) -> bool:
    return task.get("status") in ("cancelled", "deferred")


FORMAT = TaskMaster()
