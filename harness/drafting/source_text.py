"""Take the title, the goal and the requirements out of an issue, or of any other text."""

import re
from pathlib import PurePath

from harness.drafting.new_file import MAX_TITLE
from harness.drafting.story_text import Draft
from harness.errors import InputError, Problem
from harness.story.formats import read_if_story
from harness.text import one_line

# What `gh issue view` prints into a pipe: a line for each field, two dashes, and the body.
_FROM_GH = re.compile(r"title:\t(.*)\n(?:[\w -]+:\t.*\n)*--\n")
_HEADING_OR_COMMENT = r"(?m)^#+ .*|(?s:<!--.*?-->)"
_ITEM_WITH_A_BOX = r"(?m)^ *[-*+] \[[ xX]\] (.+)"
_LONGEST_SHORT_TITLE = 80


def read_source(text: str, name: str, title: str) -> Draft:
    """Return a draft with the text's own words. A `title` that isn't empty beats the text's."""
    text = text.replace("\r\n", "\n")
    if not text.strip():
        raise InputError(Problem("there is no text to make a story from", name))
    from_gh = _FROM_GH.match(text)
    body = text[from_gh.end() :] if from_gh else text
    opening = _first_paragraph(body)
    if not title:
        own_title = from_gh or re.match(r"\s*# (.*)", body)
        title = own_title[1] if own_title else short_title(opening or PurePath(name).stem)

    goal = opening
    requirements = re.findall(_ITEM_WITH_A_BOX, body)
    story = read_if_story(body.encode(), name)
    if story and story.goal:
        goal = story.goal
    if story and story.requirements:
        requirements = [requirement.text for requirement in story.requirements]
    return Draft(one_line(title, MAX_TITLE), goal, requirements, source=text)


def short_title(text: str) -> str:
    """Return a title made of a text's first line, cut short if it is long."""
    first_line = text.strip().split("\n")[0]
    return one_line(first_line, _LONGEST_SHORT_TITLE).rstrip(".")


def _first_paragraph(markdown: str) -> str:
    prose = re.sub(_HEADING_OR_COMMENT, "", markdown).strip()
    return re.split(r"\n\s*\n", prose, maxsplit=1)[0].strip()
