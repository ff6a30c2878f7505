"""Tell a command from a name, a path, a line of code or a sentence, by its own text alone."""

import re
from enum import IntEnum
from functools import lru_cache

from harness.bash import programs
from harness.bash.programs import has_extension, program_of
from harness.bash.shape import LONGEST_COMMAND, outside_quotes
from harness.text import names


class Likeness(IntEnum):
    """How much like a command some text is. The less, the more the line around it must say so."""

    NONE = 0
    NAME = 1
    """One word, which may be a program."""
    WORDS = 2
    CERTAIN = 3


ENGLISH = names(
    """the a an is are was were be been has have should must that this these those it its of with for to on
    in and or sure not all each every when which will can does by as at"""
)
EVERYDAY = names(
    "make go test find cat file type sort diff cut head tail tree which task just date set wait yes touch"
)
_CODE = names(
    """import from const let var class def fn pub use func return async await interface enum struct new throw
    raise package require select insert create alter impl mod extends implements public private static void
    catch try assert else do done then fi elif esac exit not no none null nil undefined ok error warning"""
)
_OPERATORS = names("= == => -> := += { != >=")
_SCRIPTS = (".sh", ".bash", ".bats")
_PROGRAMS = (*_SCRIPTS, ".py", ".js", ".mjs", ".rb")


@lru_cache(maxsize=256)
def likeness(text: str) -> Likeness:
    words = outside_quotes(text).split() if len(text) <= LONGEST_COMMAND else []
    start = next((at for at, word in enumerate(words[:-1]) if not _is_prefix(word)), len(words) - 1)
    words = words[max(start, 0) :]
    if len(words) < 2:
        return _of_one_word(words[0].lstrip("(")) if words else Likeness.NONE
    if words[0] in ("[", "[[") or words[0].startswith("((") or re.match(r"\w+=(?:\$\(|.*;$)", words[0]):
        return Likeness.CERTAIN
    if words[0] in ("for", "if", "while", "until", "case"):
        return Likeness.CERTAIN if re.search(r"[;\n]\s*(?:then|do)\b|\besac\b", text) else Likeness.NONE
    return _of_several_words([words[0].strip("(;"), *words[1:]])


def is_shell_like(words: list[str]) -> bool:
    """Whether there is a flag, a path, an operator or a quotation among the arguments."""
    marks = (re.match(r"--?[A-Za-z]|\.{0,2}/\w|\./|(?:&&|\|\|?|\.|2>&1)$|_{3}", word) for word in words[1:])
    return words[0].startswith("./") or any(marks)


def _is_prefix(word: str) -> bool:
    return word in ("!", "(", "{", "&&") or (
        "=" in word and bool(re.match(r"[A-Za-z_]\w*=(?!\$\(|.*;$)", word))
    )


def _of_one_word(word: str) -> Likeness:
    if word in programs.CHECKERS - {"test", "diff", "cmp", "coverage", "[", "[["} or word in (
        "make",
        "ls",
        "pwd",
    ):
        return Likeness.WORDS
    if not re.fullmatch(r"[\w.~$/@+-]*\w", word) or word in _CODE:
        return Likeness.NONE
    if word.endswith(_SCRIPTS) or (
        word.startswith("./") and (word.endswith(_PROGRAMS) or not has_extension(word))
    ):
        return Likeness.CERTAIN if "/" in word else Likeness.NAME
    if "/" in word:
        is_program = re.search(r"(?:^|/)(?:\.?bin|scripts?)/[\w-]+$", word)
        return Likeness.WORDS if is_program else Likeness.NONE
    is_name = word[0].islower() and not has_extension(word) and not word.startswith("test_")
    return Likeness.NAME if is_name else Likeness.NONE


def _of_several_words(words: list[str]) -> Likeness:
    first, name = words[0], program_of((words[0],))
    if not re.fullmatch(r"[\w.~$/{}@+-]*[\w}+]|[.:]", first) or words[1] in _OPERATORS:
        return Likeness.NONE
    if name in programs.KNOWN or (first == "exit" and words[1].isdecimal()):
        is_prose = name in EVERYDAY and words[1] in ENGLISH - {"all", "a"}
        is_code = first in ("type", "export") and (
            (first == "type" and "=" in words) or words[1] in _CODE | {"function", "default"}
        )
        return Likeness.NONE if is_prose or is_code else Likeness.CERTAIN
    if not first.strip("_"):
        return Likeness.WORDS if words[1].startswith("-") else Likeness.NONE
    if first.startswith(("./", "../", "$", "~/")) or first.endswith(_SCRIPTS):
        return Likeness.CERTAIN
    is_data = has_extension(first) and not first.endswith(_PROGRAMS)
    if first in _CODE or is_data or not (first[0].islower() or "/" in first):
        return Likeness.NONE
    if is_shell_like(words):
        return Likeness.CERTAIN
    return Likeness.WORDS if words[1] not in ENGLISH and len(ENGLISH & set(words)) < 2 else Likeness.NONE


def first_command(text: str) -> str:
    """The first line that isn't blank or a comment."""
    return next((line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"), "")
