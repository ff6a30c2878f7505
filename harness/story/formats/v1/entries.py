"""The entries that generators, evaluations and people leave in a story. They are only ever appended."""

import re
from collections.abc import Callable, Sequence

from harness.results import Result, Status, Tier, of_tier
from harness.story import escaping
from harness.story.data_comments import DATA_COMMENT_START
from harness.story.document import Document, Section
from harness.story.formats.v1.position import read_position
from harness.story.formats.v1.sections import (
    RECORDS,
    add_block,
    add_items,
    add_rows,
    find_section,
    require_section,
    subsections,
)
from harness.story.headings import key_of
from harness.story.inline import unescaped
from harness.story.result_text import findings_sections

RECORD_KEYS = tuple(map(key_of, RECORDS))

_STATUS_LINE = re.compile(r"(?im)^[-*\s]*Status[*:\s]+(ACCEPTED|REJECTED|ESCALATED)\b")
_DEEPEST_LEVEL = 6
_EMPTY_LIST = "- None.\n"


def add_iteration(
    document: Document, number: int, summary: str, files: Sequence[str], disputes: Sequence[str]
) -> Document:
    """Return the story with an entry for a generator's turn."""
    section = require_section(document, "Generator Iterations")
    parts = {
        "Summary": escaping.quoted(summary) if summary.strip() else "None given.\n",
        "Files Changed": _bullet_list(files, escaping.code),
        # The format has these two parts, and a generator's reply has nothing to fill them with.
        "Commands Run": _EMPTY_LIST,
        "Assumptions": _EMPTY_LIST,
        "Disputes": _bullet_list(disputes, escaping.inline),
    }
    entry = _heading(section.level + 1, f"Iteration {number}")
    entry += escaping.fields({"Date": escaping.inline(read_position(document).root["updated_at"].text)})
    for title, text in parts.items():
        entry += f"\n{_heading(section.level + 2, title)}{text}"
    return document.edited([add_block(document, section, entry)])


def add_evaluation(document: Document, result: Result, time: str) -> Document:
    """Return the story with an evaluation's entry and evidence."""
    section = require_section(document, "Evaluator Results")
    number = max(_next_number(document, "Evaluator Results", "Evaluation"), result.iteration)
    entry = _heading(section.level + 1, f"Evaluation {number}")
    entry += escaping.fields({"Date": escaping.inline(time), "Status": _status_of(result)})
    entry += findings_sections(result, min(section.level + 2, _DEEPEST_LEVEL))
    document = document.edited([add_block(document, section, entry)])

    document, runs = _evidence_section(document, "Verification Runs")
    if result.checks:
        document = document.edited([add_rows(document, runs, _run_rows(result, number))])
    changed: list[str] = []
    for iteration in result.history:
        changed += iteration.files
    document = _list_as_evidence(document, "Changed Files", list(dict.fromkeys(changed)))
    return _list_as_evidence(document, "Conventions Loaded", result.conventions)


def add_decision(
    document: Document, decision: str, rationale: str, *, time: str, extra: str = ""
) -> Document:
    """Return the story with a person's decision, made in its present state. `extra` is safe Markdown."""
    section = require_section(document, "Human Decisions")
    number = _next_number(document, "Human Decisions", "Decision")
    fields = {
        "Date": escaping.inline(time),
        "At state": read_position(document).state,
        "Decision": escaping.inline(decision),
        "Rationale": escaping.inline(rationale, 4000) or "None given.",
        "Binding": "true",
    }
    entry = _heading(section.level + 1, f"Decision {number}") + escaping.fields(fields)
    if extra:
        entry += f"\n{extra}"
    return document.edited([add_block(document, section, entry)])


def decisions(document: Document) -> list[str]:
    """Return what people decided, as they wrote it, without the escapes and the tool's data comments."""
    texts = []
    for section in _numbered_entries(document, "Human Decisions", "Decision"):
        text = re.sub(rf"(?m)^{DATA_COMMENT_START}.*\n?", "", document.source(section.body)).strip()
        if text:
            texts.append(unescaped(text))
    return texts


def last_status(document: Document) -> Status | None:
    """Return what the newest evaluation came to."""
    evaluations = _numbered_entries(document, "Evaluator Results", "Evaluation")
    if not evaluations:
        return None
    newest = list(evaluations)[-1]
    found = _STATUS_LINE.search(document.source(newest.body))
    if found is None:
        return None
    return Status(found[1].upper())


def _status_of(result: Result) -> Status:
    """Return a result's status as one of the three that the format has."""
    if result.accepted:
        return Status.ACCEPTED
    if of_tier(Tier.OBJECTIVE, result.findings):
        return Status.REJECTED
    return Status.ESCALATED


def _numbered_entries(document: Document, title: str, word: str) -> dict[Section, int]:
    """Return a section's entries, such as `### Decision 2`, with their numbers, in the order of the file."""
    parent = find_section(document, title)
    if parent is None:
        return {}
    entries = {}
    for section in subsections(document, parent):
        numbered = re.match(rf"{word.lower()} ([0-9]{{1,9}})\b", section.key)
        if numbered:
            entries[section] = int(numbered[1])
    return entries


def _next_number(document: Document, title: str, word: str) -> int:
    return max(_numbered_entries(document, title, word).values(), default=0) + 1


def _heading(level: int, title: str) -> str:
    return f"{'#' * min(level, _DEEPEST_LEVEL)} {title}\n"


def _bullet_list(texts: Sequence[str], escape: Callable[[str], str]) -> str:
    if not texts:
        return _EMPTY_LIST
    return "\n".join(escaping.items(texts, escape)) + "\n"


def _evidence_section(document: Document, title: str) -> tuple[Document, Section]:
    """Find or add a subsection of Evidence. Return the story that has it, and the subsection."""
    evidence = require_section(document, "Evidence")
    for section in subsections(document, evidence):
        if section.key == key_of(title):
            return document, section
    if evidence.level == _DEEPEST_LEVEL:  # Nothing can nest under it.
        return document, evidence
    document = document.edited([add_block(document, evidence, _heading(evidence.level + 1, title))])
    return _evidence_section(document, title)


def _list_as_evidence(document: Document, title: str, names: Sequence[str]) -> Document:
    """Add names to the list in a subsection of Evidence, but for those that it has."""
    document, section = _evidence_section(document, title)
    return document.edited([add_items(document, section, escaping.items(names, escaping.code))])


def _run_rows(result: Result, number: int) -> list[dict[str, object]]:
    rows = []
    for check in result.checks:
        row: dict[str, object] = {
            "Verification ID": check.id,
            "Command": "; ".join(check.commands) or check.text,
            "Result": check.result,
            "Exit Code": "" if check.exit_code is None else check.exit_code,
            "Output Ref": f"Evaluation {number}",
        }
        rows.append(row)
    return rows
