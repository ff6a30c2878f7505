"""The things that a line can ask of a command, each as a condition and in words."""

import re
from dataclasses import dataclass
from typing import Literal

from harness.shell import programs
from harness.shell.parser import ParsedCommand
from harness.shell.programs import is_counter, is_search, program_of
from harness.shell.script_writer import Aim
from harness.story.conditions import (
    SUCCEEDS,
    Comparison,
    Condition,
    IsEmpty,
    Not,
    Subject,
    WithinScope,
    all_of,
)
from harness.story.model import Expect
from harness.text import one_line

# A warning in a command's output, but not "0 warnings", "-D warnings" or "warnings.py".
_WARNING = r"(?i)(?<![\w/.-])(?<!-D )(?<!\b0 )(?<!\bno )warn(?:ings?)?(?![\w/-]|\.\w|: 0\b)"
# What may not come before a number: more of a number, a minus sign, or any letter but the "v" of a version.
_START_OF_NUMBER = r"(?<![\d_])(?<!\d\.)(?<![^\Wv])(?<!(?<!\w)-)"
_END_OF_NUMBER = r"(?!\.?\d)"
# "not ok" doesn't count as printing "ok".
_START_OF_WORD = r"(?<!\w)(?<!\b(?i:not) )"
_END_OF_WORD = r"(?!\w)"
# Fewer than `re.escape` escapes, so that a pattern stays readable where it is shown.
_REGEX_SYNTAX = r"[\\.^$*+?{}\[\]|()]"

Matching = Literal["exactly", "within", "whole"]
"""Whether a text must be all of the output, anywhere in it, or in it but not as part of a longer word."""


@dataclass(frozen=True)
class Demand:
    expect: Expect
    words: str
    """The words that complete "it must ..."."""
    condition: Condition
    aim: Aim | None = None
    """Set when the condition settles the exit code. Otherwise success is needed as well."""
    filter: str = ""
    """Shell to add to the command, so that it prints only what the condition reads."""


SUCCESS = Demand(Expect.EXIT0, "exit 0", SUCCEEDS, Aim.SUCCESS)
SCOPE = Demand(Expect.SCOPE, "leave every change within scope", WithinScope())
NO_WARNINGS = Demand(Expect.OUTPUT, "print no warning", Not(Comparison("output", "matches", _WARNING)))
SOME_OUTPUT = Demand(Expect.OUTPUT, "print something", Not(IsEmpty("stdout")))
EMPTY_STDERR = Demand(Expect.EMPTY, "print nothing on stderr", IsEmpty("stderr"))
FAILURE = Demand(
    Expect.NONZERO,
    "fail, and not for want of a program",
    all_of(*(Comparison("exit_code", "!=", code) for code in (0, 126, 127))),
    Aim.FAILURE,
)


def last_command(parsed: ParsedCommand) -> programs.Words:
    """Return the words of the command that ends the text, whose output an expectation is about."""
    return parsed.last_pipeline.stages[-1].words


def exit_code(code: int) -> Demand:
    """Return the demand that a command exits with this code."""
    if code == 0:
        return SUCCESS
    return Demand(Expect.NONZERO, f"exit {code}", Comparison("exit_code", "==", code), Aim.FAILURE)


def finds_nothing(parsed: ParsedCommand, subject: Subject = "stdout") -> list[Demand]:
    """Return the demand that a command finds nothing, or no demand if its result couldn't show that.

    A search, a count and any other command each show it differently.
    """
    if parsed.last_pipeline.bang is not None:
        return [SUCCESS]
    searches = sum(is_search(pipeline.stages[-1].words) for pipeline in parsed.top.pipelines)
    if searches > 1 or parsed.last_pipeline.operator == "||":
        return []
    last = last_command(parsed)
    if program_of(last) == "wc":
        return [prints_number(parsed, [Comparison("stdout", "==", 0)], "0")]
    has_search = any(is_search(stage.words) for stage in parsed.last_pipeline.stages)
    if has_search and not programs.has_flag(last, "L"):
        no_match: Condition = Comparison("exit_code", "==", 1)
        if not is_counter(last):
            no_match = all_of(no_match, IsEmpty("stdout"))
        return [Demand(Expect.NO_MATCH, "find nothing, and meet no error", no_match, Aim.NO_MATCH)]
    for stage in parsed.stages:
        if is_search(programs.unwrapped(stage.words)) or "grep" in stage.words:
            # Behind xargs or in a loop a search's status is lost, but any error still shows in the output.
            return [Demand(Expect.EMPTY, "print nothing", IsEmpty("output"), Aim.AS_WRITTEN)]
    return [Demand(Expect.EMPTY, "print nothing", IsEmpty(subject))]


def prints_number(parsed: ParsedCommand, tests: list[Comparison], amount: str) -> Demand:
    """Return the demand that a command prints a number that passes the tests. `amount` is them in words."""
    if is_search(last_command(parsed)):
        # `grep -c` exits 1 when it prints 0.
        condition = all_of(Comparison("exit_code", "<=", 1), *tests)
        return Demand(Expect.OUTPUT, f"count {amount}, and meet no error", condition, Aim.NO_MATCH)
    return Demand(Expect.OUTPUT, f"print a number that is {amount}", all_of(*tests))


def prints(text: str, subject: Subject, matching: Matching = "whole") -> Demand:
    """Return the demand that a command prints the text. A number never counts as part of a longer one."""
    shown = f'"{one_line(text, 60)}"'
    if subject != "output":
        shown += f" on {subject}"
    if matching == "exactly":
        if subject == "output":
            subject = "stdout"
        return Demand(Expect.OUTPUT, f"print exactly {shown}", Comparison(subject, "==", text))
    before, after = _boundaries(text, matching)
    if before or after:
        test = Comparison(subject, "matches", before + re.sub(_REGEX_SYNTAX, r"\\\g<0>", text) + after)
    else:
        test = Comparison(subject, "contains", text)
    return Demand(Expect.OUTPUT, f"print {shown}", test)


def omits(text: str, subject: Subject) -> Demand:
    """Return the demand that a command doesn't print the text."""
    condition = Not(Comparison(subject, "contains", text))
    return Demand(Expect.OUTPUT, f'not print "{one_line(text, 60)}"', condition)


def _boundaries(text: str, matching: Matching) -> tuple[str, str]:
    """Return the patterns to put around a text, so that it isn't found inside a longer word or number."""
    before = after = ""
    if text[0].isdigit():
        before = _START_OF_NUMBER
    elif matching == "whole" and text[0].isalpha():
        before = _START_OF_WORD
    if text[-1].isdigit():
        after = _END_OF_NUMBER
    if matching == "whole" and text[-1].isalnum():
        after += _END_OF_WORD
    return before, after
