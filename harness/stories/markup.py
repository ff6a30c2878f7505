"""Put text from commands, agents and people into a story so that it stays text.

Nothing that these functions return can open a heading, a list item, a table cell or a comment.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from harness.stories.document import Document, Span
from harness.text import excerpt, one_line, printable

_INLINE_MARKUP = re.compile(
    r"(?P<code>(?<!`)`[^`|<\\]+`(?!`))|[\\`*\[\]<>|&~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?P<number>^\d+)[.)]"
)
_HIDDEN = re.compile(r"<!-- enso:(\w+) (\{.*\}) -->")


def inline(text: str, limit: int = 300) -> str:
    """One line, for a sentence or a table cell."""
    return _INLINE_MARKUP.sub(_escaped, one_line(text, limit))


def code(text: str, limit: int = 300) -> str:
    """One line in a code span. Not for table cells, where a `|` inside it would still split the cell."""
    line = one_line(text, limit)
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def quoted(text: str, limit: int = 4000) -> str:
    """Many lines, as they are. The fence is quoted so that even `grep '^##'` finds no heading in it."""
    body = excerpt(printable(text).strip("\n"), limit)
    fence = "`" * max(3, _longest_ticks(body) + 1)
    return "".join(f"> {line}".rstrip() + "\n" for line in (f"{fence}text", *body.split("\n"), fence))


def unquoted(block: str) -> str:
    """The text of a block that `quoted` made."""
    return "\n".join(line[2:] for line in block.strip("\n").split("\n")[1:-1])


def row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(inline(str(cell)) for cell in cells)} |\n"


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return f"| {' | '.join(header)} |\n{'|---' * len(header)}|\n" + "".join(map(row, rows))


def hidden(kind: str, data: dict[str, Any]) -> str:
    """Data for the tool to read back: one line of JSON in a comment."""
    text = re.sub(r"[<>#|]|-(?=-)", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(data))
    return f"<!-- enso:{kind} {text} -->\n"


def find_hidden(document: Document, kind: str, within: Span | None = None) -> list[tuple[int, str]]:
    """The index and JSON of each line that `hidden` made. One inside a fence or a quote is only text."""
    if f"<!-- enso:{kind} " not in document.text:
        return []
    blocks = (each for each in document.tokens if each.type == "html_block" and each.level == 0)
    found = ((each.map[0], _HIDDEN.fullmatch(each.content.strip())) for each in blocks if each.map)
    return [(at, hit[2]) for at, hit in found if hit and hit[1] == kind and (within is None or at in within)]


def _escaped(markup: re.Match[str]) -> str:
    """A plain code span is harmless, and reads better left as it is."""
    return markup["code"] or f"{markup['number'] or ''}\\{markup[0][-1]}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
