"""What the plans in JSON and Gherkin share.

Records can't be written into such a plan. They go into a companion in Markdown, which is the story's
document, and the plan is that document's only source.
"""

import json
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from harness.errors import InputError, Problem
from harness.story.document import Document
from harness.story.model import LeftOut, Requirement, Scope, Story
from harness.story.requirements import numbered

JsonObject = dict[str, Any]


def only_source(document: Document, suffix: str) -> Document | None:
    """Return a companion's plan, if it is one file with this suffix."""
    if len(document.sources) == 1 and document.sources[0].name.lower().endswith(suffix):
        return document.sources[0]
    return None


def json_in(document: Document) -> Any:
    """Return the JSON of a companion's plan, or None if the plan is no JSON file."""
    source = only_source(document, ".json")
    if source is None:
        return None
    try:
        return json.loads(source.text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise InputError(Problem(f"not valid JSON: {error}", document.name, line)) from None


def objects_in(value: Any) -> list[JsonObject]:
    """Return the objects in a list. Any other value has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def texts_in(value: Any) -> list[str]:
    """Return a text, or the texts in a list, leaving out those that are blank."""
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def first_text(*values: Any) -> str:
    """Return the first of these values that is text and isn't blank, or else ""."""
    return next(iter(texts_in(list(values))), "")


def left_out_task(title: str, document: Document) -> LeftOut:
    """Return the record of a task in a companion's plan that gave no requirement."""
    return LeftOut("task", line_of(title, document), title)


def line_of(text: str, document: Document) -> int:
    """Return the first line of a companion's plan that has this JSON string, or 1."""
    source = document.sources[0].text
    for escapes in (False, True):
        offset = source.find(json.dumps(text, ensure_ascii=escapes)[1:-1])
        if offset >= 0:
            return source.count("\n", 0, offset) + 1
    return 1


def story_of(
    document: Document, dialect: str, title: str, goal: str, requirements: Iterable[Requirement]
) -> Story:
    """Return the story of a plan that has only requirements."""
    stem = PurePosixPath(document.name).stem
    return Story(
        document=document,
        dialect=dialect,
        id=stem,
        title=title or stem,
        goal=goal,
        requirements=numbered(requirements, ()),
        scope=Scope(),
        criteria=(),
        contract=(),
    )
