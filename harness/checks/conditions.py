"""Decide a condition against a command that has run, and an assertion against the project's files."""

import operator
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.checks.counts import IsNew, count_passed
from harness.files import text_of
from harness.globs import is_glob
from harness.shell.output import Capture
from harness.shell.running import CommandRun
from harness.story.conditions import (
    COUNTS,
    Comparison,
    Condition,
    IsEmpty,
    Joined,
    Not,
    Subject,
    WithinScope,
    leaves_of,
)
from harness.story.model import Assertion, Criterion
from harness.text import uncoloured

InScope = Callable[[], bool | None]
"""Says whether every change is within scope, or None where that can't be checked."""

_REGEX_SECONDS = 5
# A terminal's colour code, or a part of one, as itself or as it is written in a pattern: `\x1b`, `[31m`.
_COLOUR_CODE = r"(?i)\x1b|\\(?:x1b|0?33|u001b|e\\?\[)|\[[\d;]*m(?![a-z])|\[(?:[034]|9)\d?;?$"
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def holds(
    condition: Condition, ran: CommandRun, in_scope: InScope, is_new: IsNew | None = None
) -> bool | None:
    """Return whether the condition holds, or None if that can't be told.

    It can't when what was kept of a huge output doesn't settle it, scope can't be checked here, or the
    command doesn't say how many tests passed.
    """
    match condition:
        case WithinScope():
            return in_scope()
        case Not(operand):
            answer = holds(operand, ran, in_scope, is_new)
            return None if answer is None else not answer
        case Joined(word, operands):
            return _combine(word, [holds(operand, ran, in_scope, is_new) for operand in operands])
        case IsEmpty(subject):
            return _is_empty(_kept_text(subject, ran, with_colour=False))
        case Comparison(subject) if subject in COUNTS:
            return _compare_count(condition, ran, is_new if subject == "new_tests_passed" else None)
        case Comparison():
            parts = _kept_text(condition.subject, ran, with_colour=_is_about_colour(condition))
            return _compare(condition, parts)


def asks_about_scope(criterion: Criterion) -> bool:
    """Return whether a check has `changes within scope` among its conditions."""
    return any(step.condition and WithinScope() in leaves_of(step.condition) for step in criterion.steps)


def _compare_count(comparison: Comparison, ran: CommandRun, is_new: IsNew | None) -> bool | None:
    """Compare a number of tests. If it is known only roughly, all that it may be must give one answer."""
    count = count_passed(ran, is_new)
    if count is None:
        return None
    compare = _OPERATORS[comparison.operator]
    answers = {compare(number, comparison.value) for number in range(count.least, count.most + 1)}
    return answers.pop() if len(answers) == 1 else None


def _combine(word: str, answers: list[bool | None]) -> bool | None:
    """Join answers with `and` or `or`. An unknown one matters only if the others don't settle it."""
    if word == "or" and True in answers:
        return True
    if word == "and" and False in answers:
        return False
    if None in answers:
        return None
    return word == "and"


def _is_about_colour(comparison: Comparison) -> bool:
    """Return whether a comparison needs the colour codes left in.

    It does if it names one, or asks for exactly some text, as a check of plain output does.
    """
    if not isinstance(comparison.value, str):
        return False
    return comparison.operator == "==" or re.search(_COLOUR_CODE, comparison.value) is not None


def _kept_text(subject: Subject, ran: CommandRun, *, with_colour: bool) -> list[str]:
    """Return the subject's whole text as one part, or as two the head and tail that were kept of it."""
    if subject == "exit_code":
        return [str(ran.exit.code)]
    if subject == "duration":
        return [f"{ran.exit.seconds:.6f}"]
    capture: Capture = getattr(ran, subject)
    parts = []
    for data in capture.parts():
        text = data.replace(b"\r\n", b"\n").decode(errors="replace")
        if not with_colour:
            text = uncoloured(text)
        parts.append(text)
    return parts


def _is_empty(parts: list[str]) -> bool | None:
    for part in parts:
        if part.strip():
            return False
    if len(parts) > 1:
        return None
    return True


def _compare(comparison: Comparison, parts: list[str]) -> bool | None:
    value = comparison.value
    if comparison.operator == "contains":
        return _contains(str(value), parts)
    if comparison.operator == "matches":
        return _matches(str(value), parts)
    compare = _OPERATORS[comparison.operator]
    text = "\n".join(parts).strip()
    if len(parts) > 1 and len(text) <= len(str(value)) + 100:
        return None  # Nearly all that was kept is white space, so the rest could be anything.
    if isinstance(value, str):
        return compare(text, value.strip())
    return _NUMBER.fullmatch(text) is not None and compare(_number(text), value)


def _number(text: str) -> float:
    """Return a whole number exactly, unless it is very long, and any other as a float."""
    if len(text) < 100 and text.lstrip("+-").isdecimal():
        return int(text)
    return float(text)


def _contains(text: str, parts: list[str]) -> bool | None:
    for part in parts:
        if text in part:
            return True
    if len(parts) > 1:
        return None
    return False


def _matches(pattern: str, parts: list[str]) -> bool | None:
    """Return whether the pattern is found, or None if it may be in what wasn't kept or takes too long."""
    import regex  # slow to import

    compiled = regex.compile(pattern, regex.MULTILINE)
    try:
        if len(parts) == 1:
            return compiled.search(parts[0].strip(), timeout=_REGEX_SECONDS) is not None
        # A match that touches a cut might be none in the whole text.
        head, tail = parts[0].lstrip(), parts[1].rstrip()
        in_head = compiled.search(head, timeout=_REGEX_SECONDS)
        if in_head and in_head.end() < len(head) - 1:
            return True
        if compiled.search(tail, 1, timeout=_REGEX_SECONDS):
            return True
    except TimeoutError:
        return None
    return None


def assertion_failure(assertion: Assertion, root: Path) -> str | None:
    """Return why an assertion about files is false, or None if it is true."""
    paths = _paths_named(assertion.path, root)
    if assertion.text is not None:
        return _content_failure(assertion, assertion.text, paths)
    if assertion.negated and paths:
        return f"{assertion.path} exists"
    if not assertion.negated and not any(path.exists() for path in paths):
        return f"{assertion.path} doesn't exist"
    return None


def _content_failure(assertion: Assertion, wanted: str, paths: list[Path]) -> str | None:
    """Return what is wrong unless every readable file has the text or, if it is negated, none has."""
    if not paths:
        return f"{assertion.path} does not exist"
    contained = []
    for path in paths:
        text = text_of(path)
        if text is not None:
            contained.append(wanted in text)
    if not contained:
        return f"{assertion.path} is not a readable file"
    if assertion.negated and any(contained):
        return f'{assertion.path} contains "{wanted}"'
    if not assertion.negated and not all(contained):
        return f'{assertion.path} doesn\'t contain "{wanted}"'
    return None


def _paths_named(name: str, root: Path) -> list[Path]:
    """Return the path with this name, or else those that it matches as a glob. A final `/` means a folder."""
    path = root / name
    if name.startswith("~/"):
        path = root / Path.home() / name[2:]
    if os.path.lexists(path):
        if name.endswith("/") and not path.is_dir():
            return []
        return [path]
    if not is_glob(name):
        return []
    from wcmatch import glob  # slow to import

    flags = glob.GLOBSTAR | glob.BRACE | glob.GLOBTILDE
    return [root / match for match in glob.glob(name, root_dir=root, flags=flags)]
