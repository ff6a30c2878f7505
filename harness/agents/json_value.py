"""Read JSON that an agent's CLI printed, without trusting its shape."""

from typing import Any


class JsonValue:
    """A JSON value in which a missing or mistyped field reads as empty.

    A path names a field by its keys, joined with dots: `event.text("error.message")`.
    """

    def __init__(self, value: Any) -> None:
        self.value = value

    def __getitem__(self, path: str) -> "JsonValue":
        value = self.value
        for key in path.split("."):
            if not isinstance(value, dict):
                return JsonValue(None)
            value = value.get(key)
        return JsonValue(value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def has(self, *keys: str) -> bool:
        """Return whether this is an object with any of these keys."""
        return isinstance(self.value, dict) and not self.value.keys().isdisjoint(keys)

    def unwrap(self, key: str) -> "JsonValue":
        """Return the field, or this whole value if the field is empty, as when a CLI left a wrapper out."""
        if self[key]:
            return self[key]
        return self

    def children(self) -> list["JsonValue"]:
        """Return the items of a list, or the values of an object."""
        if isinstance(self.value, dict):
            return list(map(JsonValue, self.value.values()))
        if isinstance(self.value, list):
            return list(map(JsonValue, self.value))
        return []

    def mapping(self) -> dict[str, Any]:
        """Return the value if it is an object, and else an empty one."""
        return self.value if isinstance(self.value, dict) else {}

    def texts(self) -> list[str]:
        """Return the strings in a list."""
        if not isinstance(self.value, list):
            return []
        return [item for item in self.value if isinstance(item, str)]

    def texts_by_key(self) -> dict[str, str]:
        """Return the values of an object as text."""
        return {key: str(value) for key, value in self.mapping().items()}

    def text(self, *paths: str, default: str = "") -> str:
        """Return the first of these fields that holds some text."""
        for path in paths:
            value = self[path].value
            if isinstance(value, str) and value:
                return value
        return default

    def number(self, path: str) -> float | None:
        """Return the field if it is an amount: a number that is neither negative nor too large to add up."""
        value: float = self[path].value
        if type(value) in (int, float) and 0 <= value < 2**53:
            return value
        return None

    def total(self, *paths: str) -> int:
        """Return the sum of those of these fields that are amounts."""
        total: float = 0
        for path in paths:
            amount = self.number(path)
            if amount is not None:
                total += amount
        return int(total)


def message_text(message: JsonValue) -> str:
    """Return the text of a model's message, whose `content` is a string or a list of blocks."""
    texts = []
    for block in message["content"].children():
        if block.text("text"):
            texts.append(block.text("text"))
    return message.text("content", default="\n".join(texts))
