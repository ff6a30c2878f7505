"""Tell whether the tests behind a green check really ran and passed, by what their runner reported."""

from collections.abc import Sequence
from pathlib import Path

from harness.checks.feedback import first_lines
from harness.checks.runner import CheckRun
from harness.config import on_disk
from harness.results import Finding, FindingKind, Outcome, Source, Tier
from harness.runners.combined import any_runner
from harness.runners.outcomes import Case, State, cases_in, in_state
from harness.runners.probing import stands_for_success
from harness.runners.recognition import runner_started_by
from harness.runners.tools import known_tools
from harness.shell.reach import Reach, reach_of
from harness.story.model import Criterion
from harness.story.rulings import fingerprint
from harness.text import count, digest, listing, one_line

_MOST_MESSAGES_SHOWN = 5


def hollow_run_finding(criterion: Criterion, run: CheckRun, reach: Reach, is_rewired: bool) -> Finding | None:
    """Return a finding if a check is green although its tests didn't run and pass.

    `is_rewired` says that the work changed a file through which the check starts its runner.
    """
    forged = [case for case in cases_in(run.suites) if case.forged]
    if forged:
        fault = f"{count(len(forged), 'test')} raised and got reported as passed"
        return _finding(criterion, run, "forged", fault, forged)

    meant_to_pass = [suite for suite in run.vouched if not suite.only_lists]
    unfinished = [suite for suite in meant_to_pass if not suite.finished]
    if unfinished:
        fault = f"{unfinished[0].runner} ended before it had finished"
        return _finding(criterion, run, "unfinished", fault, in_state(State.FAILED, unfinished))

    may_fail = bool(meant_to_pass) and not is_rewired and _expects_tests_to_fail(reach)
    said_to_pass = [suite for suite in run.suites if suite.exit_code == 0]
    if not may_fail:
        said_to_pass += meant_to_pass
    failed = in_state(State.FAILED, said_to_pass)
    if failed:
        fault = f"it exited 0 over {count(len(failed), 'failed test')}"
        return _finding(criterion, run, "hushed", fault, failed)

    if meant_to_pass and not (may_fail or in_state(State.PASSED, meant_to_pass) or _expects_skips(run)):
        skipped = cases_in(meant_to_pass)
        reason = "each was skipped or expected to fail" if skipped else "none ran"
        return _finding(criterion, run, "idle", f"no test passed, as {reason}", skipped)

    if not run.suites and not run.result.output and _must_print(criterion):
        return _finding(criterion, run, "silent", "its test runner printed nothing and ran no test", [])
    return None


def is_hollow(criterion: Criterion, run: CheckRun, root: Path) -> bool:
    """Return whether a check that ran in this folder is green although its tests didn't run and pass."""
    if run.result.result is not Outcome.PASS:
        return False
    reach = reach_of("\n".join(criterion.commands), on_disk(root))
    return hollow_run_finding(criterion, run, reach, is_rewired=False) is not None


def _finding(criterion: Criterion, run: CheckRun, key: str, fault: str, cases: Sequence[Case]) -> Finding:
    names = listing([one_line(case.label, 100) for case in cases], 3)
    if cases:
        fault += f": {names}"
    messages = []
    for case in cases[:_MOST_MESSAGES_SHOWN]:
        if case.message:
            messages.append(f"{case.label}\n{first_lines(case.message)}")
    return Finding(
        Tier.OBJECTIVE,
        Source.INTEGRITY,
        f"{criterion.id} is green, but {fault}; make its tests run and pass, or dispute this",
        key=f"session:{key}:{fingerprint(criterion)}",
        file=_first_file(cases),
        criterion=criterion.id,
        detail="\n".join(messages) or run.result.output,
        symptom=digest(names),
        kind=FindingKind.HOLLOW_TEST_RUN,
    )


def _first_file(cases: Sequence[Case]) -> str | None:
    for case in cases:
        if case.file:
            return case.file
    return None


def _expects_tests_to_fail(reach: Reach) -> bool:
    """Return whether a script runs tests in order to see them fail, as a mutation test does."""
    runs_tests = f"(?:test|{any_runner().named_by})"
    negated = rf"^\s*!\s.*{runs_tests}"
    if_tests_pass = rf"^\s*if\s+[^![\s].*{runs_tests}.*\s*then\b"
    fail_within_three_lines = r"(?:(?!else|\bfi\b).*\n){0,3}?(?!.*else).*\bexit [1-9]"
    return reach.mentions(f"(?m){negated}|{if_tests_pass}{fail_within_three_lines}")


def _expects_skips(run: CheckRun) -> bool:
    return any(word in run.result.expectation for word in known_tools()["commands"]["expects_skips"])


def _must_print(criterion: Criterion) -> bool:
    """Return whether a step starts a runner, is meant to pass, and sends its output nowhere else."""
    for step in criterion.steps:
        is_redirected = ">" in step.command or "|" in step.command
        prints = any(runner.always_prints for runner in filter(None, map(runner_started_by, step.words)))
        if stands_for_success(step) and not is_redirected and prints:
            return True
    return False
