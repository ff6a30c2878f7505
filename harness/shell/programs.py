"""Tell what kind of program a simple command starts, from the lists in `data/programs.txt`.

A program that is listed nowhere is a project's own, and may run.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from harness.data_files import read_sections
from harness.shell.parser import ParsedCommand
from harness.shell.word_lists import phrases
from harness.text import names

Words = tuple[str, ...]
"""A simple command: its program and arguments."""

_LISTS = read_sections(__file__, "data/programs.txt")

SEARCHES = names(_LISTS["searches"])
FILTERS = names(_LISTS["filters"])
WRITERS = names(_LISTS["writers"])
READERS = SEARCHES | (FILTERS - WRITERS) | names(_LISTS["other readers"])
INERT = names(_LISTS["inert"])
READ_ONLY = READERS | INERT
CLIENTS = names(_LISTS["clients"])
SHELLS = names(_LISTS["shells"])
INTERPRETERS = SHELLS | names(_LISTS["other interpreters"])
TASK_RUNNERS = names(_LISTS["task runners"])
CHECKERS = names(_LISTS["checkers"])
TOOLCHAINS = names(_LISTS["toolchains"])
KNOWN = names(_LISTS["other known programs"]).union(
    READ_ONLY, INTERPRETERS, TASK_RUNNERS, CHECKERS, TOOLCHAINS
)

_WRAPPERS = names(_LISTS["wrappers"])
_WRAPPING_SUBCOMMANDS = phrases(_LISTS["wrapping subcommands"])
_FLAGS_THAT_ONLY_ASK = names(_LISTS["flags that only ask"])
_FLAGS_WITH_A_VALUE = names(_LISTS["flags that take a value"])
_CHECKING_FLAGS = names(_LISTS["checking flags"])
_CHECKING_TASKS = names(_LISTS["checking tasks"])
_DATA_SUFFIXES = tuple(_LISTS["data suffixes"].split())
_EXTENSIONS = names(_LISTS["extensions"])

DEEPEST_INLINE_SCRIPT = 3
"""How many `sh -c` or `eval` within each other are looked into."""

_MOST_WRAPPERS = 8
_ASSIGNMENT_OR_DURATION = r"\w+=.*|[\d.]+[smh]?"
_RELATIVE_PATH = r"[\w.@][\w.@+*/\[\]-]*"
# In the code of `python -c` and its like: a call that prints more than a fixed string, and one that can fail.
_PRINTS_A_VALUE = r"""(?:\b(?:print|puts|echo)|\.log)(?!\(['"][^'"]*['"]\))"""
_ASSERTS = r"\b(?:assert|exit|throw)\b"


@lru_cache(maxsize=256)
def program_of(words: Words) -> str:
    """Return the program's name without its folder or version: `.venv/bin/python3.12` is `python`."""
    if not words:
        return ""
    name = words[0].rpartition("/")[2]
    if name.startswith(("python", "pip")):
        return re.sub(r"(?<=[np])[\d.]+$", "", name)
    return name.partition("@")[0]


def operands(words: Words, skip_values: bool = True) -> list[str]:
    """Return the arguments that aren't flags or, as far as is known, the values of flags."""
    found = []
    for previous, word in pairwise(words):
        is_value = skip_values and previous in _FLAGS_WITH_A_VALUE
        if not is_value and not word.startswith("-"):
            found.append(word)
    return found


def has_flag(words: Words, letters: str, *long: str) -> bool:
    """Return whether it has any of these one-letter flags, alone or bundled, or any of these long flags."""
    for word in words[1:]:
        if not word.startswith("-"):
            continue
        if word.partition("=")[0] in long:
            return True
        if word[1:].isalnum() and not set(letters).isdisjoint(word):
            return True
    return False


def runs_inline_code(words: Words, flags: str = "ce") -> bool:
    """Return whether it is an interpreter that is given code after one of these flags, as `python -c` is."""
    return program_of(words) in INTERPRETERS and has_flag(words[:2], flags)


def git_verb(words: Words) -> str:
    """Return the subcommand of a git command, and nothing for any other command."""
    if program_of(words) != "git":
        return ""
    arguments = operands(words)
    return arguments[0] if arguments else ""


@lru_cache(maxsize=256)
def unwrapped(words: Words) -> Words:
    """Return the command that `timeout 5`, `npx`, `uv run`, `python -m` and the like start."""
    for _ in range(_MOST_WRAPPERS):
        inner = _without_one_wrapper(words)
        if not inner:
            break
        words = inner
    return words


def _without_one_wrapper(words: Words) -> Words:
    """Return the command that this one wraps, or no words if it wraps none."""
    name = program_of(words)
    if name in _WRAPPERS:
        return _from_first_operand(words[1:])
    for index, word in enumerate(words[1:4], start=1):
        if (name, word) not in _WRAPPING_SUBCOMMANDS:
            continue
        if name == "python" and operands(words[:index], skip_values=False):
            return ()  # In `python tool.py -m x`, the `-m` is the script's own.
        return _from_first_operand(words[index + 1 :])
    return ()


