"""Hold a change to the rules in the convention docs. Each finding cites the section around its rule."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from harness.baseline.workspace import Diff
from harness.conventions.model import Doc, Rule, RuleKind, Violation
from harness.masking import Mask
from harness.results import Citation, Finding, FindingKind, Source, Tier
from harness.shell.running import Shell
from harness.text import digest, listing, one_line

_MAX_FINDINGS_PER_FILE = 20
"""The limit for one rule in one file. The last finding says how many more there are."""


def enforce(
    docs: Sequence[Doc], change: Diff, shell: Shell, logs: Path, timeout: float
) -> tuple[list[Finding], list[str]]:
    """Return a finding for each violation that the change brought in, and notes on what was left out.

    Raise CouldNotRun rather than pass a rule that wasn't applied.
    """
    # A rule is in two docs when the map names both its file and its section.
    docs_by_rule: dict[Rule, list[Doc]] = {}
    for doc in docs:
        for rule in doc.rules:
            docs_by_rule.setdefault(rule, []).append(doc)
    if not docs_by_rule or not change.files:
        return [], []

    from harness.conventions.violations import ChangedFiles, RuleCheck  # Many projects have no rules.

    coverage = {rule: _coverage(rule, rule_docs) for rule, rule_docs in docs_by_rule.items()}
    files = ChangedFiles(change, lambda path: any(covers(path) for covers in coverage.values()))
    findings = []
    notes = []
    if files.binary:
        notes.append(f"no rule was applied to binary files: {listing(files.binary)}")
    for rule, rule_docs in docs_by_rule.items():
        check = RuleCheck(rule, coverage[rule], files)
        violations = sorted(check.run(shell, logs, timeout), key=_place)
        for _, in_one_file in groupby(violations, lambda violation: violation.path):
            findings += _findings(rule, _tier(rule_docs), list(in_one_file), shell.mask)
        notes += check.notes
    return findings, [shell.mask(note) for note in notes]


def _coverage(rule: Rule, rule_docs: Sequence[Doc]) -> Callable[[str], bool]:
    """Return a function that tells whether the rule holds for a path, by the map and by its own globs."""

    @cache
    def covers(path: str) -> bool:
        return any(doc.covers(path) for doc in rule_docs) and rule.covers(path)

    return covers


def _tier(rule_docs: Sequence[Doc]) -> Tier:
    """Return the tier of a rule's findings. Only a person can rule on what the identity doc says."""
    if any(doc.is_identity for doc in rule_docs):
        return Tier.SUBJECTIVE
    return Tier.OBJECTIVE


def _place(violation: Violation) -> tuple[str, int]:
    return violation.path, violation.line or 0


def _findings(rule: Rule, tier: Tier, violations: Sequence[Violation], mask: Mask) -> list[Finding]:
    """Return the findings for one rule in one file. They share a symptom, which ignores line numbers."""
    descriptions = [f"{violation.text.strip()} {violation.remark}" for violation in violations]
    symptom = digest(mask("\n".join(sorted(descriptions))))
    citation = Citation(rule.doc, mask(rule.section), one_line(mask(rule.reason), 300))
    left_out = len(violations) - _MAX_FINDINGS_PER_FILE
    findings = []
    for number, violation in enumerate(violations[:_MAX_FINDINGS_PER_FILE], 1):
        message = one_line(mask(f"{rule.id}: {_describe(rule, violation)}"), 400)
        if number == _MAX_FINDINGS_PER_FILE and left_out > 0:
            message += f" (and {left_out:,} more below it)"
        finding = Finding(
            tier,
            Source.CONVENTION,
            message,
            key=mask(f"rule:{rule.id}:{violation.path}"),
            file=mask(violation.path),
            line=violation.line,
            citation=citation,
            detail=one_line(mask(violation.text)),
            symptom=symptom,
            kind=FindingKind.BROKEN_RULE,
        )
        findings.append(finding)
    return findings


def _describe(rule: Rule, violation: Violation) -> str:
    """Return what is wrong, in the words of the rule's author where there are any."""
    if rule.message and violation.remark:
        return f"{rule.message} ({violation.remark})"
    if rule.message:
        return rule.message
    if violation.remark:
        return violation.remark
    if rule.kind is RuleKind.RUN:
        return "the linter reports this line"
    if rule.reason:
        return rule.reason
    return f"this matches the forbidden `{rule.value}`"
