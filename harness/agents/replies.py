"""Find the JSON object in an agent's reply, which may be fenced or amid prose, and hold it to a type.

The last reply counts. If it is broken or cut short, neither an earlier one nor a part of it stands in.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NoReturn, TypeVar

from harness.agents.messages import UnusableReply

Wanted = TypeVar("Wanted")

_OPENING = r"""\{\s*+(?:["']|\w++\s*+:|\Z)"""
# A string, a nested object's opening, a brace that starts a line (so, a new object), any other brace.
_TOKEN = r'"(?:[^"\\\n]|\\.){0,2000}+"|(?:(?<="):|[\[,])\s*+\{|\n\{|[{}]'
_LAST_SCRAP = r"[^\s{}]*+\s*+\Z"
_MOST_FALSE_STARTS = 1000


def read_json(text: str, shape: type[Wanted], keys: Collection[str]) -> Wanted:
    """The last outermost object that has any of `keys`."""
    import msgspec

    names = "|".join(map(re.escape, keys))
    wanted = " or ".join(f"`{key}`" for key in keys)
    last: dict[str, Any] | str = f"it holds no JSON object with {wanted}"
    last_end = 0
    for start, end, found in _objects(text):
        if isinstance(found, dict):
            is_reply = not found.keys().isdisjoint(keys)
        else:
            is_reply = end > len(text) or bool(re.search(rf"""\b(?:{names})["':]""", text[start:end]))
        if is_reply:
            last, last_end = found, end
    if isinstance(last, str):
        raise UnusableReply(last)
    if re.search(rf'"(?:{names})"\s*:', text[last_end:]):
        raise UnusableReply(f"its last reply is not a JSON object with {wanted} at the top")
    try:
        return msgspec.convert(last, shape)
    except msgspec.ValidationError as error:
        raise UnusableReply(str(error)) from None


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any] | str]]:
    """The start and end of each outermost object, with its value or with why it has none."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_unambiguous, parse_constant=_no_constant)
    opening, end, false_starts = re.compile(_OPENING), 0, 0
    while found := opening.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
            # An escape can spell half a surrogate pair, which no file could hold.
            if "\\u" in text[found.start() : end]:
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError) as error:
            value, end = f"its JSON is broken: {error}", _end_of_broken(text, found.start(), error)
            false_starts += 1
        if false_starts > _MOST_FALSE_STARTS:
            raise UnusableReply("too much of it only looks like JSON")
        yield found.start(), end, value


def _end_of_broken(text: str, start: int, error: Exception) -> int:
    """At its closing brace or where a new object begins; past the text's end if it was cut short."""
    if isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or re.compile(_LAST_SCRAP).match(text, error.pos)
    ):
        return len(text) + 1
    depth = 0
    for token in re.compile(_TOKEN).finditer(text, start):
        if token[0] == "\n{":
            return token.start()
        depth += {"{": 1, "}": -1}.get(token[0][-1], 0)
        if depth == 0:
            return token.end()
    return len(text) + 1


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    for key, value in pairs:
        if fields[key] != value:
            raise ValueError(f"`{key}` has two values")
    return fields


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")
