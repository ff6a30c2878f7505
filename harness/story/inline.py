"""Code spans, comments and emphasis within Markdown text, each found in time in line with its length."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

_BACKTICKS = re.compile(r"`+")
# Stars or underscores that open or close emphasis, but not those in `snake_case` or `src/*.py`.
_EMPHASIS = re.compile(r"(?<![\w*/.])[*_]{1,3}(?=[^\s*_/.])|(?<=[^\s*_/])[*_]{1,3}(?![\w*/]|\.\w)")
_MARKUP_CHARACTER = re.compile(r"[*_\[\\]")
_LINK = re.compile(r"\[([^\[\]]{0,300})\]\([^()\s]{0,500}\)")
_ESCAPED_PUNCTUATION = re.compile(r"\\([!-/:-@\[-`{-~])")
_QUOTATION = r""""[^"]*"|“[^“”]*”|(?<!\w)'[^']*'(?!\w)"""
_EMOJI_SELECTOR = "\ufe0f"

MARKER = re.compile(r"[ \t>]*(?:(?:[-*+•]|\d{1,9}[.)])(?:\s+|$))?(?:\[[ xX~/-]?\](?:\s+|$))?")
"""What opens a line of a list: its indent, bullet or number, and check box."""
BOX = re.compile(r"^([\s>]*(?:[-*+]|\d+[.)])\s+)\[[ xX]\]")
"""A list item's check box, after all that leads up to it."""


class _CodeSpan(NamedTuple):
    start: int
    end: int
    """Where it starts and ends in the text, with its backticks."""
    content: str


def unwrapped(text: str, separator: str = " ") -> str:
    """Return text on one line, without its blank lines and indentation. Spaces within a line stay."""
    return separator.join(filter(None, map(str.strip, text.split("\n"))))


def without_marker(line: str) -> str:
    """Return a line without its indent, bullet or number, and check box."""
    return MARKER.sub("", line, count=1)


def _code_spans(text: str) -> Iterator[_CodeSpan]:
    """Yield each code span. A run of backticks is closed by the next run of the same length."""
    runs = [found.span() for found in _BACKTICKS.finditer(text)]
    starts_by_length: defaultdict[int, deque[int]] = defaultdict(deque)
    for start, end in runs:
        starts_by_length[end - start].append(start)
    position = 0
    for start, end in runs:
        closers = starts_by_length[end - start]
        closers.popleft()
        is_escaped = text[start - 1 : start] == "\\"
        if start >= position and closers and not is_escaped:
            position = closers[0] + end - start
            content = re.sub(r"\n[ \t]*+", " ", text[end : closers[0]])
            yield _CodeSpan(start, position, content.strip())


def split_code_spans(text: str) -> list[str]:
    """Split text into prose and code in turn: the odd items are the contents of code spans."""
    if "`" not in text:
        return [text]
    has_only_simple_spans = (
        "``" not in text and "\\`" not in text and "\n" not in text and text.count("`") % 2 == 0
    )
    if has_only_simple_spans:
        found = text.split("`")
        found[1::2] = map(str.strip, found[1::2])
        return found
    found = []
    position = 0
    for span in _code_spans(text):
        found += [text[position : span.start], span.content]
        position = span.end
    return [*found, text[position:]]


def code_in(text: str) -> list[str]:
    """Return the content of each code span."""
    return split_code_spans(text)[1::2]


def first_code_in(text: str) -> str:
    """Return the content of the first code span, or "" if there is none."""
    return next(iter(code_in(text)), "")


def outside_code(text: str) -> str:
    """Return text of the same length, with each code span overwritten by underscores."""
    if "`" not in text:
        return text
    pieces = []
    position = 0
    for span in _code_spans(text):
        pieces += [text[position : span.start], "_" * (span.end - span.start)]
        position = span.end
    return "".join([*pieces, text[position:]])


def with_literals(text: str, also: str = "") -> tuple[str, list[str]]:
    """Return the words in lower case, with `§` for each code span and quotation, and what those held.

    `also` is a pattern for further text to take as it stands.
    """
    literal_pattern = f"({_QUOTATION}|{also})" if also else f"({_QUOTATION})"
    words = []
    literals = []
    for index, piece in enumerate(split_code_spans(text)):
        if index % 2:
            words.append("§")
            literals.append(piece)
            continue
        for position, part in enumerate(re.split(literal_pattern, piece)):
            if position % 2:
                words.append("§")
                literals.append(part[1:-1] if part[0] in "`\"'“" else part)
            else:
                words.append(plain(part).replace("§", "#"))
    sentence = "".join(words).replace(_EMOJI_SELECTOR, "").lower()
    return " ".join(sentence.split()), literals


def plain(prose: str) -> str:
    """Return text without emphasis, link targets and escapes."""
    if not _MARKUP_CHARACTER.search(prose):
        return prose
    return unescaped(_EMPHASIS.sub("", _LINK.sub(r"\1", prose)))


def unescaped(text: str) -> str:
    """Return text without the backslashes that escape punctuation in Markdown."""
    return _ESCAPED_PUNCTUATION.sub(r"\1", text)


def without_comments(text: str, *, raw_html: bool = False) -> str:
    """Remove HTML comments but keep their line ends. In raw HTML, one that is left open hides the rest."""
    if "<!--" not in text:
        return text
    spans = deque(_code_spans(text))
    kept = []
    kept_until = 0
    start = text.find("<!--")
    while start >= 0:
        # Drop the code spans that end before this comment, or that began inside the last one.
        while spans and (spans[0].end <= start or spans[0].start < kept_until):
            spans.popleft()
        if spans and spans[0].start < start:
            start = text.find("<!--", spans[0].end)
            continue
        closer = text.find("-->", start + 2)
        if closer >= 0:
            end = closer + 3
        elif raw_html:
            end = len(text)
        else:
            break
        kept += [text[kept_until:start], "\n" * text.count("\n", start, end)]
        kept_until = end
        start = text.find("<!--", end)
    return "".join([*kept, text[kept_until:]])
