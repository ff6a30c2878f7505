"""Keep the ledger as the tree passes between the generator, the checks and a person, even across a kill."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from harness.baseline.change import INTERRUPTED, Author
from harness.baseline.snapshots import Snapshot
from harness.baseline.upstream import pulled_files
from harness.baseline.workspace import Diff, FileChange
from harness.files import read_if_present, relative_name
from harness.loop.call import LoopCall
from harness.loop.cross_edits import record_cross_edits
from harness.loop.losses import losses_in
from harness.loop.recovery import put_sources_back, put_story_back, tampering_finding
from harness.loop.routing import Phase
from harness.loop.state import Checkpoint, LoopState
from harness.results import Finding, Tier
from harness.story.contract import contract_digest
from harness.story.formats import read_if_story
from harness.story.permissions import is_in_write, is_writable
from harness.story_file import backlog_branch, is_own_branch
from harness.terms import present_digests


def begin_turn(call: LoopCall, state: LoopState) -> LoopState:
    """Keep a copy of the story and note the branch, before code that can't be trusted gets the tree."""
    file = call.file
    checkpoint = Checkpoint(call.journal.keep(file.story.document.data), os.path.realpath(file.path))
    if file.repository:
        checkpoint = replace(checkpoint, head=file.repository.commit("HEAD"), branch=file.repository.branch())
    return replace(state, checkpoint=checkpoint)


def restore_contract(
    call: LoopCall, state: LoopState, *, is_sure: bool, own: Collection[str] = ()
) -> list[Finding]:
    """Put the story back as it was at the checkpoint, and return a finding if it had been tampered with.

    What was only added stays, unless it is known to be the generator's. `own` has the files that it changed.
    """
    assert state.checkpoint is not None
    may_be_a_persons = not call.has_tree_to_itself and call.file.names.isdisjoint(own)
    findings = put_story_back(
        call.file.story,
        call.file.path,
        call.journal,
        state.checkpoint,
        is_sure=is_sure,
        keeps_additions=may_be_a_persons,
    )
    call.reread()
    return [*findings, *put_sources_back(call.file, call.journal, state.record.contract, is_sure=is_sure)]


def save_snapshot(call: LoopCall, state: LoopState, tree: Snapshot) -> LoopState:
    """Note that the ledger accounts for this tree.

    Whatever changes next is a person's, until a turn begins.
    """
    terms_on_disk = present_digests(call.project.terms.files, call.file.read)
    return replace(state, seen=tree, checkpoint=None, terms_on_disk=terms_on_disk)


def changes_between(call: LoopCall, before: Snapshot, after: Snapshot) -> Diff:
    """Return what differs between two snapshots, but for the story itself."""
    return call.workspace.compare(before, after).only(lambda file: file.path not in call.file.names)


def after_turn(call: LoopCall, state: LoopState, *, interrupted: bool, own: Iterable[str] = ()) -> LoopState:
    """Put the story back, and enter what changed as the work.

    `own` is what the generator is known to have.
    """
    was_moved = not os.path.lexists(call.file.path)
    own_paths = {relative_name(call.file.root / path, call.file.root) for path in own if path}
    state = state.with_pending(*restore_contract(call, state, is_sure=not interrupted, own=own_paths))
    state = state.with_record(contract=contract_digest(call.file.story))
    diff = _since_seen(call, state)
    if was_moved and _remove_moved_story(call, diff):
        diff = _since_seen(call, state)
    record_cross_edits(call.file, call.project.terms, diff)

    committed, change = _uncommitted_before_turn(call, state, diff), call.change(state)
    state = state.with_pending(*losses_in(call, state, diff, committed))
    dirty = {path for path in committed if change.author(path) is Author.PERSON}
    unproven = set() if call.has_tree_to_itself else _outside_scope(call, diff) - own_paths
    ledger = state.ledger.after_work(diff, INTERRUPTED if interrupted else "", dirty, unproven)
    turn = replace(state.turn, files=_over_all_tries(state.turn.files, diff, ledger.outputs))
    state = _with_branch_checked(call, replace(state, ledger=ledger, turn=turn))
    return save_snapshot(call, state, diff.after)


