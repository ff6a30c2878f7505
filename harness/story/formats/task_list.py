"""A feature's tasks.md with no spec beside it. Its tasks are all that says what must be true."""

from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.reader import read_plan
from harness.story.formats.plan.tasks import (
    is_task_list,
    tasks_in,
    with_only_checks,
    with_tasks_as_requirements,
)
from harness.story.model import Story
from harness.story.outline import Outline


class TaskList(StoryFormat):
    name = "tasks"

    def read(self, document: Document) -> Story | None:
        if not is_task_list(document):
            return None
        outline = Outline(document)
        story = read_plan(outline, self.name)
        if story.requirements:
            return story
        story = with_only_checks(story)
        return with_tasks_as_requirements(story, tasks_in(story, outline))


FORMAT = TaskList()
