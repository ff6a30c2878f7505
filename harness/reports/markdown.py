"""Markdown, for a pull request's comment or a CI job's summary."""

from collections.abc import Sequence

from harness.reports.templating import load_template
from harness.reports.wording import split_code_spans, worst_first
from harness.results import CheckResult, Decider, EvidenceKind, FindingKind, Outcome, Result, Tier
from harness.story.escaping import code, inline, quoted
from harness.text import one_line

FIRST_LINE = "<!-- enso report -->"

_MAX_LINE = 2000
_CUT_NOTICE = "\n**The rest is left out for lack of room.** `--markdown` and `--html` write all of it.\n"


def render(results: Sequence[Result]) -> str:
    """Return the whole report, with the worst result first."""
    return _page(results, outputs=True)


def render_within(results: Sequence[Result], room: int) -> str:
    """Return the report in at most `room` bytes.

    Output is left out first, and then the end, which has the stories that matter least.
    """
    page = render(results)
    if len(page.encode()) <= room:
        return page
    if room < len(_CUT_NOTICE):
        return ""
    start = _page(results, outputs=False).encode()[: room - len(_CUT_NOTICE)]
    whole_lines = start[: start.rfind(b"\n") + 1]
    return whole_lines.decode() + _CUT_NOTICE


def _page(results: Sequence[Result], outputs: bool) -> str:
    page = load_template("report.md.j2", prose=_prose, code=_code, quoted=quoted, challenges=_challenges)
    return page.render(results=worst_first(results), outputs=outputs, first_line=FIRST_LINE)


def _challenges(result: Result) -> list[CheckResult]:
    """Return a row of the table of checks for each of the reviewer's challenges that bears on the verdict.

    One that passed is among the evidence. One that failed is a finding, and goes by that finding's id.
    """
    rows = []
    for piece in result.evidence:
        if piece.kind is EvidenceKind.CHALLENGE:
            rows.append(CheckResult(piece.id, 0, piece.summary, Outcome.PASS, Decider.TOOL))
    for finding in result.findings:
        if finding.kind is not FindingKind.FAILED_CHALLENGE:
            continue
        if finding.tier is Tier.OBJECTIVE:
            rows.append(CheckResult(finding.id, 0, finding.message, Outcome.FAIL, Decider.TOOL))
        else:  # It failed earlier, and can't be run here.
            rows.append(CheckResult(finding.id, 0, finding.message))
    return rows


def _prose(text: str, limit: int = _MAX_LINE) -> str:
    """Return text as one line that is safe in a table's cell, with what stood in backticks as code."""
    line = ""
    for part, is_code in split_code_spans(one_line(text, limit)):
        if not is_code:
            line += _escape(part)
        elif "|" in part:  # Inside backticks, it would end the cell.
            line += f"<code>{_escape(part)}</code>"
        else:
            line += _code(part)
    if line.startswith("::"):  # The report may be printed in a CI's log, where this starts a command.
        return f"\\{line}"
    return line


def _code(text: str) -> str:
    return code(text, _MAX_LINE)


def _escape(text: str) -> str:
    """Escape markup, and `$` too, since GitHub reads `$a$` as mathematics. Spaces at either end stay."""
    return text.replace(text.strip(), inline(text, _MAX_LINE), 1).replace("$", r"\$")
