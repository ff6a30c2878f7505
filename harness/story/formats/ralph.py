"""ralph's prd.json: user stories, each with its acceptance criteria. `passes` is a claim, and isn't read."""

from typing import Any

from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.non_markdown import json_in, line_of, objects_in, story_of, texts_in
from harness.story.model import LeftOut, Story
from harness.story.requirements import requirement_of

_STORIES = ("userStories", "user_stories", "stories", "features")
_CRITERIA = ("acceptanceCriteria", "acceptance_criteria", "acceptance", "steps")


class Ralph(StoryFormat):
    name = "ralph"

    def read(self, document: Document) -> Story | None:
        plan = json_in(document)
        stories = _stories_in(plan)
        if not stories:
            return None
        requirements = []
        for story in stories:
            requirements += [
                requirement_of("", line_of(text, document), text) for text in _criteria_of(story)
            ]
        header = plan if isinstance(plan, dict) else {}
        title = "".join(texts_in([header.get("project"), header.get("name")])[:1])
        return story_of(
            document, self.name, title, "".join(texts_in(header.get("description"))), requirements
        )

    def left_out(self, story: Story) -> list[LeftOut]:
        parts = []
        for entry in _stories_in(json_in(story.document)):
            for title in [] if _criteria_of(entry) else texts_in([entry.get("title"), entry.get("id")])[:1]:
                parts.append(LeftOut("task", line_of(title, story.document), title))
        return parts


def _stories_in(plan: Any) -> list[dict[str, Any]]:
    if not isinstance(plan, dict):
        return objects_in(plan)
    return objects_in(next((plan[key] for key in _STORIES if key in plan), None))


def _criteria_of(story: dict[str, Any]) -> list[str]:
    return texts_in(next((story[key] for key in _CRITERIA if key in story), None))


FORMAT = Ralph()
