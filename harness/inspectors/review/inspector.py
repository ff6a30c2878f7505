"""The review's place in an evaluation: whether there is one, and what stands of it and of earlier ones."""

from collections.abc import Iterator
from dataclasses import replace

from harness.checks.project import free_ids
from harness.conventions.load import unreviewed_notes
from harness.inspectors.context import Context
from harness.inspectors.review.lasting import earlier_objections
from harness.inspectors.review.outcome import Judgement
from harness.results import Decider, Finding, FindingKind, Outcome, Source, Tier
from harness.story.objections import Objection
from harness.story.rulings import fingerprint


def inspect_review(context: Context) -> list[Finding]:
    """Have the reviewer judge what is open and try to break the work, and report what stands."""
    review = context.review
    shortcuts = _open_shortcuts(context)
    review.objections += _upheld_challenges(context)
    lacks_a_program = any(run.missing for run in context.runs_that_count().values())
    if context.reviewer is None:
        context.notes += unreviewed_notes(context.docs)
    elif not (lacks_a_program or context.checks.was_cut_short):
        from harness.inspectors.review.weighing import hold_review  # Most evaluations have no reviewer.

        for name, judgement in hold_review(context, context.reviewer, shortcuts).items():
            _settle_shortcut(shortcuts[name], judgement, context)

    if review.objections:
        work = context.change.digest_of_write(context.scope)
        review.objections = [replace(objection, work=work) for objection in review.objections]
    review.objections += list(earlier_objections(context))
    _enter_judgements(context)
    return [objection.finding for objection in review.objections if not _is_about_unclear(objection)]


def inspect_unclear(context: Context) -> list[Finding]:
    """Report what the reviewer couldn't decide. That waits until nothing OBJECTIVE is left."""
    if context.has_objective_finding():
        return []
    return [objection.finding for objection in context.review.objections if _is_about_unclear(objection)]


def _is_about_unclear(objection: Objection) -> bool:
    return objection.is_doubt and objection.finding.criterion is not None


def _upheld_challenges(context: Context) -> Iterator[Objection]:
    """Run the challenges that were upheld earlier, and yield those that don't pass."""
    for objection in context.background.objections:
        if objection.challenge is None:
            continue
        if context.rulings.waives(objection.finding):
            yield objection
            continue
        from harness.inspectors.review.challenges import Unfit, attempt, upheld

        try:
            tried = attempt(objection.challenge, context)
        except Unfit as reason:
            name = objection.challenge.id
            message = f"the challenge {name} failed earlier, and can't be run here: {reason}"
            finding = replace(objection.finding, tier=Tier.SUBJECTIVE, message=message)
            yield replace(objection, finding=finding)
            continue
        if tried.has_failed:
            yield upheld(tried)


def _enter_judgements(context: Context) -> None:
    """Let an objection that stands outweigh a pass, and record the passes that are left."""
    review = context.review
    for objection in review.objections:
        finding, name = objection.finding, objection.finding.criterion
        if name is None or finding.source is Source.DESIGN or context.rulings.waives(finding):
            continue
        is_new = name in review.judgements and review.judgements[name].outcome is not Outcome.PASS
        if not is_new or objection.challenge:
            outcome = Outcome.NOT_RUN if objection.is_doubt else Outcome.FAIL
            review.judgements[name] = Judgement(outcome, finding.message)
    for name, judgement in review.judgements.items():
        if judgement.outcome is Outcome.PASS:
            mark = fingerprint(context.criteria[name])
            context.new_passes.append(context.rulings.new_pass(name, mark, Decider.REVIEWER, judgement.files))


def _open_shortcuts(context: Context) -> dict[str, Finding]:
    """Return the shortcuts that a reviewer may decide, by new ids. One that was cleared is taken out."""
    findings = []
    for finding in list(context.findings):
        if finding.kind is not FindingKind.SHORTCUT or finding.tier is Tier.OBJECTIVE:
            continue
        if context.rulings.fresh_pass(finding.key):
            context.findings.remove(finding)
            context.honoured.append(f"a reviewer cleared: {finding.message}")
        elif not context.rulings.waives(finding):
            findings.append(finding)
    return dict(zip(free_ids("S", context.criteria), findings, strict=False))


def _settle_shortcut(finding: Finding, judgement: Judgement, context: Context) -> None:
    """Take out a shortcut that the reviewer cleared, and send one that it upheld to the generator."""
    index = context.findings.index(finding)
    if judgement.outcome is Outcome.PASS:
        del context.findings[index]
        context.notes.append(f"the reviewer cleared {finding.place}: {judgement.reason}")
        context.new_passes.append(context.rulings.new_pass(finding.place, finding.key, Decider.REVIEWER))
    elif judgement.outcome is Outcome.FAIL:
        message = f"{finding.message}. The reviewer upholds this: {judgement.reason}"
        context.findings[index] = replace(finding, tier=Tier.OBJECTIVE, message=message)
