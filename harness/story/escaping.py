"""Put text from commands, agents and people into a story so that it stays text.

Nothing that these functions return can open a heading, a list item, a table cell or a comment.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest

from harness.text import backticks, excerpt, one_line, printable

MOST_ROWS = 60
"""How many rows or items a table or a list in a story shows."""

_INLINE_MARKUP = re.compile(
    r"(?P<code>(?<!`)`[^`|<\\]+`(?!`))"  # a plain code span
    r"|[\\`*\[\]<>|&~#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore that isn't inside a word
    r"|^[-+=]|^\d+[.)]"  # what would open a list, or underline a heading
)


def inline(text: str, limit: int = 300) -> str:
    """Return text as one escaped line, for a sentence or a table cell."""
    return _INLINE_MARKUP.sub(_escape, one_line(text, limit))


def code(text: str, limit: int = 300) -> str:
    """Return text as one line in a code span. It isn't for table cells, which a `|` in it would split."""
    return code_span(one_line(text, limit))


def code_span(line: str) -> str:
    """Return a line in a code span. Unlike `code`, this keeps runs of spaces, which a command may need."""
    if line and "`" not in line:
        return f"`{line}`"
    ticks = backticks(line)
    return f"{ticks} {line} {ticks}"


def quoted(text: str, limit: int = 4000) -> str:
    """Return lines as they are, in a fence. It is quoted, so that even `grep '^##'` finds no heading."""
    body = excerpt(printable(text).strip("\n"), limit)
    fence = backticks(body, 3)
    lines = [f"{fence}text", *body.split("\n"), fence]
    return "".join(f"> {line}".rstrip() + "\n" for line in lines)


def unquoted(block: str) -> str:
    """Return the text of a block that `quoted` made."""
    inside_fence = block.strip("\n").split("\n")[1:-1]
    return "\n".join(line[2:] for line in inside_fence)


def fields(values: Mapping[str, object]) -> str:
    """Return a `**Name:** value` line for each value. The values must be safe already."""
    return "".join(f"**{name}:** {value}\n" for name, value in values.items())


def items(texts: Sequence[str], escape: Callable[[str], str]) -> list[str]:
    """Return the lines of a bullet list. Beyond `MOST_ROWS`, the texts are only counted."""
    lines = [f"- {escape(text)}" for text in texts[:MOST_ROWS]]
    if len(texts) > MOST_ROWS:
        lines.append(f"- and {len(texts) - MOST_ROWS:,} more")
    return lines


def row(cells: Iterable[object]) -> str:
    """Return one line of a table, with its cells escaped."""
    escaped = " | ".join(inline(str(cell)) for cell in cells)
    return f"| {escaped} |\n"


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a table. Its rows are escaped, and its header must be safe already."""
    titles = f"| {' | '.join(header)} |\n"
    rule = "|---" * len(header) + "|\n"
    return aligned(titles + rule + "".join(map(row, rows)))


def aligned(table: str) -> str:
    """Return a table with its columns padded, as formatters such as prettier want it."""
    header, _rule, *body = map(_cells_of, table.strip().split("\n"))
    widths = []
    for column in zip_longest(header, *body, fillvalue=""):
        widths.append(max(3, *map(_width_of, column)))
    rule = ["-" * width for width in widths]
    lines = []
    for cells in (header, rule, *body):
        lines.append(f"| {' | '.join(map(_padded, cells, widths))} |\n")
    return "".join(lines)


def _cells_of(line: str) -> list[str]:
    """Return the cells between the outer bars of a table's line."""
    cells = re.split(r"(?<!\\)\|", line.strip())[1:-1]
    return [cell.strip() for cell in cells]


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - _width_of(cell))


def _width_of(text: str) -> int:
    """Return how many columns text takes. Most East Asian characters take two."""
    visible = [character for character in text if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def _escape(markup: re.Match[str]) -> str:
    """Put a backslash before the markup character. A plain code span is harmless, and is left as it is."""
    if markup["code"]:
        return markup["code"]
    return f"{markup[0][:-1]}\\{markup[0][-1]}"
