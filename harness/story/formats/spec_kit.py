"""GitHub's spec-kit: spec.md, with tasks.md beside it."""

import re
from dataclasses import replace

from harness.story.document import Document
from harness.story.formats.plan.feature import FeatureFormat
from harness.story.formats.plan.labelled import with_goal, with_requirements
from harness.story.model import Story
from harness.story.outline import Outline

_SIGNS = r"(?m)^# Feature Specification|\*\*FR-\d+|\*\*Feature Branch"
_REQUIREMENTS = (
    r"acceptance (?:scenarios|criteria).*|(?:(?:non ?)?functional )?requirements(?: mandatory)?"
    r"|success criteria.*|measurable outcomes|edge cases"
)
_NOT_REQUIREMENTS = r"key entities.*|assumptions|dependencies|out of scope|review .*checklist|execution .*"
_USERS_WORDS = r'(?m)^\*\*Input\*\*: *(?:User description: *)?"?(.+?)"?\s*$'


class SpecKit(FeatureFormat):
    name = "spec-kit"

    def is_spec(self, document: Document) -> bool:
        if document.name == "spec.md":  # The files of a feature's folder are named from that folder.
            return True
        return document.name.endswith("spec.md") and re.search(_SIGNS, document.text) is not None

    def read_spec(self, blank: Story, outline: Outline) -> Story:
        story = with_requirements(blank, outline, _REQUIREMENTS, without=_NOT_REQUIREMENTS)
        words = re.search(_USERS_WORDS, outline.document.text)
        if words and not story.goal:
            story = replace(story, goal=words[1])
        return with_goal(story, outline, "primary user story|overview|summary")


FORMAT = SpecKit()
