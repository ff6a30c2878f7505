"""The grill's fixed rules: which route a question takes, when a run stops, and which packets are refused.

No agent has a say in any of them, and they do no I/O.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

from harness.grill.records import (
    Decision,
    GrillPhase,
    GrillRun,
    Issue,
    Mode,
    Packet,
    RecordedPacket,
    Route,
    Rubric,
    RunStatus,
    StopReason,
)

FAST_PASS_CONFIDENCE = 0.90


# Routes


class GrillEvent(StrEnum):
    NEEDS_EVIDENCE = "needs_evidence"
    NEEDS_CANDIDATE = "needs_candidate"
    NEEDS_VERDICT = "needs_verdict"
    SETTLED = "settled"
    GOES_ON = "goes_on"
    HALTS = "halts"


TRANSITIONS = {
    (GrillPhase.ASKING, GrillEvent.NEEDS_EVIDENCE): GrillPhase.RESEARCHING,
    (GrillPhase.ASKING, GrillEvent.NEEDS_CANDIDATE): GrillPhase.DRAFTING,
    (GrillPhase.ASKING, GrillEvent.NEEDS_VERDICT): GrillPhase.JUDGING,
    (GrillPhase.ASKING, GrillEvent.SETTLED): GrillPhase.RECORDING,
    (GrillPhase.RESEARCHING, GrillEvent.NEEDS_CANDIDATE): GrillPhase.DRAFTING,
    (GrillPhase.DRAFTING, GrillEvent.NEEDS_VERDICT): GrillPhase.JUDGING,
    (GrillPhase.JUDGING, GrillEvent.SETTLED): GrillPhase.RECORDING,
    (GrillPhase.RECORDING, GrillEvent.GOES_ON): GrillPhase.ASKING,
    (GrillPhase.RECORDING, GrillEvent.HALTS): GrillPhase.HALTED,
}

# What a question needs first. Nothing is drafted for one that a person is about to answer.
FIRST_EVENT = {
    (Route.FAST_PASS, Mode.SUPERVISED): GrillEvent.SETTLED,
    (Route.FAST_PASS, Mode.AUTONOMOUS): GrillEvent.SETTLED,
    (Route.RESEARCH, Mode.SUPERVISED): GrillEvent.NEEDS_EVIDENCE,
    (Route.RESEARCH, Mode.AUTONOMOUS): GrillEvent.NEEDS_EVIDENCE,
    (Route.JUDGE, Mode.SUPERVISED): GrillEvent.NEEDS_CANDIDATE,
    (Route.JUDGE, Mode.AUTONOMOUS): GrillEvent.NEEDS_CANDIDATE,
    (Route.ESCALATE, Mode.SUPERVISED): GrillEvent.NEEDS_VERDICT,
    (Route.ESCALATE, Mode.AUTONOMOUS): GrillEvent.NEEDS_CANDIDATE,
}

_ORDINARY_DECISIONS = (Decision.ACCEPT, Decision.CONSERVATIVE, Decision.REJECT)
ALLOWED_DECISIONS = {
    (Route.FAST_PASS, Mode.SUPERVISED): (Decision.ACCEPT,),
    (Route.FAST_PASS, Mode.AUTONOMOUS): (Decision.ACCEPT,),
    (Route.RESEARCH, Mode.SUPERVISED): _ORDINARY_DECISIONS,
    (Route.RESEARCH, Mode.AUTONOMOUS): _ORDINARY_DECISIONS,
    (Route.JUDGE, Mode.SUPERVISED): _ORDINARY_DECISIONS,
    (Route.JUDGE, Mode.AUTONOMOUS): _ORDINARY_DECISIONS,
    (Route.ESCALATE, Mode.SUPERVISED): (Decision.USER_REQUIRED,),
    (Route.ESCALATE, Mode.AUTONOMOUS): (Decision.CONSERVATIVE, Decision.USER_REQUIRED),
}


def choose_route(issue: Issue, run: GrillRun) -> Route:
    """Return the route that the grill's question takes."""
    if issue.needs_human:
        return Route.ESCALATE
    if issue.needs_research:
        return Route.RESEARCH
    if _may_pass_fast(issue, run):
        return Route.FAST_PASS
    return Route.JUDGE


