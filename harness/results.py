"""The records that an evaluation produces.

Everything that is shown, stored or reported comes from these. Their text is already masked.
An agent's supervisor imports this module with no site-packages, so `stored` is imported late.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from harness.errors import EnsoError, InputError
from harness.usage import Usage


class Status(StrEnum):
    """A verdict, or why there is none."""

    ACCEPTED = "ACCEPTED"
    REJECTED = "REJECTED"
    ESCALATED = "ESCALATED"
    EXHAUSTED = "EXHAUSTED"
    INVALID = "INVALID"
    ERROR = "ERROR"


class Reason(StrEnum):
    """Why a person must decide."""

    SUBJECTIVE_DISAGREEMENT = "SUBJECTIVE_DISAGREEMENT"
    MAX_ITERATIONS = "MAX_ITERATIONS"
    STUCK_LOOP = "STUCK_LOOP"
    BUDGET = "BUDGET"
    HUMAN_GATE = "HUMAN_GATE"


class Tier(StrEnum):
    """Who gets a finding: the generator if it is OBJECTIVE, and a person if it is SUBJECTIVE."""

    OBJECTIVE = "OBJECTIVE"
    SUBJECTIVE = "SUBJECTIVE"


class Source(StrEnum):
    """The group that reports show a finding in."""

    CHECK = "check"
    SCOPE = "scope"
    CONTRACT = "contract"
    INTEGRITY = "integrity"
    CONVENTION = "convention"
    DESIGN = "design"
    DISPUTE = "dispute"
    EVIDENCE = "evidence"
    REQUIREMENT = "requirement"


ABOUT_CRITERIA = (Source.CHECK, Source.REQUIREMENT)
"""The sources whose findings a pass of their criterion settles."""


class FindingKind(StrEnum):
    """What a finding is about. Code branches on this, never on a finding's message or key."""

    FAILED_CHECK = "failed-check"
    UNDECIDED_CHECK = "undecided-check"
    FLAKY_CHECK = "flaky-check"
    SERVICE_DOWN = "service-down"
    FAILED_HELD_OUT = "failed-held-out-check"

    NO_WORK = "no-work"
    NO_EVIDENCE = "no-evidence"
    FAILED_REQUIREMENT = "failed-requirement"
    UNDECIDED_REQUIREMENT = "undecided-requirement"
    FAILED_CHALLENGE = "failed-challenge"

    STRAY_WRITE = "stray-write"
    SCOPE_REQUEST = "scope-request"
    LOST_WORK = "lost-work"
    UNCOMMITTABLE_WORK = "uncommittable-work"
    DISPUTE = "dispute"

    CONTRACT_DRIFT = "contract-drift"
    TAMPERING = "tampering"
    EDIT_BY_OTHER_STORY = "edit-by-other-story"
    LOST_FROZEN_FILE = "lost-frozen-file"
    EDITED_TOOLING = "edited-tooling"

    CHANGED_TESTS = "changed-tests"
    HOLLOW_TEST_RUN = "hollow-test-run"
    UNCHECKED_TESTS = "unchecked-tests"
    LOST_ORIGINAL_TEST = "lost-original-test"
    LEFTOVER_FILES = "leftover-files"
    SHORTCUT = "shortcut"

    BROKEN_RULE = "broken-rule"
    REVIEW = "review"

    OTHER = "other"


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    NOT_RUN = "NOT_RUN"


class Decider(StrEnum):
    TOOL = "tool"
    REVIEWER = "reviewer"
    HUMAN = "human"


JUDGES = {Decider.HUMAN: "a person", Decider.REVIEWER: "a reviewer"}
"""Those who can decide what the tool can't, as a sentence names them."""


@dataclass(frozen=True)
class Citation:
    """The place in a convention doc that a finding rests on."""

    doc: str
    section: str
    quote: str = ""

    def __str__(self) -> str:
        return f"{self.doc} § {self.section}"


@dataclass(frozen=True)
class Finding:
    """Something that prevents acceptance."""

    tier: Tier
    source: Source
    message: str
    key: str
    """What it is about, free of line numbers: a waiver holds for every finding with this key."""
    file: str | None = None
    line: int | None = None
    citation: Citation | None = None
    criterion: str | None = None
    detail: str = ""
    """Output, a patch or other text to show as it is."""
    symptom: str = ""
    """How it failed. The same key and symptom in two iterations running means a stuck loop."""
    id: str = ""
    kind: FindingKind = FindingKind.OTHER
    stamp: str = ""
    """In a loop's record, a digest of what it is about. It stands for as long as that stays the same."""

    @property
    def place(self) -> str:
        """`file:line`, as far as they are known."""
        return ":".join(str(part) for part in (self.file, self.line) if part)

    def to_json(self) -> dict[str, Any]:
        """Return the finding as `--json` has it."""
        from harness import stored

        return stored.as_json(stored.convert(self, stored.Finding))


