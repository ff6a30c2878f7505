"""Decide whether a reviewer's citation is true. Its spelling may vary; its words may not."""

import html
import posixpath
import re
from collections.abc import Sequence

from harness.conventions.headings import named, without_links
from harness.conventions.model import Doc, Passage
from harness.results import Citation

_SHORTEST_QUOTE = 8
"""In letters. A shorter one could be found in any doc, so it counts only as a whole sentence."""

_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--", "*_`\\")


def verify_citation(docs: Sequence[Doc], doc: str, section: str, quote: str) -> tuple[Doc, Citation] | None:
    """The doc that bears the citation out. Words that the identity doc has too rest on the identity doc."""
    loaded = [each for each in docs if each.path == _path(doc)]
    words = _plain(quote).strip("\"'")
    for each in loaded:
        for passage in _passages(each, section):
            if _is_quoted(words, passage.text):
                identity = (other for other in loaded if other.is_identity and words in _plain(other.text))
                return next(identity, each), Citation(each.path, passage.title, " ".join(quote.split()))
    return None


def _path(doc: str) -> str:
    """A path, from a path or a label."""
    name = re.sub(r"\s*§.*|(?<=\w)#[^/.]*$", "", doc.strip().strip("`"))
    return posixpath.normpath(name.removeprefix("{project}/"))


def _passages(doc: Doc, section: str) -> list[Passage]:
    titles = [passage.title for passage in doc.passages]
    innermost = re.split(r"\s[>›»/→]\s", section)[-1]
    found = named(section.strip() or posixpath.basename(doc.path), titles) or named(innermost, titles)
    return [doc.passages[index] for index in found]


def _is_quoted(words: str, text: str) -> bool:
    if len(words.split()) < 2 or words not in _plain(text):
        return False
    if sum(map(str.isalnum, words)) >= _SHORTEST_QUOTE:
        return True
    sentences = (_plain(each).strip("-+ ") for each in re.split(r"[.!;\n]", text))
    return words.rstrip(".!;") in sentences


def _plain(text: str) -> str:
    """The words as a reader sees them."""
    unquoted = re.sub(r"(?m)^[ \t>]+", " ", text)
    return " ".join(html.unescape(without_links(unquoted)).translate(_TYPOGRAPHY).split())
