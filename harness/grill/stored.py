"""The stored forms of a run and of an iteration under way, and the reading and writing of `state.json`.

The `Stored` types are the format: their fields' names, order and defaults, and the values of their enums.
They follow the rules of `harness.stored`, whose `convert` copies them to and from `records`.

`state.json` is laid out as the grill-loop skill has it. Ours is sealed with a digest, so that an edit shows.
The skill's has no seal, and is taken as it is found.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec
from msgspec import Struct, field

from harness.grill.inputs import DEFAULT_RUBRIC, read_rubric
from harness.grill.records import (
    BASELINE,
    LOG,
    Decision,
    GrillPhase,
    GrillRun,
    IterationState,
    Mode,
    RecordedPacket,
    Route,
    RunStatus,
    StopReason,
    draft_name,
)
from harness.store import Journal, now
from harness.stored import as_json, convert
from harness.text import digest

SCHEMA_VERSION = 2


class NewerFormat(Exception):
    """A later enso wrote this `state.json`."""


class StoredThresholds(Struct):
    score_target: int = 85
    stable_iterations: int = 2
    stagnation_delta: int = 3
    max_iterations: int = 10


class StoredDimension(Struct):
    max: int
    asks: str = ""


class StoredRubric(Struct):
    dimensions: dict[str, StoredDimension]
    vetoes: tuple[str, ...] = ()
    lint: bool = False


class StoredIssue(Struct):
    question: str
    why_it_matters: str
    recommended_answer: str
    affected_dimensions: tuple[str, ...]
    needs_research: bool
    potential_veto: bool
    needs_human: bool | None = None
    fast_pass: bool | None = None
    confidence: float | None = None


class StoredVerdict(Struct):
    decision: Decision
    rationale: str
    impact: str
    confidence: float
    score: int
    dimension_scores: dict[str, int]
    vetoes: tuple[str, ...]
    high_impact_open: tuple[str, ...]
    material_new_issue: bool
    artifact_sha256: str


class StoredCitation(Struct):
    source: str
    fact: str


class StoredPacket(StoredVerdict):
    question: str
    route: Route
    recommendation: str
    evidence: tuple[StoredCitation, ...]
    iteration: int
    recorded_at: str
    new_draft: str | None = field(name="snapshot")
    issue: StoredIssue | None = None
    answer: str | None = None
    notes: tuple[str, ...] = ()


class StoredRun(Struct):
    """The part of `state.json` that is read back. The rest follows from it."""

    run_id: str
    mode: Mode
    thresholds: StoredThresholds
    rubric: StoredRubric
    created_at: str
    run_dir: str
    plan_path: str | None = field(name="source")
    plan_hash: str = field(name="source_sha256")
    file_hashes: dict[str, str] = field(default_factory=dict, name="sha256")
    status: RunStatus = RunStatus.ACTIVE
    stop_reason: StopReason | None = None
    stop_detail: str | None = field(default=None, name="abort_detail")
    answer: str | None = None
    packets: tuple[StoredPacket, ...] = field(default=(), name="decisions")


class StoredFact(Struct):
    source: str
    fact: str
    reliability: str
    quote: str = ""


class StoredResearch(Struct):
    facts: tuple[StoredFact, ...] = ()
    conflicts: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()


class StoredQuestion(Struct):
    issue: StoredIssue
    route: Route
    research: StoredResearch = field(name="dossier")
    answer: str | None = None
    candidate: str | None = None


class StoredIterationState(Struct):
    """A step in the journal."""

    iteration: int
    phase: GrillPhase = GrillPhase.ASKING
    question: StoredQuestion | None = field(default=None, name="case")
    verdict: StoredVerdict | None = None


def summary(run: GrillRun) -> dict[str, Any]:
    """Return where a run stands, as the commands print it and as `state.json` opens."""
    fields = {
        "run_id": run.run_id,
        "mode": run.mode,
        "status": run.status,
        "iteration": run.iteration,
        "current_score": run.score,
        "current_draft": run.current_draft,
        "vetoes": run.vetoes,
        "high_impact_open": run.high_impact_open,
        "blocking_high_impact_open": run.blocking_items,
        "pending_escalations": len(run.pending_escalations),
        "stop_reason": run.stop_reason,
    }
    if run.unanswered_escalation:
        fields["question"] = run.unanswered_escalation.question
        fields["recommended_answer"] = run.unanswered_escalation.recommendation
    if run.stop_detail:
        fields["abort_detail"] = run.stop_detail
    return fields


def encode_state(run: GrillRun) -> bytes:
    """Return the content of `state.json`."""
    history, escalations = [], []
    for packet in run.packets:
        history.append(
            {
                "iteration": packet.iteration,
                "score": packet.score,
                "material_new_issue": packet.material_new_issue,
            }
        )
        if packet.route is Route.ESCALATE:
            escalations.append(_escalation_json(packet, run))
    state = {
        "schema_version": SCHEMA_VERSION,
        **summary(run),
        "updated_at": now(),
        "current_draft_sha256": run.draft_hash,
        "dimension_scores": run.packets[-1].dimension_scores if run.packets else {},
        "snapshots": run.drafts,
        "score_history": history,
        "escalations": escalations,
        **as_json(convert(run, StoredRun)),
    }
    state["seal"] = _seal(state)
    return json.dumps(state, indent=2).encode() + b"\n"


def decode_state(data: bytes, hash_of: Callable[[str], str]) -> GrillRun:
    """Return the run in a `state.json`, or raise NewerFormat or ValueError with what is wrong.

    `hash_of` gives the SHA-256 of a file in the run folder.
    """
    try:
        state = msgspec.convert(json.loads(data), dict[str, Any])
        _check_version(state.get("schema_version"))
        if "seal" not in state and "sha256" not in state:
            return _load_skill_run(state, hash_of)
        seal = state.pop("seal", None)
        if seal != _seal(state):
            raise ValueError("it was edited after enso wrote it")
        return _load_run(state)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from None


@dataclass(frozen=True)
class IterationJournal:
    """Keep the state of the iteration under way in a journal, in its stored form."""

    journal: Journal

    def append(self, event: str, state: IterationState) -> None:
        self.journal.append(event, convert(state, StoredIterationState))

    def latest(self) -> IterationState | None:
        stored = self.journal.latest(StoredIterationState)
        if stored is None:
            return None
        return convert(stored, IterationState)


def _check_version(version: Any) -> None:
    if version == SCHEMA_VERSION:
        return
    complaint = f"its schema_version is {version}, and this enso reads {SCHEMA_VERSION}"
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise NewerFormat(complaint)
    raise ValueError(complaint)


def _seal(state: dict[str, Any]) -> str:
    """Return the digest by which an edit to `state.json` shows."""
    return digest(json.dumps(state, sort_keys=True))


def _escalation_json(packet: RecordedPacket, run: GrillRun) -> dict[str, Any]:
    """Return an entry of `escalations`. One that isn't pending was resolved by the next iteration."""
    escalation = {
        "iteration": packet.iteration,
        "question": packet.question,
        "decision": packet.decision,
        "rationale": packet.rationale,
        "items": packet.high_impact_open,
        "created_at": packet.recorded_at,
    }
    if packet in run.pending_escalations:
        return {**escalation, "status": "pending"}
    following = run.packets[packet.iteration]  # Iterations count from 1.
    return {
        **escalation,
        "status": "resolved",
        "resolved_at": following.recorded_at,
        "resolution": following.answer or following.rationale,
    }


def _load_run(state: dict[str, Any]) -> GrillRun:
    return convert(convert(state, StoredRun), GrillRun)


def _load_skill_run(state: dict[str, Any], hash_of: Callable[[str], str]) -> GrillRun:
    """Return a run that the skill wrote, with the rubric and the hashes that the skill doesn't store."""
    rubric = as_json(convert(read_rubric(DEFAULT_RUBRIC), StoredRubric))
    run = _load_run({**state, "rubric": rubric, "source_sha256": ""})
    hashes = {BASELINE: hash_of(BASELINE), LOG: hash_of(LOG)}
    for packet in run.revisions:
        hashes[draft_name(packet.iteration)] = packet.artifact_sha256
    hashes[run.current_draft] = str(state.get("current_draft_sha256"))
    return replace(run, file_hashes=hashes, plan_hash=hashes[BASELINE])
