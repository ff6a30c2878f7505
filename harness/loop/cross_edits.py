"""One story's generator may edit another story, or the terms that other stories are held to.

To the other loop such an edit looks like a person's. So it is recorded, and a person has to confirm it.
"""

from pathlib import Path

from harness import stored
from harness.baseline.workspace import Diff
from harness.files import read_if_present, write_atomically
from harness.results import Finding, FindingKind, Source, Tier
from harness.store import load, save, state_folder
from harness.story.contract import is_tampered
from harness.story.formats import read_if_story, read_rulings
from harness.story.identity import is_story
from harness.story.permissions import is_in_write
from harness.story_file import StoryFile
from harness.terms import Terms, digest_or_empty

_MOST_STORIES = 200


def record_cross_edits(file: StoryFile, terms: Terms, turn: Diff) -> None:
    """Record a turn's edits to the stories beside its own, and to terms that its Write doesn't have."""
    neighbours = []
    for changed in turn.files:
        path = file.root / changed.path
        if changed.before and path.parent == file.path.parent and path.suffix == file.path.suffix:
            neighbours.append(changed)
    neighbours = neighbours[:_MOST_STORIES]
    contents = turn.workspace.contents(changed.before for changed in neighbours)
    for changed in neighbours:
        path = file.root / changed.path
        story = read_if_story(contents.get(changed.before or ""), changed.path)
        if story is None or not (story.document.records or is_story(changed.path, story)):
            continue
        if story.checks and is_tampered(story, read_if_present(path)):
            if not _earlier_version(path).exists():
                write_atomically(_earlier_version(path), story.document.data)
            _record(path, file)

    for name in turn.paths:
        if name not in terms.files or is_in_write(file.scope, name):
            continue
        if read_if_present(file.root / name) == terms.files[name]:
            _forget(file.root / name)
        else:
            _record(file.root / name, file)


def forget_edits_to_terms(file: StoryFile, terms: Terms) -> None:
    """Drop an accepted story's records: its stray writes have been undone or allowed."""
    for name in terms.files:
        edit = _recorded(file.root / name)
        if edit and edit.by == file.label:
            _forget(file.root / name)


def cross_edit_findings(file: StoryFile, terms: Terms) -> list[Finding]:
    """Return a finding for this story, and for each file of its terms, if another's generator edited it."""
    findings = _story_findings(file)
    for name, data in terms.files.items():
        edit = _recorded(file.root / name)
        if edit and edit.left == digest_or_empty(data):
            message = f"{name} is as the generator of {edit.by} left it, outside that story's scope"
            findings.append(_finding(message, f"{name}:{edit.left}"))
    return findings


def has_unconfirmed_edit(file: StoryFile) -> bool:
    """Return whether another's generator edited this story, and no one has waived that."""
    keys = {finding.key for finding in _story_findings(file)}
    if not keys:
        return False
    for ruling in read_rulings(file.story):
        keys.difference_update(waiver.key for waiver in ruling.waivers)
    return bool(keys)


def _story_findings(file: StoryFile) -> list[Finding]:
    """Return the finding for an edit to this story. The record is dropped once the story is as it was."""
    edit, copy = _recorded(file.path), _earlier_version(file.path)
    earlier = read_if_story(read_if_present(copy), file.story.name) if edit else None
    if edit is None or earlier is None:
        return []
    if not is_tampered(earlier, file.story.document.data):
        _forget(file.path)
        copy.unlink(missing_ok=True)
        return []
    message = (
        f"the generator of {edit.by} edited this story's contract or records; waive this if that is right"
    )
    return [_finding(message, edit.left, f"The earlier version is kept in {copy}")]


def _finding(message: str, about: str, detail: str = "") -> Finding:
    kind = FindingKind.EDIT_BY_OTHER_STORY
    return Finding(Tier.SUBJECTIVE, Source.CONTRACT, message, f"meddled:{about}", detail=detail, kind=kind)


def _record(path: Path, by: StoryFile) -> None:
    save(_record_file(path), stored.CrossEdit(by.label, digest_or_empty(read_if_present(path))))


def _recorded(path: Path) -> stored.CrossEdit | None:
    return load(_record_file(path), stored.CrossEdit)


def _forget(path: Path) -> None:
    _record_file(path).unlink(missing_ok=True)


def _record_file(path: Path) -> Path:
    return state_folder(path) / "meddled.json"


def _earlier_version(path: Path) -> Path:
    return state_folder(path) / "before-meddling" / path.name