def _may_pass_fast(issue: Issue, run: GrillRun) -> bool:
    """Return whether the grill is sure that the point is small, with no veto and a score to reuse."""
    if not issue.fast_pass or issue.potential_veto or run.vetoes or run.score is None:
        return False
    return issue.confidence is not None and issue.confidence >= FAST_PASS_CONFIDENCE


# Stops


def _has_no_safe_branch(run: GrillRun) -> bool:
    """Return whether the judge wants a person, in a run that has none to ask."""
    return run.mode is Mode.AUTONOMOUS and run.packets[-1].decision is Decision.USER_REQUIRED


def _waits_for_a_person(run: GrillRun) -> bool:
    """Return whether to pause for an answer. At the limit there is no iteration left in which to use one."""
    return run.packets[-1].decision is Decision.USER_REQUIRED and not _is_at_limit(run)


def _passes_outright(run: GrillRun) -> bool:
    return _meets_threshold(run) and not run.pending_escalations


def _meets_threshold(run: GrillRun) -> bool:
    """Return whether the score is high enough, nothing blocks, and the last iterations found nothing new."""
    if run.scores[-1] < run.thresholds.score_target or run.vetoes or run.blocking_items:
        return False
    wanted = run.thresholds.stable_iterations
    stable = [packet for packet in run.packets[-wanted:] if not packet.material_new_issue]
    return len(stable) == wanted


def _stagnates(run: GrillRun) -> bool:
    """Return whether the score has risen too little over the last two iterations."""
    return run.iteration >= 3 and run.scores[-1] - run.scores[-3] < run.thresholds.stagnation_delta


def _is_at_limit(run: GrillRun) -> bool:
    return run.iteration >= run.thresholds.max_iterations


_STOPS = (
    (_has_no_safe_branch, RunStatus.STOPPED, StopReason.NO_SAFE_CONSERVATIVE_BRANCH),
    (_waits_for_a_person, RunStatus.PAUSED, StopReason.USER_REQUIRED),
    (_passes_outright, RunStatus.PASSED, StopReason.QUALITY_THRESHOLD_MET),
    (_meets_threshold, RunStatus.CONDITIONAL_PASS, StopReason.QUALITY_THRESHOLD_MET),
    (_stagnates, RunStatus.STOPPED, StopReason.STAGNATION),
    (_is_at_limit, RunStatus.STOPPED, StopReason.MAX_ITERATIONS),
)

STATUS_AFTER_FAILED_ROLE = {Mode.SUPERVISED: RunStatus.PAUSED, Mode.AUTONOMOUS: RunStatus.STOPPED}


def add_iteration(run: GrillRun, packet: RecordedPacket) -> GrillRun:
    """Return the run with one more iteration, and with the status of the first stop rule that holds."""
    run = replace(run, packets=(*run.packets, packet), answer=None, stop_detail=None)
    for holds, status, reason in _STOPS:
        if holds(run):
            return replace(run, status=status, stop_reason=reason)
    return replace(run, status=RunStatus.ACTIVE, stop_reason=None)


# Refusals


def status_refusal(run: GrillRun, resume: bool) -> str | None:
    """Return why the run's status allows no packet now, if it doesn't."""
    if run.finished:
        return f"the run has finished ({run.status}); begin another in a new --run-dir"
    if run.status is RunStatus.PAUSED and not resume:
        return f"the run is paused ({run.stop_reason}); record with --resume to go on"
    if run.status is RunStatus.ACTIVE and resume:
        return "the run is active, not paused; leave out --resume"
    return None


