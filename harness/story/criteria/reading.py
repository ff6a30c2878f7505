"""Read entries as criteria, and number them.

An entry is the first of these that fits it: a line of the story template, an assertion about files, commands,
a demand to stay in scope, a remark, or prose for someone to judge.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from harness.errors import InputError, Problem
from harness.shell.command_detection import Likeness, likeness
from harness.shell.parser import LONGEST_COMMAND
from harness.story.criteria.assertions import assertions_in, describe_assertion
from harness.story.criteria.entry import Entry
from harness.story.criteria.labels import split_id
from harness.story.criteria.prose import LineCommands, find_commands, split_exact, without_prompt
from harness.story.criteria.refusals import is_meant_to_fail_first, reason_not_to_run
from harness.story.criteria.steps import Call, main_expectation, read_step
from harness.story.expectations.demands import SCOPE
from harness.story.expectations.exact import find_exact
from harness.story.inline import code_in, split_code_spans
from harness.story.model import Criterion, Expect, Kind, Step
from harness.story.vocabulary import any_of, phrases
from harness.text import one_line

DOES_NOT_RUN = "it doesn't run: "
"""Begins the `why` of a criterion whose command is refused."""

MAX_CHECKS = 2000
_MAX_STEPS = 100

# A label such as "P8: ", which names a line and claims nothing.
_TAG = r"^\*{0,2}[A-Z]{1,3}-?\d{1,3}(?::\*{0,2}|\*\*:) "
_THE_SCOPE = r"(?:the )?(?:write |context )?scope"
# "only scoped files are changed", "all changes stay within the write scope"
_STAYS_IN_SCOPE = (
    rf"only (?:(?:in-)?scoped? files|files (?:with)?in {_THE_SCOPE}) "
    rf"(?:are |were |have |have been )?(?:changed|modified|touched)"
    rf"|(?:all )?changes (?:are |stay |remain )?(?:with)?in {_THE_SCOPE}"
    rf"|no (?:changes|files (?:are |were )?(?:changed|modified)) outside (?:of )?{_THE_SCOPE}"
)


def read_criteria(entries: Iterable[Entry], name: str) -> tuple[tuple[Criterion, ...], tuple[Problem, ...]]:
    """Return the numbered criteria of the story with this name, and what was written wrongly in them."""
    listed = list(islice(entries, MAX_CHECKS + 1))
    if len(listed) > MAX_CHECKS:
        raise too_many_checks(name, listed[-1].line)
    criteria, problems = [], []
    for entry in listed:
        try:
            criteria.append(criterion_of(entry))
        except InputError as error:
            for problem in error.problems:
                problems.append(Problem(problem.message, name, entry.line))
            criteria.append(_criterion(entry, Kind.JUDGEMENT, "its exact form is malformed, so nothing runs"))
    numbered, duplicates = _assign_ids(criteria, name)
    return numbered, tuple(sorted([*problems, *duplicates], key=lambda problem: problem.line or 0))


def too_many_checks(name: str, line: int) -> InputError:
    """Return the error for a story whose check on this line is one too many."""
    return InputError(Problem(f"there are more than {MAX_CHECKS:,} checks; split the story", name, line))


def read_command_check(id: str, line: int, command: str, pass_when: str) -> Criterion:
    """Return the criterion for a command and its expectation. A malformed exact form is an InputError."""
    command = command.strip()
    parts = split_code_spans(command)
    if len(parts) == 3 and not parts[0] and not parts[2]:
        command = parts[1]
    command = without_prompt(command)
    if not command:
        return replace(criterion_of(Entry(line, pass_when.strip())), id=id)
    call = Call(command, exact=find_exact(pass_when, strict=True))
    return criterion_of(Entry(line, "", calls=(call,), expected=pass_when.strip(), id=id))


def offers_commands(entry: Entry) -> bool:
    """Return whether an entry tells its reader to run something, even with a malformed exact form."""
    try:
        return bool(_commands_of(_with_id_split_off(entry)).calls)
    except InputError:
        return True


def criterion_of(entry: Entry) -> Criterion:
    """Return the criterion for one entry, not yet numbered. A malformed exact form is an InputError."""
    entry = _with_id_split_off(entry)
    for read in (_read_template_line, _read_assertions, _read_commands, _read_scope):
        criterion = read(entry)
        if criterion:
            return criterion
    if entry.is_remark:
        return _criterion(entry, Kind.BOILERPLATE, "it is a remark on the checks")
    return _criterion(entry, Kind.JUDGEMENT, "it is prose, for a reviewer or a person")


def _with_id_split_off(entry: Entry) -> Entry:
    """Return the entry without the id or task number that opens its text. An id that it had already wins."""
    id, text = split_id(entry.text)
    if text == entry.text:
        return entry
    if entry.id:
        id = entry.id
    return replace(entry, id=id, text=text)


def _assign_ids(criteria: Sequence[Criterion], name: str) -> tuple[tuple[Criterion, ...], list[Problem]]:
    """Give each check the id that the story names, or else the next free number, and report duplicates."""
    named = {criterion.id for criterion in criteria}
    first_lines: dict[str, int] = {}
    numbered, problems = [], []
    number = 0
    for criterion in criteria:
        if criterion.kind is Kind.BOILERPLATE:
            numbered.append(criterion)
            continue
        number += 1
        id = criterion.id
        if id and id not in first_lines:
            first_lines[id] = criterion.line
            numbered.append(criterion)
            continue
        if id:
            message = f"the id {id} is also on line {first_lines[id]}; give each check its own"
            problems.append(Problem(message, name, criterion.line))
        while f"V{number}" in named:
            number += 1
        numbered.append(replace(criterion, id=f"V{number}"))
    return tuple(numbered), problems


def _read_template_line(entry: Entry) -> Criterion | None:
    """Read a line of the story template as boilerplate, unless its author has added a check to it."""
    line = entry.text.lstrip("*_ ")
    if not line[:20].lower().startswith(phrases("template_openings")):
        return None
    line = " ".join(line.split())
    template = re.match(any_of("template_lines"), line, re.IGNORECASE)
    if not template:
        return None
    added = replace(entry, text=line[template.end() :].lstrip("*_.:?-–— "))
    if added.text:
        for read in (_read_assertions, _read_commands):
            criterion = read(added)
            if criterion and criterion.kind is not Kind.JUDGEMENT:
                return criterion
    return _criterion(entry, Kind.BOILERPLATE, "it is a line of the story template")


def _read_assertions(entry: Entry) -> Criterion | None:
    """Read a line about files. What looks like a command, such as `cat a.md`, is no file's name."""
    if entry.calls or entry.expected:
        return None
    assertions = assertions_in(re.sub(_TAG, "", entry.text))
    if not assertions:
        return None
    for assertion in assertions:
        if " " in assertion.path and likeness(assertion.path) is Likeness.CERTAIN:
            return None
    why = "; ".join(map(describe_assertion, assertions))
    return replace(_criterion(entry, Kind.ASSERTION, why), assertions=assertions)


