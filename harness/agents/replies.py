"""Find the JSON object in an agent's reply, which may be fenced or amid prose, and convert it to a type.

Of several answers the last one counts. If it is broken or cut short, neither an earlier one nor a part of it
stands in.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from harness.agents.messages import UnusableReply

Shape = TypeVar("Shape")

# A brace that was meant to open an object: a quote, a bare key or the end of the text follows it.
_OBJECT_START = r"""\{\s*+(?:["']|\w++\s*+:|\Z)"""
# A string, a nested object's opening, a brace that starts a line (so, a new object), or any other brace.
_STRING_OR_BRACE = r'"(?:[^"\\\n]|\\.){0,2000}+"|(?:(?<="):|[\[,])\s*+\{|\n\{|[{}]'
# At most one word, with no brace in it, before the end of the text.
_LAST_WORD = r"[^\s{}]*+\s*+\Z"
_MAX_BROKEN_OBJECTS = 1000


@dataclass(frozen=True)
class _Object:
    """Text in a reply that is a JSON object, or was meant to be one."""

    start: int
    end: int
    """Past the end of the reply, if the object was cut short."""
    fields: dict[str, Any] | None = None
    error: str = ""
    """Why it has no fields."""


def read_json(text: str, shape: type[Shape], keys: Collection[str]) -> Shape:
    """Return the last outermost object that has any of `keys`, as a `shape`, or raise UnusableReply."""
    import msgspec

    any_key = "|".join(map(re.escape, keys))
    key_names = " or ".join(f"`{key}`" for key in keys)
    answer = None
    for found in _outermost_objects(text):
        if found.fields is not None:
            is_answer = not found.fields.keys().isdisjoint(keys)
        else:
            names_a_key = re.search(rf"""\b(?:{any_key})["':]""", text[found.start : found.end])
            is_answer = found.end > len(text) or names_a_key is not None
        if is_answer:
            answer = found

    if answer is None:
        raise UnusableReply(f"it holds no JSON object with {key_names}")
    if answer.fields is None:
        raise UnusableReply(f"its JSON is broken: {answer.error}")
    if re.search(rf'"(?:{any_key})"\s*:', text[answer.end :]):
        raise UnusableReply(f"its last reply is not a JSON object with {key_names} at the top")
    try:
        return msgspec.convert(answer.fields, shape)
    except msgspec.ValidationError as error:
        raise UnusableReply(str(error)) from None


def _outermost_objects(text: str) -> Iterator[_Object]:
    """Yield each object that is in no other, whether or not it can be read."""
    decoder = json.JSONDecoder(
        strict=False, object_pairs_hook=_refuse_conflicting_keys, parse_constant=_refuse_constant
    )
    object_start = re.compile(_OBJECT_START)
    end = 0
    broken_count = 0
    while match := object_start.search(text, end):
        start = match.start()
        try:
            fields, end = decoder.raw_decode(text, start)
            # An escape can spell half a surrogate pair, which no file could hold.
            if "\\u" in text[start:end]:
                fields = json.loads(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError) as error:
            broken_count += 1
            if broken_count > _MAX_BROKEN_OBJECTS:
                raise UnusableReply("too much of it only looks like JSON") from None
            end = _end_of_broken_object(text, start, error)
            yield _Object(start, end, error=str(error))
        else:
            yield _Object(start, end, fields)


def _end_of_broken_object(text: str, start: int, error: Exception) -> int:
    """Return the end of its closing brace, or the start of the next object.

    For an object that was cut short, return a position past the end of the text.
    """
    past_the_end = len(text) + 1
    if isinstance(error, json.JSONDecodeError):
        is_at_last_word = re.compile(_LAST_WORD).match(text, error.pos)
        if is_at_last_word or error.msg.startswith("Unterminated"):
            return past_the_end
    depth = 0
    for token in re.compile(_STRING_OR_BRACE).finditer(text, start):
        if token[0] == "\n{":
            return token.start()
        if token[0].endswith("{"):
            depth += 1
        elif token[0] == "}":
            depth -= 1
        if depth == 0:
            return token.end()
    return past_the_end


def _refuse_conflicting_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, unless it gives one key two different values."""
    fields = dict(pairs)
    for key, value in pairs:
        if fields[key] != value:
            raise ValueError(f"`{key}` has two values")
    return fields


def _refuse_constant(name: str) -> NoReturn:
    """Refuse `NaN` and `Infinity`, which Python's decoder would accept."""
    raise ValueError(f"{name} is not a JSON number")
