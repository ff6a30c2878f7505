"""Keep an agent's JSON off the terminal. It is for the tool, which shows what comes of it."""

import re

_OPENS = re.compile(r'\{\s*"[^"]*"\s*:|\[\s*\{\s*"|^\s*[{\[]\s*$')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class JsonFilter:
    """A filter of the lines of one call."""

    def __init__(self, is_reply_json: bool) -> None:
        """If the reply is JSON, it is hidden wherever it starts. Otherwise only lines of it are."""
        self._is_reply_json = is_reply_json
        self._depth = 0

    def __call__(self, line: str) -> str | None:
        """Return what may be shown of a line, or None."""
        start = 0
        if not self._depth:
            opening = _OPENS.search(line) if self._is_reply_json else _OPENS.match(line)
            if opening is None:
                return None if self._is_reply_json and line.strip() in ("```", "```json") else line
            start = opening.start()
        structure = _STRING.sub("", line[start:])
        self._depth += sum(map(structure.count, "{[")) - sum(map(structure.count, "}]"))
        if self._depth < 0 or line.endswith("…"):  # A line that was cut short has lost its closing brackets.
            self._depth = 0
        return line[:start].rstrip() or None
