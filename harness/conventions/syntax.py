"""Search files for a rule's ast-grep pattern, which sees code and not comments or strings."""

import posixpath
import re
from collections.abc import Sequence
from importlib.util import find_spec

from harness.conventions.model import Rule
from harness.errors import CouldNotRun, Problem
from harness.text import one_line

_SUFFIXES = {
    "bash": "sh bash",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp",
    "csharp": "cs",
    "css": "css",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "html": "html htm",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "scala": "scala",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def complaint(rule: Rule) -> str | None:
    if find_spec("ast_grep_py") is None:
        return "`pattern` needs ast-grep-py; install it with `pip install 'enso-harness[ast]'`"
    if rule.language and rule.language not in _SUFFIXES and rule.language not in _LANGUAGES:
        return f"ast-grep doesn't read `{rule.language}`; the languages are {', '.join(_SUFFIXES)}"
    # ast-grep takes such a pattern without a word, and it then matches nothing.
    code = re.sub(r"""(["'`])(?:\\.|(?!\1).)*\1""", "", rule.value)
    if any(code.count(left) != code.count(right) for left, right in ("()", "[]", "{}")):
        return "the pattern's brackets don't pair up; write one whole expression or statement"
    return None


def misfit(rule: Rule, globs: Sequence[str]) -> str | None:
    """Why the pattern is in none of the languages that these globs name, where they name any."""
    endings = (glob.rpartition(".")[2] for glob in globs)
    named = (
        language_of(rule, f"file.{suffix}") for each in endings for suffix in each.strip("{}").split(",")
    )
    if complaint(rule) or not (languages := sorted(set(filter(None, named)))):
        return None
    refusals = [_refusal(rule.value, language) for language in languages]
    advice = "write one whole expression or statement"
    return (
        f"ast-grep can't use the pattern in {languages[0]} ({refusals[0]}); {advice}"
        if all(refusals)
        else None
    )


def language_of(rule: Rule, path: str) -> str | None:
    name = rule.language or posixpath.splitext(path)[1][1:].lower()
    return name if rule.language in _SUFFIXES else _LANGUAGES.get(name)


def nodes(rule: Rule, path: str, text: str) -> list[tuple[int, str]]:
    """The line and text of each match."""
    from ast_grep_py import SgRoot

    language = language_of(rule, path)
    try:
        found = SgRoot(text, language).root().find_all(pattern=rule.value) if language else []
    except RuntimeError as error:
        message = f"the pattern of rule `{rule.id}` is not {language}, as {path} is ({_cause(error)})"
        raise CouldNotRun(Problem(f"{message}; correct it, or narrow `files`", rule.doc, rule.line)) from None
    return [(node.range().start.line + 1, node.text()) for node in found]


def _refusal(pattern: str, language: str) -> str | None:
    from ast_grep_py import SgRoot

    try:
        SgRoot("", language).root().find(pattern=pattern)
    except RuntimeError as error:
        return _cause(error)
    return None


def _cause(error: RuntimeError) -> str:
    return one_line(
        re.sub(r"^\s*\d+: ", "", str(error).partition("Stack backtrace")[0].strip().split("\n")[-1])
    )