def _read_scope(entry: Entry) -> Criterion | None:
    """Read a line with no command that says only that the changes stay in scope."""
    if entry.calls or entry.expected or len(entry.text) > 100 or "scope" not in entry.text.lower():
        return None
    if not re.fullmatch(_STAYS_IN_SCOPE, re.sub("[`*:]", "", entry.text).lower().strip(" .")):
        return None
    criterion = _criterion(entry, Kind.COMMAND, f"the work must {SCOPE.words}")
    return replace(criterion, expect=Expect.SCOPE, steps=(Step("", ":", SCOPE.condition),))


def _read_commands(entry: Entry) -> Criterion | None:
    """Read an entry that has commands. With an exact form they always run; otherwise they may be refused."""
    commands = _commands_of(entry)
    calls = commands.calls
    if not calls:
        if commands.mentioned:
            return _criterion(entry, Kind.JUDGEMENT, "its command is only mentioned, so it doesn't run")
        return None
    if len(calls) > _MAX_STEPS:
        raise InputError(f"one check has more than {_MAX_STEPS} commands; split it")
    if calls[-1].exact is None:
        if is_meant_to_fail_first(calls[-1].expected, entry.around):
            why = "it is meant to fail before the work, so it is no final criterion"
            return _criterion(entry, Kind.BOILERPLATE, why)
        reason = reason_not_to_run(calls, entry)
        if reason:
            return _criterion(entry, Kind.JUDGEMENT, DOES_NOT_RUN + reason)
    return _command_criterion(entry, commands)


