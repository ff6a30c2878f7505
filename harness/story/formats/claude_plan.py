"""The plans of Claude Code's plan mode, which fixes no headings."""

import re
from dataclasses import replace

from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.labelled import has_section, with_goal, with_requirements
from harness.story.formats.plan.reader import read_plan
from harness.story.model import Story
from harness.story.outline import Outline
from harness.story.requirements import numbered

_HOW_TO_TELL = (
    r"tests?|testing(?: .*)?|how to (?:verify|check).*|expected (?:outcome|result|behaviou?r)s?|done when"
)


class ClaudePlan(StoryFormat):
    name = "claude-plan"

    def read(self, document: Document) -> Story | None:
        outline = Outline(document)
        is_titled_so = re.search(r"\A\s*# Plan:", document.text) and has_section(outline, "context")
        if not (".claude/plans/" in document.name or is_titled_so):
            return None
        story = with_goal(read_plan(outline, self.name), outline, "context|summary|overview|problem")
        if story.requirements or any(check.needs_judging for check in story.checks.values()):
            return story
        story = with_requirements(story, outline, _HOW_TO_TELL)
        check_lines = {criterion.line for criterion in story.criteria}
        prose = []
        for requirement in story.requirements:
            if requirement.line not in check_lines and not requirement.check:
                prose.append(replace(requirement, id=""))
        return replace(story, requirements=numbered(prose, story.checks))


FORMAT = ClaudePlan()
