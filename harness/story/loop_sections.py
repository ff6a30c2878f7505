"""The sections that a loop adds at the end of a Markdown story. Output and whole notes stay in the logs."""

import re
from collections.abc import Sequence

from harness.results import Outcome, Result
from harness.story.data_comments import find_hidden, with_section
from harness.story.document import Document, Span, Splice
from harness.story.escaping import MOST_ROWS, code, fields, inline, table
from harness.story.inline import BOX
from harness.story.machine_paths import without_machine_paths
from harness.story.model import Story
from harness.story.records import LoopEntry, LoopRecord
from harness.story.result_text import checks_in_words, findings_sections
from harness.story.rulings import Ruling, with_judgements
from harness.story.superseded import with_evaluations_shortened, without_pause_notices
from harness.text import listing, one_line

_LOG_HEADER = ("#", "Generator summary", "Quality verdict", "Rejection tier", "Key finding")
_MOST_FILES_NAMED = 20
_EMPTY_BOX_FIRST = re.compile(r"[^\[]*\[ \]")


def with_entry(story: Story, entry: LoopEntry) -> Document:
    """Record a verdict: the Loop State, the turn's notes, the evaluation, and any pause notice."""
    document = story.document
    if entry.result.accepted:
        document = with_ticks(story, entry.result)
    document = with_loop_state(document, entry.record)
    if entry.evaluated:
        document = with_evaluations_shortened(document, [finding.id for finding in entry.evaluated.findings])
    if entry.notes is not None:
        document = _appended(document, _execution_notes(entry.record.iteration, entry.notes, entry.files))
    if entry.evaluated:
        document = _appended(document, _evaluation_result(entry.evaluated, entry.notes is None))
    document = with_judgements(document, entry.judged)
    if entry.record.is_paused:
        document = _appended(document, _pause_notice(entry))
    return document


def with_ruling(document: Document, ruling: Ruling) -> Document:
    document = without_pause_notices(document)
    return _appended(document, f"## Arbiter Ruling\n\n**Date:** {ruling.time}\n\n{ruling.as_markdown()}")


def with_completion(document: Document, time: str) -> Document:
    """Say that a story is complete, in a file that isn't moved for that."""
    if document.section("completed by enso"):
        return document
    return _appended(document, f"## Completed by enso\n\n**Date:** {time}\n")


def with_loop_state(document: Document, record: LoopRecord) -> Document:
    """Write the Loop State section. One that another tool wrote is kept under another heading."""
    document = without_pause_notices(document)
    section = document.section("loop state")
    if section and not find_hidden(document, "loop", section.span):
        document = with_loop_retired(document)
    digests = [f"contract `{record.contract[:12]}`"]
    for name, frozen in record.frozen.items():
        digests.append(f"{code(name)} `{frozen[:12]}`")
    facts = {
        "Skill": "generator-evaluator-loop",
        "Invoked": inline(record.invoked),
        "Max iterations": record.limit,
        "Current iteration": record.iteration,
        "Status": record.status,
        "Base commit": inline(record.base or "none"),
        "Frozen": listing(digests, 12),
    }
    log = f"### Iteration Log\n\n{_log(record)}\n" if record.rows else ""
    block = f"## Loop State\n\n{fields(facts)}\n{log}{record.as_line()}"
    return with_section(document, "loop state", "loop", block)


def with_loop_retired(document: Document) -> Document:
    """Keep the present Loop State under another heading, so that a new loop can begin."""
    section = document.section("loop state")
    if section is None:
        return document
    number = 1 + sum(record.key.startswith("earlier loop") for record in document.records)
    heading = f"{'#' * section.level} Earlier Loop {number}\n"
    splices = [Splice(Span(section.span.start, section.body.start), heading)]
    for index, _ in find_hidden(document, "loop"):
        splices.append(Splice(Span(index, index + 1), ""))
    return document.edited(splices)


def with_ticks(story: Story, result: Result) -> Document:
    """Tick each box whose criteria have all passed. Several criteria may share one."""
    passed = {check.id for check in result.checks if check.result is Outcome.PASS}
    is_met: dict[int, bool] = {}
    for name, criterion in story.checks.items():
        if criterion.box:
            is_met[criterion.box] = is_met.get(criterion.box, True) and name in passed
    splices = []
    for box, met in is_met.items():
        line = story.document.lines[box - 1]
        if met and _EMPTY_BOX_FIRST.match(line):
            splices.append(Splice(Span(box - 1, box), BOX.sub(r"\1[x]", line), verbatim=True))
    return story.document.edited(splices)


def _appended(document: Document, block: str) -> Document:
    return document.edited([document.appending(block)])


def _execution_notes(iteration: int, notes: str, files: Sequence[str]) -> str:
    said = inline(without_machine_paths(notes), 600) or "The generator left no notes."
    changed = listing(map(code, files), _MOST_FILES_NAMED) or "none"
    return f"## Execution Notes — Iteration {iteration}\n\n**Notes:** {said} **Files changed:** {changed}\n"


def _evaluation_result(result: Result, follows_pause: bool) -> str:
    when = "After Iteration" if follows_pause else "Iteration"
    facts = {
        "Status": result.status,
        "Checks": checks_in_words(result.checks),
        "Conventions": inline(", ".join(result.conventions), 1000),
    }
    text = fields({name: value for name, value in facts.items() if value})
    for note in (*result.notes, *result.honoured)[:MOST_ROWS]:
        text += fields({"Note": inline(without_machine_paths(note))})
    return f"## Evaluation Result — {when} {result.iteration}\n\n{text}{findings_sections(result, 3)}"


def _pause_notice(entry: LoopEntry) -> str:
    """Return the question and the commands that answer it. The evaluation above it has the findings."""
    facts = {"Reason": entry.record.reason, "Question": inline(entry.result.question or "", 600)}
    commands = "".join(map(_command_item, entry.result.next_commands))
    return f"## ⏸ Loop Paused — Escalation Required\n\n{fields(facts)}**To resume:**\n\n{commands}"


def _command_item(command: str) -> str:
    if without_machine_paths(command) == command:
        return f"- {code(command, 2000)}\n"
    return f"- {code(without_machine_paths(command.partition(' --')[0]))}, with its flags as before\n"


def _log(record: LoopRecord) -> str:
    rows, last_finding = [], ""
    for row in record.rows:
        summary, finding = (one_line(without_machine_paths(text), 50) for text in (row.summary, row.finding))
        if finding and row.finding == last_finding:
            finding = "the same"
        rows.append((row.number, summary, row.verdict, row.tier or "—", finding or "—"))
        last_finding = row.finding
    return table(_LOG_HEADER, rows)
