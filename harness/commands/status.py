"""`enso status`: every story, its state, and what waits for a person. It runs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent

import click

from harness import stored
from harness.cli import options, output
from harness.cli.output import paint, say, with_reason
from harness.cli.terminal import show_findings, show_table
from harness.errors import InputError
from harness.files import relative_name
from harness.loop.lifecycle import decide_commands, open_decisions
from harness.loop.locate import locate
from harness.loop.recovery import is_running
from harness.loop.state import state_of
from harness.questions import question_in_loop, subject_of
from harness.relations import state_name
from harness.results import Finding, Reason, Status, Tier
from harness.story.contract import contract_digest
from harness.story.formats import format_of, read_rulings
from harness.story.formats.v1.lifecycle import RUNNABLE, State
from harness.story.model import Story
from harness.story.records import LoopRecord, read_record
from harness.story_file import COMPLETED, STORIES, StoryFile, expand, stories_in


@dataclass(frozen=True)
class _NextStep:
    """How a story goes on."""

    commands: Sequence[str] = ()
    waiting: str | None = None
    """What a person is needed for."""


@dataclass(frozen=True)
class StoryStatus:
    story: str
    state: str
    id: str = ""
    title: str = ""
    dialect: str | None = None
    reason: Reason | None = None
    iteration: int = 0
    max_iterations: int | None = None
    waiting: str | None = None
    """What a person is needed for."""
    findings: tuple[Finding, ...] = ()
    next_commands: tuple[str, ...] = ()
    worktree: str | None = None
    interrupted: bool = False
    """Its loop hasn't reached a verdict, and no run is at work on it."""


@click.command()
@options.any_stories
@options.root
@options.as_json
def command(stories: tuple[Path, ...], root: Path | None, as_json: bool) -> None:
    """Show where stories stand, and what waits for a person."""
    statuses = _statuses(stories, root)
    if as_json:
        rows = [stored.as_json(stored.convert(status, stored.StoryStatus)) for status in statuses]
        output.emit({"schema": "enso.status/1", "stories": rows})
    if not statuses:
        say('There is no story in docs/stories/. Write one with: enso new "its title"')
        return
    show_table(("Story", "State", "Iteration", "Title"), list(map(_cells, statuses)))
    is_alone = len(statuses) == 1
    for status in statuses:
        if status.waiting or is_alone:
            _show_details(status, is_alone)


def _statuses(paths: Sequence[Path], root: Path | None) -> list[StoryStatus]:
    """Return the status of these stories, or of all in the project. In a listing, a broken one is a row."""
    home = options.project_root(root)
    found = list(expand(paths)) or [*stories_in(home / STORIES), *stories_in(home / COMPLETED)]
    statuses = []
    for path in found:
        try:
            statuses.append(_status(*locate(path, root)))
        except InputError as error:
            if path in paths:
                raise
            statuses.append(
                StoryStatus(relative_name(path, home), Status.INVALID, waiting=str(error.problems[0]))
            )
    return statuses


def _status(named: StoryFile, file: StoryFile) -> StoryStatus:
    """Return a story's status. `named` is the story in this checkout, and `file` is where its loop is."""
    story, record = file.story, read_record(file.story.document)
    state = state_name(file.path, story)
    status = StoryStatus(named.label, state, story.id, story.title, story.dialect)
    resume = f"enso run {named.typed}"
    if file is not named:
        resume += " --worktrees"
        status = replace(status, worktree=str(file.top))

    if format_of(story).has_lifecycle:
        step = _lifecycle_step(named, story, state, resume)
    elif state == "completed":
        step = _NextStep()
    else:
        step = _loop_step(named, file, record, resume)
    is_interrupted = state == "RUNNING" and not is_running(file.path)
    status = replace(
        status, waiting=step.waiting, next_commands=tuple(step.commands), interrupted=is_interrupted
    )

    if record:
        status = replace(status, iteration=record.iteration, max_iterations=record.limit)
        if state in (record.status, State.EVALUATION_REVIEW):
            status = replace(status, reason=record.reason)
        if step.waiting:
            findings = tuple(replace(finding, stamp="") for finding in record.findings)
            status = replace(status, findings=findings)
    return status


def _loop_step(named: StoryFile, file: StoryFile, record: LoopRecord | None, resume: str) -> _NextStep:
    """Return the next step of a story that has no lifecycle, going by its loop's record."""
    if record and record.status == "ACCEPTED":
        return _NextStep([f"enso done {named.typed}"] if file is named else [])
    if record is None or not record.is_paused:
        return _NextStep([resume])
    is_ruled = any(ruling.digest not in record.rulings for ruling in read_rulings(file.story))
    is_amended = record.contract and record.contract != contract_digest(file.story)
    if is_ruled or is_amended:
        return _NextStep([resume])
    if record.reason is Reason.BUDGET:
        return _NextStep([resume], "a new budget")
    subject = subject_of(record.findings)
    if subject and subject.tier is Tier.SUBJECTIVE:
        question, answers = question_in_loop(subject, record.findings, named.typed)
        return _NextStep(answers, question)
    state = state_of(file)
    if state and state.result and state.result.question:
        return _NextStep(state.result.next_commands, state.result.question)
    about = subject.message if subject else "the pause"
    return _NextStep([f"enso rule {named.typed}"], f"a ruling on {about}")


def _lifecycle_step(named: StoryFile, story: Story, state: str, resume: str) -> _NextStep:
    """Return the next step of an enso.story/v1 story, going by its state."""
    if story.problems:
        return _NextStep([f"enso lint {named.typed}"], str(story.problems[0]))
    if state == State.DONE:
        return _NextStep()
    if state in RUNNABLE:
        return _NextStep([resume])
    events = ", ".join(open_decisions(story.document))
    return _NextStep(decide_commands(story.document, named.typed), f"a decision: {events}")


def _cells(status: StoryStatus) -> tuple[str, ...]:
    state = with_reason(status.state, "interrupted" if status.interrupted else status.reason)
    iteration = f"{status.iteration} of {status.max_iterations}" if status.max_iterations else ""
    return status.story, state, iteration, status.title


def _show_details(status: StoryStatus, is_alone: bool) -> None:
    if status.waiting:
        say("\n" + paint(f"{status.story} waits for a person: {status.waiting}", bold=True))
    show_findings(status.findings, details=is_alone)
    if status.worktree:
        say(paint(f"\n  Its worktree is {status.worktree}"))
    if status.next_commands:
        say("\n" + paint(indent("\n".join(status.next_commands), "  "), "cyan"))