@dataclass(frozen=True)
class CheckResult:
    """How one criterion was decided."""

    id: str
    line: int
    text: str
    result: Outcome = Outcome.NOT_RUN
    decided_by: Decider | None = None
    exit_code: int | None = None
    log: str | None = None
    seconds: float = 0.0
    commands: tuple[str, ...] = ()
    expectation: str = ""
    reason: str = ""
    output: str = ""
    """An excerpt; the log has the rest."""
    held_out_as: str = ""
    """For a held-out check, all that an agent may hear of it."""


@dataclass(frozen=True)
class RequirementResult:
    """How one requirement was decided, or what it rests on."""

    id: str
    line: int
    text: str
    result: Outcome = Outcome.NOT_RUN
    decided_by: Decider | None = None
    reason: str = ""


class EvidenceKind(StrEnum):
    CHECK = "check"
    TEST = "test"
    CHALLENGE = "challenge"
    JUDGEMENT = "judgement"


@dataclass(frozen=True)
class Evidence:
    """Something that failed before the work and passes now, or a judgement that was passed."""

    kind: EvidenceKind
    id: str
    requirement: str | None
    """The one that it is for, if that is known. JSON calls it `for`."""
    summary: str


@dataclass(frozen=True)
class Iteration:
    """One generator turn and its evaluation."""

    number: int
    status: Status
    summary: str = ""
    checks: tuple[CheckResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    files: tuple[str, ...] = ()
    diff: str = ""
    seconds: float = 0.0
    usage: Usage = Usage()


@dataclass(frozen=True)
class Result:
    """The verdict on one story."""

    story: str
    status: Status
    reason: Reason | None = None
    iteration: int = 0
    title: str = ""
    checks: tuple[CheckResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    conventions: tuple[str, ...] = ()
    honoured: tuple[str, ...] = ()
    """Each recorded judgement, waiver and allowance that the verdict relies on."""
    question: str | None = None
    next_commands: tuple[str, ...] = ()
    history: tuple[Iteration, ...] = ()
    seconds: float = 0.0
    usage: Usage = Usage()
    prefix: str = "."
    """The project root, as a path from the repository's top. `story` and findings' files start there."""
    goal: str = ""
    requirements: tuple[RequirementResult, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    rulings: tuple[str, ...] = ()
    """What people have told the agents, in their own words."""

    @property
    def accepted(self) -> bool:
        return self.status is Status.ACCEPTED

    def to_json(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        from harness import stored

        return {"schema": "enso.result/1", **stored.as_json(stored.convert(self, stored.Result))}


def of_tier(tier: Tier, findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.tier is tier]


def ids_by_key(findings: Iterable[Finding]) -> dict[str, str]:
    """Return the findings' ids. A key that several have is followed by a `+` for each earlier one."""
    ids: dict[str, str] = {}
    for finding in findings:
        ids[_unused_key(finding, ids)] = finding.id
    return ids


def _unused_key(finding: Finding, used: Collection[str]) -> str:
    key = finding.key
    while key in used:
        key += "+"
    return key


def _numbered(findings: Iterable[Finding], earlier_ids: Mapping[str, str]) -> tuple[Finding, ...]:
    """Give each finding the id that it had earlier, or else one that no other has had."""
    last = max((int(id[1:]) for id in earlier_ids.values() if id[1:].isdecimal()), default=0)
    numbered: dict[str, Finding] = {}
    for finding in findings:
        key = _unused_key(finding, numbered)
        if key not in earlier_ids:
            last += 1
        numbered[key] = replace(finding, id=earlier_ids.get(key, f"F{last}"))
    return tuple(numbered.values())


def with_verdict(result: Result, findings: Iterable[Finding], earlier_ids: Mapping[str, str]) -> Result:
    """Give a result its findings, numbered and with the OBJECTIVE ones first, and the status that follows."""
    numbered = _numbered(sorted(findings, key=lambda finding: finding.tier is Tier.SUBJECTIVE), earlier_ids)
    result = replace(result, findings=numbered, reason=None)
    if result.errors:
        return replace(result, status=Status.ERROR)
    if of_tier(Tier.OBJECTIVE, numbered):
        return replace(result, status=Status.REJECTED)
    if numbered or any(check.result is not Outcome.PASS for check in result.checks):
        return replace(result, status=Status.ESCALATED, reason=Reason.SUBJECTIVE_DISAGREEMENT)
    return replace(result, status=Status.ACCEPTED)


def failed(story: str, error: EnsoError) -> Result:
    """Return the result for a story that an error kept from getting a verdict."""
    status = Status.INVALID if isinstance(error, InputError) else Status.ERROR
    return Result(story, status, errors=tuple(map(str, error.problems)))
