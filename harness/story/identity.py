"""Tell which files are stories, where they lie, and whether two files are versions of one story."""

import re
from pathlib import PurePath, PurePosixPath

from harness.story.formats import format_of
from harness.story.model import Story
from harness.text import names

SUFFIXES = (".md", ".markdown")

_NOT_A_STORY_NAME = re.compile(
    r"(?:readme|index|template)(?:\..*)?|story-000(?!\d).*|[_.].*|\D*[-_.]template"
)
_NOT_THE_PROJECTS_OWN = names("fixtures __fixtures__ testdata templates node_modules vendor third_party")


def is_story(name: str, story: Story | None, *, in_doubt: bool = False) -> bool:
    """Return whether a file that nobody named is a story. `story` is None if it can't be read.

    One in enso's own formats is a story anywhere. Another tool's plan must have checks, and lie where stories
    are kept. `in_doubt` is the answer for a file there that can't be read, or that has only a story's name.
    """
    if not may_be_story(name):
        return False
    if story and _is_story_anywhere(story):
        return True
    if not is_in_story_folder(name):
        return False
    if story and (story.checks or story.requirements):
        return True
    has_storys_name = PurePosixPath(name).name.lower().startswith("story")
    return in_doubt and (story is None or has_storys_name)


def may_be_story(name: str) -> bool:
    """Return whether a file is worth reading for `is_story`, by its path from the top of the repository."""
    return has_story_name(name) and _NOT_THE_PROJECTS_OWN.isdisjoint(_folders(name))


def has_story_name(name: str) -> bool:
    """Return whether a file is Markdown, and no README, index or template."""
    path = PurePosixPath(name.lower())
    return path.suffix in SUFFIXES and not _NOT_A_STORY_NAME.fullmatch(path.stem)


def is_in_story_folder(name: str) -> bool:
    """Return whether a file lies at any depth below a folder named `stories` or `completed`."""
    return "stories" in _folders(name) or is_below_completed(name)


def is_below_completed(name: str) -> bool:
    """Return whether a file lies at any depth below a folder named `completed`."""
    return "completed" in _folders(name)


def is_in_completed(path: PurePath) -> bool:
    """Return whether a story lies directly in a `completed` folder, as `done` leaves it."""
    return path.parent.name == "completed"


def is_same_story(one: Story | None, other: Story | None) -> bool:
    """Return whether two files look like versions of one story, by their title or their goal."""
    if one is None or other is None:
        return False
    return one.title == other.title or (bool(one.goal) and one.goal == other.goal)


def _is_story_anywhere(story: Story) -> bool:
    """Return whether it is in one of enso's own formats, or is a plan that stays in place and has records."""
    story_format = format_of(story)
    return story_format.is_native or (bool(story.document.records) and story_format.keeps_its_place(story))


def _folders(name: str) -> list[str]:
    return name.lower().split("/")[:-1]