def after_pause(call: LoopCall, state: LoopState) -> LoopState:
    """Enter what has changed while no turn or check had the tree, as a person's."""
    diff = _since_seen(call, state)
    pulled = pulled_files(call.change(state), diff, state.record.base)
    return replace(state, ledger=state.ledger.after_pause(diff).with_upstream(pulled), seen=diff.after)


def after_broken_evaluation(call: LoopCall, state: LoopState) -> LoopState:
    """Enter what changed during an evaluation that was cut short.

    Who wrote is unknown: a new file outside Write is taken for a check's, and other strays go to a person.
    """
    state = state.with_pending(*restore_contract(call, state, is_sure=False))
    edited = state.ledger.edited_paths
    diff = _since_seen(call, state)
    diff = diff.only(lambda file: file.path in edited or not is_in_write(call.file.scope, file.path))
    return save_snapshot(call, replace(state, ledger=state.ledger.after_checks(diff)), diff.after)


def after_kill(call: LoopCall, state: LoopState) -> LoopState:
    """Enter what changed after the checkpoint of a call that was killed, if it left one."""
    if state.checkpoint is None:
        return state
    if state.phase is Phase.GENERATE:
        return replace(after_turn(call, state, interrupted=True), phase=Phase.PREPARE)
    return after_broken_evaluation(call, state)


def _outside_scope(call: LoopCall, diff: Diff) -> set[str]:
    return {path for path in diff.paths if not is_writable(call.file.scope, path)}


def _since_seen(call: LoopCall, state: LoopState) -> Diff:
    return changes_between(call, state.seen, call.workspace.snapshot())


def _uncommitted_before_turn(call: LoopCall, state: LoopState, diff: Diff) -> dict[str, str | None]:
    """Return the files that held uncommitted work, each with its entry in the last commit."""
    if not (state.checkpoint and call.file.repository and any(file.before for file in diff.files)):
        return {}
    uncommitted = call.workspace.compare(call.workspace.snapshot_of(state.checkpoint.head), state.seen)
    return {file.path: file.before for file in uncommitted.files}


def _remove_moved_story(call: LoopCall, diff: Diff) -> bool:
    """Move to the logs any copy of a story that is back in its place. Return whether there was one."""
    file, found = call.file, False
    for added in diff.files:
        if added.before or not added.path.endswith(file.path.suffix):
            continue
        path = file.root / added.path
        copy = read_if_story(read_if_present(path), path.name)
        if copy is None:
            continue
        if path.name == file.path.name or (copy.title, copy.goal) == (file.story.title, file.story.goal):
            shutil.move(path, tempfile.mkdtemp(prefix="moved-story-", dir=call.journal.folder))
            found = True
    return found


def _over_all_tries(
    earlier: Sequence[FileChange], diff: Diff, outputs: Collection[str]
) -> tuple[FileChange, ...]:
    """Join what this try changed to what earlier tries of the same turn did, but for the checks' files."""
    files = {file.path: file for file in earlier}
    for file in diff.files:
        files[file.path] = replace(file, before=files.get(file.path, file).before)
    for path in outputs:
        files.pop(path, None)
    return tuple(file for _, file in sorted(files.items()) if file.before != file.after)


def _with_branch_checked(call: LoopCall, state: LoopState) -> LoopState:
    """Add a finding if the turn left the story's branch, or a note if it was free to."""
    story, repository = call.file.story, call.file.repository
    branch = repository.branch() if repository else None
    where = f"the branch `{branch}`" if branch else "a detached HEAD"
    message = f"the work left {where} checked out"

    wanted = None
    if call.options.origin:
        wanted = backlog_branch(story)
    elif story.branch and not is_own_branch(story, branch):
        wanted = story.branch.value
    if wanted and branch != wanted:
        message += f", and the story is for `{wanted}`; switch back"
        return state.with_pending(tampering_finding(Tier.OBJECTIVE, message, "branch"))
    if state.checkpoint and branch != state.checkpoint.branch:
        return state.with_note(message)
    return state
