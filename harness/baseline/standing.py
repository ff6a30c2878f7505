"""The findings that a loop left unanswered. Each stands for as long as its files are as the loop saw them.

A loop saw what a commit doesn't show: who wrote a file, what was uncommitted, and what its agents said.
"""

from collections.abc import Iterable
from dataclasses import replace

from harness.baseline.change import Change
from harness.results import Finding, FindingKind, Source
from harness.story.model import Scope

_FOUND_AFRESH = (Source.CHECK, Source.EVIDENCE, Source.REQUIREMENT)
"""Every evaluation looks at these in the same way."""
_ANSWERED_ONLY_BY_A_PERSON = (
    FindingKind.DISPUTE,
    FindingKind.TAMPERING,
    FindingKind.FLAKY_CHECK,
    FindingKind.LOST_WORK,
)


def stamped(findings: Iterable[Finding], change: Change, scope: Scope) -> list[Finding]:
    """Give the digest of its files to each finding that has none, and that may have to stand."""
    result = []
    for finding in findings:
        if not (finding.stamp or _is_found_afresh(finding)):
            finding = replace(finding, stamp=_stamp(finding, change, scope))
        result.append(finding)
    return result


def _is_found_afresh(finding: Finding) -> bool:
    return finding.source in _FOUND_AFRESH and finding.kind is not FindingKind.FAILED_HELD_OUT


def still_standing(findings: Iterable[Finding], change: Change, scope: Scope) -> list[Finding]:
    """Return those of a loop's findings that a later evaluation must count, though it may not find them."""
    standing = []
    for finding in findings:
        if _is_found_afresh(finding):
            continue
        if finding.kind is FindingKind.REVIEW:  # The loop's objections say when these end.
            continue
        if finding.kind in _ANSWERED_ONLY_BY_A_PERSON or unchanged([finding], change, scope):
            standing.append(finding)
    return standing


def unchanged(findings: Iterable[Finding], change: Change, scope: Scope) -> list[Finding]:
    """Return the findings whose files are as they were when they were stamped."""
    return [finding for finding in findings if finding.stamp in ("", _stamp(finding, change, scope))]


def _stamp(finding: Finding, change: Change, scope: Scope) -> str:
    """Return the digest of a finding's file or, if it names none, of all that is in Write."""
    if finding.file:
        return change.digest([finding.file])
    return change.digest_of_write(scope)
