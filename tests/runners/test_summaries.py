"""The counts in a runner's closing summary, which is all that there is to read when its probe can't get in."""

from pathlib import Path

import pytest

from harness.runners import all_runners
from harness.runners.outcomes import State, in_state
from harness.runners.runner import Observation
from harness.shell.reach import Reach

CARGO = "running 4 tests\n..i.\ntest result: ok. 3 passed; 0 failed; 1 ignored; 0 measured\n"


def read(name, output, command=None):
    (runner,) = [runner for runner in all_runners() if runner.name == name]
    return list(runner.read(Observation(output, "", Reach(command or name, {}), Path())))


@pytest.mark.parametrize(
    ("name", "output", "passed", "skipped"),
    [
        ("pytest", "== 2 passed, 1 skipped, 1 xfailed in 0.1s ==", 2, 2),
        ("unittest", "Ran 5 tests in 0.1s\n\nFAILED (errors=1, skipped=1, expected failures=1)", 2, 2),
        ("unittest", "Ran 0 tests in 0.1s\n\nOK (skipped=1)", 0, 0),
        ("rspec", "4 examples, 1 failure, 1 pending\n2 examples, 0 failures", 4, 1),
        ("phpunit", "OK (3 tests, 5 assertions)", 3, 0),
        ("phpunit", "Tests: 5, Assertions: 2, Errors: 1, Failures: 1, Skipped: 1, Incomplete: 1.", 1, 2),
        ("jest", "Tests:       1 todo, 2 passed, 3 total", 2, 1),
        ("vitest", "      Tests  2 passed | 1 skipped (3)", 2, 1),
        ("mocha", "  2 passing (4ms)\n  1 pending", 2, 1),
        ("cargo", CARGO * 2, 6, 2),
    ],
)
def test_the_tests_that_passed_and_were_skipped_are_counted(name, output, passed, skipped):
    suites = read(name, output)
    assert (len(in_state(State.PASSED, suites)), len(in_state(State.SKIPPED, suites))) == (passed, skipped)


def test_a_javascript_runners_summary_counts_only_in_a_check_that_names_it():
    assert read("jest", "Tests:       2 passed, 2 total", command="node other.js") == []
