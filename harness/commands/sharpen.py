"""`enso sharpen`: have an agent propose commands for a story's prose criteria.

No proposal is ever run, and the story changes only under `--write`.
"""

import difflib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from harness import stored
from harness.agents.agent import Agent
from harness.agents.messages import Request, UnusableReply
from harness.agents.replies import read_json
from harness.baseline.sharpened import remember_sharpened
from harness.baseline.workspace import Workspace, watch_for_writes
from harness.cli import options, output
from harness.cli.asking import agent_role
from harness.cli.output import paint, say
from harness.cli.terminal import Terminal
from harness.config import load_settings
from harness.drafting.proposals import Proposal, UnfitProposal, vet_proposal
from harness.errors import InputError, Problem
from harness.files import require_writable
from harness.progress import Notice, Stage
from harness.project import Project, open_project
from harness.prompts import render
from harness.store import load, new_folder, save
from harness.story.conditions import SUCCEEDS
from harness.story.document import Span, Splice
from harness.story.escaping import code_span
from harness.story.formats import format_of, read_story
from harness.story.formats.v1.edits import Scalar, set_values
from harness.story.formats.v1.lifecycle import UNFROZEN
from harness.story.formats.v1.position import read_position
from harness.story.frontmatter import read_frontmatter
from harness.story.inline import MARKER
from harness.story.model import Criterion, Story
from harness.story.outline import Outline, descendants
from harness.story.records import read_record
from harness.story_file import StoryFile, gaps_for_verify, open_story
from harness.terms import Terms
from harness.text import count, digest, excerpt, listing, one_line

_ROLE = "sharpener"
_MAX_CONTRACT = 60_000

# What agents call the list of proposals, a proposal's expectation, and the simplest expectations.
_LIST_KEYS = ("proposals", "criteria", "checks", "commands", "verification")
_EXPECTATION_KEYS = ("pass_when", "expectation", "expect", "expected", "condition")
_NAMED_EXPECTATIONS = {"exit0": "passes", "nonzero": "fails", "no-match": "no matches", "empty": "no output"}

_ARROW_FORM = re.compile(r"`(.+)`\s*(?:→|->)\s*(.+)")  # `command` → expectation
_LIST_START = re.compile(r'\[\s*\{\s*"|^\s*\[\s*\]\s*$', re.MULTILINE)  # `[{"`, or `[]` alone on a line


@dataclass(frozen=True)
class Dropped:
    """A proposal that isn't fit to go into the story."""

    proposal: Proposal
    reason: str


