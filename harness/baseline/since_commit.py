"""Work out the change since a commit, where no loop was there to see who wrote what.

All that differs is the work, but for stories, ignored files, and what this machine's records show to be a
check's or another person's.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from harness import stored
from harness.baseline.base_commit import usual_base
from harness.baseline.change import Author, Change, Ledger
from harness.baseline.workspace import Diff, FileChange, Workspace
from harness.files import read_if_present
from harness.own_files import is_own_file
from harness.store import load, save, state_folder
from harness.story.data_comments import DATA_COMMENT_START
from harness.story.formats import read_if_story
from harness.story.identity import (
    has_story_name,
    is_below_completed,
    is_in_story_folder,
    is_same_story,
    is_story,
)
from harness.story.model import Story
from harness.story_file import STORIES, StoryFile


def change_since(commit: str | None, workspace: Workspace, stories: Collection[str]) -> Change:
    """Return the change since a commit. `stories` has the paths of those that are being evaluated."""
    change = Change(workspace, workspace.snapshot_of(commit), workspace.snapshot())
    tracked = change.diff.only(lambda file: not file.ignored)
    outputs = [path for path in tracked.paths if is_own_file(workspace.root / path)]
    known = load(_outputs_file(workspace), stored.CheckOutputs) or stored.CheckOutputs()
    left_by_checks = {(output.path, output.after) for output in known.files}
    for file in change.diff.files:
        if file.before is None and (file.path, file.after) in left_by_checks:
            outputs.append(file.path)
    ledger = Ledger().after_work(tracked).with_outputs(outputs)
    return replace(change, ledger=ledger, stories={*stories, *_story_files(tracked, stories)})


def remember_outputs(change: Change) -> None:
    """Record the files that checks made, with their content: one that an agent then alters is the agent's."""
    if not (change.ledger.outputs and change.start):
        return
    files = []
    for file in change.diff.files:
        if change.author(file.path) is Author.CHECK:
            files.append(stored.FileEdit(file.path, file.before, file.after))
    save(_outputs_file(change.workspace), stored.CheckOutputs(tuple(files)))


def _outputs_file(workspace: Workspace) -> Path:
    return state_folder(workspace.root) / "outputs.json"


def _story_files(diff: Diff, own: Collection[str]) -> set[str]:
    """Return the changed files that are stories which people and loops keep up as they work.

    Those are stories that are new or have a loop, and the places from which any of them has moved.
    """
    workspace = diff.workspace
    pages = [file for file in diff.files if file.path in own or has_story_name(file.path)]
    deleted = [file for file in pages if file.after is None]
    found = set()
    for file in pages:
        name = workspace.from_top(file.path)
        if file.after is None or not (file.path in own or is_in_story_folder(name)):
            continue
        if file.path in own and file.before:
            continue
        data = read_if_present(workspace.root / file.path) or b""
        has_loop = DATA_COMMENT_START.encode() in data
        if file.before and not has_loop:
            continue
        story = read_if_story(data, file.path)
        if file.path not in own and not is_story(name, story):
            continue
        origins = [] if file.before else _moved_from(file.path, story, deleted, workspace)
        if origins or has_loop or not is_below_completed(name):
            found.update([file.path, *origins])
    return found


def _moved_from(
    path: str, story: Story | None, deleted: Sequence[FileChange], workspace: Workspace
) -> list[str]:
    """Return the deleted files that had a new story's name and held that story."""
    namesakes = [file for file in deleted if Path(file.path).name == Path(path).name]
    contents = workspace.contents(file.before for file in namesakes)
    origins = []
    for file in namesakes:
        old = read_if_story(contents.get(file.before or ""), file.path)
        if is_story(workspace.from_top(file.path), old) or (old and old.checks and is_same_story(old, story)):
            origins.append(file.path)
    return origins


# A loop knows who wrote each file. It leaves a record, so that `verify` and `done` agree with it.


def remember_authors(file: StoryFile, loop: str, change: Change) -> None:
    """Record which of the files that differ from the usual base are a loop's work, and which are not."""
    if file.repository is None:
        return
    workspace = change.workspace
    work = {edit.path: edit.after for edit in change.work}
    others = {}
    for changed in workspace.compare(workspace.snapshot_of(usual_base(file.repository)), change.now).files:
        if not changed.ignored and changed.path not in work:
            others[changed.path] = changed.after
    save(_authors_file(file.path), stored.LoopAuthors(loop, others, work))


def without_other_peoples_files(change: Change, files: Iterable[StoryFile]) -> Change:
    """Take out of the work the files that these stories' loops didn't write, while they stay as they were.

    Those are the files that such a loop saw to be a person's, and those that another story's loop wrote.
    """
    own = []
    for file in files:
        text = file.story.document.text
        authors = load(_authors_file(file.path), stored.LoopAuthors) if DATA_COMMENT_START in text else None
        if authors and f'"{authors.loop}"' in text:
            own.append(authors)
    if not own:
        return change

    others = work_of_loops(change)
    for authors in own:
        others.update(authors.others.items())
    for authors in own:
        others.difference_update(authors.work.items())
    return change.with_edits(edit for edit in change.ledger.edits if (edit.path, edit.after) not in others)


def work_of_loops(change: Change) -> set[tuple[str, str | None]]:
    """Return the path and entry of each file that the loop of any story in the change wrote."""
    root = change.workspace.root
    paths = set()
    for name in change.stories:
        paths.add(root / name)
        paths.add(root / STORIES / Path(name).name)  # where it ran, if `done` has moved it
    work: set[tuple[str, str | None]] = set()
    for path in paths:
        authors = load(_authors_file(path), stored.LoopAuthors)
        if authors:
            work.update(authors.work.items())
    return work


def _authors_file(story: Path) -> Path:
    return state_folder(story) / "dirt.json"
