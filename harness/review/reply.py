"""The shape of a reviewer's reply. A reply of any other shape is unusable, and never an approval."""

from typing import Literal

from harness.immutable import immutable


@immutable
class Evidence:
    file: str | None = None
    check: str | None = None
    quote: str | None = None
    lacks: str | None = None


@immutable
class Opinion:
    id: str
    verdict: Literal["pass", "fail", "unclear"]
    reason: str | None = None
    evidence: tuple[Evidence, ...] | None = None


@immutable
class Concern:
    message: str
    kind: Literal["convention", "design", "intent"] = "design"
    file: str | None = None
    line: int | None = None
    doc: str | None = None
    section: str | None = None
    quote: str | None = None
    minor: bool | None = False


@immutable
class Clearing:
    id: str
    quote: str | None = None


@immutable
class Reply:
    criteria: tuple[Opinion, ...] = ()
    findings: tuple[Concern, ...] = ()
    tests: tuple[Clearing, ...] = ()


KEYS = ("criteria", "findings", "tests")