def _from_first_operand(arguments: Words) -> Words:
    """Drop a wrapper's own flags, variables and time limit from the start of its arguments."""
    for index, word in enumerate(arguments):
        is_value = index > 0 and arguments[index - 1] in _FLAGS_WITH_A_VALUE
        if not (is_value or word.startswith("-") or re.fullmatch(_ASSIGNMENT_OR_DURATION, word)):
            return arguments[index:]
    return ()


def started_by(parsed: ParsedCommand) -> Iterator[Words]:
    """Yield the commands that would really start: without their wrappers, and with those of `find -exec`."""
    for stage in parsed.stages:
        words = stage.words
        if not words:
            continue
        if words[0] == "command" and len(words) > 1 and not words[1].startswith("-"):
            yield unwrapped(words[1:])
        else:
            yield unwrapped(words)
        if words[0] == "find":
            for index, word in enumerate(words[:-1]):
                if word in ("-exec", "-execdir"):
                    yield words[index + 1 : index + 30]


def inline_scripts(parsed: ParsedCommand) -> Iterator[str]:
    """Yield the shell text that is handed to `sh -c` or `eval`."""
    if b"sh" not in parsed.source and b"eval" not in parsed.source:
        return
    for words in started_by(parsed):
        if program_of(words) in SHELLS:
            for flag, script in pairwise(words[1:]):
                if flag.startswith("-") and flag.endswith("c"):
                    yield script
                    break
        elif words[0] == "eval" and not words[-1].startswith("$"):
            yield " ".join(words[1:])


def is_search(words: Words) -> bool:
    """Return whether exit code 1 means that it found nothing, and a higher code means an error."""
    return program_of(words) in SEARCHES or git_verb(words) == "grep"


def is_counter(words: Words) -> bool:
    """Return whether it prints a count, as `wc` and `grep -c` do."""
    return program_of(words) == "wc" or (is_search(words) and has_flag(words, "c", "--count"))


@lru_cache(maxsize=256)
def is_checker(words: Words) -> bool:
    """Return whether its exit code is its verdict on the work, as a test runner's or a compiler's is."""
    words = unwrapped(words)
    name = program_of(words)
    if name in CHECKERS or has_flag(words, "", *_CHECKING_FLAGS):
        return True
    if name.startswith("docker") and "config" in words:
        return True
    if name in READ_ONLY or name == "git":
        return name == "jq" and has_flag(words, "e")
    if name in SHELLS and has_flag(words[:2], "n"):
        return True
    if runs_inline_code(words):
        code = words[-1]
        return not re.search(_PRINTS_A_VALUE, code) or re.search(_ASSERTS, code) is not None
    return not _CHECKING_TASKS.isdisjoint(task_words(words))


@lru_cache(maxsize=256)
def only_asks(words: Words) -> bool:
    """Return whether it only asks for help, a version or a dry run."""
    if len(words) > 1 and words[-1] == "-h":
        return True
    return any(word.partition("=")[0] in _FLAGS_THAT_ONLY_ASK for word in words)


def only_checks(words: Words) -> bool:
    """Return whether it is known to look, or to give a verdict, and no more."""
    name = program_of(words)
    return name in READ_ONLY or name in ("cd", "git") or only_asks(words) or is_checker(words)


def task_words(words: Words) -> list[str]:
    """Return the words in the name of what a command does: `npm run test:unit` gives npm, run, test, unit."""
    name = program_of(words)
    if name in TASK_RUNNERS:
        arguments = operands(words)[:3]
    elif name in INTERPRETERS:
        arguments = operands(words)[:2]
    else:
        arguments = operands(words)[:1]
    tasks = [word for word in arguments if not word.endswith(_DATA_SUFFIXES)]
    title = " ".join([*words[:1], *tasks])[:400]
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()
    return re.findall(r"[a-z][a-z0-9]*", without_camel_case)


def has_extension(name: str) -> bool:
    """Return whether it ends like the name of a file: in a known extension, or as `.gitignore` does."""
    stem, dot, extension = name.rpartition("/")[2].rpartition(".")
    if not dot:
        return False
    return extension.lower() in _EXTENSIONS or (not stem and extension[:1].isalpha())


def paths_in(commands: Sequence[Words]) -> tuple[str, ...]:
    """Return the words that look like paths in the project, relative to its root whatever `cd` came first."""
    paths = []
    folder = ""
    for words in commands:
        if words[0] == "cd" and len(words) == 2:
            folder += words[1].rstrip("/") + "/"
            continue
        for word in [words[0], *_file_operands(words)]:
            # pytest's `file::test` and Go's `package/...` both start with a path.
            name = word.partition("::")[0].removeprefix("./").removesuffix("...")
            if ("/" in word or has_extension(name)) and re.fullmatch(_RELATIVE_PATH, folder + name):
                paths.append(folder + name)
    return tuple(dict.fromkeys(paths))


def _file_operands(words: Words) -> list[str]:
    """Return the operands that may be files: not git's subcommand, a pattern, or what `echo` prints."""
    if words[0] in INERT:
        return []
    arguments = operands(words, skip_values=False)
    if git_verb(words):
        arguments = arguments[1:]
    if is_search(words) or program_of(words) in ("sed", "awk", "jq"):
        arguments = arguments[1:]
    return arguments
