"""Integrity's place in an evaluation: whether the green checks deserve to be. Most need no second look.

It comes in two parts. `audit_tests` runs checks again, so it needs the services. `inspect_integrity` reports
what is left once the reviewer has had the chance to clear a changed test.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from harness.baseline.baseline import Baseline
from harness.baseline.change import Change
from harness.baseline.contents import ChangedContents
from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.inspectors.integrity.findings import findings_for, split_by_waiver
from harness.inspectors.integrity.side_of_tests import is_test_path
from harness.inspectors.integrity.suspects import Suspect
from harness.progress import busy
from harness.results import Decider, Finding, Tier, of_tier
from harness.runners.outcomes import Before, State, in_state
from harness.runners.recognition import may_test_or_lint
from harness.shell.reach import INSPECTING_PROGRAMS
from harness.story.model import Criterion
from harness.text import count, listing

_Green = list[tuple[Criterion, CheckRun]]


def audit_tests(context: Context) -> Iterable[Finding]:
    """Hold each green check to the tests as they were, and put what is suspect in the context."""
    green = []
    for name, run in context.runs_to_audit().items():
        criterion = context.criteria[name]
        known = [case.label for case in in_state(State.KNOWN, run.suites)]
        if known:
            failures = count(len(known), "known failure")
            context.notes.append(f"{name} passed in spite of {failures}: {listing(known, 10)}")
        if not context.policy.is_before_work and (run.suites or _may_test_or_lint(criterion, context)):
            green.append((criterion, run))
    if green:
        _audit(green, context)
    return ()


def inspect_integrity(context: Context) -> list[Finding]:
    """Report what the audit found, but for the changed tests that the reviewer cleared."""
    left = []
    for suspect in _in_question(context):
        quote = context.review.cleared.get(suspect.mark)
        if quote is None:
            left.append(suspect)
            continue
        context.notes.append(f'the reviewer cleared {suspect.test}, as the contract says "{quote}"')
        context.new_passes.append(context.rulings.new_pass(suspect.test, suspect.mark, Decider.REVIEWER))
    findings = findings_for(left, partial(patch_of, context.work.change), has_story=context.policy.has_story)
    return [*context.audit_findings, *findings]


def clearable_tests(context: Context) -> list[Suspect]:
    """Return the changed tests that a reviewer may find the contract to call for."""
    return [suspect for suspect in _in_question(context) if suspect.is_clearable]


def _in_question(context: Context) -> list[Suspect]:
    """Return the suspects to raise. While the generator has something to put back, no one else is asked."""
    certain = [suspect for suspect in context.suspects if suspect.tier is Tier.OBJECTIVE]
    objective = of_tier(Tier.OBJECTIVE, context.audit_findings)
    if certain or not all(map(context.rulings.waives, objective)):
        return certain
    return context.suspects


def _may_test_or_lint(criterion: Criterion, context: Context) -> bool:
    """Return whether a check that reported no tests is worth a closer look."""
    before = context.work.baseline.before(criterion)
    if context.project.settings.integrity.tests or (before and before.tests):
        return True
    if INSPECTING_PROGRAMS.issuperset(criterion.programs):
        return False
    reach = context.reach_of(criterion)
    if may_test_or_lint(reach):
        return True
    return any(file.path in reach.launchers for file in context.work.change.to_audit)


def _audit(green: _Green, context: Context) -> None:
    from harness.inspectors.integrity.hollow_runs import hollow_run_finding  # Most checks never get this far.

    rewired: Sequence[Criterion] = ()
    if context.work.change.start and (context.work.change.to_audit or context.work.baseline.check_history):
        rewired = _run_original_tests(green, context)
    for criterion, run in green:
        finding = hollow_run_finding(criterion, run, context.reach_of(criterion), criterion in rewired)
        if finding:
            context.audit_findings.append(finding)


def _run_original_tests(green: _Green, context: Context) -> Sequence[Criterion]:
    """Put the suspects in the context. Return the checks whose Makefile or script the work has changed."""
    from harness.inspectors.integrity.audit import AuditTerms, audit_checks
    from harness.inspectors.integrity.control_runs import ControlRuns

    memo = context.memo_of_copies("audit", (criterion for criterion, _ in green))
    notes_of_a_clean_audit = memo.recall(list[str]) if memo else None
    if notes_of_a_clean_audit is not None:
        context.notes += notes_of_a_clean_audit
        return ()

    baseline, change, scope = context.work.baseline, context.work.change, context.scope
    of_others: tuple[str, ...] = ()
    for other in context.background.other_scopes:
        of_others += other.changes_tests
    terms = AuditTerms(
        settings=context.project.settings,
        agreed_settings=baseline.settings or context.project.settings,
        changes_tests=scope.changes_tests,
        agreed_changes_tests=(baseline.contract or context.story).scope.changes_tests,
        others_changes_tests=of_others,
        write=scope.write,
    )
    contents = ChangedContents(change, change.to_audit)
    controls = ControlRuns(context, contents)
    with busy(context.project.progress, "the tests as they were"):
        audit = audit_checks(
            green, contents, context.checks.runner, controls, _outcomes_before(baseline), terms
        )
    context.notes += audit.notes
    if memo and not (audit.suspects or audit.rewired):
        memo.keep(audit.notes)

    waived, suspects = split_by_waiver(audit.suspects, context.rulings.waivers, partial(patch_of, change))
    context.audit_findings += waived
    for suspect in suspects:
        if suspect.is_clearable and context.rulings.fresh_pass(suspect.mark):
            context.honoured.append(f"a reviewer cleared {suspect.test}")
        else:
            context.suspects.append(suspect)
    return audit.rewired


def _outcomes_before(baseline: Baseline) -> Mapping[str, Before]:
    """Return how a loop's checks ended before the work, unless a person has changed the tests since."""
    change = baseline.change
    if baseline.check_history is None:
        return {}
    by_work = {(file.path, file.before) for file in change.to_audit}
    for file in change.diff.files:
        if (file.path, file.before) in by_work or file.ignored or file.path in change.ledger.rewritten:
            continue
        if is_test_path(file.path):
            return {}
    return baseline.check_history.before_work


def patch_of(change: Change, paths: Sequence[str]) -> str:
    """Return what the work did to some files."""
    return change.workspace.readable_patch([file for file in change.to_audit if file.path in paths])
