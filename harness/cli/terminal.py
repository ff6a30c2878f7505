"""Draw progress and verdicts for a person. Piped or under NO_COLOR it is the same text, plain."""

import shutil
import threading
from collections.abc import Sequence
from textwrap import indent

from harness.cli.output import human_stream, is_fancy, paint, say, say_next, warn, with_reason
from harness.progress import AgentLine, CheckFinished, CheckStarted, Notice, Rejected, Stage, Update
from harness.results import CheckResult, Decider, Finding, Outcome, Result, Status, Tier, of_tier
from harness.text import count, excerpt, one_line

STATUS_COLOURS = {
    Status.ACCEPTED: "green",
    Status.REJECTED: "red",
    Status.ESCALATED: "yellow",
    Status.EXHAUSTED: "yellow",
    Status.INVALID: "red",
    Status.ERROR: "red",
}
_OUTCOME_COLOURS = {Outcome.PASS: "green", Outcome.FAIL: "red", Outcome.NOT_RUN: "yellow"}
_TIER_COLOURS = {Tier.OBJECTIVE: "red", Tier.SUBJECTIVE: "yellow"}


class Terminal:
    """A progress callback. At a terminal, the last line names the checks that are running."""

    def __init__(self) -> None:
        self._live = is_fancy(human_stream())
        self._running: dict[str, str] = {}
        self._lock = threading.Lock()

    def __call__(self, update: Update) -> None:
        with self._lock:
            if self._running:
                say("\r\x1b[K", end="")
            self._draw(update)
            if self._running:
                room = shutil.get_terminal_size().columns - 12
                say(
                    paint(f"  running  {one_line(', '.join(self._running.values()), room)}", dim=True), end=""
                )

    def _draw(self, update: Update) -> None:
        match update:
            case Stage(title):
                say(f"\n{paint(title, bold=True)}")
            case Notice(text):
                say(paint(indent(text, "  "), dim=True))
            case AgentLine(role, text):
                say(f"  {paint(f'{role} │', dim=True)} {paint(text)}")
            case CheckStarted(check) if self._live:
                self._running[check.id] = f"{check.id} {check.text}"
            case CheckFinished(check):
                self._running.pop(check.id, None)
                say(_check_line(check))
            case Rejected(findings):
                show_findings(findings, details=False)


def show_findings(findings: Sequence[Finding], details: bool = True) -> None:
    for tier in Tier:
        if listed := of_tier(tier, findings):
            say(f"\n  {paint(tier, _TIER_COLOURS[tier], bold=True)}")
        for finding in listed:
            _show_finding(finding, details)


def show_result(result: Result) -> None:
    """The findings, then the verdict, the open question and what to type next."""
    show_findings(result.findings)
    remarks = [
        *(f"note: {note}" for note in result.notes),
        *(f"honoured: {each}" for each in result.honoured),
    ]
    if remarks:
        say("\n" + paint(indent("\n".join(remarks), "  "), dim=True))
    for error in result.errors:
        warn(f"error: {error}")
    if result.status is not Status.INVALID:
        verdict = with_reason(result.status, result.reason)
        say(f"\n{paint(verdict, STATUS_COLOURS[result.status], bold=True)}  {paint(_summary(result))}")
    if result.question:
        say(f"\n{paint(result.question, bold=True)}")
    say_next(result.next_commands)


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[one_line(cell, 160) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        say(paint("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0))


def _check_line(check: CheckResult) -> str:
    by_tool = check.decided_by is Decider.TOOL or check.log
    aside = (
        f"{check.seconds:.2f}s" if by_tool and check.decided_by in (Decider.TOOL, None) else check.decided_by
    )
    outcome = paint(check.result.ljust(7), _OUTCOME_COLOURS[check.result])
    return (
        f"  {outcome}  {paint(check.id)}  {paint(one_line(check.text, 90))}  {paint(aside or '', dim=True)}"
    )


def _show_finding(finding: Finding, details: bool) -> None:
    where = f"{finding.place}: " if finding.place not in finding.message else ""
    say(f"  {paint(finding.id, bold=True)}  {paint(f'[{finding.source}] {where}{finding.message}')}")
    if finding.citation:
        say(paint(f"      see {finding.citation}", dim=True))
    if details and finding.detail.strip():
        say(paint(indent(excerpt(finding.detail.strip(), 1500), "      │ ", lambda _: True), dim=True))


def _summary(result: Result) -> str:
    passed = sum(check.result is Outcome.PASS for check in result.checks)
    parts = [
        f"{passed} of {count(len(result.checks), 'check')} passed" if result.checks else "",
        count(result.iteration, "iteration") if result.iteration else "",
        f"${result.usage.cost_usd:.2f}" if result.usage.cost_usd is not None else "",
        f"{result.seconds:.1f}s",
    ]
    return f"{result.story}: {', '.join(filter(None, parts))}"
