"""`enso done`: verify a story, and mark it complete only if it is accepted.

It judges as `verify` does. It also counts what an interrupted loop committed, since the base may hide that.
"""

import os
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from harness.baseline.baseline import Baseline
from harness.baseline.change import INTERRUPTED, Change
from harness.baseline.since_commit import change_since, without_other_peoples_files
from harness.cli import options, output, reporting
from harness.cli.asking import require_person
from harness.cli.terminal import Terminal, show_result
from harness.errors import EnsoError, InputError, Problem
from harness.evaluation.evaluate import Evaluation, evaluate
from harness.evaluation.verifier import Options, Verifier
from harness.files import relative_name, require_writable
from harness.inspectors.context import Background
from harness.last_verified import remember_verified
from harness.loop.locate import locate_to_write
from harness.loop.recovery import unaccounted_for
from harness.loop.state import state_of
from harness.loop.worktrees import commit_all
from harness.policy import Policy
from harness.results import Result, failed
from harness.store import now
from harness.story.formats import format_of
from harness.story.identity import is_in_completed
from harness.story.records import read_record
from harness.story.rulings import with_judgements
from harness.story.size_limit import require_fit
from harness.story_file import COMPLETED, StoryFile, completed_path


@click.command()
@options.story
@options.base
@options.write
@options.evaluation
def command(story: Path, base: str | None, write: tuple[str, ...], root: Path | None, as_json: bool) -> int:
    """Verify a story and, if it is accepted, mark it complete."""
    require_person("done")
    named, file = locate_to_write(story, root, write)
    with file.lock(), ExitStack() as stack:
        is_in_worktree = file is not named
        file = file.reread()
        _require_completable(file)
        verifier = Verifier([file], Options(base, options.given_settings(), progress=Terminal()), stack)
        result = _verify_and_complete(file, verifier, is_in_worktree)
    show_result(result if is_in_worktree else _under_present_name(result, file))
    reporting.deliver([result], several=False)
    return output.exit_code([result])


def _under_present_name(result: Result, file: StoryFile) -> Result:
    """Return the result with the story's new path, if the story has just been moved."""
    if not result.accepted or format_of(file.story).keeps_its_place(file.story):
        return result
    return replace(result, story=replace(file, path=completed_path(file.path, file.home)).label)


def _require_completable(file: StoryFile) -> None:
    """Raise InputError, before any check runs, if the story could not be marked complete afterwards."""
    story, story_format = file.story, format_of(file.story)
    require_writable(file.path, story.name)
    story_format.require_completable(story.document)
    if story_format.keeps_its_place(story):
        return
    if is_in_completed(file.path):
        raise InputError(Problem("the story is complete already; `enso verify` checks it again", story.name))
    if os.path.lexists(completed_path(file.path, file.home)):
        message = f"{COMPLETED}/{file.path.name} exists, and would be overwritten; rename one of the two"
        raise InputError(Problem(message, story.name))


def _verify_and_complete(file: StoryFile, verifier: Verifier, is_in_worktree: bool) -> Result:
    """Evaluate the story and, if it is accepted, mark it complete. In a worktree, commit that too."""
    try:
        project, baseline, background = verifier.prepare(file)
        baseline, background = _with_interrupted_loop(file, baseline, background)
        evaluation = evaluate(file, project, baseline, Policy(), background)
    except EnsoError as error:
        return failed(file.label, error)
    verifier.record(file, evaluation)
    result = evaluation.result
    if not result.accepted:
        remember_verified(file, result)
        return result

    note = _mark_complete(file, evaluation)
    if is_in_worktree:
        state = state_of(file)
        outputs = evaluation.change.ledger.outputs + (state.ledger.outputs if state else ())
        branch = commit_all(file, outputs, f"Complete {file.story.id}")
        if branch:
            note = f"the story is complete on the branch {branch}; merge that to bring it here"
    return replace(result, notes=(*result.notes, note))


def _mark_complete(file: StoryFile, evaluation: Evaluation) -> str:
    """Mark the story complete, and return a note that says what was done."""
    story, story_format = file.story, format_of(file.story)
    if file.reread().story.document.data != story.document.data:
        raise InputError(Problem("the story changed while it was checked; run `enso done` again", story.name))
    document = story_format.marked_complete(story, evaluation.result, now())
    file.save(require_fit(with_judgements(document, evaluation.judged())))
    if story_format.keeps_its_place(story):
        return "the story is now done"

    destination = completed_path(file.path, file.home)
    destination.parent.mkdir(parents=True, exist_ok=True)
    if file.path.is_symlink():
        destination.symlink_to(relative_name(file.path.resolve(), destination.parent))
        file.path.unlink()
    else:
        shutil.move(file.path, destination)
    return f"the story has moved to {relative_name(destination, Path.cwd())}"


def _with_interrupted_loop(
    file: StoryFile, baseline: Baseline, background: Background
) -> tuple[Baseline, Background]:
    """Add what the story's loop committed before it was cut short, and what can't be accounted for."""
    record = read_record(file.story.document)
    if record is None or record.status != "RUNNING" or not record.id:
        return baseline, background
    began = file.repository.commit(record.base) if file.repository and record.base else None
    is_base_lost = bool(record.base) and began is None
    if is_base_lost or state_of(file) is None:
        unknown = unaccounted_for(file.story, record, is_base_lost)
        background = replace(background, standing=(*background.standing, *unknown))
    if began:
        baseline = replace(baseline, change=_with_commits_since(began, file, baseline.change))
    return baseline, background


def _with_commits_since(began: str, file: StoryFile, change: Change) -> Change:
    """Return the change measured from the commit at which the loop began, if that is before the base.

    On the default branch the base is HEAD, which would hide what the loop committed.
    """
    repository, base = file.repository, change.start
    if repository is None or base is None or repository.is_ancestor(base.tree, began):
        return change
    whole = without_other_peoples_files(change_since(began, change.workspace, change.stories), [file])
    edits = []
    for edit in whole.ledger.edits:
        if edit.path not in change.ledger.edited_paths:
            edit = replace(edit, doubt=INTERRUPTED)
        edits.append(edit)
    return replace(whole, ledger=whole.with_edits(edits).ledger.with_outputs(change.ledger.outputs))
