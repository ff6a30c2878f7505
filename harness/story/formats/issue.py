"""The body of a GitHub issue, or any plan that says what must be true under other words than enso's."""

import re

from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.labelled import has_section, with_goal, with_requirements
from harness.story.formats.plan.reader import read_plan
from harness.story.formats.plan.tasks import tasks_in, with_tasks_as_requirements
from harness.story.model import Story
from harness.story.outline import Outline

_WHAT_MUST_HOLD = (
    r"acceptance(?: (?:criteria|tests?|scenarios|checklist).*)?|done when|definition of done"
    r"|(?:expected|desired) (?:behaviou?r|results?|outcomes?)|what (?:did you expect|should happen).*"
)
_WHAT_IS_WANTED = r"(?:functional )?requirements|describe the solution.*|proposed solution|proposal"
_GOAL = (
    r"problem(?: statement)?|summary|description|motivation|(?:user )?story|what happened"
    r"|describe the (?:bug|feature).*|is your feature request.*|context|background"
)
_PATH_OF_AN_ISSUE = r"(?i)(?:^|/)issues?[/_-]"
# A box that an issue form asks its reporter to tick, which is no task.
_BOX_OF_A_FORM = r"(?i)I (?:have|'ve|am|agree|confirm|searched|checked|would)\b|.*code of conduct"


class Issue(StoryFormat):
    name = "issue"

    def read(self, document: Document) -> Story | None:
        outline = Outline(document)
        plan = read_plan(outline, self.name)
        is_saved_issue = re.search(_PATH_OF_AN_ISSUE, document.name) or document.text.startswith("title:\t")
        is_surely_an_issue = is_saved_issue or has_section(outline, "(?:steps )?to reproduce")
        if (plan.checks or plan.requirements) and not is_surely_an_issue:
            return None
        story = with_requirements(plan, outline, _WHAT_MUST_HOLD)
        if not story.requirements:
            story = with_requirements(plan, outline, _WHAT_IS_WANTED)
        if not story.requirements and is_saved_issue:
            tasks = [task for task in tasks_in(plan, outline) if not re.match(_BOX_OF_A_FORM, task.text)]
            story = with_tasks_as_requirements(plan, tasks)
        if not story.requirements:
            return None
        return with_goal(story, outline, _GOAL)


FORMAT = Issue()
