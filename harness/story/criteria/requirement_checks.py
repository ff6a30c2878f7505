"""Decide whether a requirement is itself a command or an assertion, which the tool may then run.

A line under Verification is there to be tried. A requirement describes the product, and often has code in it
that nobody meant to be run as it stands. To fail it would be OBJECTIVE, so in any doubt it stays prose.
"""

import re
from dataclasses import replace

from harness.errors import InputError
from harness.shell import programs
from harness.shell.hazards import hazard_in
from harness.story.criteria.entry import Entry
from harness.story.criteria.prose import opens_with_command
from harness.story.criteria.reading import criterion_of
from harness.story.model import Assertion, Criterion, Expect, Step
from harness.story.vocabulary import any_of

_SAYS_IT_PASSES = r"` (?:still )?(?:passes|succeeds|exits 0|is green)(?:[,;.]| and | with )"
# The product may create a file when it is run, as "`report.html` is created" says.
_TELLS_OF_A_RUN = r"\b(?:created|present)\b"
# A path that a search or a comparison is given, which `diff view` and `sort order` lack.
_NAMES_A_FILE = r"[/.]| -\w"


def check_stated_by(entry: Entry) -> Criterion | None:
    """Return the commands or the assertions that a requirement consists of, or None if it is prose."""
    if not (entry.calls or re.search(r"`|\b(?:pass|succe|exit)", entry.text)):
        return None
    entry = replace(entry, around=replace(entry.around, cautious=True))
    try:
        criterion = criterion_of(entry)
    except InputError:
        return None
    if criterion.assertions:
        is_clear = all(map(_is_clear, criterion.assertions)) and not re.search(_TELLS_OF_A_RUN, entry.text)
        return criterion if is_clear else None
    if not criterion.steps:
        return None
    if criterion.expect is Expect.SCOPE:
        return criterion
    if any(hazard_in(command, cautious=True) for command in criterion.commands):  # even with an exact form
        return None
    if all(map(_runs_a_checker, criterion.steps)):
        return _check_by_checkers(criterion, entry)
    if criterion.needs_judging or criterion.cannot_fail:
        return None
    if all(map(_only_reads_files, criterion.steps)) or _says_what_to_expect(criterion, entry):
        return criterion
    return None


def _is_clear(assertion: Assertion) -> bool:
    """Return whether an assertion gives a path from the project root, and a text to be found as it stands."""
    path = assertion.path
    if path.startswith("~") or (assertion.text or "").endswith("()"):
        return False
    return "/" in path or re.fullmatch(any_of("root_files"), path) is not None


def _runs_a_checker(step: Step) -> bool:
    started = [programs.unwrapped(words) for words in step.words]
    if started and programs.program_of(started[0]) in programs.READERS:
        return False
    return any(map(programs.is_checker, started))


def _check_by_checkers(criterion: Criterion, entry: Entry) -> Criterion | None:
    """Return the check for test runners, linters and builds, which are safe to run whatever is said of them.

    A line that isn't understood may want them to fail, so their outcome only goes to whoever judges it.
    """
    if not criterion.needs_judging:
        depends_on_its_lead = criterion.expect is Expect.NONZERO and not opens_with_command(entry)
        return None if depends_on_its_lead else criterion
    if re.search(_SAYS_IT_PASSES, entry.text) and opens_with_command(entry):
        return criterion
    steps = tuple(replace(step, condition=None) for step in criterion.steps)
    return replace(criterion, steps=steps, why="it runs, and a reviewer or a person judges the outcome")


def _only_reads_files(step: Step) -> bool:
    is_reader = all(programs.program_of(words) in programs.READERS | {"git", "cd"} for words in step.words)
    return is_reader and re.search(_NAMES_A_FILE, step.command) is not None


def _says_what_to_expect(criterion: Criterion, entry: Entry) -> bool:
    """Return whether a line opens with the project's own program, and goes on to say how it ends."""
    if criterion.programs and criterion.programs[0] in programs.READERS:
        return False
    says_more = bool(entry.expected) or not re.fullmatch(r"[^`]*`[^`]*`\.?", entry.text)
    return says_more and (opens_with_command(entry) or entry.around.trusted)
