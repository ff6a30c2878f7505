"""Have an agent propose commands for prose criteria. None is run, and the story changes only on request."""

import difflib
import os
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.agents.agent import Agent
from harness.agents.messages import Request
from harness.config import load_settings
from harness.contract.readiness import gaps_for_verify
from harness.contract.sharpenings import remember_sharpened
from harness.errors import InputError, Problem
from harness.evaluation.bench import bench_for
from harness.evaluation.project import Site, open_site
from harness.files import require_writable
from harness.immutable import immutable
from harness.machine.lifecycle import UNFROZEN
from harness.progress import AgentLine, Progress, Stage, Update
from harness.prompts import render
from harness.store import new_folder
from harness.stories.model import Criterion, Dialect, Story
from harness.stories.records import read_record
from harness.stories.v1.position import read_position
from harness.text import count, excerpt
from harness.workflows.sharpen.edits import with_proposal
from harness.workflows.sharpen.reply import Proposal, Unfit, read_proposals, vetted
from harness.workspace.stillness import stillness
from harness.workspace.workspace import Workspace

ROLE = "sharpener"


@immutable
class Sharpened:
    story: str
    kept: tuple[Proposal, ...] = ()
    dropped: tuple[tuple[Proposal, str], ...] = ()
    """Each with the reason."""
    left: tuple[str, ...] = ()
    """The criteria that still need judging."""
    diff: str = ""
    written: bool = False


def sharpen(path: Path, command: str | None, write: bool, root: Path | None, progress: Progress) -> Sharpened:
    site = open_site(path, root)
    _refuse_unless_ready(site, write)
    with site.lock() if write else nullcontext():
        site = site.reread()
        _refuse_unless_ready(site, write)
        if not _prose(site.story):
            return Sharpened(site.label)
        agent = _agent(site, command, progress)
        story, sharpened = _applied(site, _ask(site, agent), agent)
        if write and sharpened.kept:
            _write(site, story, sharpened)
    return replace(sharpened, written=write and bool(sharpened.kept))


def _write(site: Site, story: Story, sharpened: Sharpened) -> None:
    if not os.environ.get("ENSO_ROLE"):
        remember_sharpened(site.home, site.story, story, (each.id for each in sharpened.kept))
    site.save(story.document)


def _refuse_unless_ready(site: Site, write: bool) -> None:
    story = site.story
    if gaps := gaps_for_verify(story):
        raise InputError(*gaps)
    if not write:
        return
    if reason := _why_frozen(story):
        message = f"{reason}, so its contract is frozen; leave out `--write` to see the proposals"
        raise InputError(Problem(message, story.name))
    require_writable(site.path, story.name)


def _why_frozen(story: Story) -> str | None:
    if story.dialect is Dialect.V1:
        state = read_position(story.document).state
        return None if state in UNFROZEN else f"the story is past its plan review, in the state `{state}`"
    record = read_record(story.document)
    return f"the story's loop is {record.status}" if record and record.status != "ACCEPTED" else None


def _prose(story: Story) -> dict[str, Criterion]:
    return {id: check for id, check in story.checks.items() if check.needs_judging}


def _agent(site: Site, command: str | None, progress: Progress) -> Agent:
    def without_the_reply(update: Update) -> None:
        """Its proposals are shown once they have been vetted."""
        if not isinstance(update, AgentLine):
            progress(update)

    settings = replace(load_settings(site.read, {"reviewer.command": command}), require_env=())
    if agent := bench_for(site, settings, without_the_reply).agent(settings.reviewer):
        return agent
    raise InputError("there is no agent to ask; pass `--agent CMD`, or set `reviewer.command`")


def _ask(site: Site, agent: Agent) -> list[Proposal]:
    story, prose = site.story, _prose(site.story)
    spans = [*filter(None, [story.document.frontmatter]), *story.contract]
    inputs = {
        "story": site.for_agents,
        "contract": excerpt("".join(map(story.document.source, dict.fromkeys(spans))), 60_000),
        "criteria": [{"id": id, "line": each.line, "text": each.text} for id, each in prose.items()],
    }
    request = Request(ROLE, render("sharpen", **inputs), inputs, site.for_agents)
    agent.progress(Stage(f"Asking for commands for {count(len(prose), 'criterion', 'criteria')}"))
    logs = new_folder(site.state, "sharpen")
    with Workspace.open(site.root, site.repository, logs) as workspace:
        unchanged = stillness(workspace, ROLE, [site.path])
        return agent.ask(request, logs, partial(read_proposals, ids=prose), unchanged)


def _applied(site: Site, proposals: list[Proposal], agent: Agent) -> tuple[Story, Sharpened]:
    story, mask = site.story, agent.shell.mask
    kept, dropped = [], []
    for proposal in proposals:
        try:
            if proposal.id not in _prose(story):
                raise Unfit("the story has no prose criterion with that id")
            story = with_proposal(story, fit := vetted(proposal, mask))
            kept.append(fit)
        except Unfit as reason:
            dropped.append((Proposal(*map(mask, vars(proposal).values())), mask(str(reason))))
    return story, Sharpened(
        site.label, tuple(kept), tuple(dropped), tuple(_prose(story)), mask(_diff(site, story))
    )


def _diff(site: Site, story: Story) -> str:
    before, after = ([line.rstrip("\r\n") for line in each.document.lines] for each in (site.story, story))
    lines = difflib.unified_diff(before, after, f"a/{site.label}", f"b/{site.label}", lineterm="")
    return "".join(f"{line}\n" for line in lines)
