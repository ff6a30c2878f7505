"""An evaluation's checks and findings as Markdown, the same in every format. Each fact stands once."""

from collections.abc import Sequence

from harness.results import CheckResult, Decider, Finding, Outcome, Result, Source
from harness.story.escaping import MOST_ROWS, inline, items, quoted
from harness.story.machine_paths import without_machine_paths
from harness.text import listing

_MOST_DETAILS = 3
_LINES_OF_A_DETAIL = 4
_OUTCOME_WORDS = {Outcome.FAIL: "failed", Outcome.NOT_RUN: "undecided", Outcome.PASS: "passed"}
_DECIDER_WORDS = {Decider.REVIEWER: " by a reviewer", Decider.HUMAN: " by a person"}


def checks_in_words(checks: Sequence[CheckResult]) -> str:
    """Return how the checks ended, as in `V1, V2 passed; V3 failed`."""
    ids_by_words: dict[str, list[str]] = {}
    for check in checks:
        words = _OUTCOME_WORDS[check.result] + _DECIDER_WORDS.get(check.decided_by or Decider.TOOL, "")
        ids_by_words.setdefault(words, []).append(check.id)
    return inline(
        "; ".join(f"{listing(ids, MOST_ROWS)} {words}" for words, ids in ids_by_words.items()), 2000
    )


def findings_sections(result: Result, level: int) -> str:
    """Return the findings, and the start of their output, under headings of this level. None is empty."""
    by_title: dict[str, list[str]] = {"Tool Findings": [], "Convention Findings": [], "Design Findings": []}
    for finding in result.findings:
        title = "Tool Findings"
        if finding.source is Source.CONVENTION:
            title = "Convention Findings"
        elif finding.source in (Source.DESIGN, Source.DISPUTE):
            title = "Design Findings"
        by_title[title].append(_in_words(finding))
    parts = {title: "".join(f"{line}\n" for line in items(lines, str)) for title, lines in by_title.items()}
    parts["Actionable Feedback"] = _output_of(result.findings)
    return "".join(f"\n{'#' * level} {title}\n\n{body}" for title, body in parts.items() if body)


def _in_words(finding: Finding) -> str:
    words = f"{finding.id} ({finding.tier}, {finding.source}) "
    if finding.place and finding.place not in finding.message:
        words += f"{inline(finding.place)}: "
    words += inline(without_machine_paths(finding.message), 500)
    return f"{words} (cites {inline(str(finding.citation))})" if finding.citation else words


def _output_of(findings: Sequence[Finding]) -> str:
    """Return the first lines of what the first few findings have to show. The logs have the rest."""
    lines = []
    for finding in [finding for finding in findings if finding.detail.strip()][:_MOST_DETAILS]:
        filled = [line[:200] for line in without_machine_paths(finding.detail).split("\n") if line.strip()]
        lines += [f"{finding.id}: {filled[0]}", *filled[1:_LINES_OF_A_DETAIL]]
    return quoted("\n".join(lines)) if lines else ""
