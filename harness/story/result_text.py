"""An evaluation's checks and findings as Markdown, the same in every format. Each fact stands once."""

from collections.abc import Sequence

from harness.results import CheckResult, Decider, Finding, Outcome, Result, Source
from harness.story.escaping import MOST_ROWS, inline, items, quoted
from harness.story.machine_paths import without_machine_paths
from harness.text import listing

_TOOL_FINDINGS = "Tool Findings"
_CONVENTION_FINDINGS = "Convention Findings"
_DESIGN_FINDINGS = "Design Findings"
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
    phrases = [f"{listing(ids, MOST_ROWS)} {words}" for words, ids in ids_by_words.items()]
    return inline("; ".join(phrases), 2000)


def findings_sections(result: Result, level: int) -> str:
    """Return the findings and the start of their output, under headings of this level.

    A heading that would have nothing under it is left out.
    """
    bodies = {}
    for title in (_TOOL_FINDINGS, _CONVENTION_FINDINGS, _DESIGN_FINDINGS):
        texts = [_in_words(finding) for finding in result.findings if _title_for(finding) == title]
        bodies[title] = "".join(f"{line}\n" for line in items(texts, str))
    bodies["Actionable Feedback"] = _output_of(result.findings)

    sections = ""
    for title, body in bodies.items():
        if body:
            sections += f"\n{'#' * level} {title}\n\n{body}"
    return sections


def _title_for(finding: Finding) -> str:
    if finding.source is Source.CONVENTION:
        return _CONVENTION_FINDINGS
    if finding.source in (Source.DESIGN, Source.DISPUTE):
        return _DESIGN_FINDINGS
    return _TOOL_FINDINGS


def _in_words(finding: Finding) -> str:
    words = f"{finding.id} ({finding.tier}, {finding.source}) "
    if finding.place and finding.place not in finding.message:
        words += f"{inline(finding.place)}: "
    words += inline(without_machine_paths(finding.message), 500)
    if finding.citation:
        words += f" (cites {inline(str(finding.citation))})"
    return words


def _output_of(findings: Sequence[Finding]) -> str:
    """Return the first lines of what the first few findings have to show. The logs have the rest."""
    with_details = [finding for finding in findings if finding.detail.strip()]
    if not with_details:
        return ""
    lines = []
    for finding in with_details[:_MOST_DETAILS]:
        filled = [line[:200] for line in without_machine_paths(finding.detail).split("\n") if line.strip()]
        lines += [f"{finding.id}: {filled[0]}", *filled[1:_LINES_OF_A_DETAIL]]
    return quoted("\n".join(lines))
