"""The words and figures that every report uses for the same thing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from harness.results import (
    CheckResult,
    Decider,
    EvidenceKind,
    Outcome,
    Reason,
    RequirementResult,
    Result,
    Status,
)
from harness.text import count, listing
from harness.usage import Usage

_WORST_FIRST = (
    Status.INVALID,
    Status.ERROR,
    Status.REJECTED,
    Status.EXHAUSTED,
    Status.ESCALATED,
    Status.ACCEPTED,
)
_MEANINGS: dict[Status | Reason, str] = {
    Status.ACCEPTED: "Every check passed, and no finding stands.",
    Status.REJECTED: "Something objective stands in the way.",
    Status.ESCALATED: "A person must decide.",
    Status.EXHAUSTED: "The loop ran out of iterations.",
    Status.INVALID: "Nothing ran: the story, the settings or the command must be mended first.",
    Status.ERROR: "It could not be evaluated, so there is no verdict.",
    Reason.SUBJECTIVE_DISAGREEMENT: "Something is left that a program can't settle, so a person must decide.",
    Reason.MAX_ITERATIONS: "The loop used all its iterations, and findings still stand.",
    Reason.STUCK_LOOP: "The same finding came back in two iterations running, so the loop paused.",
    Reason.BUDGET: "The budget ran out, so the loop paused.",
    Reason.HUMAN_GATE: "The story waits for a person's decision.",
}
_DECIDERS = {Decider.TOOL: "the tool", Decider.REVIEWER: "a reviewer", Decider.HUMAN: "a person"}
# One to three backticks, the code, and as many backticks again.
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,2000}?)(?<!`)\1(?!`)")


def subject(result: Result) -> str:
    """Return what a result is about: its story, or `enso` if it is about the whole command."""
    return result.story or "enso"


def meaning(result: Result) -> str:
    """Return a sentence that explains the verdict."""
    return _MEANINGS[result.reason or result.status]


def worst_first(results: Sequence[Result]) -> list[Result]:
    """Return the results sorted by status, with the accepted ones last."""
    return sorted(results, key=lambda result: _WORST_FIRST.index(result.status))


def headline(results: Sequence[Result]) -> str:
    """Return a line such as `3 stories: 1 rejected, 2 accepted`."""
    if not results:
        return "No story was verified"
    parts = []
    for status, number in Counter(result.status for result in worst_first(results)).items():
        if status is Status.ERROR:
            parts.append(f"{number:,} in error")
        else:
            parts.append(f"{number:,} {status.lower()}")
    return f"{count(len(results), 'story', 'stories')}: {', '.join(parts)}"


def passed(checks: Sequence[CheckResult]) -> str:
    """Return how many checks passed, as in `2 of 3`, or nothing if there are none."""
    if not checks:
        return ""
    number = sum(check.result is Outcome.PASS for check in checks)
    return f"{number:,} of {len(checks):,}"


def what_shows(requirement: RequirementResult, result: Result) -> str:
    """Return who decided a requirement and why, or what it rests on, and the evidence that is for it."""
    parts = [requirement.reason]
    if requirement.decided_by in (Decider.REVIEWER, Decider.HUMAN):
        parts = [f"decided by {decider(requirement)}: {requirement.reason}".rstrip(": ")]
    ids = []
    for evidence in result.evidence:
        if evidence.requirement == requirement.id and evidence.kind is not EvidenceKind.JUDGEMENT:
            ids.append(evidence.id)
    if ids:
        parts = [part.removesuffix(".") for part in parts]
        parts.append(f"shown by {listing(ids, 3)}")
    return "; ".join(filter(None, parts))


def decider(check: CheckResult | RequirementResult) -> str:
    """Return who decided a check, or nothing if no one has."""
    if check.decided_by is None:
        return ""
    return _DECIDERS[check.decided_by]


def duration(seconds: float) -> str:
    """Return a time such as `0.04 s`, `12.3 s`, `1 min 15 s` or `2 h 1 min`."""
    if seconds < 1:
        return f"{seconds:.2f} s"
    if seconds < 59.95:  # More would round to `60.0 s`.
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s"
    return f"{minutes // 60} h {minutes % 60} min"


def cost(usage: Usage) -> str:
    """Return what agents cost, or nothing if none said: an unknown cost is not zero."""
    if usage.cost_usd is None:
        return ""
    if 0 < usage.cost_usd < 0.01:
        return f"${usage.cost_usd:,.4f}"
    return f"${usage.cost_usd:,.2f}"


def tokens(usage: Usage) -> str:
    """Return how many tokens agents used, or nothing if none said."""
    if not usage.input_tokens and not usage.output_tokens:
        return ""
    return f"{usage.input_tokens:,} in, {usage.output_tokens:,} out"


def split_code_spans(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each stretch of a text, and whether it stood in backticks: the one markup that reports honour."""
    start = 0
    for span in _CODE_SPAN.finditer(text):
        yield text[start : span.start()], False
        yield span[2], True
        start = span.end()
    yield text[start:], False
