"""Take a test's id apart, and find the test's own text, in any language, to show it and to compare it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from textwrap import dedent

from harness.globs import matches
from harness.runners import all_runners
from harness.runners.combined import any_runner
from harness.text import as_text

_SEPARATOR = r"::| > "
_LONGEST_OPENING = 200  # of a definition, before the name
_DECORATORS = ("@", "#[", "[")
_CLOSES_A_BLOCK = r"[)\]}]|end\b"
_OPENS_A_TEST = r"(?:async |pub )?(?:def|fn|func|test|it)\b"


def short_name(test: str) -> str:
    """Return the last part of a test's id."""
    return re.split(_SEPARATOR, test)[-1]


def groups_of(test: str) -> list[str]:
    """Return the ids of what holds a test: its folders, its file or package, and its classes or suites."""
    separator = _SEPARATOR
    suffix = _module_suffix(test)
    # Only a module's folders count. A package's path may lead through other packages.
    if suffix and ("::" in test or test.endswith(suffix)):
        separator += "|/"
    return [test[: match.start()] for match in re.finditer(separator, test)]


def is_listed(test: str, file: str, entries: Iterable[str]) -> bool:
    """Return whether a list of files and test ids, as a person writes them, has a test."""
    return any(_is_named_by(entry, test, file) for entry in entries)


def _is_named_by(entry: str, test: str, file: str) -> bool:
    entry = entry.removeprefix("./")
    place, _, name = entry.partition("::")
    suffix = _module_suffix(test)
    if suffix and f"{suffix}::" in test:
        test, name = test.partition("[")[0], name.partition("[")[0]
    if name:
        is_there = matches(file, place) or place.endswith(f"/{file}") or test.startswith(f"{place}::")
        return is_there and (f"::{name}::" in f"::{test}::" or name == short_name(test))
    if (file and matches(file, entry)) or entry in (test, short_name(test)):
        return True
    dotted = test.replace(f"{suffix}::", "::").replace("::", ".").replace("/", ".")
    return "." in entry and f".{entry}." in f".{dotted}."


def _module_suffix(test: str) -> str:
    """Return the `Runner.module_suffix` that a test's id has, or nothing."""
    for runner in all_runners():
        if runner.module_suffix and runner.module_suffix in test:
            return runner.module_suffix
    return ""


def source_of(test: str, content: bytes | None) -> str:
    """Return a test's text, from its decorators to the end of what is indented under it.

    The text is empty if the test isn't in this file.
    """
    if not may_define(test, content):
        return ""
    text, lines, _ = _parts_of(content or b"")
    pattern = re.compile(any_runner().test_definition.replace("NAME", re.escape(short_name(test))))
    start = _start_of_innermost_group(test, text)
    first_mention = max(text.find(short_name(test), start) - _LONGEST_OPENING, start)
    definition = pattern.search(text, first_mention)
    if not definition:
        return ""
    block = block_at(lines, text.count("\n", 0, definition.start()))
    return dedent("\n".join(lines[block.start : block.stop])).strip("\n")


def may_define(test: str, content: bytes | None) -> bool:
    """Return whether a file has a test's name at all. It is quick, however many tests are asked about."""
    name, (text, _, words) = short_name(test), _parts_of(content or b"")
    return name in words or (not name.isidentifier() and any(name + quote in text for quote in "\"'`"))


@lru_cache(maxsize=16)
def _parts_of(content: bytes) -> tuple[str, list[str], set[str]]:
    """Return a file's text, its lines and its words."""
    text = as_text(content)
    return text, text.split("\n"), set(re.findall(r"\w+", text))


def block_at(lines: list[str], definition: int) -> range:
    """Return the indexes of a definition's lines, from its decorators to the end of what is under it."""
    last, indent = definition, _indent_of(lines[definition])
    while last + 1 < len(lines) and _continues_block(lines[last + 1], indent):
        last += 1
    return range(_first_decorator(lines, definition), last + 1)


def body_of(source: str) -> set[str]:
    """Return the lines that say what a test does, without its name and whatever their indentation."""
    lines = [line.strip() for line in source.split("\n")]
    opening = 0
    for index, line in enumerate(lines):
        if re.match(_OPENS_A_TEST, line):
            opening = index
            break
    return {line for line in lines[opening + 1 :] if re.search(r"\w", line)}


def _start_of_innermost_group(test: str, text: str) -> int:
    """Return where the test's class or module begins, since another may have a test of the same name."""
    start = 0
    for group in test.split("::")[:-1]:
        definition = re.search(rf"(?m)^\s*(?:class|mod) {re.escape(group)}\b", text)
        if definition:
            start = max(start, definition.start())
    return start


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continues_block(line: str, indent: int) -> bool:
    """Return whether a line is blank, inside a block with this indent, or the bracket that closes it."""
    if not line.strip() or _indent_of(line) > indent:
        return True
    return _indent_of(line) == indent and re.match(_CLOSES_A_BLOCK, line.lstrip()) is not None


def _first_decorator(lines: list[str], definition: int) -> int:
    """Return the index of the first decorator of the definition at this index, or else that index."""
    first, indent = definition, _indent_of(lines[definition])
    for index in reversed(range(definition)):
        line = lines[index]
        if _indent_of(line) == indent and line.lstrip().startswith(_DECORATORS):
            first = index
        elif not line.strip() or not _continues_block(line, indent):
            break
    return first
