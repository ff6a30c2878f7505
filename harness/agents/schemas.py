"""Fit a reply's JSON Schema to what providers accept. One that can't be fitted is left to the prompt."""

from collections.abc import Callable, Mapping
from typing import Any

Schema = Mapping[str, Any]

_STRICT_KEYWORDS = ("type", "description", "enum", "anyOf", "items", "properties")
_ENUM_TYPES = {str: "string", int: "integer", type(None): "null"}


class _Unfit(Exception):
    """The schema says something that the provider's dialect can't."""


def inlined(schema: Schema | None) -> Schema | None:
    """With no `$ref`, and an object at the top: the input of a tool."""
    if schema is None:
        return None

    def expand(node: Schema) -> Schema:
        named = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        return _children({k: v for k, v in {**named, **node}.items() if k not in ("$ref", "$defs")}, expand)

    try:
        whole = expand(schema)
    except RecursionError:
        return None
    return whole if whole.get("type") == "object" else None


def strict(schema: Schema | None) -> Schema | None:
    """For OpenAI's structured outputs: every field typed and required, and no others."""
    whole = inlined(schema)
    try:
        return whole and _closed(whole)
    except _Unfit:
        return None


def _closed(node: Schema) -> Schema:
    kept = _children({key: node[key] for key in _STRICT_KEYWORDS if key in node}, _closed)
    if "enum" in kept and "type" not in kept:
        kinds = sorted({_ENUM_TYPES[type(value)] for value in kept["enum"]})
        kept["type"] = kinds[0] if len(kinds) == 1 else kinds
    if not kept.keys() & {"type", "anyOf"}:
        raise _Unfit
    if kept.get("type") == "array" and not kept.get("items"):
        raise _Unfit
    if kept.get("type") != "object":
        return kept
    if not kept.get("properties"):
        raise _Unfit
    return {**kept, "required": list(kept["properties"]), "additionalProperties": False}


def _children(node: dict[str, Any], change: Callable[[Schema], Schema]) -> dict[str, Any]:
    for key, value in node.items():
        if key == "properties":
            node[key] = {name: change(each) for name, each in value.items()}
        elif key in ("anyOf", "prefixItems"):
            node[key] = [change(each) for each in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            node[key] = change(value)
    return node