def packet_refusals(run: GrillRun, packet: Packet, candidate_hashes: Sequence[str]) -> list[str]:
    """Return every reason why a packet can't be recorded, whether a judge or a person wrote it.

    `candidate_hashes` are the hashes that the candidate goes by. There are none if there is no candidate.
    """
    return [
        *_check_fields(packet),
        *_check_scores(packet, run.rubric),
        *_check_decision(packet, run.mode),
        *_check_fast_pass(packet, run),
        *_check_candidate(packet, bool(candidate_hashes)),
        *_check_hash(packet, run, candidate_hashes),
    ]


def _check_fields(packet: Packet) -> Iterator[str]:
    for name in ("question", "recommendation", "rationale"):
        if not getattr(packet, name).strip():
            yield f"`{name}` is empty; fill it in"
    if not 0 <= packet.confidence <= 1:
        yield f"`confidence` is {packet.confidence:g}; give a number from 0 to 1"
    if not all(citation.source.strip() and citation.fact.strip() for citation in packet.evidence):
        yield "an item of `evidence` is empty; give each a source and a fact"


def _check_scores(packet: Packet, rubric: Rubric) -> Iterator[str]:
    points = packet.dimension_scores
    if points.keys() != rubric.dimensions.keys():
        yield f"`dimension_scores` has other keys than the rubric; give just {', '.join(rubric.dimensions)}"
    for name, dimension in rubric.dimensions.items():
        if not 0 <= points.get(name, 0) <= dimension.max:
            yield f"`dimension_scores.{name}` is {points[name]}; give from 0 to its maximum, {dimension.max}"
    total = sum(points.values())
    if total != packet.score:
        yield f"`dimension_scores` sum to {total}, but `score` is {packet.score}; make them agree"


def _check_decision(packet: Packet, mode: Mode) -> Iterator[str]:
    allowed = ALLOWED_DECISIONS[packet.route, mode]
    if packet.decision not in allowed:
        yield (
            f"the decision can't be {packet.decision} on the {packet.route} route in {mode} mode; "
            f"it takes {' or '.join(allowed)}"
        )


def _check_fast_pass(packet: Packet, run: GrillRun) -> Iterator[str]:
    if packet.route is not Route.FAST_PASS:
        return
    if packet.vetoes or run.vetoes:
        yield "FAST_PASS can't cover a veto, its own or a standing one; take the JUDGE route"
    if packet.confidence < FAST_PASS_CONFIDENCE:
        yield f"FAST_PASS needs a confidence of at least {FAST_PASS_CONFIDENCE:.2f}; take the JUDGE route"
    if run.score is None:
        yield "FAST_PASS reuses the last score, and there is none yet; take the JUDGE route"
    elif packet.score != run.score:
        yield f"FAST_PASS can't change the score; give the one held, {run.score}"


def _check_candidate(packet: Packet, has_candidate: bool) -> Iterator[str]:
    if not has_candidate:
        if packet.decision.keeps_candidate and packet.material_new_issue:
            yield f"{packet.decision} with `material_new_issue` true changes the plan; give the candidate"
    elif packet.route is Route.FAST_PASS:
        yield "FAST_PASS takes no candidate; leave it out, or take the JUDGE route"
    elif not packet.decision.keeps_candidate:
        yield f"{packet.decision} keeps the draft; leave out the candidate"
    elif not packet.material_new_issue:
        yield "keeping a candidate is a material change; set `material_new_issue` to true, or reject it"


def _check_hash(packet: Packet, run: GrillRun, candidate_hashes: Sequence[str]) -> Iterator[str]:
    if candidate_hashes:
        kept, hashes = "candidate", candidate_hashes
    else:
        kept, hashes = "current draft", run.draft_hashes
    if packet.artifact_sha256 not in hashes:
        yield f"`artifact_sha256` is not the hash of the {kept}, which is kept; score that ({hashes[0]})"
