"""Find what stops a story's run, and what weakens it, for `enso lint` and the grill. Nothing is executed.

A weakness lets a story run, but cheapens its verdict or bars its acceptance. Each kind is one of `RULES`.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.byproducts import is_byproduct
from harness.config import load_settings
from harness.errors import InputError, Problem
from harness.files import read_if_present
from harness.globs import is_glob, matches_any
from harness.story.formats import format_of
from harness.story.formats.classic import Classic
from harness.story.formats.v1.lifecycle import RUNNABLE
from harness.story.model import Assertion, Criterion, Expect, Kind, Story
from harness.story.records import read_record
from harness.story_file import StoryFile
from harness.text import count, listing

_MATCHES_EVERY_FILE = {"**", "**/*", "*", ".", "./"}
_EXPECTS_ABSENCE = (Expect.NONZERO, Expect.NO_MATCH, Expect.EMPTY)
_NEGATION = re.compile(r"(?:^|\s)!\s|\|\|")  # `! command` or `||`, either of which lets a command fail
_SIMPLE_GREP_FLAGS = re.compile(r"-[qinFEcw]+|--quiet")  # With only these, grep passes if it finds its text.
_LITERAL_PATTERN = re.compile(r"\w[\w :=,/-]*")  # a grep pattern with no special character


@dataclass(frozen=True)
class Weakness:
    rule: str
    """The name, in `RULES`, of the rule that found it."""
    problem: Problem


@dataclass(frozen=True)
class LintResult:
    story: str
    errors: tuple[Problem, ...]
    """What `enso run` would refuse the story for."""
    weaknesses: tuple[Weakness, ...] = ()
    notes: tuple[str, ...] = ()


def lint_story(story_file: StoryFile) -> LintResult:
    """Return a story's errors and weaknesses, each in the order of their lines, and notes about it."""
    story = story_file.story
    errors = [*story_file.gaps_for_run(), *_settings_and_record_problems(story_file)]
    notes = list(_judging_notes(story))
    if format_of(story).has_lifecycle:
        from harness.relations import parent_problems  # Other stories don't need YAML.

        errors += parent_problems(story_file)
        notes += _waiting_notes(story_file)

    weaknesses = []
    for name, rule in RULES.items():
        for problem in rule(story_file):
            weaknesses.append(Weakness(name, Problem(problem.message, story.name, problem.line)))

    errors = sorted(dict.fromkeys(errors), key=lambda problem: problem.line or 0)
    weaknesses.sort(key=lambda weakness: weakness.problem.line or 0)
    return LintResult(story.name, tuple(errors), tuple(weaknesses), tuple(notes))


def _settings_and_record_problems(story_file: StoryFile) -> Iterator[Problem]:
    """Yield what is wrong with the settings, and with the record of an earlier loop."""
    try:
        load_settings(story_file.read)
    except InputError as error:
        yield from error.problems
    try:
        read_record(story_file.story.document)
    except InputError as error:
        yield from error.problems


def _judging_notes(story: Story) -> Iterator[str]:
    """Say which checks the tool can't decide. If that is all of them, it is a weakness and not a note."""
    judged = [check_id for check_id, check in story.checks.items() if check.needs_judging]
    if 0 < len(judged) < len(story.checks):
        criteria = count(len(judged), "criterion", "criteria")
        yield f"a reviewer or a person will decide {criteria}: {listing(judged)}"


def _waiting_notes(story_file: StoryFile) -> Iterator[str]:
    """Say what a v1 story waits for. Waiting for a person, or for another story, is nothing wrong."""
    from harness.relations import unfinished_dependencies
    from harness.story.formats.v1.position import read_position

    if not story_file.story.problems:
        state = read_position(story_file.story.document).state
        if state not in RUNNABLE:
            yield f"its state is {state}, and `enso run` starts only from {', '.join(RUNNABLE)}"
    for problem in unfinished_dependencies(story_file):
        yield problem.message


def _no_goal(story_file: StoryFile) -> Iterator[Problem]:
    story = story_file.story
    if format_of(story).is_native and not story.goal.strip(". \n"):
        message = "the Goal is empty, so a generator has only the checks to go by; fill it in"
        yield Problem(message, line=_heading_line(story, "goal"))


def _no_acceptance_criteria(story_file: StoryFile) -> Iterator[Problem]:
    story = story_file.story
    if story.dialect == Classic.name and not story.requirements:
        message = "there are no Acceptance Criteria for a reviewer to hold the work to; fill them in"
        yield Problem(message, line=_heading_line(story, "acceptance criteria"))


def _nothing_executable(story_file: StoryFile) -> Iterator[Problem]:
    checks = list(story_file.story.checks.values())
    if checks and all(check.needs_judging for check in checks):
        message = (
            "nothing executable decides this story: every criterion needs a reviewer or a person; "
            "add a command with an exact expectation, or try `enso sharpen`"
        )
        yield Problem(message, line=checks[0].line)


