"""ralph's prd.json: user stories, each with its acceptance criteria. `passes` is a claim, and isn't read."""

from typing import Any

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
            for text in _criteria_of(story):
                requirements.append(requirement_of("", line_of(text, document), text))
        header = plan if isinstance(plan, dict) else {}
        title = first_text(header.get("project"), header.get("name"))
        goal = "".join(texts_in(header.get("description")))
        return story_of(document, self.name, title, goal, requirements)

    def left_out(self, story: Story) -> list[LeftOut]:
        parts = []
        for user_story in _stories_in(json_in(story.document)):
            title = first_text(user_story.get("title"), user_story.get("id"))
            if title and not _criteria_of(user_story):
                parts.append(left_out_task(title, story.document))
        return parts


def _stories_in(plan: Any) -> list[JsonObject]:
    """Return the user stories of a plan, which may be just a list of them."""
    if isinstance(plan, dict):
        return objects_in(_first_value(plan, _STORIES))
    return objects_in(plan)


def _criteria_of(story: JsonObject) -> list[str]:
    return texts_in(_first_value(story, _CRITERIA))


def _first_value(owner: JsonObject, keys: tuple[str, ...]) -> Any:
    """Return the value of the first of these keys that an object has, or None."""
    for key in keys:
        if key in owner:
            return owner[key]
    return None


FORMAT = Ralph()
