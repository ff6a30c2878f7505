"""Turn a reviewer's reply into judgements and objections. The tier follows from what can be verified."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from harness.agents.agent import Agent
from harness.inspectors.context import Context
from harness.inspectors.review.asking import Dialogue
from harness.inspectors.review.briefing import Briefing
from harness.inspectors.review.challenges import upheld
from harness.inspectors.review.claims import ClaimChecker, is_in_contract
from harness.inspectors.review.lasting import lines_quoted, whole_file
from harness.inspectors.review.outcome import Judgement
from harness.inspectors.review.reply import Concern, Opinion, Reply
from harness.results import Decider, Finding, FindingKind, Outcome, Source, Tier
from harness.story.objections import NamedLine, Objection
from harness.story.rulings import fingerprint
from harness.text import count, digest, listing, one_line

_WEAKEST_FIRST = (Outcome.NOT_RUN, Outcome.PASS, Outcome.FAIL)
"""Of several opinions on one thing, a verified failure counts most."""


def hold_review(context: Context, reviewer: Agent, shortcuts: Mapping[str, Finding]) -> dict[str, Judgement]:
    """Ask for the review, and put what it comes to in the context. Return its verdicts on the shortcuts."""
    briefing = Briefing(context, shortcuts)
    transcripts = {}
    for name, run in context.checks.finished.items():
        if name not in context.held_out_checks:
            transcripts[name] = run.transcript
    checker = ClaimChecker(context.after_checks, briefing.diff, context.scope, context.docs, transcripts)
    dialogue = Dialogue(context, reviewer, briefing, checker)
    dialogue.run()

    review, reply = context.review, dialogue.reply
    review.was_held = True
    judgements = _judgements(reply, checker, context)
    review.objections += map(upheld, dialogue.upheld)
    for name, judgement in judgements.items():
        if name in briefing.to_judge:
            review.judgements[name] = judgement
            if judgement.outcome is not Outcome.PASS:
                review.objections.append(_against_criterion(name, judgement, context))
        elif name in context.criteria and name not in context.held_out_checks:
            review.objections += _against_a_pass(name, judgement, context)
    review.objections += _concerns(reply, checker, context)
    review.objections += _unseen(briefing, context)
    review.cleared = _cleared(reply, briefing, context)
    for resolution in reply.resolved:
        if not checker.faults(resolution.evidence, ""):
            review.resolved.add(resolution.id.strip())

    for name in review.resolved & shortcuts.keys():
        judgements.setdefault(name, Judgement(Outcome.PASS, "it lists it as resolved"))
    return {name: judgement for name, judgement in judgements.items() if name in shortcuts}


def _judgements(reply: Reply, checker: ClaimChecker, context: Context) -> dict[str, Judgement]:
    """Return the weightiest judgement of each thing that the reviewer spoke of."""
    opinions: dict[str, list[Opinion]] = {}
    for opinion in reply.criteria:
        opinions.setdefault(opinion.id.strip(), []).append(opinion)
    judgements = {}
    for name, said in opinions.items():
        subject = context.criteria[name].text if name in context.criteria else ""
        judged = [checker.judge(opinion, subject) for opinion in said]
        judgements[name] = max(judged, key=lambda judgement: _WEAKEST_FIRST.index(judgement.outcome))
    return judgements


def _against_criterion(name: str, judgement: Judgement, context: Context) -> Objection:
    """Return the objection for a check or a requirement that the reviewer failed, or left unclear."""
    criterion, has_failed = context.criteria[name], judgement.outcome is Outcome.FAIL
    said = "fails" if has_failed else "is unclear"
    finding = Finding(
        Tier.OBJECTIVE if has_failed else Tier.SUBJECTIVE,
        Source.REQUIREMENT if name in context.requirements else Source.CHECK,
        f"{name} {said} by the reviewer: {one_line(criterion.text)} — {judgement.reason}",
        f"review:{fingerprint(criterion)}",
        criterion=name,
        # A model words one failure in many ways, so it is the same while its evidence is.
        symptom=context.change.digest(judgement.files) if judgement.files else digest(judgement.reason),
        kind=FindingKind.REVIEW,
    )
    return Objection(finding, lines=lines_quoted(judgement.quotes, context), is_doubt=not has_failed)


def _against_a_pass(name: str, judgement: Judgement, context: Context) -> Iterator[Objection]:
    """Yield an objection for a person, if the reviewer has true evidence against what has been passed."""
    result = context.check_result(name)
    is_overruled = result.result is Outcome.PASS and result.decided_by is not Decider.HUMAN
    if judgement.outcome is Outcome.FAIL and is_overruled:
        message = f"{name} passed, but the reviewer fails it: {one_line(result.text)} — {judgement.reason}"
        key = f"review:against:{fingerprint(context.criteria[name])}"
        finding = Finding(
            Tier.SUBJECTIVE, Source.DESIGN, message, key, criterion=name, kind=FindingKind.REVIEW
        )
        yield Objection(finding, lines=lines_quoted(judgement.quotes, context))


def _concerns(reply: Reply, checker: ClaimChecker, context: Context) -> Iterator[Objection]:
    for concern in dict.fromkeys(reply.findings):
        if concern.minor and concern.kind == "design":
            context.notes.append(f"minor, from the reviewer: {one_line(concern.message, 500)}")
            continue
        finding = checker.finding(concern)
        lines: tuple[NamedLine, ...] = ()
        if finding.file:
            lines = lines_quoted([(finding.file, checker.line(finding.file, finding.line))], context)
        objection = Objection(finding, lines=lines)
        yield replace(objection, finding=replace(finding, key=_key_in_the_loop(objection, concern, context)))


def _key_in_the_loop(objection: Objection, concern: Concern, context: Context) -> str:
    """Return the key of the earlier finding that this one raises again in other words, or else its own."""
    finding = objection.finding
    for earlier in context.background.objections:
        old = earlier.finding
        if old.criterion or old.source is not finding.source:
            continue
        is_on_same_line = finding.line and earlier.lines == objection.lines
        if concern.id == old.id or (is_on_same_line and old.citation == finding.citation):
            return old.key
    return finding.key


def _unseen(briefing: Briefing, context: Context) -> Iterator[Objection]:
    """Note the data that the reviewer wasn't shown, and yield an objection for any source."""
    if len(briefing.parts) > 1:
        context.notes.append(f"the change was reviewed in {count(len(briefing.parts), 'part')}")
    if briefing.unseen_data:
        names = listing(briefing.unseen_data, 200)
        context.notes.append(f"the reviewer didn't see all of these binary or very large changes: {names}")
    paths = briefing.unseen_source
    if paths:
        message = f"the change is too large to review whole, so no one has read all of: {listing(paths, 50)}"
        key = f"review:unseen:{context.change.digest(paths)}"
        finding = Finding(Tier.SUBJECTIVE, Source.DESIGN, message, key, kind=FindingKind.REVIEW)
        yield Objection(finding, lines=(whole_file(paths[0], context),), is_doubt=True)


def _cleared(reply: Reply, briefing: Briefing, context: Context) -> dict[str, str]:
    """Return the quote for each changed test that the reviewer cleared with the contract's own words."""
    cleared = {}
    for clearing in reply.tests:
        if not (clearing.quote and is_in_contract(clearing.quote, briefing.contract)):
            continue
        for id, test in briefing.tests.items():
            if clearing.id.strip() in (id, context.project.mask(test.test)):
                cleared[test.mark] = one_line(clearing.quote, 300)
    return cleared
