"""Keep the JSON in an agent's output off the terminal. enso reads it, and shows the result instead."""

import re

# An object with its first key, a list with its first object, or a bracket on a line of its own.
_START_OF_JSON = re.compile(r'\{\s*"[^"]*"\s*:|\[\s*\{\s*"|^\s*[{\[]\s*$')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_FENCES = ("```", "```json")


class JsonFilter:
    """Hides the JSON in the lines of one call, which it must be given in order."""

    def __init__(self, is_reply_json: bool) -> None:
        """If the reply is to be JSON, hide it wherever it starts. Otherwise hide only what starts a line."""
        self._is_reply_json = is_reply_json
        self._open_brackets = 0

    def visible_part(self, line: str) -> str | None:
        """Return what may be shown of a line, or None if the whole line is hidden."""
        if self._open_brackets:
            self._count_brackets(line)
            return None
        if self._is_reply_json and line.strip() in _FENCES:
            return None
        opening = _START_OF_JSON.search(line) if self._is_reply_json else _START_OF_JSON.match(line)
        if opening is None:
            return line
        self._count_brackets(line[opening.start() :])
        return line[: opening.start()].rstrip() or None

    def _count_brackets(self, json_text: str) -> None:
        structure = _STRING.sub("", json_text)
        self._open_brackets += structure.count("{") + structure.count("[")
        self._open_brackets -= structure.count("}") + structure.count("]")
        was_cut_short = json_text.endswith("…")  # Such a line has lost its closing brackets.
        if self._open_brackets < 0 or was_cut_short:
            self._open_brackets = 0
