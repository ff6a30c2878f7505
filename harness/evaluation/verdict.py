"""From checks and findings to a result. It comes from these records alone, never from pytest's reports."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from harness.byproducts import may_be_data
from harness.files import relative_name
from harness.inspectors.context import Context
from harness.inspectors.requirements import requirement_results
from harness.progress import CheckFinished
from harness.questions import with_question
from harness.results import (
    ABOUT_CRITERIA,
    JUDGES,
    CheckResult,
    Evidence,
    Finding,
    FindingKind,
    Outcome,
    Result,
    Source,
    Status,
    Tier,
    of_tier,
    with_verdict,
)
from harness.story.model import Kind
from harness.story.rulings import fingerprint
from harness.text import one_line
from harness.usage import Usage


def result_of(context: Context) -> Result:
    """Return the masked result, once the inspectors have run."""
    project, file = context.project, context.file
    names = (*context.story.checks, *context.project_checks, *context.held_out_checks)
    checks = [context.check_result(name) for name in names]
    _report_late_decisions(context, checks)
    errors = tuple(_missing_program_errors(context))

    standing, waived = [], []
    for finding in _with_earlier_findings(context, checks):
        if context.rulings.waives(finding):
            waived.append(finding.message)
        else:
            standing.append(context.rulings.as_ruled(finding))
    if not errors:
        standing += map(context.rulings.as_ruled, _undecided_findings(context, standing))

    notes = [*project.notes, *context.background.notes, *context.notes]
    honoured = list(_recorded_passes(context))
    for message in waived:
        notes.append(f"waived: {message}")
        honoured.append(f"a person waived: {message}")
    result = Result(
        file.label,
        Status.ERROR,
        iteration=context.background.iteration,
        title=context.story.title,
        checks=tuple(checks),
        notes=tuple(notes),
        errors=errors,
        conventions=tuple(doc.label for doc in context.docs),
        honoured=(*honoured, *context.honoured),
        usage=context.reviewer.usage if context.reviewer else Usage(),
        prefix=relative_name(file.root, project.repository.top if project.repository else file.root),
        goal=context.story.goal,
        requirements=tuple(requirement_results(context)),
        evidence=_undisputed_evidence(context, standing),
        rulings=tuple(ruling.text for ruling in context.rulings.given if ruling.text),
    )
    result, standing = project.mask.over((result, standing))
    return with_question(with_verdict(result, standing, context.background.finding_ids), file.typed)


def _undisputed_evidence(context: Context, standing: Sequence[Finding]) -> tuple[Evidence, ...]:
    """Leave out the tests whose change is in question, and their checks if no other test is evidence."""
    if all(finding.kind is not FindingKind.CHANGED_TESTS for finding in standing):
        return tuple(context.evidence)
    doubted = {suspect.test for suspect in context.suspects}
    if context.red_on_old_code and context.red_on_old_code <= doubted:
        doubted.update(suspect.criterion for suspect in context.suspects)
    return tuple(evidence for evidence in context.evidence if evidence.id not in doubted)


def _report_late_decisions(context: Context, checks: Sequence[CheckResult]) -> None:
    """Report progress for the checks whose run alone didn't decide them."""
    for check in checks:
        own = context.story.checks.get(check.id)
        if own is None or own.kind is Kind.JUDGEMENT or check != context.checks.run(check.id).result:
            context.project.progress(CheckFinished(context.project.mask.over(check)))


def _missing_program_errors(context: Context) -> Iterator[str]:
    for name, run in context.runs_that_count().items():
        if run.missing and not context.twin_of(name):
            check = run.result
            place = f"{context.story.name}:{check.line}"
            if name in context.project_checks:
                place = "the `checks` setting"
            elif name in context.held_out_checks and context.background.held_out:
                place = f"{context.background.held_out.path}:{check.line}"
            yield f"{place}: {check.id} can't run, as {check.reason}; install it, or mend the check"


def _with_earlier_findings(context: Context, checks: Sequence[CheckResult]) -> list[Finding]:
    """Add the findings that stood before. Each replaces a new one about the same thing."""
    rows = (*checks, *map(context.check_result, context.requirements))
    met = {row.id for row in rows if row.result is Outcome.PASS}
    details = {finding.key: finding.detail for finding in context.findings}
    earlier = {}
    for finding in context.background.standing:
        # Who made a stray write matters only where an agent would be told to undo it.
        is_found_anew = finding.key in details and finding.key in context.background.unproven_strays
        if not (is_found_anew or _has_lapsed(finding, met, context)):
            earlier[finding.key] = replace(finding, detail=finding.detail or details.get(finding.key, ""))
    new = [finding for finding in context.findings if finding.key not in earlier]
    return [*earlier.values(), *new]


def _has_lapsed(finding: Finding, met: Collection[str], context: Context) -> bool:
    """Return whether an earlier finding is about a criterion that now holds, or a file now in scope."""
    if finding.kind is FindingKind.FAILED_HELD_OUT:
        return False
    if finding.kind is FindingKind.LOST_WORK:
        return _is_back(finding, context)
    if finding.source in ABOUT_CRITERIA:
        return finding.criterion in met or finding.criterion not in context.criteria
    if finding.kind in (FindingKind.STRAY_WRITE, FindingKind.SCOPE_REQUEST) and finding.file:
        return finding.file in context.change.stories or context.permissions.permits(finding.file)
    return False


def _is_back(loss: Finding, context: Context) -> bool:
    """Return whether what a turn destroyed has been brought back, or made again by the checks."""
    change, path = context.after_checks, loss.file or ""
    if may_be_data(path):
        return (context.project.root / path).exists()
    return change.entries.get(path) == loss.symptom


def _undecided_findings(context: Context, standing: Sequence[Finding]) -> list[Finding]:
    """Return a finding for each check, and each requirement that must be decided, that no one has decided.

    They wait until nothing OBJECTIVE is left, so that prose criteria don't cut the retries short.
    """
    if of_tier(Tier.OBJECTIVE, standing):
        return []
    reported = {finding.criterion for finding in standing if finding.source in ABOUT_CRITERIA}
    findings = []
    for name in context.undecided():
        if name in reported:
            continue
        check = context.check_result(name)
        finding = Finding(
            Tier.SUBJECTIVE,
            Source.CHECK,
            f"{name} is undecided: {one_line(check.held_out_as or check.text, 300)} — {check.reason}",
            f"undecided:{fingerprint(context.criteria[name])}",
            criterion=name,
            detail="" if check.held_out_as else check.output,
            kind=FindingKind.UNDECIDED_CHECK,
        )
        if name in context.requirements:
            finding = replace(finding, source=Source.REQUIREMENT, kind=FindingKind.UNDECIDED_REQUIREMENT)
        findings.append(finding)
    return findings


def _recorded_passes(context: Context) -> Iterator[str]:
    for name in context.recorded_passes:
        check = context.check_result(name)
        if check.decided_by in JUDGES:
            yield f"{JUDGES[check.decided_by]} passed {name}: {one_line(check.held_out_as or check.text)}"
