"""Validate a rule's regex or ast-grep pattern, and search a file for it.

A regex sees all of the text, and is stopped if it runs away. A pattern sees code, not comments or strings.
Each of the two libraries is imported only when a rule needs it.
"""

import posixpath
import re
import time
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING

from harness.conventions.model import Rule, RuleKind
from harness.data_files import read_table
from harness.errors import CouldNotRun, Problem
from harness.text import one_line

if TYPE_CHECKING:
    import regex

_MAX_REGEX_SECONDS = 5.0
"""The time limit for one regex on one file."""

_MAX_REPEATS = 200_000
"""Compiling unrolls every counted repeat, with no time limit, at some 300 bytes each."""

# The `3` of `(ab){3}`, and the `3` of `a{3}`.
_COUNT_AFTER_GROUP = r"\)\{(\d{1,20})"
_COUNT_AFTER_CHARACTER = r"[^)]\{(\d{1,20})"
_STRING_LITERAL = r"""(["'`])(?:\\.|(?!\1).)*\1"""

_PATTERN_ADVICE = "write one whole expression or statement"


def regex_error(rule: Rule) -> str | None:
    """Return what is wrong with the rule's regex, or None if it can be used."""
    import regex

    if _estimate_repeats(rule.value) > _MAX_REPEATS:
        return f"the regex asks for over {_MAX_REPEATS:,} repeats; use smaller counts, or `+`"
    try:
        _compile(rule.value)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        return f"the regex is not valid ({error}); correct it, or escape what is meant literally"
    return None


def find_regex(rule: Rule, path: str, text: str, timeout: float) -> list[tuple[int, int]]:
    """Return the start and end of each match of the rule's regex. For `require`, the first one is enough."""
    seconds = min(timeout, _MAX_REGEX_SECONDS)
    spans = _regex_spans(rule, text, deadline=time.monotonic() + seconds)
    if rule.kind is RuleKind.REQUIRE:
        spans = islice(spans, 1)
    try:
        return list(spans)
    except (TimeoutError, MemoryError):
        what = f"the regex of rule `{rule.id}` ran away on {path}, and was stopped after {seconds:g} s"
        raise CouldNotRun(Problem(f"{what}; simplify its nested repeats", rule.doc, rule.line)) from None


def _estimate_repeats(source: str) -> int:
    """Return how many repeats a regex would unroll to if all its counted groups were nested."""
    repeats = 1
    for count in re.findall(_COUNT_AFTER_CHARACTER, source):
        repeats = max(repeats, int(count))
    for count in re.findall(_COUNT_AFTER_GROUP, source):
        repeats *= max(1, int(count))
    return repeats


def _regex_spans(rule: Rule, text: str, deadline: float) -> Iterator[tuple[int, int]]:
    """Yield the places that the author of the regex meant it to match.

    `\\s+$` and `[^;]$` aren't meant to match a line end, so such a match is tried again line by line.
    """
    compiled = _compile(rule.value)
    wants_line_ends = rule.kind is RuleKind.REQUIRE or "\\n" in rule.value or "\n" in rule.value
    for match in compiled.finditer(text, timeout=_seconds_left(deadline)):
        _seconds_left(deadline)
        start, end = match.span()
        matched = match[0]
        trimmed = matched.strip()
        if "\n" in trimmed or (wants_line_ends and trimmed):
            yield end - len(matched.lstrip()), start + len(matched.rstrip())
        elif "\n" not in matched or wants_line_ends:
            yield start, end
        else:
            for line_start, line_end in _lines_touching(text, start, end):
                match_in_line = compiled.search(text, line_start, line_end, timeout=_seconds_left(deadline))
                if match_in_line:
                    yield match_in_line.span()


def _lines_touching(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each line that has a part in `text[start:end]`."""
    line_start = text.rfind("\n", 0, start) + 1
    while line_start < end:
        line_end = text.find("\n", line_start)
        if line_end < 0:
            line_end = len(text)
        yield line_start, line_end
        line_start = line_end + 1


def _seconds_left(deadline: float) -> float:
    """Return the time until the deadline, or raise TimeoutError if it has passed."""
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


@cache
def _compile(source: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(source, regex.MULTILINE)


def pattern_error(rule: Rule) -> str | None:
    """Return what is wrong with the rule's ast-grep pattern in any language, or None."""
    if find_spec("ast_grep_py") is None:
        return "`pattern` needs ast-grep-py; install it with `pip install 'enso-harness[ast]'`"
    if rule.language and language_of(rule, "") is None:
        languages = ", ".join(_suffixes_by_language())
        return f"ast-grep doesn't read `{rule.language}`; the languages are {languages}"
    # ast-grep accepts unpaired brackets without a word, and the pattern then matches nothing.
    code = re.sub(_STRING_LITERAL, "", rule.value)
    for opening, closing in (("(", ")"), ("[", "]"), ("{", "}")):
        if code.count(opening) != code.count(closing):
            return f"the pattern's brackets don't pair up; {_PATTERN_ADVICE}"
    return None


def pattern_language_error(rule: Rule, globs: Sequence[str]) -> str | None:
    """Return an error if the globs name languages, and the rule's pattern is valid in none of them."""
    languages = _languages_in_globs(rule, globs)
    if pattern_error(rule) or not languages:
        return None

    from ast_grep_py import SgRoot

    causes = []
    for language in languages:
        try:
            SgRoot("", language).root().find(pattern=rule.value)
        except RuntimeError as error:
            causes.append(_root_cause(error))
    if len(causes) < len(languages) or not all(causes):
        return None
    return f"ast-grep can't use the pattern in {languages[0]} ({causes[0]}); {_PATTERN_ADVICE}"


def find_pattern(rule: Rule, path: str, text: str) -> list[tuple[int, str]]:
    """Return the line and the text of each match of the rule's pattern, if the file's language is known."""
    from ast_grep_py import SgRoot

    language = language_of(rule, path)
    if language is None:
        return []
    try:
        nodes = SgRoot(text, language).root().find_all(pattern=rule.value)
    except RuntimeError as error:
        what = f"the pattern of rule `{rule.id}` is not {language}, as {path} is ({_root_cause(error)})"
        raise CouldNotRun(Problem(f"{what}; correct it, or narrow `files`", rule.doc, rule.line)) from None
    return [(node.range().start.line + 1, node.text()) for node in nodes]


def language_of(rule: Rule, path: str) -> str | None:
    """Return the language in which to read a file: the rule's `language`, or else that of its suffix."""
    if rule.language in _suffixes_by_language():
        return rule.language
    suffix = rule.language
    if not suffix:
        suffix = posixpath.splitext(path)[1][1:].lower()
    for language, suffixes in _suffixes_by_language().items():
        if suffix in suffixes:
            return language
    return None


def _suffixes_by_language() -> dict[str, list[str]]:
    return read_table(__file__, "languages.toml")


def _languages_in_globs(rule: Rule, globs: Sequence[str]) -> list[str]:
    """Return the languages of the files that globs such as `*.py` and `*.{ts,tsx}` match, sorted."""
    languages = set()
    for glob in globs:
        ending = glob.rpartition(".")[2]
        for suffix in ending.strip("{}").split(","):
            language = language_of(rule, f"file.{suffix}")
            if language:
                languages.add(language)
    return sorted(languages)


def _root_cause(error: RuntimeError) -> str:
    """Return the last of the numbered causes in an error from ast-grep."""
    causes = str(error).partition("Stack backtrace")[0].strip()
    return one_line(re.sub(r"^\s*\d+: ", "", causes.split("\n")[-1]))
