"""Make a step, with its script and its condition, from a command and what its line says of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harness.errors import InputError
from harness.shell import exit_status, programs
from harness.shell.command_detection import first_command
from harness.shell.logical_lines import logical_line
from harness.shell.parser import ParsedCommand, parse_command
from harness.shell.script_writer import Aim, script_of
from harness.story.conditions import (
    SUCCEEDS,
    Comparison,
    Condition,
    IsEmpty,
    WithinScope,
    all_of,
    counts_tests,
    leaves_of,
    parts_of,
    reads_more_than_status,
)
from harness.story.expectations import demands
from harness.story.expectations.demands import Demand
from harness.story.model import Expect, Step
from harness.text import one_line

if TYPE_CHECKING:
    from harness.story.expectations.english import Interpretation

# The commonest expectations, which are known without the slow patterns for English.
_PLAIN_SUCCESS = frozenset({"passes", "pass", "succeeds", "exits 0", "exit 0", "is green", "ok", "works"})
# What the command is run for, as in "`make test` to verify that nothing broke". The group is a claim.
_PURPOSE = (
    r"(?s)\W*(?:(?:to|for) (?:verify |confirm |ensure |check )?|(?:confirms|verifies|proves) )(?:that )?(.*)"
)
# What a checker is, as in "`make lint` - Check the style". The group is a claim.
_DESCRIPTION = (
    r"(?is)\s*(?:-+|[–—:]) ((?:run|check|test|validate|verif|ensure|build|compile|lint|type.?check)\w*"
    r"(?!.*\b(?:output|shows?|prints?|returns?|contains?|exits?|fail\w*|only|and|but|then|except|if)\b)"
    r" [^`0-9]*"
    r"|(?:(?:unit|integration|full|backend|frontend|lint|type|test) ){1,2}(?:tests|suite|checks?)\.?)$"
)
_PRECEDENCE = (
    Expect.JUDGED,
    Expect.SCOPE,
    Expect.NO_MATCH,
    Expect.NONZERO,
    Expect.OUTPUT,
    Expect.EMPTY,
    Expect.EXIT0,
)


@dataclass(frozen=True)
class Call:
    """A command as a story gives it."""

    command: str
    expected: str = ""
    """What the line says after it."""
    claim: str = ""
    """What the line says before it, and offers it as proof of."""
    prepares: bool = False
    """Whether it only prepares for a later command, with which it shares `expected`."""
    shares_tests: bool = False
    """Whether it shares `expected` with another command that runs tests, so that a number is of them all."""
    exact: Condition | None = None
    """Its expectation, if that is in the exact form."""


@dataclass(frozen=True)
class ExplainedStep:
    """A step, with the kind of its expectation and how it was read, in words for its author."""

    step: Step
    expect: Expect
    why: str


def main_expectation(expectations: Iterable[Expect]) -> Expect:
    """Return the one that names a line which asks for all of these."""
    return min(expectations, key=_PRECEDENCE.index)


def read_step(call: Call) -> ExplainedStep:
    """Return the step for a call. An exact form for a mere comment is an InputError."""
    parsed = parse_command(call.command)
    if call.exact is not None:
        if parsed is None and not first_command(call.command):
            raise InputError("the command is only a comment, so it would pass without running; write one")
        return _exact_step(call.command, parsed, call.exact)
    if parsed is None:
        # It shares its line with an exact form, or it would have been refused.
        return _exact_step(call.command, parsed, SUCCEEDS)
    if "#" in call.command and "\n" not in call.command and not call.claim:
        call = replace(call, claim=logical_line(call.command, 0).comment)
    expected = call.expected.strip(" .").lower()
    if not call.claim and expected in _PLAIN_SUCCESS:
        return _decided_step(call.command, parsed, [demands.SUCCESS])
    if not call.claim and not expected:
        return _decided_step(call.command, parsed, [])
    return _english_step(call, parsed)


def _english_step(call: Call, parsed: ParsedCommand) -> ExplainedStep:
    """Return the step for an expectation in English. If part of it is judged, the rest is still checked."""
    english = _interpret(call, parsed)
    if call.prepares and not _holds_for_earlier_command(english, parsed):
        return _decided_step(call.command, parsed, [demands.SUCCESS])
    if call.shares_tests and any(counts_tests(demand.condition) for demand in english.demands):
        english.demands = [demand for demand in english.demands if not counts_tests(demand.condition)]
        english.unread.append("the number of tests that the commands pass together")
    if not english.unread:
        return _decided_step(call.command, parsed, english.demands)
    unread = f'"{one_line("; ".join(english.unread), 80)}"'
    if english.is_hedged:
        return _judged_step(call.command, parsed, [], unread)
    asked = english.demands
    if not _aims_of(asked) and exit_status.gives_verdict(parsed) and not english.may_fail:
        asked = [demands.SUCCESS, *asked]
    return _judged_step(call.command, parsed, asked, unread)


def _interpret(call: Call, parsed: ParsedCommand) -> "Interpretation":
    """Return what the words after a command and the claim before it ask for together."""
    # Its patterns are slow to compile, and a plain "passes" needs none.
    from harness.story.expectations.english import read_claim, read_expectation

    english = read_expectation(call.expected, parsed)
    if english.unread:
        purpose = re.match(_PURPOSE, call.expected)
        if not purpose and exit_status.gives_verdict(parsed):
            purpose = re.match(_DESCRIPTION, call.expected)
        if purpose:
            english = read_claim(purpose[1], parsed)
    if not call.claim:
        return english
    # A claim adds nothing to an expectation that already says what the command is to do.
    asks_only_for_verdict = set(english.demands) == {demands.SUCCESS} and exit_status.gives_verdict(parsed)
    if not english.demands or asks_only_for_verdict:
        claimed = read_claim(call.claim, parsed)
        english.demands += claimed.demands
        english.unread += claimed.unread
    return english


def _holds_for_earlier_command(english: "Interpretation", parsed: ParsedCommand) -> bool:
    """Return whether an expectation that follows several commands holds for this earlier one too."""
    if english.unread:
        return not exit_status.gives_verdict(parsed)
    if any(demand.expect in (Expect.OUTPUT, Expect.NONZERO) for demand in english.demands):
        return False
    return exit_status.answers_in_output(parsed) or programs.is_search(demands.last_command(parsed))


def _decided_step(command: str, parsed: ParsedCommand, asked: list[Demand]) -> ExplainedStep:
    """Return the step for an expectation that was understood.

    It is judged after all if it contradicts itself, or rests on an exit code that says nothing.
    """
    aims = _aims_of(asked)
    if {Aim.SUCCESS, Aim.FAILURE} <= aims:
        return _judged_step(command, parsed, [], "a line that asks both for success and for failure")
    if Aim.NO_MATCH in aims:
        asked = [demand for demand in asked if demand is not demands.SUCCESS]  # "passes: no matches"
    if all(demand == demands.SUCCESS for demand in asked):
        verdict = exit_status.verdict_line(parsed)
        if verdict:
            asked = [demands.prints(verdict, "stdout")]
            aims = set()
    if not asked and exit_status.answers_in_output(parsed):
        return _judged_step(command, parsed, [], "its output, since it exits 0 whatever it finds")
    reads_output = any(reads_more_than_status(demand.condition) for demand in asked)
    rests_on_exit_code = Aim.SUCCESS in aims or Aim.FAILURE in aims or not reads_output
    if not aims:
        asked = [demands.SUCCESS, *asked]
    step = _step_for_demands(command, parsed, asked)
    if rests_on_exit_code and step.masked:
        return _judged_step(command, parsed, asked, "its output, since it hides its exit code")
    return ExplainedStep(step, main_expectation(demand.expect for demand in asked), _in_words(asked))


def _judged_step(command: str, parsed: ParsedCommand, asked: list[Demand], judged: str) -> ExplainedStep:
    """Return a step that must meet the demands, after which someone judges what `judged` names."""
    why = f"a reviewer or a person judges {judged}"
    why = f"{_in_words(asked)}; then {why}" if asked else f"it runs, and {why}"
    return ExplainedStep(_step_for_demands(command, parsed, asked), Expect.JUDGED, why)


def _aims_of(asked: list[Demand]) -> set[Aim]:
    """Return what the demands say of the exit code. The set is empty if none of them settles it."""
    return {demand.aim for demand in asked if demand.aim}


def _in_words(asked: list[Demand]) -> str:
    return "it must " + " and ".join(dict.fromkeys(demand.words for demand in asked))


def _step_for_demands(command: str, parsed: ParsedCommand, asked: list[Demand]) -> Step:
    """Return the step whose condition is all of the demands, with the filter that one of them may need."""
    if not asked:
        return _step(command, parsed, Aim.AS_WRITTEN, None)
    aim = _main_aim(asked)
    step = _step(command, parsed, aim, all_of(*(demand.condition for demand in asked)))
    for demand in asked:
        if demand.filter:
            filtered = parse_command(parsed.text(0, parsed.last_pipeline.stages[-1].end) + demand.filter)
            if filtered:
                return replace(step, script=script_of(filtered, aim))
            break
    return step


def _main_aim(asked: list[Demand]) -> Aim:
    aims = _aims_of(asked)
    for aim in (Aim.NO_MATCH, Aim.FAILURE, Aim.SUCCESS):
        if aim in aims:
            return aim
    return Aim.AS_WRITTEN


def _step(command: str, parsed: ParsedCommand, aim: Aim, condition: Condition | None) -> Step:
    words = tuple(stage.words for stage in parsed.stages if stage.words)
    script = script_of(parsed, aim)
    if condition and counts_tests(condition) and any(started[:2] == ("go", "test") for started in words):
        script = f'export GOFLAGS="$GOFLAGS -v"; {script}'  # Otherwise go names no test that passes.
    return Step(
        command=command,
        script=script,
        condition=condition,
        words=words,
        masked=exit_status.is_masked(parsed),
        cannot_fail=exit_status.cannot_fail(parsed),
    )


def _exact_step(command: str, parsed: ParsedCommand | None, condition: Condition) -> ExplainedStep:
    """Return the step for an exact form, whose command runs even if it couldn't be parsed."""
    expect = _expectation_of(condition)
    why = f"it must meet the exact form {condition}"
    if parsed is None:
        return ExplainedStep(Step(command, f"set -o pipefail; {command}", condition), expect, why)
    is_one_search = programs.is_search(demands.last_command(parsed)) and len(parsed.top.pipelines) == 1
    aim = Aim.AS_WRITTEN
    if SUCCEEDS in parts_of(condition):
        aim = Aim.SUCCESS
    elif is_one_search and Comparison("exit_code", "==", 1) in leaves_of(condition):
        aim = Aim.NO_MATCH
    step = _step(command, parsed, aim, condition)
    if step.masked and not reads_more_than_status(condition):
        expect = Expect.JUDGED
        why += "; it hides its exit code, so a reviewer or a person judges its output"
    return ExplainedStep(step, expect, why)


def _expectation_of(condition: Condition) -> Expect:
    """Return the kind of expectation that an exact form is reported as."""
    if condition == SUCCEEDS:
        return Expect.EXIT0
    tests = leaves_of(condition)
    if all(isinstance(test, Comparison) and test.subject == "exit_code" for test in tests):
        return Expect.NONZERO
    kinds = {type(test) for test in tests if test != SUCCEEDS}
    if kinds == {WithinScope}:
        return Expect.SCOPE
    if kinds == {IsEmpty} and all_of(*tests) == condition:
        return Expect.EMPTY
    return Expect.OUTPUT
