"""Search files for a rule's regex. A search that runs away is stopped."""

import math
import re
import time
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from harness.conventions.model import Kind, Rule
from harness.errors import CouldNotRun, Problem

if TYPE_CHECKING:
    import regex

    from harness.conventions.sources import SourceFile

MOST_SECONDS = 5.0
"""For one regex on one file."""

_MOST_REPEATS = 200_000
"""Compiling unrolls every counted repeat, with no time limit, at some 300 bytes each."""


def complaint(rule: Rule) -> str | None:
    import regex

    groups, others = (re.findall(rf"{last}\{{(\d{{1,20}})", rule.value) for last in (r"\)", r"[^)]"))
    if math.prod(int(each) or 1 for each in groups) * max([1, *map(int, others)]) > _MOST_REPEATS:
        return f"the regex asks for over {_MOST_REPEATS:,} repeats; use smaller counts, or `+`"
    try:
        _compiled(rule.value)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        return f"the regex is not valid ({error}); correct it, or escape what is meant literally"
    return None


def spans(rule: Rule, file: "SourceFile", timeout: float) -> list[tuple[int, int]]:
    """Where the regex matches. For `require`, only the first place."""
    seconds = min(timeout, MOST_SECONDS)
    found = _search(rule, file.text, time.monotonic() + seconds)
    try:
        return list(islice(found, 1 if rule.kind is Kind.REQUIRE else None))
    except (TimeoutError, MemoryError):
        message = (
            f"the regex of rule `{rule.id}` ran away on {file.path}, and was stopped after {seconds:g} s"
        )
        raise CouldNotRun(Problem(f"{message}; simplify its nested repeats", rule.doc, rule.line)) from None


def _search(rule: Rule, text: str, deadline: float) -> Iterator[tuple[int, int]]:
    """`\\s+$` and `[^;]$` aren't meant to match a line end, so such a match is tried again line by line."""
    pattern = _compiled(rule.value)
    names_line_ends = rule.kind is Kind.REQUIRE or "\\n" in rule.value or "\n" in rule.value
    for found in pattern.finditer(text, timeout=_left(deadline)):
        _left(deadline)
        start, end = found.span()
        if "\n" in found[0].strip() or (names_line_ends and found[0].strip()):
            yield end - len(found[0].lstrip()), start + len(found[0].rstrip())
        elif "\n" not in found[0] or names_line_ends:
            yield start, end
        else:
            for low, high in _lines_around(text, start, end):
                if inner := pattern.search(text, low, high, timeout=_left(deadline)):
                    yield inner.span()


def _lines_around(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    low = text.rfind("\n", 0, start) + 1
    while low < end:
        high = text.find("\n", low)
        high = len(text) if high < 0 else high
        yield low, high
        low = high + 1


def _left(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


@cache
def _compiled(text: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(text, regex.MULTILINE)
