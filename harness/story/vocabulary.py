"""Look up the lists of English words and phrases in `vocabulary.txt`."""

import re
from functools import cache

from harness.data_files import read_sections
from harness.shell.programs import Words, task_words


@cache
def phrases(name: str) -> tuple[str, ...]:
    """Return the phrases of the list with this name."""
    return tuple(re.split(r", |\n", read_sections(__file__, "vocabulary.txt")[name]))


@cache
def any_of(name: str) -> str:
    """Return a pattern that matches any phrase of the list, for use in a larger pattern."""
    return f"(?:{'|'.join(phrases(name))})"


def has_any(name: str, text: str) -> bool:
    """Return whether the text has a phrase of the list, as whole words."""
    return _as_whole_words(name).search(text) is not None


def has_test_task(words: Words) -> bool:
    """Return whether a command's program or task is named like one that runs tests."""
    return has_any("test_tasks", " ".join(task_words(words)))


@cache
def _as_whole_words(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(name)}\b")
