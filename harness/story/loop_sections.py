"""The sections that a loop adds at the end of a Markdown story. Output and whole notes stay in the logs.

A section that the loop has moved past is shortened or removed, unless a person has written in it.
"""

import re
from collections.abc import Collection, Sequence

from harness.results import Outcome, Result
from harness.story.data_comments import find_data_comments, with_section
from harness.story.document import Document, Section, Span, Splice
from harness.story.escaping import MOST_ROWS, code, fields, inline, table
from harness.story.inline import BOX
from harness.story.machine_paths import without_machine_paths
from harness.story.model import Story
from harness.story.records import LoopEntry, LoopRecord
from harness.story.result_text import checks_in_words, findings_sections
from harness.story.rulings import Ruling, with_judgements
from harness.text import listing, one_line

_LOG_HEADER = ("#", "Generator summary", "Quality verdict", "Rejection tier", "Key finding")
_MOST_FILES_NAMED = 20
_EMPTY_BOX_FIRST = re.compile(r"[^\[]*\[ \]")

# The bodies of sections that hold only what this module wrote.
_FINDING_ITEM = r"- (?P<id>F\d+) \((?:OB|SUB)JECTIVE, .*\n"
_UNEDITED_PAUSE = r"(?:\*\*(?:Reason|Question|To resume):\*\*.*\n|- ``? ?enso .*\n|\n)*"
_UNEDITED_EVALUATION = (
    rf"(?:\*\*(?:Status|Checks|Conventions|Note):\*\*.*\n|### \w+ (?:Findings|Feedback)\n|{_FINDING_ITEM}"
    r"|- and [\d,]+ more\n|> (?P<fence>`{3,})text\n(?:>.*\n)*?> (?P=fence)\n|\n)*"
)


def with_entry(story: Story, entry: LoopEntry) -> Document:
    """Record a verdict: the Loop State, the turn's notes, the evaluation, and any pause notice."""
    document = story.document
    if entry.result.accepted:
        document = with_ticks(story, entry.result)
    document = with_loop_state(document, entry.record)
    if entry.evaluated:
        standing = [finding.id for finding in entry.evaluated.findings]
        document = _with_evaluations_shortened(document, standing)
    if entry.notes is not None:
        document = document.with_appended(_execution_notes(entry.record.iteration, entry.notes, entry.files))
    if entry.evaluated:
        document = document.with_appended(_evaluation_result(entry.evaluated, entry.notes is None))
    document = with_judgements(document, entry.judged)
    if entry.record.is_paused:
        document = document.with_appended(_pause_notice(entry))
    return document


def with_ruling(document: Document, ruling: Ruling) -> Document:
    """Record a person's ruling, in place of the pause notice that it answers."""
    section = f"## Arbiter Ruling\n\n**Date:** {ruling.time}\n\n{ruling.as_markdown()}"
    return _without_pause_notices(document).with_appended(section)


def with_completion(document: Document, time: str) -> Document:
    """Say that a story is complete, in a file that isn't moved for that."""
    if document.section("completed by enso"):
        return document
    return document.with_appended(f"## Completed by enso\n\n**Date:** {time}\n")


def with_loop_state(document: Document, record: LoopRecord) -> Document:
    """Write the Loop State section. One that another tool wrote is kept under another heading."""
    document = _without_pause_notices(document)
    section = document.section("loop state")
    if section and not find_data_comments(document, "loop", section.span):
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
    log = f"### Iteration Log\n\n{_log_table(record)}\n" if record.rows else ""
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
    for comment in find_data_comments(document, "loop"):
        splices.append(Splice(comment.span, ""))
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


# Writing the sections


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
    """Return a command as a list item. Its flags are left out if it names a path on this machine."""
    if without_machine_paths(command) == command:
        return f"- {code(command, 2000)}\n"
    return f"- {code(without_machine_paths(command.partition(' --')[0]))}, with its flags as before\n"


def _log_table(record: LoopRecord) -> str:
    rows = []
    previous_finding = ""
    for row in record.rows:
        summary = one_line(without_machine_paths(row.summary), 50)
        finding = one_line(without_machine_paths(row.finding), 50)
        if finding and row.finding == previous_finding:
            finding = "the same"
        rows.append((row.number, summary, row.verdict, row.tier or "—", finding or "—"))
        previous_finding = row.finding
    return table(_LOG_HEADER, rows)


# Shortening the sections that the loop has moved past


def _without_pause_notices(document: Document) -> Document:
    """Remove the questions that have been answered, with their commands."""
    splices = []
    for section in document.records:
        if not section.key.startswith("loop paused"):
            continue
        if re.fullmatch(_UNEDITED_PAUSE, _body_of(section, document)):
            start = section.span.start
            while start and not document.lines[start - 1].strip():
                start -= 1
            splices.append(Splice(Span(start, document.end_of_text(section)), ""))
    return document.edited(splices)


def _with_evaluations_shortened(document: Document, standing: Collection[str]) -> Document:
    """Cut each evaluation to its status, and to the findings that ended after it.

    `standing` has the ids of those that the next evaluation will list.
    """
    splices = []
    for section in document.records:
        body = _body_of(section, document)
        if not section.key.startswith("evaluation result") or not re.fullmatch(_UNEDITED_EVALUATION, body):
            continue
        text = "\n" + "".join(re.findall(r"\*\*Status:.*\n", body))
        ended = [item[0] for item in re.finditer(_FINDING_ITEM, body) if item["id"] not in standing]
        if ended:
            text += "\n" + "".join(ended)
        splices.append(Splice(Span(section.body.start, document.end_of_text(section)), text))
    return document.edited(splices)


def _body_of(section: Section, document: Document) -> str:
    """Return a section's body with `\\n` for every line end, and no spaces before one."""
    return "".join(line.rstrip() + "\n" for line in document.lines[section.body.start : section.body.end])