@dataclass(frozen=True)
class SharpenResult:
    story: str
    kept: tuple[Proposal, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    left: tuple[str, ...] = ()
    """The ids of the criteria that still need judging."""
    diff: str = ""
    written: bool = False


@click.command()
@options.story
@options.text("--agent", "CMD", "A preset or shell command that proposes. Default: the reviewer.")
@click.option("--write", is_flag=True, help="Put the proposals into the story.")
@options.root
@options.as_json
def command(story: Path, agent: str | None, write: bool, root: Path | None, as_json: bool) -> int:
    """Propose commands for prose criteria.

    It shows a diff, runs no proposal, and drops those that aren't safe to run unattended.
    """
    story_file = open_story(story, root)
    _check_ready(story_file, write)
    with story_file.lock() if write else nullcontext():
        story_file = story_file.reread()  # It may have changed before the lock was taken.
        _check_ready(story_file, write)
        result = _sharpen(story_file, agent, write)
    _show(result)
    if as_json:
        output.emit(_as_json(result))
    return output.FINE


def _check_ready(story_file: StoryFile, write: bool) -> None:
    """Raise InputError if the story is malformed or, under `--write`, may not be changed."""
    story = story_file.story
    gaps = gaps_for_verify(story)
    if gaps:
        raise InputError(*gaps)
    if not write:
        return
    reason = _why_frozen(story)
    if reason:
        message = f"{reason}, so its contract is frozen; leave out `--write` to see the proposals"
        raise InputError(Problem(message, story.name))
    require_writable(story_file.path, story.name)


def _why_frozen(story: Story) -> str | None:
    """Return why the story's contract may not be changed, or None if it may."""
    if format_of(story).has_lifecycle:
        state = read_position(story.document).state
        if state in UNFROZEN:
            return None
        return f"the story is past its plan review, in the state `{state}`"
    record = read_record(story.document)
    if record and record.status != "ACCEPTED":
        return f"the story's loop is {record.status}"
    return None


def _sharpen(story_file: StoryFile, agent_command: str | None, write: bool) -> SharpenResult:
    """Ask for proposals, put each fit one into the story, and save the story if `write` is set."""
    story = story_file.story
    if not _prose_checks(story):
        return SharpenResult(story_file.label)
    project = _open_project(story_file, agent_command)
    mask = project.mask

    kept, dropped = [], []
    for proposal in _proposals_for(story_file, project, write):
        try:
            if proposal.id not in _prose_checks(story):
                raise UnfitProposal("the story has no prose criterion with that id")
            vetted = vet_proposal(proposal, mask)
            story = with_proposal(story, vetted)
            kept.append(vetted)
        except UnfitProposal as reason:
            dropped.append(mask.over(Dropped(proposal, str(reason))))

    diff = mask(_diff(story_file.story, story, story_file.label))
    written = write and bool(kept)
    if written:
        if not agent_role():  # An agent's sharpening must still go to a person.
            remember_sharpened(story_file.home, story_file.story, story, [proposal.id for proposal in kept])
        story_file.save(story.document)
    left = tuple(_prose_checks(story))
    return SharpenResult(story_file.label, tuple(kept), tuple(dropped), left, diff, written)


def _prose_checks(story: Story) -> dict[str, Criterion]:
    """Return the checks that need a reviewer or a person, by id."""
    return {check_id: check for check_id, check in story.checks.items() if check.needs_judging}


def _open_project(story_file: StoryFile, agent_command: str | None) -> Project:
    """Return the project, with the agent that `--agent` names as its reviewer."""
    settings = replace(load_settings(story_file.read, {"reviewer.command": agent_command}), require_env=())
    return open_project(story_file, Terms(settings), Terminal())


def _proposals_for(story_file: StoryFile, project: Project, write: bool) -> list[Proposal]:
    """Return the agent's proposals. `--write` takes those that were last shown for the same story."""
    path, asked = story_file.state / "proposals.json", digest(story_file.story.document.data)
    shown = load(path, stored.Proposals)
    if write and shown and shown.asked == asked and shown.proposals:
        project.progress(Notice("These are the proposals that were last shown."))
        return [Proposal(*fields) for fields in shown.proposals]
    agent = project.reviewer()
    if agent is None:
        raise InputError("there is no agent to ask; pass `--agent CMD`, or set `reviewer.command`")
    proposals = _ask_for_proposals(story_file, agent)
    without_secrets = [astuple(proposal) for proposal in proposals if project.mask.over(proposal) == proposal]
    save(path, stored.Proposals(asked, tuple(without_secrets)))
    return proposals


def _ask_for_proposals(story_file: StoryFile, agent: Agent) -> list[Proposal]:
    """Ask the agent about the prose criteria. Its reply is void if it changes a file."""
    story = story_file.story
    prose = _prose_checks(story)
    spans = story.contract
    if story.document.frontmatter:
        spans = (story.document.frontmatter, *spans)
    contract = "".join(map(story.document.source, dict.fromkeys(spans)))
    inputs = {
        "story": story_file.for_agents,
        "contract": excerpt(contract, _MAX_CONTRACT),
        "criteria": [{"id": check.id, "line": check.line, "text": check.text} for check in prose.values()],
    }
    request = Request(_ROLE, render("sharpen", **inputs), inputs, story_file.for_agents)
    agent.progress(Stage(f"Asking for commands for {count(len(prose), 'criterion', 'criteria')}"))
    logs = new_folder(story_file.state, "sharpen")
    with Workspace.open(story_file.root, story_file.repository, logs) as workspace:
        unchanged = watch_for_writes(workspace, _ROLE, [story_file.path])
        return agent.ask(request, logs, partial(read_proposals, ids=prose), unchanged)


# Reading the agent's reply


def read_proposals(reply: str, ids: Collection[str]) -> list[Proposal]:
    """Return the last proposal for each id in a reply of any reasonable shape, or raise UnusableReply."""
    entries = _find_entries(reply, ids)
    if isinstance(entries, dict):
        keyed_entries = list(entries.items())
    elif isinstance(entries, list):
        keyed_entries = [(None, entry) for entry in entries]
    else:
        raise UnusableReply("`proposals` is not a list")
    proposals = {}
    for key, entry in keyed_entries:
        proposal = _read_proposal(key, entry)
        if proposal:
            proposals[proposal.id] = proposal
    return list(proposals.values())


def _find_entries(reply: str, ids: Collection[str]) -> object:
    """Return the JSON value in a reply that should hold the proposals, as a list or by id."""
    try:
        found = read_json(reply, dict[str, Any], (*_LIST_KEYS, *ids))
    except UnusableReply:
        entries = _find_bare_entries(reply)
        if entries is None:
            raise
        return entries
    for key in _LIST_KEYS:
        if key in found:
            return found[key]
    return found


def _find_bare_entries(reply: str) -> list[Any] | None:
    """Return a list of proposals that has no object around it, or a single proposal, or None."""
    last_starts = list(_LIST_START.finditer(reply))[-5:]
    for start in reversed(last_starts):
        with suppress(ValueError, RecursionError):
            entries, _ = json.JSONDecoder(strict=False).raw_decode(reply[start.start() :].lstrip())
            if all(isinstance(entry, dict) and "id" in entry for entry in entries):
                return list(entries)
    if not re.search(r"\[\s*\{", reply):  # Otherwise the object would be one entry of a broken list.
        with suppress(UnusableReply):
            return [read_json(reply, dict[str, Any], ("command",))]
    return None


def _read_proposal(key: str | None, entry: Any) -> Proposal | None:
    """Return the proposal in an object or a bare command, or None if the agent gave no command."""
    if not isinstance(entry, dict):
        entry = {"command": entry}
    check_id = key or entry.get("id") or entry.get("criterion")
    script = entry.get("command")
    if not isinstance(check_id, str) or not isinstance(script, str | None):
        raise UnusableReply("each proposal needs an `id`, and a `command` that is a string")
    if script is None or not script.strip():
        return None

    script = script.strip()
    expectation = str(SUCCEEDS)
    for name in _EXPECTATION_KEYS:
        if entry.get(name):
            expectation = str(entry[name]).strip()
            break
    arrow_form = _ARROW_FORM.fullmatch(script)
    if arrow_form:
        script, expectation = arrow_form.groups()
    return Proposal(check_id.strip(), script, _NAMED_EXPECTATIONS.get(expectation, expectation))


# Writing a proposal into the story


def with_proposal(story: Story, proposal: Proposal) -> Story:
    """Return the story with a proposal written beside its criterion's prose, or raise UnfitProposal.

    An edit counts only if the criterion then reads as the proposal, and the rest of the story as before.
    """
    possible_edits = _v1_edits if format_of(story).has_lifecycle else _line_edits
    rest = _all_but_check(story, proposal.id)
    with suppress(InputError):
        for splices in possible_edits(story, story.checks[proposal.id], proposal):
            with suppress(InputError):
                edited = read_story(story.document.edited(splices))
                if _reads_as(edited, proposal) and _all_but_check(edited, proposal.id) == rest:
                    return edited
    raise UnfitProposal("it can't be written beside this criterion so that it reads back; put it in by hand")


def _reads_as(story: Story, proposal: Proposal) -> bool:
    """Return whether the tool decides the proposal's criterion by just its command and expectation."""
    check = story.checks.get(proposal.id)
    if check is None or check.needs_judging or len(check.steps) != 1:
        return False
    step = check.steps[0]
    return step.command == proposal.command and str(step.condition) == proposal.pass_when


def _all_but_check(story: Story, check_id: str) -> object:
    """Return what a story says apart from one check, for comparing. Line numbers are left out."""
    others = []
    for criterion in story.criteria:
        if criterion.id != check_id:
            others.append((criterion.id, criterion.text, criterion.kind, criterion.steps))
    return others, story.scope, [requirement.text for requirement in story.requirements], len(story.problems)


def _line_edits(story: Story, check: Criterion, proposal: Proposal) -> Iterator[list[Splice]]:
    """Yield the ways to write a proposal into a criterion's lines, the best first.

    The prose stays in sight if it can. If it holds a command of its own, it becomes a comment.
    """
    span = _span_of(check, story)
    if span is None:
        return
    text = story.document.source(span).rstrip()
    exact_form = f"{code_span(proposal.command)} → {proposal.pass_when}"
    yield [Splice(span, f"{text} — {exact_form}\n")]
    prose = MARKER.sub("", text, count=1)
    list_marker = text.removesuffix(prose)
    if "-->" not in prose:
        yield [Splice(span, f"{list_marker}{exact_form} <!-- {prose} -->\n")]
        yield [Splice(span, f"{list_marker}{check.id} {exact_form} <!-- {prose} -->\n")]


def _span_of(check: Criterion, story: Story) -> Span | None:
    """Return a criterion's lines, which end with its paragraph or before the next criterion."""
    start = check.line - 1
    later_starts = [criterion.line - 1 for criterion in story.criteria if criterion.line > check.line]
    for block in descendants(Outline(story.document).blocks):
        if block.kind == "paragraph" and start in block.span:
            return Span(start, min([block.span.end, *later_starts]))
    return None


def _v1_edits(story: Story, check: Criterion, proposal: Proposal) -> Iterator[list[Splice]]:
    """Yield the edit that puts a proposal into the frontmatter, and keeps the body's copy in step.

    What the entry said before is added to its `intent`.
    """
    document = story.document
    entries = read_frontmatter(document).root["verification"].items
    ids = [entry["id"].text for entry in entries]
    entry = entries[ids.index(proposal.id)]
    old_command = entry["command"].text
    intent = entry["pass_when"].text
    if old_command != proposal.command:
        intent = f"{old_command} → {intent}"
    changes: dict[str, Scalar] = {
        "command": proposal.command,
        "pass_when": proposal.pass_when,
        "intent": "; ".join(filter(None, (entry["intent"].text, intent))),
    }
    splices = set_values(document, entry, changes, after="pass_when")
    if check.box:
        body_line = Span(check.box - 1, check.box)
        text = document.source(body_line).replace(code_span(old_command), code_span(proposal.command))
        splices.append(Splice(body_line, text))
    yield splices


# Output


def _diff(before: Story, after: Story, label: str) -> str:
    old_lines = [line.rstrip("\r\n") for line in before.document.lines]
    new_lines = [line.rstrip("\r\n") for line in after.document.lines]
    lines = difflib.unified_diff(old_lines, new_lines, f"a/{label}", f"b/{label}", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _show(result: SharpenResult) -> None:
    if result.diff:
        output.say_diff(result.diff.split("\n"))
    for dropped in result.dropped:
        what = f"{one_line(dropped.proposal.id, 40)}: {one_line(dropped.proposal.command, 100)}"
        say(paint(f"dropped {what}: {dropped.reason}", "yellow"))
    if result.left:
        say(paint(f"still for a reviewer or a person: {listing(result.left, 20)}", dim=True))
    say(paint(f"{result.story}: {_summary(result)}", bold=True))


def _summary(result: SharpenResult) -> str:
    criteria = count(len(result.kept), "criterion", "criteria")
    if result.written:
        return f"sharpened {criteria}. No command has been run: read each before you run the story."
    if result.kept:
        return f"commands proposed for {criteria}. Nothing was written; add --write for that."
    if result.left:
        return "no usable proposal"
    return "nothing to sharpen: the tool decides every criterion"


def _as_json(result: SharpenResult) -> dict[str, Any]:
    return {
        "schema": "enso.sharpen/1",
        "story": result.story,
        "kept": [asdict(proposal) for proposal in result.kept],
        "dropped": [{**asdict(dropped.proposal), "reason": dropped.reason} for dropped in result.dropped],
        "left": result.left,
        "diff": result.diff,
        "written": result.written,
    }
