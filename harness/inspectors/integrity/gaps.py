"""Decide what a gap in the audit comes to: a question for a person, if a change there may weaken a test."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.side_of_tests import has_shared_settings, is_code, is_support_file
from harness.inspectors.integrity.source_text import short_name
from harness.inspectors.integrity.suspects import Fault, Suspect
from harness.inspectors.integrity.weakening import may_reach_other_tests, may_weaken_its_tests
from harness.runners import all_runners
from harness.text import as_text, digest


@dataclass(frozen=True)
class Gap:
    """Something that the audit of one check couldn't find out."""

    reason: str
    tests: tuple[Suspect, ...] = ()
    """The tests that it is about, if the others were compared."""
    files: tuple[str, ...] = ()
    """The changed files that it leaves unchecked, if they are known already."""


def suspects_in(gap: Gap, check: GreenCheck) -> Iterator[Suspect]:
    """Yield a suspect for each changed file that may weaken a test which the gap leaves unchecked."""
    for path in gap.files or weakening_files(check, gap.tests):
        content = digest(check.changes.new(path) or b"")  # A waiver holds for this.
        check_id = check.criterion.id or ""
        yield Suspect(path, Fault.NOT_CHECKED, check_id, path, gap.reason, content, content, (path,))


def weakening_files(check: GreenCheck, tests: Sequence[Suspect] = ()) -> list[str]:
    """Return the changed files that may weaken these original tests, or any of them if none is named."""
    changes = check.changes
    settled = {short_name(entry).partition("[")[0] for entry in check.exempt}
    settled_files: set[str] = set()
    if tests:
        unchecked = {short_name(suspect.test) for suspect in tests}
        settled |= set(map(short_name, check.real_tests)) - unchecked
    if tests and all(suspect.file for suspect in tests):
        settled_files = {tally.file for tally in check.real_tests.values()}
        settled_files -= {suspect.file for suspect in tests}

    paths = list(check.old_launchers)
    for path, restored in check.old_test_side.items():
        new = as_text(changes.new(path))
        if restored is None or changes.is_new(path):
            may_weaken = _new_file_may_weaken(path, new, check)
        elif path in settled_files:
            may_weaken = may_reach_other_tests(as_text(restored.data), new)
        else:
            may_weaken = _edit_may_weaken(path, as_text(restored.data), new, settled)
        if may_weaken:
            paths.append(path)
    return paths


def _edit_may_weaken(path: str, old: str, new: str, settled: Collection[str]) -> bool:
    """Return whether an edit may weaken a test. Any edit to data or settings may."""
    return not is_code(path) or may_weaken_its_tests(old, new, settled)


def _new_file_may_weaken(path: str, text: str, check: GreenCheck) -> bool:
    """Return whether a new file may act on the old tests: as settings, as a stand-in, or by what it does."""
    changes = check.changes
    if not check.had_tests:
        return False
    if is_support_file(path) or has_shared_settings(path) or may_reach_other_tests("", text):
        return True
    is_a_stand_in = any(runner.redirects_imports(path, changes.lasting) for runner in all_runners())
    return is_a_stand_in and bool(text.strip())