def _command_criterion(entry: Entry, commands: LineCommands) -> Criterion:
    """Return the criterion that runs these commands, with a step for each."""
    steps, expectations, whys = [], [], []
    for call in commands.calls:
        explained = read_step(call)
        steps.append(explained.step)
        expectations.append(explained.expect)
        if explained.why not in whys:
            whys.append(explained.why)
    if commands.unread:
        expectations.append(Expect.JUDGED)
        whys.append(f'a reviewer or a person judges "{one_line(commands.unread, 80)}"')
    return Criterion(
        id=entry.id,
        line=entry.line,
        text=shown_text(entry),
        kind=Kind.COMMAND,
        why="; ".join(whys),
        expect=main_expectation(expectations),
        steps=tuple(steps),
        box=entry.box,
    )


def _commands_of(entry: Entry) -> LineCommands:
    """Return the entry's commands, each with all that is said of it."""
    if len(entry.text) > LONGEST_COMMAND:
        if split_exact(entry.text, entry.around)[1] is None:
            return LineCommands()
        raise InputError(
            f"the line is longer than {LONGEST_COMMAND:,} characters; move the command to a script"
        )
    if entry.is_code:
        return LineCommands()
    if entry.calls:
        commands = LineCommands([_with_exact_comment(call) for call in entry.calls])
    else:
        commands = find_commands(entry.text, entry.around)

    expected, exact = entry.expected, None
    if expected:
        exact = find_exact(expected, strict=False)
    if exact:
        expected = ""
    if exact and not commands.calls:
        # An exact form makes a command of the last code span, whatever that looks like.
        commands = LineCommands([Call(without_prompt(code)) for code in code_in(entry.text)[-1:]])
    commands.calls = [_with_context(call, expected, entry.around.claim) for call in commands.calls]
    if exact and commands.calls:
        commands.calls[-1] = replace(commands.calls[-1], exact=exact)
    return commands


def _with_exact_comment(call: Call) -> Call:
    """Return a call from a fence with the exact form that its comment gives, if it gives one."""
    if not call.expected:
        return call
    comment = re.sub(r"(?i)^(?:expected:|→|->)", "", call.expected)
    return replace(call, exact=find_exact(comment, strict=False))


def _with_context(call: Call, expected: str, claim: str) -> Call:
    """Return the call with what its entry expects of it, and with the claim above it unless it has one."""
    if not expected and not claim:
        return call
    if call.claim:
        claim = call.claim
    expectations = filter(None, (call.expected.strip(" .:"), expected))
    return replace(call, expected="; ".join(expectations), claim=claim)


def _criterion(entry: Entry, kind: Kind, why: str) -> Criterion:
    """Return a criterion with no steps. Boilerplate doesn't count, so it has no id."""
    id = None if kind is Kind.BOILERPLATE else entry.id
    return Criterion(id, entry.line, shown_text(entry), kind, why, box=entry.box)


def shown_text(entry: Entry) -> str:
    """Return the entry as one text: its claim, its words or commands, and what is expected."""
    text, claim = entry.text, entry.around.claim
    if not text:
        text = ", ".join(f"`{call.command}` {call.expected}".strip() for call in entry.calls)
    if not claim and entry.calls:
        claim = entry.calls[0].claim
    if claim and claim not in text:
        text = f"{claim}: {text}"
    if entry.expected:
        text += f" → {entry.expected}"
    return text
