"""Run one story's loop from wherever it stands, until it stops."""

import json
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.agents.budget import Budget
from harness.baseline.workspace import Workspace
from harness.errors import CouldNotRun, InputError, Problem
from harness.evaluation.session import in_one_session
from harness.files import require_writable
from harness.loop import resuming, turns
from harness.loop.actions import NO_GENERATOR, Halted, actions_for
from harness.loop.call import LoopCall, RunOptions
from harness.loop.cross_edits import cross_edit_findings, forget_edits_to_terms
from harness.loop.held_out import held_out_for, with_held_out
from harness.loop.lifecycle import at_lifecycle_state, require_runnable_state
from harness.loop.recovery import note_running, recover
from harness.loop.restart import with_earlier_findings
from harness.loop.resuming import LoopTerms
from harness.loop.routing import TRANSITIONS, Phase
from harness.loop.state import LoopJournal, LoopState, journal_of
from harness.phase_loop import run_phases
from harness.progress import Progress
from harness.project import open_project
from harness.results import Result
from harness.store import LOOP_KIND, drop_unused_state, new_folder
from harness.story.document import MAX_STORY_BYTES
from harness.story.formats import format_of
from harness.story.records import LoopRecord, read_record
from harness.story.size_limit import ROOM_FOR_RECORDS
from harness.story_file import StoryFile, absolute, at_its_loops_root, open_story
from harness.terms import Terms

_RESULT_FILE = "result.json"
_HOOK_SECONDS = 600


@dataclass(frozen=True)
class Stopped:
    """How a call of the loop ended."""

    result: Result
    call: LoopCall
    outputs: tuple[str, ...]
    """The files that the checks made."""
    is_news: bool
    """Whether this call wrote a verdict or a pause."""

    def with_note(self, note: str) -> "Stopped":
        return replace(self, result=replace(self.result, notes=(*self.result.notes, note)))


def run_story(path: Path, options: RunOptions, progress: Progress, budget: Budget | None = None) -> Stopped:
    """Run a story's loop.

    Raises InputError before anything has changed, or CouldNotRun with one that resumes.
    """
    with _locked_story(absolute(path), options) as file, ExitStack() as stack:
        record = None if options.restart else read_record(file.story.document)
        journal, state = journal_of(file, record)

        # Everything that can be refused is refused here, before anything runs.
        thawed = resuming.terms_for(file, options, record, journal, state)
        _require_runnable(file, thawed.terms, is_new=record is None)
        held_out = held_out_for(file, options, record, state)
        main_home = options.origin.home if options.origin else None
        project = open_project(file, thawed.terms, progress, budget=budget, main_home=main_home)
        project.generator()
        project = project.with_default_reviewer()
        project.reviewer()

        drop_unused_state()
        note_running(file.path)
        journal = journal or LoopJournal(new_folder(file.state, LOOP_KIND))
        thawed.terms.freeze(journal)
        if held_out:  # The journal has their commands and output.
            project = project.with_hidden(*held_out.places, journal.state_file, journal.folder / _RESULT_FILE)
        workspace = stack.enter_context(
            Workspace.open(file.root, file.repository, journal.folder, keeps_data=True)
        )
        call = LoopCall(file, options, project, workspace, journal, held_out)
        try:
            state = _run(call, record, _finish_killed_step(call, state), thawed, stack)
        except Halted as halted:
            return Stopped(halted.result, call, halted.outputs, is_news=False)

        assert state.result is not None
        if state.result.accepted:
            forget_edits_to_terms(file, project.terms)
        is_news = record is None or record.serial != state.record.serial
        return Stopped(state.result, call, state.ledger.outputs, is_news)


def run_hook(stopped: Stopped) -> Result:
    """Run `on_accept` or `on_pause` for a new verdict, and return the result. A failure only adds a note."""
    project, logs = stopped.call.project, stopped.call.journal.folder
    name, command = "on_pause", project.settings.on_pause
    if stopped.result.accepted:
        name, command = "on_accept", project.settings.on_accept
    if not (command and stopped.is_news):
        return stopped.result
    stdin, log = logs / _RESULT_FILE, logs / f"{name}.log"
    stdin.write_text(json.dumps(stopped.result.to_json()))
    shell = replace(project.agent_shell, sandbox=None)  # It is the user's own command, and may push or merge.
    ran = shell.run(f"exec <{shlex.quote(str(stdin))}; {command}", log, _HOOK_SECONDS)
    if ran.exit.code:
        stopped = stopped.with_note(f"`{name}` failed with exit code {ran.exit.code}; its log is {log}")
    return stopped.result


@contextmanager
def _locked_story(path: Path, options: RunOptions) -> Iterator[StoryFile]:
    """Yield the story under its tree's lock.

    If a killed run's generator had edited it, it is put back first.
    """
    tampering = recover(path, for_restart=options.restart)
    if tampering and tampering.detail and options.restart:
        raise CouldNotRun(
            f"{tampering.message}. {tampering.detail}; copy it back if it is yours, and run again"
        )
    file = open_story(path, options.root, options.write)
    if not options.restart:
        file = at_its_loops_root(file, options.root)
    with file.lock():
        yield file.reread()


def _require_runnable(file: StoryFile, terms: Terms, is_new: bool) -> None:
    require_writable(file.path, file.story.name)
    if is_new and len(file.story.document.data) > MAX_STORY_BYTES - ROOM_FOR_RECORDS:
        message = f"the story leaves the loop's records under {ROOM_FOR_RECORDS:,} bytes of room; shorten it"
        raise InputError(Problem(message, file.story.name))
    if format_of(file.story).has_lifecycle:
        require_runnable_state(file)
    # A loop that has begun can be checked without a generator.
    if is_new and terms.settings.generator.command is None:
        raise InputError(NO_GENERATOR)


def _finish_killed_step(call: LoopCall, state: LoopState | None) -> LoopState | None:
    """Finish what a killed call left half done. Return None if git has pruned what its snapshots rest on."""
    if state is None or not (call.workspace.holds(state.start) and call.workspace.holds(state.seen)):
        return None
    record_only = {Phase.RECORD: actions_for(call)[Phase.RECORD]}
    return run_phases(turns.after_kill(call, state), record_only, TRANSITIONS, call.journal)


def _run(
    call: LoopCall, record: LoopRecord | None, state: LoopState | None, thawed: LoopTerms, stack: ExitStack
) -> LoopState:
    """Work out the state to start from, set the project up, and drive the loop."""
    by_other_stories = cross_edit_findings(call.file, call.project.terms)
    if record is None:
        call.project = stack.enter_context(call.project.set_up(call.journal.folder))
        state = with_earlier_findings(call, resuming.new_loop(call))
    else:
        state = resuming.resume(call, record, state, terms_are_amended=thawed.is_amended)
    if call.held_out:
        state = with_held_out(state, call.held_out)
    if call.has_lifecycle:
        state = at_lifecycle_state(call, state, is_new=record is None)
    if state.phase is Phase.STOPPED:
        return state

    if record is not None:  # An unchanged pause needs no `setup`, so that waits until here.
        call.project = stack.enter_context(call.project.set_up(call.journal.folder))
        state = turns.after_pause(call, state)
    state = turns.save_snapshot(call, state, state.seen).with_pending(*thawed.lost, *by_other_stories)
    return in_one_session(partial(run_phases, state, actions_for(call), TRANSITIONS, call.journal))
