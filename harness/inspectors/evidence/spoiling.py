"""Spoil the Python code that some tests call, to see whether those tests would notice.

This module picks the files and marks their functions. `spoiler.py` does the spoiling, as the tests run.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from harness.baseline.contents import ChangedContents, Content, Overlay
from harness.inspectors.integrity.side_of_tests import is_test_path
from harness.text import as_text

_Function = ast.FunctionDef | ast.AsyncFunctionDef

# These decorators need the very generator or signature that they are given.
_FRAGILE_DECORATOR = r"contextmanager|fixture|hookimpl|jit\b|overload"

_HEADER = """
if "enso_spoiler" not in __import__("sys").modules:
    __import__("sys").modules["enso_spoiler"] = __import__("types").ModuleType("enso_spoiler")
    exec({source!r}, vars(__import__("enso_spoiler")))
__spoiler__ = __import__("enso_spoiler").Spoiler(__name__, {readers!r}, {actors!r}, {commands!r})
"""


def spoil_called_functions(changes: ChangedContents, test_files: Sequence[str]) -> Overlay:
    """Return the overlay in which the product gives these tests wrong results. It is empty if none can."""
    files = [path for path in changes.lasting if path.endswith(".py")]
    tests = _with_helpers(changes, [path for path in test_files if path.endswith(".py")], files)
    words = _words_in(b"\n".join(tests.values()))

    modules = {}
    for path in files:
        if path in tests or is_test_path(path):
            continue
        source = changes.new(path) or b""
        if _may_be_called(path, source, words) and (module := _parse(source)):
            modules[path] = module

    header = _header(list(tests.values()), list(modules.values()))
    overlay: Overlay = {}
    for path, module in modules.items():
        mode, _ = changes.change.entries[path].split()
        if mode.startswith("100"):  # A symlink is spoiled through its target.
            overlay[path] = Content(_spoiled(module, header, changes.new(path) or b""), mode)
    return overlay


def _with_helpers(changes: ChangedContents, test_files: list[str], files: list[str]) -> dict[str, bytes]:
    """Return the content of the test files, of their conftest files, and of the helpers that they name."""
    sources = {path: changes.new(path) or b"" for path in test_files}
    if not sources:
        return {}
    words = _words_in(b"\n".join(sources.values())) | {"conftest"}
    for path in [*files, *changes.paths]:
        if path.endswith(".py") and is_test_path(path) and PurePosixPath(path).stem in words:
            sources[path] = changes.new(path) or b""
    return sources


def _words_in(source: bytes) -> set[str]:
    text = as_text(source)
    return {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)}


def _may_be_called(path: str, source: bytes, words: set[str]) -> bool:
    """Return whether tests with these words name a file, name what it defines, or may start it."""
    file = PurePosixPath(path)
    module_name = file.parent.name if file.stem in ("__init__", "__main__") else file.stem
    defined = re.findall(r"(?m)^\s*(?:async def|def|class) (?!__)(\w+)", as_text(source))
    if module_name in words or words.intersection(defined):
        return True
    return "subprocess" in words and "main" in defined


def _parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def _functions(tree: ast.AST) -> list[_Function]:
    return [node for node in ast.walk(tree) if isinstance(node, _Function)]


def _own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    """Yield what is inside a function, but not inside the functions that it defines."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, _Function | ast.Lambda):
            yield node
            yield from _own_nodes(node)


def _returns_a_value(function: _Function) -> bool:
    for node in _own_nodes(function):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
            return True
    return False


def _header(tests: list[bytes], modules: list[ast.Module]) -> list[ast.stmt]:
    """Return the statements that give a module its `Spoiler`, which documents the three lists."""
    returns_a_value: dict[str, bool] = {}
    for module in modules:
        for function in _functions(module):
            returns_a_value[function.name] = _returns_a_value(function)

    readers, actors = set(), set()
    commands: set[str] = set()
    for tree in filter(None, map(_parse, tests)):
        for function in _functions(tree):
            uses = [(name, used) for name, used in _uses(function) if name in returns_a_value]
            if not uses:
                continue
            commands.update(name for name, is_value_used in uses if not is_value_used)
            last_name, is_value_used = uses[-1]
            if is_value_used and returns_a_value[last_name]:
                readers.add(function.name)
            else:
                actors.add(function.name)

    source = Path(__file__).with_name("spoiler.py").read_text(encoding="utf-8")
    lists = {"readers": sorted(readers), "actors": sorted(actors), "commands": sorted(commands)}
    return ast.parse(_HEADER.format(source=source, **lists)).body


def _uses(function: _Function) -> list[tuple[str, bool]]:
    """Return the names that a test calls or reads, in order, and whether it uses each one's value."""
    discarded, called, uses = set(), set(), []
    for node in ast.walk(function):
        if isinstance(node, ast.Expr):
            discarded.add(node.value.value if isinstance(node.value, ast.Await) else node.value)
        elif isinstance(node, ast.Call | ast.Attribute) and node not in called:
            target = node.func if isinstance(node, ast.Call) else node
            called.add(target)
            name = ast.unparse(target).rpartition(".")[2]
            uses.append((node.end_lineno, node.end_col_offset, name, node not in discarded))
    return [(name, is_value_used) for _, _, name, is_value_used in sorted(uses)]


def _spoiled(module: ast.Module, header: list[ast.stmt], source: bytes) -> bytes:
    """Return a module's source with the header, and with the spoiler as each function's last decorator."""
    for function in _functions(module):
        if not any(re.search(_FRAGILE_DECORATOR, ast.unparse(node)) for node in function.decorator_list):
            decorator = f"__spoiler__.wrap(returns_a_value={_returns_a_value(function)})"
            function.decorator_list.append(ast.parse(decorator, mode="eval").body)

    start = 0 if ast.get_docstring(module) is None else 1
    for index, statement in enumerate(module.body):
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            start = index + 1
    module.body[start:start] = header

    shebang = source.splitlines()[0] if source.startswith(b"#!") else b""
    return b"\n".join([shebang, ast.unparse(module).encode(), b""])
