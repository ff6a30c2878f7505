"""Evidence of the work: what shows that it does what the story asks, and the findings when nothing does."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.results import (
    JUDGES,
    Decider,
    Evidence,
    EvidenceKind,
    Finding,
    FindingKind,
    Outcome,
    Source,
    Tier,
)
from harness.story.model import Expect
from harness.story.objections import CHALLENGE_MARK
from harness.text import listing


def gather_evidence(context: Context) -> Iterable[Finding]:
    """Put in the context what fails without the work, once the story's checks pass. It finds nothing."""
    if context.seeks_evidence:
        found = _search(context)
        context.evidence += found.evidence
        context.copy_faults += found.faults
        context.red_on_old_code.update(found.red_tests)
        context.on_old_code.update(found.outcomes)
    return ()


@dataclass(frozen=True)
class _Found:
    evidence: list[Evidence]
    faults: list[str]
    red_tests: set[str]
    outcomes: dict[str, Outcome]


def _search(context: Context) -> _Found:
    """Try the green checks on the old code, unless that has given evidence for this very work already."""
    from harness.inspectors.evidence.search import Search  # Many evaluations never get this far.

    runs = _green_runs(context)
    memo = context.memo_of_copies("evidence", (context.criteria[name] for name in runs))
    found = memo.recall(_Found) if memo else None
    if found is None:
        search = Search(context, runs)
        evidence = search.evidence()
        outcomes = {name: trial.outcome for name, trial in search.trials.items()}
        found = _Found(evidence, search.faults, search.red_tests, outcomes)
        if memo and evidence and context.background.held_out is None:
            memo.keep(found)
    return found


def inspect_evidence(context: Context) -> Iterator[Finding]:
    """Report that there is no work, or that nothing shows it. Both wait until nothing OBJECTIVE is left."""
    judgements = list(_judgements(context))
    context.evidence += judgements
    recorded = context.rulings.fresh_pass(CHALLENGE_MARK)
    if recorded and not context.evidence:
        summary = "an earlier review's challenge failed without the work, and passed on these files"
        context.evidence.append(Evidence(EvidenceKind.CHALLENGE, recorded.id, None, summary))
    if not (context.needs_evidence and context.policy.has_story) or context.has_objective_finding():
        return
    if not context.work.paths:
        deciders = [context.check_result(judgement.id).decided_by for judgement in judgements]
        if Decider.HUMAN not in deciders:
            yield _no_work(context)
    elif not (context.evidence or context.kind or context.undecided()):  # A pass of one would be evidence.
        yield _no_evidence(context)


def _green_runs(context: Context) -> Mapping[str, CheckRun]:
    """Return the runs of the checks that the tool passed, each once."""
    runs = {}
    for name, run in context.checks.finished.items():
        result = context.check_result(name)
        is_green = result.result is Outcome.PASS and result.decided_by is Decider.TOOL
        if is_green and not context.twin_of(name) and context.criteria[name].expect is not Expect.SCOPE:
            runs[name] = context.second_runs.get(name, run)
    return runs | context.dropped_runs


def _judgements(context: Context) -> Iterator[Evidence]:
    for name in (*context.story.checks, *context.requirements):
        result = context.check_result(name)
        if result.result is Outcome.PASS and result.decided_by in JUDGES:
            requirement = name if name in context.requirements else None
            yield Evidence(
                EvidenceKind.JUDGEMENT, name, requirement, f"{JUDGES[result.decided_by]} passed it"
            )


def _no_work(context: Context) -> Finding:
    where = " inside Write" if context.scope.write else ""
    return Finding(
        Tier.OBJECTIVE,
        Source.EVIDENCE,
        f"there is no work: nothing{where} has changed, and the checks pass without it; "
        "do what the story asks, or dispute it",
        "evidence:no-work",
        kind=FindingKind.NO_WORK,
    )


def _no_evidence(context: Context) -> Finding:
    why = "no check or test fails without it"
    if context.copy_faults:
        why = f"the old code couldn't be tried, as {listing(dict.fromkeys(context.copy_faults), 2)}"
    advice = "add a test that fails without the change or, if behaviour is meant to stay as it is, "
    advice += "give the story a line such as `**Kind:** refactor`"
    if context.story.kind:
        advice = f"the story says that it is of the kind `{context.story.kind}`, but only since this change"
    prose = [name for name, requirement in context.requirements.items() if requirement.needs_judging]
    finding = Finding(
        Tier.SUBJECTIVE,
        Source.EVIDENCE,
        f"nothing shows that the work does what the story asks: {why}; {advice}",
        "evidence:none",
        kind=FindingKind.NO_EVIDENCE,
    )
    return replace(finding, criterion=prose[0]) if prose else finding
