"""What the generator is told, and what is taken from its notes."""

import re
from dataclasses import asdict
from pathlib import Path

from harness.agents.messages import Request
from harness.baseline.baseline import CheckHistory
from harness.baseline.rulings import Rulings
from harness.checks.project import all_criteria
from harness.files import relative_name
from harness.loop.call import LoopCall
from harness.loop.state import LoopState
from harness.prompts import render
from harness.results import Finding, FindingKind, Outcome, Source, Tier
from harness.story.contract import plan_text
from harness.story.model import Criterion, Kind, Story
from harness.story.permissions import scope_key
from harness.story.records import LoopRecord
from harness.story.rulings import fingerprint
from harness.story_file import StoryFile
from harness.text import digest, one_line

_MOST_FINDINGS_FED_BACK = 60
_MOST_CLAIMS = 20
_NO_REASON = "(it gave no reason)"

# `DISPUTE: why` or `SCOPE: path why`, perhaps as a list item or in bold.
_CLAIM = re.compile(r"^ {0,3}(?:[-*] )?[*_]{0,2}(DISPUTE|SCOPE)[*_]{0,2}:[*_]{0,2}(.*)$", re.MULTILINE)
_NOTHING_CLAIMED = re.compile(r"(?i)\W*(?:none|n/a)\W*")
_LEADING_PATH = re.compile(r"""`([^`]+)`|"([^"]+)"|'([^']+)'|(\S+?)[:,;]?(?=\s|$)""")


def request_for(call: LoopCall, state: LoopState) -> Request:
    """Return the prompt for the next turn, with its inputs as data and the commands that a preset may run."""
    file, story, record = call.file, call.file.story, state.record
    iteration = record.iteration + 1
    rulings = Rulings(story, file.scope, call.change(state))
    findings = state.result.findings if state.result else record.findings
    feedback = [finding for finding in findings if not (rulings.waives(finding) or _is_a_persons(finding))]
    del feedback[_MOST_FINDINGS_FED_BACK:]
    docs = call.project.conventions.docs_for(file.scope.write, [edit.path for edit in state.ledger.edits])
    allow = call.project.settings.generator.allow
    inputs = {
        "story": file.for_agents,
        "iteration": iteration,
        "limit": max(record.limit, iteration),
        "plan": plan_text(story),
        "checks": [{"id": name, "how": _how_decided(criterion)} for name, criterion in story.checks.items()],
        "project_checks": call.project.settings.checks,
        "has_held_out": record.has_held_out,
        "needs_a_new_test": needs_a_new_test(story, state.check_history),
        "scope": {**asdict(file.scope), "write": [*file.scope.write, *rulings.allowed]},
        "allow": allow,
        "conventions": [{"doc": doc.path, "text": doc.text} for doc in docs],
        "rulings": rulings.in_words(),
        "earlier_notes": [notes for notes in state.earlier_notes or _summaries(record) if notes.strip()],
        "feedback": [{**finding.to_json(), "place": finding.place} for finding in feedback],
    }
    commands: list[str] = []
    for criterion in all_criteria(story, call.project.settings.checks).values():
        commands += criterion.commands
    may_run = tuple(dict.fromkeys([*commands, *allow]))
    prompt = render("generator", **inputs)
    return Request("generator", prompt, inputs, file.for_agents, iteration, may_write=True, may_run=may_run)


def _is_a_persons(finding: Finding) -> bool:
    """Return whether a finding is about files that may be a person's, which a generator must not hear of."""
    is_about_files = finding.kind in (FindingKind.STRAY_WRITE, FindingKind.LOST_WORK)
    return is_about_files and finding.tier is Tier.SUBJECTIVE


def _summaries(record: LoopRecord) -> list[str]:
    """Return what the story keeps of each turn's notes, for a loop whose journal isn't here."""
    return [row.summary for row in record.rows]


def needs_a_new_test(story: Story, history: CheckHistory) -> bool:
    """Return whether all that the tool decides passed before the work, and so can't show it."""
    outcomes = set()
    for criterion in all_criteria(story, ()).values():
        before = history.before_work.get(fingerprint(criterion))
        if before and not criterion.needs_judging:
            outcomes.add(before.outcome)
    return outcomes == {Outcome.PASS} and story.kind is None


def _how_decided(criterion: Criterion) -> str:
    if criterion.kind is not Kind.COMMAND:
        who = "a reviewer or a person judges" if criterion.needs_judging else "the program tests"
        return f"{who}: {one_line(criterion.text, 300)}"
    commands = " and ".join(f"`{one_line(command, 500)}`" for command in criterion.commands)
    return f"{commands} will be run: {criterion.why}"


def claims_in(notes: str, file: StoryFile) -> list[Finding]:
    """Return a finding for each of the generator's `DISPUTE:` and `SCOPE:` lines, disputes first."""
    claims = [claim for claim in _CLAIM.findall(notes) if not _NOTHING_CLAIMED.fullmatch(claim[1])]
    claims.sort(key=lambda claim: claim[0] != "DISPUTE")
    findings = []
    for word, rest in claims[:_MOST_CLAIMS]:
        text = one_line(rest, 1000)
        if word == "SCOPE" and text:
            findings.append(_scope_request(text, file.root))
        else:
            findings.append(_dispute(text, file.story))
    return findings


def summary_of(notes: str) -> str:
    """Return the first line of the generator's notes that says something."""
    for line in notes.splitlines():
        if re.search(r"\w", line):
            return one_line(line, 100)
    return "(no notes)"


def _dispute(text: str, story: Story) -> Finding:
    named = [word for word in re.findall(r"[\w-]+", text) if word in story.checks]
    return Finding(
        Tier.SUBJECTIVE,
        Source.DISPUTE,
        f"the generator disputes: {text or _NO_REASON}",
        f"dispute:{digest(text)}",
        criterion=named[0] if named else None,
        kind=FindingKind.DISPUTE,
    )


def _scope_request(text: str, root: Path) -> Finding:
    found = _LEADING_PATH.match(text)
    assert found is not None
    path = relative_name(root / "".join(found.groups("")), root)
    reason = text[found.end() :].lstrip(" :—-") or _NO_REASON
    message = f"the generator asks to change {path}: {reason}"
    return Finding(
        Tier.SUBJECTIVE, Source.SCOPE, message, scope_key(path), path, kind=FindingKind.SCOPE_REQUEST
    )