def _cannot_fail(story_file: StoryFile) -> Iterator[Problem]:
    for check in story_file.story.checks.values():
        if check.cannot_fail and not check.masked and check.expect is not Expect.SCOPE:
            message = f"{check.id} can't fail: it exits 0 whatever the work did; say what its output must be"
            yield Problem(message, line=check.line)


def _masked_exit_code(story_file: StoryFile) -> Iterator[Problem]:
    for check in story_file.story.checks.values():
        if check.masked:
            message = (
                f"{check.id} has a masked exit code, so it can't fail when its command does; "
                "drop the part that hides it, such as `|| true`, or say what its output must be"
            )
            yield Problem(message, line=check.line)


def _outside_write(story_file: StoryFile) -> Iterator[Problem]:
    """Yield the checks that, as far as reading files shows, can pass only after a change outside Write."""
    if not story_file.scope.write:
        return
    for check in story_file.story.checks.values():
        needed = []
        for assertion in (*check.assertions, *_implied_assertions(check)):
            if not _holds(assertion, story_file.root) and _is_outside_write(assertion.path, story_file):
                needed.append(f"`{assertion.path}`")
        if needed:
            message = (
                f"{check.id} needs a change to {listing(dict.fromkeys(needed))}, outside Write, "
                "so the generator can't make it pass; add it to Write, or mend the criterion"
            )
            yield Problem(message, line=check.line)


def _open_scope(story_file: StoryFile) -> Iterator[Problem]:
    scope = story_file.scope
    if not scope.exclude and _MATCHES_EVERY_FILE.intersection(scope.write):
        message = "Write covers every file, so no change is out of scope; list only what the work needs"
        yield Problem(message, line=scope.line)


def _body_differs(story_file: StoryFile) -> Iterator[Problem]:
    """Yield the places where a v1 story's body says something other than its frontmatter."""
    if format_of(story_file.story).has_lifecycle:
        from harness.story.formats.v1.differences import differences

        yield from differences(story_file.story)


RULES: dict[str, Callable[[StoryFile], Iterable[Problem]]] = {
    "no-goal": _no_goal,
    "no-acceptance-criteria": _no_acceptance_criteria,
    "nothing-executable": _nothing_executable,
    "cannot-fail": _cannot_fail,
    "masked-exit-code": _masked_exit_code,
    "outside-write": _outside_write,
    "open-scope": _open_scope,
    "body-differs": _body_differs,
}


def _heading_line(story: Story, key: str) -> int:
    """Return the line of a section's heading, or 1 if the story lacks the section."""
    section = story.document.section(key)
    if section is None:
        return 1
    return section.span.start + 1


def _implied_assertions(check: Criterion) -> Iterator[Assertion]:
    """Yield what a command needs to pass: that the files it names exist, and hold what it greps for."""
    if check.kind is not Kind.COMMAND or check.expect in _EXPECTS_ABSENCE:
        return
    for step in check.steps:
        if _NEGATION.search(step.command):
            continue
        for path in step.paths:
            is_redirect_target = re.search(rf">\s*{re.escape(path)}", step.command)
            if not is_redirect_target:
                yield Assertion(path)
        if check.expect is Expect.EXIT0:
            yield from _grep_assertions(step.words)


def _grep_assertions(commands: Sequence[Sequence[str]]) -> Iterator[Assertion]:
    """Yield that FILE holds TEXT, for each command that is a plain `grep TEXT FILE`."""
    for program, *arguments in commands:
        if program != "grep":
            continue
        operands = [argument for argument in arguments if not _SIMPLE_GREP_FLAGS.fullmatch(argument)]
        if len(operands) == 2 and _LITERAL_PATTERN.fullmatch(operands[0]):
            yield Assertion(path=operands[1], text=operands[0])


def _holds(assertion: Assertion, root: Path) -> bool:
    """Return whether an assertion holds already. Text that must be there may differ in case."""
    path = root / assertion.path
    if assertion.text is None:
        return os.path.lexists(path) != assertion.negated
    content = (read_if_present(path) or b"").decode(errors="replace")
    if assertion.negated:
        return assertion.text not in content
    return assertion.text.casefold() in content.casefold()


def _is_outside_write(path: str, story_file: StoryFile) -> bool:
    """Return whether a path is plainly a file of the project that the generator may not change."""
    name = os.path.normpath(path)
    if is_glob(name) or name.startswith(("/", "~", "$", "-")) or is_byproduct(name, ignored=True):
        return False
    write = story_file.scope.write
    if any(pattern.startswith(f"{name}/") for pattern in write):
        return False
    return name not in story_file.names and not matches_any(name, write)
