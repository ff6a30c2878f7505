"""The ways in which a story claims to be complete. A claim is never evidence."""

import re

from harness.story.data_comments import find_data_comments
from harness.story.document import Span
from harness.story.formats import format_of
from harness.story.frontmatter import fields_by_name
from harness.story.identity import is_below_completed
from harness.story.model import Story

_FINISHED_WORDS = ("accepted", "done", "complete", "completed")
_STATUS_LINE = re.compile(r"^[\W_]{0,9}(?:status|state)[\W_]{1,12}([a-z]+)", re.IGNORECASE | re.MULTILINE)
_TICKED_BOX_FIRST = re.compile(r"[^\[]*\[[xX]\]")


def claims(name: str, story: Story | None) -> frozenset[str]:
    """Return each way in which a file says that it is complete, in words."""
    found = set()
    if is_below_completed(name):
        found.add("it is in completed/")
    if story is None:
        return frozenset(found)
    for word in _declared_statuses(story).intersection(_FINISHED_WORDS):
        found.add(f"it is marked {word}")
    if story.document.section("completed by enso"):
        found.add("`enso done` has marked it")
    boxes = [story.document.lines[criterion.box - 1] for criterion in story.checks.values() if criterion.box]
    if boxes and all(map(_TICKED_BOX_FIRST.match, boxes)):
        found.add("its Verification boxes are ticked")
    return frozenset(found)


def new_claims(name: str, story: Story | None, old_name: str, old: Story | None) -> frozenset[str]:
    """Return the claims that an older version didn't make. Once the commands change, every claim is new."""
    if _commands(story) != _commands(old):
        return claims(name, story)
    return claims(name, story) - claims(old_name, old)


def _commands(story: Story | None) -> set[object]:
    """Return what each of a story's checks runs or asserts, to compare with another version's."""
    commands: set[object] = set()
    if story is None:
        return commands
    for criterion in story.checks.values():
        if criterion.steps or criterion.assertions:
            commands.add((criterion.steps, criterion.assertions))
    return commands


def _declared_statuses(story: Story) -> set[str]:
    """Return the statuses in the frontmatter, the lines under the title and the Loop State."""
    document = story.document
    values = fields_by_name(document)
    words = [values[key].text for key in ("state", "status") if key in values]
    if not format_of(story).has_lifecycle:
        opening_end = document.sections[1].span.start if len(document.sections) > 1 else len(document.lines)
        words += _STATUS_LINE.findall(document.source(Span(0, opening_end)))
        for section in document.records:
            if section.key == "loop state":
                words += _STATUS_LINE.findall(document.source(section.body))
        for comment in find_data_comments(document, "loop"):
            # The JSON isn't loaded, since a damaged record claims it too.
            if '"status": "ACCEPTED"' in comment.json:
                words.append("accepted")
    return set(map(str.lower, words))
