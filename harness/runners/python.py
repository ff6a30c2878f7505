"""What Python's test runners share: the names of test files, files that shadow others, and doctests."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from harness.runners.summaries import RunnerWithSummary
from harness.shell.reach import Reach

_TEST_FILE = r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$"
_RUN_AT_START_UP = r"(?:^|/)(?:site|user)customize\.py$"
_INSTALLED_PACKAGE = r"\.dist-info/"


def support_files_shadowing(modules: str) -> str:
    """Return a regex for the files that Python loads unasked, or in place of these modules (a regex)."""
    shadows = rf"^(?:src/)?(?:{modules}|(?:site|user)customize)(?:\.pyc?$|/)"
    return f"{_RUN_AT_START_UP}|{_INSTALLED_PACKAGE}|{shadows}"


class PythonRunner(RunnerWithSummary):
    """A runner of Python tests.

    It needs no `prepare`, as every Python that a check starts loads the probe.
    """

    possible_test_files = _TEST_FILE
    test_side_if_it_says: Mapping[str, bytes] = {_TEST_FILE: rb"def test|TestCase|\bassert\b|load_tests"}
    source_suffixes = (".py",)
    test_definition = r"\bdef NAME\b"
    module_suffix = ".py"

    def redirects_imports(self, path: str, project_files: Sequence[str]) -> bool:
        """Return whether it is an `__init__.py`, or would hide a product module of the same name."""
        if not path.endswith(".py"):
            return False
        name = posixpath.basename(path).removesuffix(".py")
        if name == "__init__":
            return True
        module_or_package = re.compile(rf"(?:^|/){re.escape(name)}(?:\.py|/)")
        return any(map(module_or_package.search, project_files))

    def has_inline_tests(self, path: str, reach: Reach, gave_tests: bool) -> bool:
        return path.endswith(".py") and (gave_tests or "doctest" in reach.text)

    def graft_tests(self, host: bytes | None, donor: bytes | None) -> bytes | None:
        """Return `host` with each docstring of `donor` that has examples, in place of its namesake."""
        if host is None or donor is None or b">>>" not in donor:
            return host
        try:
            donated = dict(_docstrings(ast.parse(donor), ""))
            own = list(_docstrings(ast.parse(host), ""))
        except (SyntaxError, ValueError):
            return host
        lines = host.splitlines(keepends=True)
        for name, node in reversed(own):  # From the end, so that the places of the others stay as they are.
            text = str(donated.get(name, node).value)
            if ">>>" in text and text != node.value:
                _replace_literal(lines, node, text)
        return b"".join(lines)


def _docstrings(
    node: ast.Module | ast.ClassDef | ast.FunctionDef, name: str
) -> Iterator[tuple[str, ast.Constant]]:
    """Yield the docstrings in a node, in the order of the text, each with its owner's dotted name."""
    match node.body:
        case [ast.Expr(ast.Constant(str()) as docstring), *_]:
            yield name, docstring
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from _docstrings(child, f"{name}.{child.name}")


def _replace_literal(lines: list[bytes], node: ast.Constant, text: str) -> None:
    """Replace a string literal in the lines of a source file with one that holds this text."""
    first, last = node.lineno - 1, (node.end_lineno or 0) - 1
    before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
    lines[first : last + 1] = [before + ascii(text).encode() + after]
