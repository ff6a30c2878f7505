"""Read what a linter, a compiler or a formatter complains of, so that two of its runs can be compared."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness.conventions.linters import parse_lines
from harness.files import relative_name
from harness.text import single_spaced

Diagnostics = Counter[tuple[str, str]]
"""How often each complaint is made, by its file and its words."""

_PLACE_BELOW_A_FILE = re.compile(r"\s+\d+:\d+\s+(.*)")
_LONGEST_LINE = 500


def diagnostics_in(output: str, root: Path) -> Diagnostics:
    """Return the complaints about the project's files. Numbers are left out, as they move with the code."""
    found: Diagnostics = Counter()
    for path, words in _with_lines(output, root) or _by_file(output, root):
        found[path, re.sub(r"\b\d+\b", "N", single_spaced(words))] += 1
    return found


def new_diagnostics(present: Diagnostics, old: Diagnostics, root: Path) -> list[str]:
    """Return the complaints that `old` lacks. One whose file was only moved isn't new."""
    moved = Counter(words for path, words in (old - present).elements() if not (root / path).exists())
    new = []
    for path, words in (present - old).elements():
        moved[words] -= 1
        if moved[words] < 0:
            new.append(f"{path}: {words}".strip(": "))
    return new


def _with_lines(output: str, root: Path) -> list[tuple[str, str]]:
    """Return the complaints that name a file and a line together, as most tools print them."""
    found = []
    for violation in parse_lines(output):
        path = _project_file(violation.path, root)
        if path:
            found.append((path, violation.remark))
    return found


def _by_file(output: str, root: Path) -> Iterator[tuple[str, str]]:
    """Yield the files that lines name, as formatters do, and the places listed below one, as eslint does."""
    path = None
    for line in output.split("\n"):
        place = _PLACE_BELOW_A_FILE.fullmatch(line)
        if place and path:
            yield path, place[1]
            continue
        for word in line[:_LONGEST_LINE].split():
            named = _project_file(word.strip("'\":,"), root)
            if named:
                path = named
                yield path, line.replace(word, "")


def _project_file(name: str, root: Path) -> str | None:
    if "." not in name or not os.path.isfile(root / name):  # noqa: PTH113 (no error for a bad name)
        return None
    return relative_name(root / name, root)
