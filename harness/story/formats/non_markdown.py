"""What the plans that aren't Markdown share. Each is the one source of its companion's document."""

import json
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from harness.errors import InputError, Problem
from harness.story.document import Document
from harness.story.model import Requirement, Scope, Story
from harness.story.requirements import numbered


def json_in(document: Document) -> Any:
    """Return the JSON of a companion's plan, or None if the plan is no JSON file."""
    if len(document.sources) != 1 or not document.sources[0].name.lower().endswith(".json"):
        return None
    try:
        return json.loads(document.sources[0].text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            Problem(f"not valid JSON: {error}", document.name, getattr(error, "lineno", 1))
        ) from None


def objects_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts_in(value: Any) -> list[str]:
    """Return a text, or the texts in a list."""
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def line_of(text: str, document: Document) -> int:
    """Return the first line of the plan that has a string, or 1."""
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
    return Story(document, dialect, stem, title or stem, goal, numbered(requirements, ()), Scope(), (), ())
