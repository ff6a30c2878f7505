"""The story loop as two tables: which phase follows which, and where an evaluation leads."""

from collections.abc import Sequence
from enum import StrEnum

from harness.results import Finding, FindingKind, Reason, Result, Status, Tier, of_tier


class Phase(StrEnum):
    BASELINE = "baseline"
    PREPARE = "prepare"
    GENERATE = "generate"
    EVALUATE = "evaluate"
    RECHECK = "recheck"
    """An evaluation with no generator turn before it: after a pause, or of an accepted story."""
    RECORD = "record"
    STOPPED = "stopped"


class Event(StrEnum):
    DONE = "done"
    RETRY = "retry"
    STOP = "stop"
    OUT_OF_BUDGET = "out of budget"


TRANSITIONS = {
    (Phase.BASELINE, Event.DONE): Phase.PREPARE,
    (Phase.PREPARE, Event.DONE): Phase.GENERATE,
    (Phase.GENERATE, Event.DONE): Phase.EVALUATE,
    (Phase.GENERATE, Event.OUT_OF_BUDGET): Phase.RECORD,
    (Phase.EVALUATE, Event.DONE): Phase.RECORD,
    (Phase.EVALUATE, Event.OUT_OF_BUDGET): Phase.RECORD,
    (Phase.RECHECK, Event.DONE): Phase.RECORD,
    (Phase.RECHECK, Event.RETRY): Phase.PREPARE,
    (Phase.RECHECK, Event.STOP): Phase.STOPPED,
    (Phase.RECORD, Event.RETRY): Phase.PREPARE,
    (Phase.RECORD, Event.STOP): Phase.STOPPED,
}


def route(
    result: Result, limit: int, previous: Sequence[Finding], defer_subjective: bool
) -> tuple[Status, Reason | None]:
    """Return where an iteration's result leads: the first row that holds. REJECTED means another turn."""
    rows = (
        (result.accepted, Status.ACCEPTED, None),
        (needs_person(result.findings, defer_subjective), Status.ESCALATED, Reason.SUBJECTIVE_DISAGREEMENT),
        (result.iteration >= limit, Status.EXHAUSTED, Reason.MAX_ITERATIONS),
        (bool(repeated(result.findings, previous)), Status.ESCALATED, Reason.STUCK_LOOP),
    )
    for holds, status, reason in rows:
        if holds:
            return status, reason
    return Status.REJECTED, None


def needs_person(findings: Sequence[Finding], defer_subjective: bool) -> bool:
    """Return whether to ask a person now.

    A stray write always waits until nothing OBJECTIVE is left. A dispute or a loss never does.
    """
    kinds = {finding.kind for finding in of_tier(Tier.SUBJECTIVE, findings)}
    if not of_tier(Tier.OBJECTIVE, findings):
        return bool(kinds)
    if defer_subjective:
        return not kinds.isdisjoint([FindingKind.DISPUTE, FindingKind.LOST_WORK])
    return bool(kinds - {FindingKind.STRAY_WRITE})


def repeated(findings: Sequence[Finding], previous: Sequence[Finding]) -> list[Finding]:
    """Return the OBJECTIVE findings that are the same as last time."""
    before = {(finding.key, finding.symptom) for finding in of_tier(Tier.OBJECTIVE, previous)}
    objective = of_tier(Tier.OBJECTIVE, findings)
    return [finding for finding in objective if (finding.key, finding.symptom) in before]
