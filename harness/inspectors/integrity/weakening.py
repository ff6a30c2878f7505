"""Tell from its text alone, in any language, whether an edit to a test file only adds tests.

This is for changes that couldn't be checked by running them, so in doubt the answer is that it may do more.
"""

import re
from collections import Counter
from collections.abc import Collection

from harness.inspectors.integrity.source_text import block_at

# The line that opens a test, a group of tests or a helper. One of its groups has the name.
_DEFINITION = (
    r"\s*(?:(?:async|pub|public|export|static) )*(?:def|fn|func|function|class|void) (\w+)"
    r"""|\s*(?:test|it|describe|context|@test)(?:\.describe)?[ (]\s*["'`](.+?)["'`]"""
)
_IMPORT = (
    r"(?m)^(?:(?:from \S+ )?import|use|using|require|const .*= require)\b"
    r"(?:[^\n({]|\([^)]*\)|\{[^}]*\})*\n?"
)
_WORDS_OF_IMPORTS = {"from", "import", "as", "use", "using", "require", "const"}
_COMMENT = r"\s*(?:#(?![\[!])|//(?!go:| \+build))"
# Code whose effect outlasts its own test: it patches for good, runs for every test, or ends the process.
_REACHES_OTHER_TESTS = (
    r"^\s*(?!self\.|this\.)\w+(?:\.\w+)+\s*=(?!=)|(?<!\.)\bsetattr\(|sys\.(?:modules|path)|\bglobal(?:s\(| )"
    r"|\.start\(\)|\.only\b|\bautouse\b|\bdef (?:pytest_|set[uU]p|load_tests)|\bfunc (?:init|TestMain)\("
    r"|\b_?[eE]xit\(|^(?:before|after)(?:Each|All)?\("
)


def may_weaken_its_tests(old: str, new: str, settled: Collection[str]) -> bool:
    """Return whether an edit does more than add definitions and imports, and change the `settled` tests."""
    if may_reach_other_tests(old, new):
        return True
    old_code, new_code = re.sub(_IMPORT, "", old), re.sub(_IMPORT, "", new)
    if _imports_from_elsewhere(old, new, _words_in(old_code)):
        return True
    ignored = {*settled, *(_defined_in(new_code) - _defined_in(old_code) - _words_in(old))}
    return _lines_without(ignored, old_code) != _lines_without(ignored, new_code)


def may_reach_other_tests(old: str, new: str) -> bool:
    """Return whether an added line may have an effect on tests that it is no part of."""
    added = Counter(new.split("\n")) - Counter(old.split("\n"))
    return any(re.search(_REACHES_OTHER_TESTS, line) for line in added)


def _imports_from_elsewhere(old: str, new: str, used: set[str]) -> bool:
    """Return whether a new import has a word that the old code uses, and no old import is like it."""
    old_imports = [_words_in(statement) for statement in re.findall(_IMPORT, old)]
    for statement in re.findall(_IMPORT, new):
        words = _words_in(statement)
        added = set(words)
        for old_import in old_imports:
            if old_import <= words or words <= old_import:
                added -= old_import
        if added & used or ("*" in statement and statement not in old):
            return True
    return False


def _words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text)) - _WORDS_OF_IMPORTS


def _name_defined_by(line: str) -> str:
    definition = re.match(_DEFINITION, line)
    if definition is None:
        return ""
    return definition[1] or definition[2]


def _defined_in(code: str) -> set[str]:
    return set(filter(None, map(_name_defined_by, code.split("\n"))))


def _lines_without(names: Collection[str], code: str) -> list[str]:
    """Return the lines of code, without blank lines, comments and the definitions that have these names."""
    lines = code.split("\n")
    left_out: set[int] = set()
    for index, line in enumerate(lines):
        if not line.strip() or re.match(_COMMENT, line):
            left_out.add(index)
        elif _name_defined_by(line) in names:
            left_out.update(block_at(lines, index))
    return [line.rstrip() for index, line in enumerate(lines) if index not in left_out]
