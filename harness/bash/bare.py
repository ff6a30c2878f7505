"""Find a command that has no backticks. Many programs are named with English words, so the bar is high."""

import re

from harness.bash import programs
from harness.bash.programs import has_extension, program_of
from harness.bash.recognise import ENGLISH, EVERYDAY, Likeness, is_shell_like, likeness
from harness.bash.shape import LONGEST_COMMAND, outside_quotes
from harness.text import names

_SUBCOMMANDS = names(
    """run test build check lint fmt vet clippy exec diff status log grep show install ci typecheck validate
    compose analyze verify mod nextest doc ls-files audit rev-parse sync generate format"""
)
_BEGINS_ENGLISH = names(
    """pass passes passed succeed succeeds fails return returns shows prints outputs exits completes compiles
    builds runs reports finds produces executes works lists contains matches confirms displays yields gives
    has should must is are and to with without from then still now OK PASS green — – → -> => -"""
)
_TAKES_A_WORD = names("&& || | echo run ! make")
_SPEAKS_OF_IT = (
    r"\s*(?:is|are|has|to|with|from|and|should|must)\b"
    r"(?! (?:pass|succ|exit|clean|green|verify|confirm|print|return))"
)


def bare_command(text: str, trusted: bool = False) -> str | None:
    """The command that some prose opens with. `trusted` is for a place where one is expected."""
    text = text[:LONGEST_COMMAND]
    first = text.partition(" ")[0]
    is_known = program_of((first,)) in programs.KNOWN or re.match(r"\./|!$|[A-Z_]+=|\S+\.sh$", first)
    if not (trusted or is_known):
        return None
    unquoted = outside_quotes(text)
    end = _end_of_command(unquoted)
    command, words, rest = text[:end].strip(), unquoted[:end].split(), text[end:]
    if not words or "`" in unquoted[:end] or likeness(command) < Likeness.WORDS:
        return None
    if words[:2] == ["grep", "for"]:
        return None
    if is_shell_like(words):
        return command
    is_listed = rest.startswith("and ") and rest.split()[1:2] == [first]
    return command if _is_usual(words, rest) and (is_listed or not re.match(_SPEAKS_OF_IT, rest)) else None


def _is_usual(words: list[str], rest: str) -> bool:
    """Whether plain words after a known program are the kind that it takes."""
    name = program_of((words[0],))
    if name not in programs.KNOWN or len(words) > 4 or not ENGLISH.isdisjoint(words[1:]):
        return False
    if len(words) == 1:
        return bool(rest) or name not in EVERYDAY
    if name in programs.TASK_RUNNERS or name in programs.TOOLCHAINS:
        return words[1] in _SUBCOMMANDS or programs.is_checker(tuple(words[:2]))
    has_target = name in programs.CHECKERS - EVERYDAY and words[-1] in ("src", "tests", "check", "run")
    return has_target or name in ("npx", "bunx", "uvx") or "/" in words[-1] or has_extension(words[-1])


def _end_of_command(text: str) -> int:
    """Where shell gives way to English."""
    depth, previous = 0, ""
    for found in re.finditer(r"\S+", text):
        word, start = found[0], found.start()
        is_argument = (
            not previous or previous in _TAKES_A_WORD or (previous.startswith("python") and word == "-")
        )
        is_english = (
            word.rstrip(".,;:") in _BEGINS_ENGLISH or word[0] == "(" or text.startswith("-- expected", start)
        )
        if not depth and not is_argument and (is_english or text[start:].rstrip(".") == "clean"):
            return start
        depth += word.count("(") - word.count(")")
        if depth < 0:
            return start + word.rindex(")")
        if word[-1] == "," or (word[-1] in ".:" and word[-2:-1].isalnum()):
            return found.end() - 1
        previous = word
    return len(text)
