"""The words and figures that every report uses for the same thing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from harness.results import CheckResult, Decider, Outcome, Reason, Result, Status, Usage
from harness.text import count

_WORST_FIRST = (
    Status.INVALID,
    Status.ERROR,
    Status.REJECTED,
    Status.EXHAUSTED,
    Status.ESCALATED,
    Status.ACCEPTED,
)
_MEANINGS: dict[Status | Reason, str] = {
    Status.ACCEPTED: "Every criterion passed, and no finding stands.",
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
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,2000}?)(?<!`)\1(?!`)")


def subject(result: Result) -> str:
    """A result that is about the whole command has no story."""
    return result.story or "enso"


def meaning(result: Result) -> str:
    return _MEANINGS[result.reason or result.status]


def worst_first(results: Sequence[Result]) -> list[Result]:
    return sorted(results, key=lambda result: _WORST_FIRST.index(result.status))


def headline(results: Sequence[Result]) -> str:
    """`3 stories: 1 rejected, 2 accepted`."""
    if not results:
        return "No story was verified"
    statuses = Counter(result.status for result in worst_first(results))
    parts = (f"{n:,} {'in error' if each is Status.ERROR else each.lower()}" for each, n in statuses.items())
    return f"{count(len(results), 'story', 'stories')}: {', '.join(parts)}"


def passed(checks: Sequence[CheckResult]) -> str:
    """`2 of 3`."""
    return f"{sum(check.result is Outcome.PASS for check in checks):,} of {len(checks):,}" if checks else ""


def decider(check: CheckResult) -> str:
    return _DECIDERS[check.decided_by] if check.decided_by else ""


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def cost(usage: Usage) -> str:
    """Nothing when no agent said: an unknown cost is not zero."""
    if usage.cost_usd is None:
        return ""
    return f"${usage.cost_usd:,.{4 if 0 < usage.cost_usd < 0.01 else 2}f}"


def tokens(usage: Usage) -> str:
    known = usage.input_tokens or usage.output_tokens
    return f"{usage.input_tokens:,} in, {usage.output_tokens:,} out" if known else ""


def spans(text: str) -> Iterator[tuple[str, bool]]:
    """Each stretch of a text, and whether it stood in backticks: the one markup that reports honour."""
    start = 0
    for found in _CODE_SPAN.finditer(text):
        yield text[start : found.start()], False
        yield found[2], True
        start = found.end()
    yield text[start:], False
