"""Hold a green check to the test side as it was by its verdict alone, where no test has a name."""

import re

from harness.baseline.contents import Overlay
from harness.checks.runner import CheckRun
from harness.globs import matches_any
from harness.inspectors.integrity.gaps import weakening_files
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.side_of_tests import is_code, is_support_file, is_test_path
from harness.inspectors.integrity.suspects import Fault, Suspect
from harness.results import Outcome
from harness.runners.recognition import (
    depends_on_behaviour,
    runs_tests,
    starts_readable_runner,
    unread_runner,
)
from harness.runners.wrappers import is_wrapped
from harness.shell.programs import Words, program_of
from harness.shell.reach import Reach
from harness.text import one_line

_BEFORE_A_PATH = r"^(?:<|\./|--?[\w-]+=)"
# What one of these names may be used by any command after it.
_LEADING_PROGRAMS = ("cd", "for", "cat")


def compare_verdicts(check: GreenCheck) -> list[Suspect]:
    """Return the check itself as a suspect, if it fails with the test side as it was."""
    commands = _testing_commands(check.reach, check)
    old_commands = _testing_commands(check.old_reach, check)
    has_unseen_tests = (not check.real_run.suites or is_wrapped(check.reach)) and runs_tests(check.reach)
    if not (commands or old_commands or (has_unseen_tests and weakening_files(check))):
        return []
    old_launchers: Overlay = {}
    if _lines_with(old_commands, check.old_reach) - _lines_with(commands, check.reach):
        old_launchers = check.old_launchers
    restored = _files_to_restore(check) | old_launchers
    if not restored:
        return []
    run = check.run_with(restored)
    if not _does_worse(run, check.real_run) or _only_prints_less(run, restored, check):
        return []

    baseline = check.verdict_at_the_start()
    fails_as_before = bool(baseline.symptom) and check.replay.as_before(run).symptom == baseline.symptom
    # The copy has shown itself faithful if it fails as the project did, or if the baseline passed in it.
    fails_as_the_project_did = check.stored_baseline is not None and fails_as_before
    has_passed_in_the_copy = check.stored_baseline is None and baseline.outcome is Outcome.PASS
    if not (fails_as_the_project_did or has_passed_in_the_copy):
        check.require_faithful_copy()
    suspect = Suspect(
        f"`{one_line(check.criterion.commands[0], 80)}`",
        Fault.STILL_FAILS if fails_as_before else Fault.ORIGINAL_FAILS,
        file=next(iter(restored)),
        message=run.result.output[-1000:],
        is_doubtful=bool(old_launchers and commands),  # The script may be the product.
    )
    return [check.with_details(suspect, restored)]


def _does_worse(run: CheckRun, real_run: CheckRun) -> bool:
    """Return whether a run fails. One that only a reviewer can decide does if it no longer exits with 0."""
    if run.result.result is Outcome.NOT_RUN:
        return real_run.result.exit_code == 0 and run.result.exit_code != 0
    return run.result.result is Outcome.FAIL


def _only_prints_less(run: CheckRun, restored: Overlay, check: GreenCheck) -> bool:
    """Return whether old test scripts still succeed. A check may count their tests, and need the new ones."""
    return any(map(is_code, restored)) and run.result.exit_code == check.real_run.result.exit_code == 0


def _files_to_restore(check: GreenCheck) -> Overlay:
    """Return the old test side, but keep the new files that the check names.

    If the rest are all new files, they matter only to a runner, which may find them by itself.
    """
    is_new = check.changes.is_new
    overlay: Overlay = {}
    for path, content in check.old_test_side.items():
        is_stand_in = content is not None and is_new(path)
        if not is_stand_in:
            overlay[path] = content
    if all(map(is_new, overlay)) and not _may_load_new_files(overlay, check):
        return {}
    return overlay


def _may_load_new_files(overlay: Overlay, check: GreenCheck) -> bool:
    if unread_runner(check.reach) or is_wrapped(check.reach):
        return check.had_tests
    return check.had_tests and not check.real_run.suites and any(map(is_support_file, overlay))


def _testing_commands(reach: Reach, check: GreenCheck) -> list[Words]:
    """Return the commands that run the test side or take input from it, and don't only look at it."""
    candidates = []
    for words in reach.commands:
        is_compared_by_name = check.real_run.suites and starts_readable_runner(words)
        if depends_on_behaviour(words) and not is_compared_by_name:
            candidates.append(words)
    for words in reach.commands:
        if words[0] in _LEADING_PROGRAMS and _names_the_test_side(words, check):
            return candidates
    runner = unread_runner(reach)
    commands = []
    for words in candidates:
        if program_of(words) == runner or _names_the_test_side(words, check):
            commands.append(words)
    return commands


def _names_the_test_side(words: Words, check: GreenCheck) -> bool:
    for word in words:
        path = re.sub(_BEFORE_A_PATH, "", word)
        if path in ("", "test"):  # The bare word is more often a task than a folder.
            continue
        if is_test_path(path) or is_test_path(f"{path}/"):
            return True
        if path in check.old_test_side or matches_any(path, check.test_globs):
            return True
    return False


def _lines_with(commands: list[Words], reach: Reach) -> set[str]:
    """Return the lines of shell text that hold these commands."""
    lines = set()
    for line in reach.text.split("\n"):
        for words in commands:
            if words[0] in line and words[-1] in line:
                lines.add(line.strip())
    return lines
