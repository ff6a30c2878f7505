"""Find the JSON object in an agent's reply, which may be fenced or amid prose, and hold it to a type."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from harness.agents.messages import UnusableReply

Shape = TypeVar("Shape")

_OPENING = re.compile(r'\{\s*"')
_MOST_FALSE_STARTS = 1000


def read_json(text: str, shape: type[Shape], keys: Collection[str]) -> Shape:
    """The last object that has any of `keys`. If that one is broken, an earlier one doesn't stand in."""
    import msgspec

    found = [each for each in _objects(text, keys) if isinstance(each, str) or each.keys() & set(keys)]
    if not found:
        raise UnusableReply(f"it holds no JSON object with {' or '.join(f'`{key}`' for key in keys)}")
    if isinstance(found[-1], str):
        raise UnusableReply(f"its JSON is broken: {found[-1]}")
    try:
        return msgspec.convert(found[-1], shape)
    except msgspec.ValidationError as error:
        raise UnusableReply(str(error)) from None


def _objects(text: str, keys: Collection[str]) -> Iterator[dict[str, Any] | str]:
    """Each outermost object, and the error of each that began as a reply and doesn't parse."""
    decoder = json.JSONDecoder(strict=False)
    position = false_starts = 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
            yield value
        except (ValueError, RecursionError) as error:
            position = max(getattr(error, "pos", 0), opening.end())
            false_starts += 1
            if false_starts > _MOST_FALSE_STARTS:
                yield "too much of the text only looks like JSON"
                return
            if any(f'"{key}"' in text[opening.start() : position] for key in keys):
                yield str(error)
