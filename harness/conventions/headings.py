"""Find the heading that a name such as `§10`, `#error-handling` or `## Logging` means."""

import html
import re
from collections.abc import Sequence

_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_OWN_ANCHOR = re.compile(r"\s*\{#([\w-]+)\}\s*$")
_NUMBERED = re.compile(r"[\s#*_`§]*(?:section\s+)?(\d+(?:\.\d+)*)(?!\w)(.*)", re.IGNORECASE | re.DOTALL)


def without_links(text: str) -> str:
    return _LINK.sub(r"\1", text)


def named(name: str, titles: Sequence[str]) -> list[int]:
    """The indexes of the titles that fit a name best. Case and punctuation don't count."""
    wanted = _letters(name)
    if not wanted:
        return []
    number, words = _split(name)
    if number and not words:
        return [index for index, title in enumerate(titles) if _split(title)[0] == number]
    exact = [index for index, title in enumerate(titles) if wanted in _spellings(title)]
    return exact or [index for index, title in enumerate(titles) if _split(title)[1] == wanted]


def _spellings(title: str) -> list[str]:
    return [_letters(title), *map(_letters, _OWN_ANCHOR.findall(title))]


def _split(title: str) -> tuple[str, str]:
    """A title's number, if it has one, and the letters of the rest."""
    found = _NUMBERED.match(title)
    return (found[1], _letters(found[2])) if found else ("", _letters(title))


def _letters(title: str) -> str:
    return re.sub(r"[\W_]+", "", html.unescape(without_links(_OWN_ANCHOR.sub("", title))).casefold())
