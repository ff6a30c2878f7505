"""Tell which commands run tests or linters."""

import re

from harness.runners import all_runners, possible_runners
from harness.runners.linters import linters_run_by
from harness.runners.runner import Runner
from harness.runners.tools import known_tools
from harness.shell.programs import Words, program_of, runs_inline_code, task_words, unwrapped
from harness.shell.reach import INSPECTING_PROGRAMS, Reach

_TEST_TASKS = {"test", "tests", "runtests", "spec", "specs", "e2e"}


def runner_started_by(words: Words) -> Runner | None:
    """Return the runner under which a simple command runs tests, if its tests can be told apart."""
    words = unwrapped(words)
    runs_no_tests = known_tools()["commands"]["runs_no_tests"]
    if any(re.fullmatch(runs_no_tests, word) for word in words[1:]):
        return None
    for runner in all_runners():
        if runner.runs_tests(words):
            return runner
    return None


def starts_readable_runner(words: Words) -> bool:
    return runner_started_by(words) is not None


def unread_runner(reach: Reach) -> str | None:
    """Return the first program that runs tests whose outcomes can't be read."""
    unread = known_tools()["unread_runners"]
    for words in reach.commands:
        program = program_of(words)
        has_test_command = program in unread["with_a_test_command"] and "test" in words
        if program in unread["programs"] or has_test_command:
            return program
    return None


def runs_tests(reach: Reach) -> bool:
    """Return whether a check starts a test runner, or a task or script that is named for tests."""
    if unread_runner(reach) or any(map(starts_readable_runner, reach.commands)):
        return True
    for words in reach.commands:
        if runs_inline_code(words) or program_of(words) in INSPECTING_PROGRAMS:
            continue
        if not _TEST_TASKS.isdisjoint(task_words(words)):
            return True
    return False


def may_test_or_lint(reach: Reach) -> bool:
    """Return whether a check may run tests or a linter, going by its words."""
    if reach.mentions(known_tools()["commands"]["may_test_or_lint"]) or unread_runner(reach):
        return True
    if any(reach.mentions(runner.named_by) for runner in possible_runners(reach.text)):
        return True
    return any(map(linters_run_by, reach.commands))


def depends_on_behaviour(words: Words) -> bool:
    """Return whether a command may depend on what its files do. `grep` and linters go by what they say."""
    program = program_of(words)
    if program in INSPECTING_PROGRAMS or program in known_tools()["commands"]["use_no_tests"]:
        return False
    return not linters_run_by(words)
