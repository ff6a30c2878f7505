"""Draw progress and verdicts for a person. In a pipe or under NO_COLOR, the same text is plain."""

import shutil
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import indent

from harness.cli.output import human_stream, paint, say, say_next, takes_colour, warn, with_reason
from harness.progress import (
    AgentLine,
    Busy,
    CheckEnded,
    CheckFinished,
    CheckStarted,
    Notice,
    Rejected,
    Stage,
    Update,
)
from harness.reports.wording import what_shows
from harness.results import CheckResult, Decider, Evidence, Finding, Outcome, Result, Status, Tier, of_tier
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
_MOST_EVIDENCE = 6
_SECONDS_BETWEEN_LINES = 30
_ERASE_LINE = "\r\x1b[K"


@dataclass(frozen=True)
class _Running:
    """A check or an agent that has begun and not ended."""

    label: str
    began: float


class Terminal:
    """A progress callback that prints each update, and says what is running and for how long.

    At a terminal that is the last line. Elsewhere it is a line of its own every half minute.
    """

    def __init__(self) -> None:
        self._can_redraw = takes_colour(human_stream())
        self._running: dict[str, _Running] = {}
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def __call__(self, update: Update) -> None:
        with self._lock:
            if self._running and self._can_redraw:
                say(_ERASE_LINE, end="")
            self._show_update(update)
            if self._running and self._can_redraw:
                self._show_running()
            if self._running and self._timer is None:
                self._start_timer()

    def _start_timer(self) -> None:
        self._timer = threading.Timer(1 if self._can_redraw else _SECONDS_BETWEEN_LINES, self._tick)
        self._timer.daemon = True
        self._timer.start()

    def _tick(self) -> None:
        with self._lock:
            self._timer = None
            if self._running:
                self._show_running()
                self._start_timer()

    def _show_update(self, update: Update) -> None:
        match update:
            case Stage(title):
                say(f"\n{paint(title, bold=True)}")
            case Notice(text):
                say(paint(indent(text, "  "), dim=True))
            case AgentLine(role, text):
                say(f"  {paint(f'{role} │', dim=True)} {paint(text)}")
            case CheckStarted(check):
                self._running[check.id] = _Running(f"{check.id} {check.text}", time.monotonic())
            case Busy(text):
                self._running[text] = _Running(text, time.monotonic())
            case CheckEnded(id):
                self._running.pop(id, None)
            case CheckFinished(check):
                self._running.pop(check.id, None)
                _show_check(check)
            case Rejected(findings):
                show_findings(findings, details=False)

    def _show_running(self) -> None:
        """Name what is running. At a terminal the line is left open, so that the next update can erase it."""
        seconds = time.monotonic() - min(running.began for running in self._running.values())
        labels = ", ".join(running.label for running in self._running.values())
        width = shutil.get_terminal_size().columns - 20
        line = paint(f"  running  {one_line(labels, width)}  {seconds:.0f}s", dim=True)
        if self._can_redraw:
            say(_ERASE_LINE + line, end="")
        elif seconds >= _SECONDS_BETWEEN_LINES / 2:
            say(line)


def _show_check(check: CheckResult) -> None:
    """Print a check's outcome, followed by who decided it or, if that was the tool, how long it took."""
    if check.decided_by in (Decider.REVIEWER, Decider.HUMAN):
        aside = str(check.decided_by)
    elif check.decided_by is Decider.TOOL or check.log:
        aside = f"{check.seconds:.2f}s"
    else:
        aside = ""
    outcome = paint(check.result.ljust(7), _OUTCOME_COLOURS[check.result])
    say(f"  {outcome}  {paint(check.id)}  {paint(one_line(check.text, 90))}  {paint(aside, dim=True)}")


def show_findings(findings: Sequence[Finding], details: bool = True) -> None:
    """Print findings under their tiers. With `details`, each is followed by an excerpt of its output."""
    for tier in Tier:
        in_tier = of_tier(tier, findings)
        if in_tier:
            say(f"\n  {paint(tier, _TIER_COLOURS[tier], bold=True)}")
        for finding in in_tier:
            _show_finding(finding, details)


def _show_finding(finding: Finding, details: bool) -> None:
    message = finding.message
    if finding.place not in message:
        message = f"{finding.place}: {message}"
    say(f"  {paint(finding.id, bold=True)}  {paint(f'[{finding.source}] {message}')}")
    if finding.citation:
        say(paint(f"      see {finding.citation}", dim=True))
    detail = finding.detail.strip()
    if details and detail:
        say(paint(indent(excerpt(detail, 1500), "      │ ", lambda line: True), dim=True))


def show_result(result: Result) -> None:
    """Print the requirements, the evidence and the findings, then the verdict and what to do next."""
    _show_requirements(result)
    show_evidence(result.evidence)
    show_findings([_with_held_out_output(finding, result) for finding in result.findings])
    remarks = [f"note: {note}" for note in result.notes]
    for record in result.honoured:
        remarks.append(f"honoured: {record}")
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


def _show_requirements(result: Result) -> None:
    if result.requirements:
        say(f"\n  {paint('Requirements', bold=True)}")
    for requirement in result.requirements:
        word = requirement.result.value if requirement.decided_by else "-"
        outcome = paint(word.ljust(7), _OUTCOME_COLOURS[requirement.result])
        say(f"  {outcome}  {paint(requirement.id)}  {paint(one_line(requirement.text, 90))}")
        say(paint(f"{'':11}{one_line(what_shows(requirement, result), 300)}", dim=True))


def show_evidence(evidence: Sequence[Evidence]) -> None:
    """Print the first few pieces of evidence, and how many more there are."""
    if evidence:
        say(f"\n  {paint('Evidence', bold=True)}")
    for piece in evidence[:_MOST_EVIDENCE]:
        say(f"  {paint(one_line(piece.id, 120))}  {paint(one_line(piece.summary), dim=True)}")
    if len(evidence) > _MOST_EVIDENCE:
        say(paint(f"  and {len(evidence) - _MOST_EVIDENCE:,} more", dim=True))


def _with_held_out_output(finding: Finding, result: Result) -> Finding:
    """Add a held-out check's text and output to its finding, which omits them because agents read it."""
    for check in result.checks:
        if check.held_out_as and check.id == finding.criterion:
            return replace(finding, detail=f"{check.text}\n{check.reason}\n{check.output}")
    return finding


def _summary(result: Result) -> str:
    """Return a line such as `a.md: 2 of 3 checks passed, 1 iteration, $0.25, 4.0s`."""
    parts = []
    if result.checks:
        passed = sum(check.result is Outcome.PASS for check in result.checks)
        parts.append(f"{passed} of {count(len(result.checks), 'check')} passed")
    if result.iteration:
        parts.append(count(result.iteration, "iteration"))
    if result.usage.cost_usd is not None:
        parts.append(f"${result.usage.cost_usd:.2f}")
    parts.append(f"{result.seconds:.1f}s")
    return f"{result.story or result.title}: {', '.join(parts)}"


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print rows in aligned columns under a bold header. Each cell is cut to one line."""
    table = []
    for row in (header, *rows):
        table.append([one_line(cell, 160) for cell in row])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for number, cells in enumerate(table):
        line = "  ".join(map(str.ljust, cells, widths))
        say(paint(line.rstrip(), bold=number == 0))
