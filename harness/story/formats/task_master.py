"""task-master's tasks.json, with or without tags. A task's test strategy says what must be true of it."""

from collections.abc import Iterator
from typing import Any

from harness.errors import InputError, Problem
from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.non_markdown import json_in, line_of, objects_in, story_of, texts_in
from harness.story.model import LeftOut, Requirement, Story
from harness.story.requirements import requirements_in_sentences

Task = dict[str, Any]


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
        for _, text in tasks:
            requirements += requirements_in_sentences(text, line_of(text, document))
        titles = texts_in([task.get("title") for task, text in tasks if text])
        return story_of(document, self.name, "", "; ".join(titles), requirements)

    def left_out(self, story: Story) -> list[LeftOut]:
        titles = texts_in(
            [task.get("title") for task, text in _tasks_in(json_in(story.document)) if not text]
        )
        return [LeftOut("task", line_of(title, story.document), title) for title in titles]


def _tasks_in(plan: Any) -> Iterator[tuple[Task, str]]:
    """Yield each task and subtask with what must be true of it, which may be nothing."""
    tags = [plan, *objects_in(list(plan.values()))] if isinstance(plan, dict) else []
    for tag in tags:
        for task in objects_in(tag.get("tasks")):
            is_dropped = _is_dropped(task)
            texts = [] if is_dropped else texts_in([task.get("testStrategy"), task.get("description")])
            yield task, "".join(texts[:1])
            for subtask in objects_in(task.get("subtasks")):
                texts = [] if is_dropped or _is_dropped(subtask) else texts_in(subtask.get("testStrategy"))
                yield subtask, "".join(texts[:1])


def _is_dropped(task: Task) -> bool:
    return task.get("status") in ("cancelled", "deferred")


FORMAT = TaskMaster()
