"""Tell a command from a name, a path, a line of code or a sentence, by its own text alone.

The lists of words are in `data/command_detection.txt`.
"""

import re
from enum import IntEnum
from functools import lru_cache

from harness.data_files import read_sections
from harness.shell import programs
from harness.shell.parser import LONGEST_COMMAND, outside_quotes
from harness.shell.programs import has_extension, program_of
from harness.text import names

_LISTS = read_sections(__file__, "data/command_detection.txt")

_ENGLISH = names(_LISTS["english"])
_EVERYDAY_PROGRAMS = names(_LISTS["everyday programs"])
_CODE_KEYWORDS = names(_LISTS["code keywords"])
_CODE_OPERATORS = names(_LISTS["code operators"])
_RUN_ALONE = (programs.CHECKERS - names(_LISTS["checkers that need arguments"])) | {"make", "ls", "pwd"}
_SUBCOMMANDS = names(_LISTS["subcommands"])
_RESUME_A_SENTENCE = names(_LISTS["words that resume a sentence"])
_NEED_ANOTHER_WORD = names(_LISTS["words that need another"])

_SHELL_SUFFIXES = (".sh", ".bash", ".bats")
_SCRIPT_SUFFIXES = (*_SHELL_SUFFIXES, ".py", ".js", ".mjs", ".rb")

# `NAME=$(...)` and `NAME=value;` are statements. Any other assignment sets a variable for the next word.
_ASSIGNMENT_STATEMENT = r"\w+=(?:\$\(|.*;$)"
_ASSIGNMENT_PREFIX = r"[A-Za-z_]\w*=(?!\$\(|.*;$)"
_BODY_OF_A_COMPOUND = r"[;\n]\s*(?:then|do)\b|\besac\b"
_NAME_OR_PATH = r"[\w.~$/@+-]*\w"
_FIRST_WORD_OF_A_COMMAND = r"[\w.~$/{}@+-]*[\w}+]|[.:]"
_IN_A_FOLDER_OF_PROGRAMS = r"(?:^|/)(?:\.?bin|scripts?)/[\w-]+$"
# A flag, a path, an operator, or the underscores that `outside_quotes` leaves of a quotation.
_SHELL_ARGUMENT = r"--?[A-Za-z]|\.{0,2}/\w|\./|(?:&&|\|\|?|\.|2>&1)$|_{3}"
# A local program, a negation, a variable or a shell script.
_OPENS_A_COMMAND = r"\./|!$|[A-Z_]+=|\S+\.sh$"
# The rest of "pytest is configured", but not of "pytest is green".
_DESCRIBES_THE_PROGRAM = (
    r"\s*(?:is|are|has|to|with|from|and|should|must)\b"
    r"(?! (?:pass|succ|exit|clean|green|verify|confirm|print|return))"
)


class Likeness(IntEnum):
    """How much like a command some text is. The less it is, the more the line around it must say so."""

    NONE = 0
    NAME = 1
    """One word, which may be a program."""
    WORDS = 2
    """It reads like a command, though nothing in it is found only in shell."""
    CERTAIN = 3


@lru_cache(maxsize=256)
def likeness(text: str) -> Likeness:
    """Return how much like a command some text is."""
    if len(text) > LONGEST_COMMAND:
        return Likeness.NONE
    words = _from_the_program_on(outside_quotes(text).split())
    if not words:
        return Likeness.NONE
    first = words[0]
    if len(words) == 1:
        return _likeness_of_word(first.lstrip("("))
    if first in ("[", "[[") or first.startswith("((") or re.match(_ASSIGNMENT_STATEMENT, first):
        return Likeness.CERTAIN
    if first in ("for", "if", "while", "until", "case"):
        return Likeness.CERTAIN if re.search(_BODY_OF_A_COMPOUND, text) else Likeness.NONE
    return _likeness_of_words([first.strip("(;"), *words[1:]])


def _from_the_program_on(words: list[str]) -> list[str]:
    """Drop the operators and variables that come before a program. The last word is always kept."""
    for index, word in enumerate(words):
        sets_a_variable = "=" in word and re.match(_ASSIGNMENT_PREFIX, word)
        if not sets_a_variable and word not in ("!", "(", "{", "&&"):
            return words[index:]
    return words[-1:]


def _likeness_of_word(word: str) -> Likeness:
    if word in _RUN_ALONE:
        return Likeness.WORDS
    if not re.fullmatch(_NAME_OR_PATH, word) or word in _CODE_KEYWORDS:
        return Likeness.NONE
    if "/" in word:
        return _likeness_of_path(word)
    if word.endswith(_SHELL_SUFFIXES):
        return Likeness.NAME
    if word[0].islower() and not has_extension(word) and not word.startswith("test_"):
        return Likeness.NAME
    return Likeness.NONE


def _likeness_of_path(path: str) -> Likeness:
    if path.endswith(_SHELL_SUFFIXES) or (path.startswith("./") and not _is_data_file(path)):
        return Likeness.CERTAIN
    if re.search(_IN_A_FOLDER_OF_PROGRAMS, path):
        return Likeness.WORDS
    return Likeness.NONE


def _is_data_file(word: str) -> bool:
    return has_extension(word) and not word.endswith(_SCRIPT_SUFFIXES)


