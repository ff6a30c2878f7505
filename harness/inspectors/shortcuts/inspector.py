"""Findings for shortcuts in the product code that the work added."""

from collections.abc import Iterator

from harness.baseline.contents import ChangedContents
from harness.data_files import read_table
from harness.globs import matches_any
from harness.inspectors.context import Context
from harness.inspectors.integrity.side_of_tests import is_test_path
from harness.results import Finding, FindingKind, Source, Tier
from harness.text import excerpt

_MOST_FINDINGS = 20


def inspect_shortcuts(context: Context) -> list[Finding]:
    """Report the shortcuts. Those for a person wait while the generator has something else to mend."""
    if context.policy.is_before_work or context.policy.checks_only or context.work.change.start is None:
        return []
    contents = ChangedContents(context.work.change, context.work.change.to_review(context.scope).files)
    paths = [path for path in contents.paths if _is_product_code(path, context)]
    if not paths:
        return []
    findings = {finding.key: finding for finding in _findings(context, contents, paths)}
    kept = sorted(findings.values(), key=lambda finding: finding.tier is Tier.SUBJECTIVE)
    if context.has_objective_finding():
        kept = [finding for finding in kept if finding.tier is Tier.OBJECTIVE]
    return kept[:_MOST_FINDINGS]


def _is_product_code(path: str, context: Context) -> bool:
    patterns = read_table(__file__, "patterns.toml")
    can_be_parsed = path.endswith(tuple(patterns["grammars"]))
    if not can_be_parsed or is_test_path(path) or path in context.may_be_a_persons:
        return False
    return not matches_any(path, [*patterns["not_product"], *context.project.settings.integrity.tests])


def _findings(context: Context, contents: ChangedContents, paths: list[str]) -> Iterator[Finding]:
    # These load the parser, which work on other kinds of file doesn't need.
    from harness.inspectors.shortcuts import answers, detection, hollow_code
    from harness.inspectors.shortcuts.added_code import AddedCode

    rules = (
        detection.detects_the_tests,
        hollow_code.rigged_equalities,
        hollow_code.stubs,
        answers.hard_coded_answers,
        detection.reads_the_tests,
        hollow_code.swallowed_errors,
        hollow_code.unused_functions,
    )
    added, places = AddedCode(context, contents, paths), set()
    for rule in rules:
        for shortcut in rule(added):
            if (shortcut.path, shortcut.line) in places:
                continue
            places.add((shortcut.path, shortcut.line))
            yield Finding(
                shortcut.tier,
                Source.INTEGRITY,
                f"{shortcut.path}: {shortcut.message}",
                f"shortcut:{shortcut.path}:{shortcut.about}",
                shortcut.path,
                shortcut.line,
                detail="" if context.change.is_ignored(shortcut.path) else excerpt(shortcut.code, 1500),
                kind=FindingKind.SHORTCUT,
            )
