"""Read entries as criteria, and number them."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import replace

from harness.errors import InputError, Problem
from harness.stories.conditions import SUCCEEDS
from harness.stories.criteria.entries import Entry
from harness.stories.criteria.exact import is_exact, parse_exact
from harness.stories.inline import MARKER, pieces
from harness.stories.model import Criterion, Expect, Kind, Step


def read_criteria(entries: Iterable[Entry], name: str) -> tuple[tuple[Criterion, ...], tuple[Problem, ...]]:
    criteria, problems = [], []
    for number, entry in enumerate(entries, 1):
        try:
            criteria.append(replace(read_line(entry.text, entry.line), id=f"V{number}", box=entry.box))
        except InputError as error:
            problems += [Problem(each.message, name, entry.line) for each in error.problems]
    return tuple(criteria), tuple(problems)


def read_line(text: str, line: int = 1) -> Criterion:
    """One line of Markdown, with or without its bullet and box. A malformed exact form is an InputError."""
    text = MARKER.sub("", text, count=1)
    parts = pieces(text)
    if len(parts) == 3 and not parts[0] and not parts[1].startswith("/"):
        return replace(
            read_entry("V1", line, parts[1], re.sub(r"^\s*(→|->)", "", parts[2]).strip()), text=text
        )
    return Criterion("V1", line, text, Kind.JUDGEMENT, "it is prose")


def read_entry(id: str, line: int, command: str, pass_when: str) -> Criterion:
    """A command, and what is expected of it. A malformed exact form is an InputError."""
    if is_exact(pass_when):
        condition, expect = parse_exact(pass_when), Expect.OUTPUT
    elif pass_when.rstrip(".") in ("", "passes", "succeeds", "exits 0"):
        condition, expect = SUCCEEDS, Expect.EXIT0
    else:
        condition, expect = None, Expect.JUDGED
    try:
        words = tuple(shlex.split(command))
    except ValueError:
        words = (command,)
    step = Step(command, f"set -o pipefail\n{command}", condition, (words,) if words else ())
    return Criterion(
        id, line, f"`{command}` → {pass_when}", Kind.COMMAND, f"it needs {condition}", expect, (step,)
    )