def _likeness_of_words(words: list[str]) -> Likeness:
    """Return how much like a command two or more words are, of which the first would be the program."""
    first, second = words[:2]
    if not re.fullmatch(_FIRST_WORD_OF_A_COMMAND, first) or second in _CODE_OPERATORS:
        return Likeness.NONE
    if program_of((first,)) in programs.KNOWN or (first == "exit" and second.isdecimal()):
        return Likeness.NONE if _is_prose_or_code(words) else Likeness.CERTAIN
    if not first.strip("_"):  # The first word is a quotation.
        return Likeness.WORDS if second.startswith("-") else Likeness.NONE
    if first == "." or first.startswith(("./", "../", "$", "~/")) or first.endswith(_SHELL_SUFFIXES):
        return Likeness.CERTAIN
    if first in _CODE_KEYWORDS or _is_data_file(first) or not (first[0].islower() or "/" in first):
        return Likeness.NONE
    if _has_shell_syntax(words):
        return Likeness.CERTAIN
    if second in _ENGLISH or len(_ENGLISH.intersection(words)) > 1:
        return Likeness.NONE
    return Likeness.WORDS


def _is_prose_or_code(words: list[str]) -> bool:
    """Return whether a known program's name is only a word here, as in "make sure" or `export const`."""
    first, second = words[:2]
    if program_of((first,)) in _EVERYDAY_PROGRAMS and second in _ENGLISH and second not in ("all", "a"):
        return True
    if first == "type" and "=" in words:
        return True
    return first in ("type", "export") and (second in _CODE_KEYWORDS or second in ("function", "default"))


def _has_shell_syntax(words: list[str]) -> bool:
    """Return whether the program is local, or is given a flag, a path, an operator or a quotation."""
    return words[0].startswith("./") or any(re.match(_SHELL_ARGUMENT, word) for word in words[1:])


def first_command(text: str) -> str:
    """Return the first line that isn't blank or a comment."""
    for line in map(str.strip, text.split("\n")):
        if line and not line.startswith("#"):
            return line
    return ""


def bare_command(text: str, trusted: bool = False) -> str | None:
    """Return the command that some prose opens with, though it has no backticks.

    Many programs are named with English words, so the bar is high. `trusted` lowers it, for a place where a
    command is expected: there the program need not be a known one.
    """
    text = text[:LONGEST_COMMAND]
    first = text.partition(" ")[0]
    if not (trusted or program_of((first,)) in programs.KNOWN or re.match(_OPENS_A_COMMAND, first)):
        return None
    unquoted = outside_quotes(text)
    end = _end_of_command(unquoted)
    command, rest = text[:end].strip(), text[end:]
    words = unquoted[:end].split()
    if not words or "`" in unquoted[:end] or likeness(command) < Likeness.WORDS:
        return None
    if words[:2] == ["grep", "for"]:
        return None
    if _has_shell_syntax(words):
        return command
    if not _has_usual_arguments(words, rest):
        return None
    is_one_of_a_list = rest.startswith("and ") and rest.split()[1:2] == [first]
    if is_one_of_a_list or not re.match(_DESCRIBES_THE_PROGRAM, rest):
        return command
    return None


def _has_usual_arguments(words: list[str], rest_of_sentence: str) -> bool:
    """Return whether the plain words after a known program are the kind that it takes."""
    name, last = program_of((words[0],)), words[-1]
    if name not in programs.KNOWN or len(words) > 4 or not _ENGLISH.isdisjoint(words[1:]):
        return False
    if len(words) == 1:
        return bool(rest_of_sentence) or name not in _EVERYDAY_PROGRAMS
    if name in programs.TASK_RUNNERS or name in programs.TOOLCHAINS:
        return words[1] in _SUBCOMMANDS or programs.is_checker(tuple(words[:2]))
    if name in programs.CHECKERS - _EVERYDAY_PROGRAMS and last in ("src", "tests", "check", "run"):
        return True
    return name in ("npx", "bunx", "uvx") or "/" in last or has_extension(last)


def _end_of_command(text: str) -> int:
    """Return the offset at which shell gives way to English."""
    open_brackets = 0
    previous = ""
    for match in re.finditer(r"\S+", text):
        word, start = match[0], match.start()
        if not open_brackets and not _must_be_shell(word, previous) and _resumes_the_sentence(text, match):
            return start
        open_brackets += word.count("(") - word.count(")")
        if open_brackets < 0:
            return start + word.rindex(")")
        ends_a_clause = word.endswith(",") or (word.endswith((".", ":")) and word[-2:-1].isalnum())
        if ends_a_clause:
            return match.end() - 1
        previous = word
    return len(text)


def _must_be_shell(word: str, previous: str) -> bool:
    """Return whether the command would be incomplete without this word."""
    return not previous or previous in _NEED_ANOTHER_WORD or (previous.startswith("python") and word == "-")


def _resumes_the_sentence(text: str, word: re.Match[str]) -> bool:
    """Return whether English starts again at this word, as it does at "passes" or at a bracket."""
    rest = text[word.start() :]
    if word[0].rstrip(".,;:") in _RESUME_A_SENTENCE:
        return True
    return rest.startswith(("(", "-- expected")) or rest.rstrip(".") == "clean"
