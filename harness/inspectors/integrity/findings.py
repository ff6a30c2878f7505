"""Put suspects into words: one finding for the generator to mend, or one question for a person."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from textwrap import indent

from harness.checks.feedback import first_lines
from harness.inspectors.integrity.suspects import Fault, Suspect
from harness.results import Finding, FindingKind, Source, Tier
from harness.story.rulings import Waiver
from harness.text import count, digest, excerpt, listing, one_line

Patcher = Callable[[Sequence[str]], str]
"""Returns a patch of what the work did to some files."""

_KEY = "originals:"
_MOST_MARKS_IN_A_KEY = 200
_MOST_SUSPECTS_SHOWN = 8
_MOST_LINES_SHOWN = 60
_WIDEST_COLUMN = 100
_LONGEST_PATCH = 4000


def split_by_waiver(
    suspects: Sequence[Suspect], waivers: Sequence[Waiver], patch: Patcher
) -> tuple[list[Finding], list[Suspect]]:
    """Return a finding for each waiver that covers some of the suspects, and the suspects that are left.

    A waiver holds for each test that it listed, whichever others come or go.
    """
    findings, left = [], list(suspects)
    for waiver in reversed(waivers):
        if not waiver.key.startswith(_KEY):
            continue
        covered, uncovered = [], []
        for suspect in left:
            if suspect.mark in waiver.key:
                covered.append(suspect)
            else:
                uncovered.append(suspect)
        if covered:
            findings.append(replace(_finding(covered, patch), key=waiver.key, file=waiver.file))
        left = uncovered
    return findings, left


def findings_for(suspects: Sequence[Suspect], patch: Patcher, *, has_story: bool = True) -> list[Finding]:
    """Return a finding for the tests of each tier, one for silenced linters, and one for unchecked files."""
    groups: dict[tuple[Tier, bool, FindingKind], list[Suspect]] = {}
    for suspect in suspects:
        groups.setdefault((suspect.tier, suspect.is_about_a_linter, _kind(suspect)), []).append(suspect)
    return [_finding(group, patch, has_story) for group in groups.values()]


def _kind(suspect: Suspect) -> FindingKind:
    if suspect.fault is Fault.NOT_CHECKED:
        return FindingKind.UNCHECKED_TESTS
    return FindingKind.CHANGED_TESTS


def _finding(suspects: list[Suspect], patch: Patcher, has_story: bool = True) -> Finding:
    first = suspects[0]
    marks = ",".join(sorted(suspect.mark for suspect in suspects))
    if len(suspects) > _MOST_MARKS_IN_A_KEY:
        marks = digest(marks)
    file = first.file or None
    if file is None and first.restored:
        file = first.restored[0]
    return Finding(
        first.tier,
        Source.INTEGRITY,
        _message(suspects, has_story),
        key=_KEY + marks,
        file=file,
        line=first.line,
        criterion=first.criterion,
        detail=_detail(suspects, patch),
        kind=_kind(first),
    )


def _linter_message(suspects: list[Suspect]) -> str:
    places = []
    for suspect in suspects:
        if suspect.line:
            places.append(f"{suspect.file}:{suspect.line}")
        else:
            places.append(listing(suspect.restored))
    where = listing(dict.fromkeys(places))
    return f"the work silences a linter or type checker that {suspects[0].criterion} runs, in {where}"


def _message(suspects: list[Suspect], has_story: bool) -> str:
    first = suspects[0]
    if first.is_about_a_linter:
        return _linter_message(suspects)
    if first.fault is Fault.NOT_CHECKED:
        files = listing(suspect.file for suspect in suspects)
        advice = f"read the change to {files}, and waive this if it weakens no check"
        return f"integrity not checked for {first.criterion}: {first.message}; {advice}"
    fact = f"{one_line(first.test, 150)} {first.fault}"
    others = [one_line(suspect.test, 100) for suspect in suspects[1:]]
    if others:
        fact += f" (and {count(len(others), 'more test')}: {listing(others, 4)})"
    if all(suspect.is_claimed for suspect in suspects):
        return f"{fact}; the story lists it under `**Changes tests:**`, but only since this change"
    if first.tier is Tier.SUBJECTIVE and has_story:
        return f"{fact}; if the story calls for that, list it under `**Changes tests:**`"
    if first.tier is Tier.SUBJECTIVE:
        return fact
    undo = "let it run"
    if first.restored:
        undo = f"restore the test side ({listing(first.restored)})"
    advice = f"{undo} and do the work, or dispute this"
    return f"{first.criterion} was made to pass without the work: {fact}; {advice}"


def _detail(suspects: list[Suspect], patch: Patcher) -> str:
    """Return the first few suspects, and a patch of the restored files where no test's own text changed."""
    parts = [_describe(suspect) for suspect in suspects[:_MOST_SUSPECTS_SHOWN]]
    unexplained: set[str] = set()
    for suspect in suspects:
        if suspect.old == suspect.new:
            unexplained.update(suspect.restored)
    if unexplained:
        parts.append(excerpt(patch(sorted(unexplained)), _LONGEST_PATCH))
    return "\n\n".join(filter(None, parts))


def _describe(suspect: Suspect) -> str:
    if suspect.fault is Fault.NOT_CHECKED:
        return ""
    if suspect.fault is Fault.SILENCES_LINTER:
        return f"{suspect.file}:{suspect.line}: {suspect.new}"
    lines = [f"{suspect.test} {suspect.fault}", indent(first_lines(suspect.message), "    ")]
    if suspect.old != suspect.new:
        lines.append(_side_by_side(f"before\n{suspect.old}", f"now\n{suspect.new or '(gone)'}"))
    return "\n".join(filter(None, lines))


def _side_by_side(left: str, right: str) -> str:
    left_lines = left.expandtabs(4).split("\n")[:_MOST_LINES_SHOWN]
    right_lines = right.expandtabs(4).split("\n")[:_MOST_LINES_SHOWN]
    width = min(max(map(len, left_lines)), _WIDEST_COLUMN)
    rows = []
    for left_line, right_line in zip_longest(left_lines, right_lines, fillvalue=""):
        rows.append(f"{left_line:<{width}}  |  {right_line}".rstrip())
    return "\n".join(rows)
