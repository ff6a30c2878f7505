"""Tell a command from a name, a path, a line of code or a sentence, and find one that has no backticks."""

import re
from enum import IntEnum

from harness.stories.criteria import programs
from harness.stories.criteria.programs import has_extension, names, program_of
from harness.stories.criteria.shape import MAX_LENGTH, outside_quotes


class Likeness(IntEnum):
    """How much like a command some text is. The less, the more the line around it must say so."""

    NONE = 0
    NAME = 1
    """One word, which may be a program."""
    WORDS = 2
    CERTAIN = 3


_CODE = names(
    """import from const let var class def fn pub use func return async await interface enum struct new throw raise
    package require select insert create alter impl mod extends implements public private static void catch try
    assert else do done then fi elif esac exit not no none null nil undefined ok error warning"""
)
_ENGLISH = names(
    """the a an is are was were be been has have should must that this these those it its of with for to on in and
    or sure not all each every when which will can does by as at"""
)
_EVERYDAY = names("make go test find cat file type sort diff cut head tail tree which task just date set wait yes time")
_SUBCOMMANDS = names(
    """run test build check lint fmt vet clippy exec diff status log grep show install ci typecheck validate compose
    analyze verify mod nextest doc ls-files audit rev-parse sync generate format"""
)
_SCRIPTS = (".sh", ".bash", ".bats")
_RESULT = (
    r"(?:still |all |now |also )?(?:pass(?:es|ed)?|succeeds?|fails|returns?|shows|prints|outputs|exits|completes|compiles"
    r"|builds|runs|reports|finds|produces|executes|works|lists|contains|matches|confirms|displays|yields|gives|has"
    r"|should|must|is|are|and|to|with|without|from|then|OK|PASS|clean(?=\.?$)|green|[—–→]|->|=>|-|-- expected:?|\(.*)[.,;:]?"
)


def likeness(text: str) -> Likeness:
    if len(text) > MAX_LENGTH or not text:
        return Likeness.NONE
    words = outside_quotes(text).split()
    while len(words) > 1 and (words[0] in ("!", "(", "{") or re.match(r"[A-Za-z_]\w*=(?!\$\()", words[0])):
        del words[0]
    if not words:
        return Likeness.NONE
    if len(words) > 1 and re.match(r"[A-Za-z_]\w*=\$\(|\(cd$|\[\[?$|\(\(|(?:for|if|while|until|case)$", words[0]):
        return Likeness.CERTAIN if ";" in text or "\n" in text or words[0][0] in "[(" or "$(" in text else Likeness.NONE
    return _one_word(words[0].lstrip("(")) if len(words) == 1 else _several_words([words[0].strip("(;"), *words[1:]])


def bare_command(text: str, trusted: bool = False) -> str | None:
    """The command that some prose opens with. `trusted` is for a place where one is expected."""
    text = text[:MAX_LENGTH]
    first = text.partition(" ")[0]
    if not trusted and program_of((first,)) not in programs.KNOWN and not re.match(r"\./|!$|[A-Z_]+=|\S+\.sh$", first):
        return None
    masked = outside_quotes(text)
    end = _end_of_command(masked)
    command, words = text[:end].strip(), masked[:end].split()
    if not words or likeness(command) < Likeness.WORDS or "`" in masked[:end]:
        return None
    ends_well = end == len(text) or not re.match(r"\s*(?:is|are|has|to|with|from|and|should|must)\b(?! (?:pass|succ|exit|clean|green|verify|confirm|npm|print|return))", text[end:])
    return command if _is_shell_like(words) or (ends_well and _is_usual(words, end < len(text))) else None


def _one_word(word: str) -> Likeness:
    name = program_of((word,))
    if not re.fullmatch(r"[\w.~$/@+-]*\w", word) or word in _CODE:
        return Likeness.NONE
    if word.endswith(_SCRIPTS) or (word.startswith("./") and (not has_extension(word) or word.endswith((".py", ".js")))):
        return Likeness.CERTAIN if "/" in word else Likeness.NAME
    if has_extension(word) or word.startswith(("/", "test_", ".")) or not word[0].islower():
        return Likeness.NONE
    if "/" in word:
        return Likeness.WORDS if re.match(r"(?:\S*/)?(?:bin|scripts?)/[\w-]+$", word) else Likeness.NONE
    return Likeness.WORDS if name in programs.CHECKERS - {"test", "diff", "cmp"} or name in ("make", "ls", "pwd") else Likeness.NAME


def _several_words(words: list[str]) -> Likeness:
    first, name = words[0], program_of((words[0],))
    if not re.fullmatch(r"[\w.~$/{}@+-]*[\w}+]|[.:]", first) or words[1] in ("=", "==", "=>", "->", ":=", "+=", "{", "!=", ">="):
        return Likeness.NONE
    if first == "exit" and words[1].isdecimal():
        return Likeness.WORDS
    if name in programs.KNOWN:
        reads_as_prose = name in _EVERYDAY and words[1] in _ENGLISH - {"all", "a"}
        return Likeness.NONE if reads_as_prose or (first in ("type", "export") and "=" in words) else Likeness.CERTAIN
    if first.startswith(("./", "../", "$", "~/")) or first.endswith(_SCRIPTS) or not first.strip("_"):
        return Likeness.CERTAIN if first.strip("_") else Likeness.WORDS if words[1].startswith("-") else Likeness.NONE
    is_data = has_extension(first) and not first.endswith((".py", ".js", ".mjs", ".rb"))
    if first in _CODE or is_data or not (first[0].islower() or "/" in first):
        return Likeness.NONE
    if _is_shell_like(words):
        return Likeness.CERTAIN
    return Likeness.WORDS if _ENGLISH.isdisjoint(words[1:2]) and len(_ENGLISH & set(words)) < 2 else Likeness.NONE


def _is_shell_like(words: list[str]) -> bool:
    return any(re.match(r"--?[A-Za-z]|\.{0,2}/\w|\./|(?:&&|\|\|?|\.|2>&1)$|_{3}", word) for word in words[1:]) or (
        words[0].startswith("./")
    )


def _is_usual(words: list[str], has_result: bool) -> bool:
    """Whether plain words after a known program are the kind that it takes."""
    name = program_of((words[0],))
    if name not in programs.KNOWN or not _ENGLISH.isdisjoint(words[1:]):
        return False
    if len(words) == 1:
        return has_result or name not in _EVERYDAY
    if name in programs.TASK_RUNNERS | programs.TOOLCHAINS:
        return len(words) <= 4 and (words[1] in _SUBCOMMANDS or programs.is_checker(tuple(words[:2])))
    if name in ("npx", "bunx", "uvx"):
        return len(words) <= 4
    return len(words) <= 4 and ("/" in words[-1] or has_extension(words[-1]) or (name in programs.CHECKERS - _EVERYDAY and words[-1] in ("src", "tests", "check", "run")))


def _end_of_command(masked: str) -> int:
    """Where shell gives way to English."""
    depth, previous = 0, ""
    for found in re.finditer(r"\S+", masked):
        word = found[0]
        is_argument = previous in ("", "&&", "||", "|", "echo", "run", "!", "make") or (previous == "python" and word == "-")
        if not depth and not is_argument and (re.fullmatch(_RESULT, word) or masked.startswith("-- expected", found.start())):
            return found.start()
        depth += word.count("(") - word.count(")")
        if depth < 0:
            return found.start() + word.rindex(")")
        if word[-1] == "," or (word[-1] in ".:" and word[-2:-1].isalnum()):
            return found.end() - 1
        previous = word
    return len(masked)
