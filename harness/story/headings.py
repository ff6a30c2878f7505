"""Reduce a heading to the key by which it is recognised, in whatever language it is written."""

import html
import re
import unicodedata
from functools import cache

from harness.data_files import read_sections

# What a heading's number, such as `2.1`, leaves at the start of its key.
_NUMBER_IN_KEY = r"(?:\d+ ){0,3}"
_WORD = re.compile(r"[^\W_]+")

# A number at either end of a title: "2.1 ", "三、".
_NUMBER = re.compile(r"^[\W\d_]*(?:[一二三四五六七八九十]{1,2}[、.])?|[\W\d_]+$")
# What parts a heading from a remark, or from itself in a second language.
_BEFORE_A_REMARK = re.compile(r"[(（/|]| [-–—] ")


def key_of(title: str) -> str:
    """Return a title's words alone, in lower case: `**Approach & Plan:**` is `approach plan`."""
    return " ".join(_WORD.findall(html.unescape(title).casefold()))


def english_key(title: str) -> str:
    """Return the key of a title or, if `headings.txt` lists it, that of the English title."""
    first, *others = _BEFORE_A_REMARK.split(title[:200], maxsplit=1)
    english = _english_titles().get(_folded(_NUMBER.sub("", first)))
    if english:
        return english
    if others and not first.isascii() and _folded(others[0]) in _english_titles():
        return _english_titles()[_folded(others[0])]
    return key_of(title)


def key_pattern(keys: str) -> re.Pattern[str]:
    """Return a pattern for the keys that a regex describes, with or without a number before them."""
    return re.compile(f"{_NUMBER_IN_KEY}(?:{keys})")


@cache
def _english_titles() -> dict[str, str]:
    titles = {}
    for english, listed in read_sections(__file__, "headings.txt").items():
        for title in (english, *re.split(r", |\n", listed)):
            titles[_folded(title)] = english
    return titles


def _folded(title: str) -> str:
    """Return a title's letters alone, in lower case and without accents."""
    return "".join(_WORD.findall(unicodedata.normalize("NFKD", title.casefold())))
