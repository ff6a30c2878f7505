"""Backlog.md's tasks. That tool finds them by their place, so `done` leaves them there."""

import re

from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.labelled import with_goal, with_requirements
from harness.story.formats.plan.reader import read_plan
from harness.story.model import Story
from harness.story.outline import Outline

_SIGNS = r"<!-- (?:AC|DOD|SECTION:\w+):BEGIN -->|(?im:^id: *[\"']?task-\d)"


class Backlog(StoryFormat):
    name = "backlog"
    stays_in_place = True

    def read(self, document: Document) -> Story | None:
        if not (document.frontmatter and re.search(_SIGNS, document.text)):
            return None
        outline = Outline(document)
        story = read_plan(outline, self.name)
        story = with_requirements(story, outline, "acceptance criteria.*|definition of done")
        return with_goal(story, outline, "description")


FORMAT = Backlog()
