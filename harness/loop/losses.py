"""Notice when a turn destroys what a person had and no commit holds, and say how to bring it back."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from harness.baseline.change import DIRTY, Author, Change
from harness.baseline.undoing import undo_command
from harness.baseline.workspace import UNWATCHED, Diff, FileChange
from harness.loop.call import LoopCall
from harness.loop.state import LoopState
from harness.results import Finding, FindingKind, Source, Tier
from harness.story.permissions import is_writable
from harness.text import as_text, digest, listing

_FEWEST_LINES_OF_A_DRAFT = 3
_MOST_LINES_COMPARED = 200


def losses_in(
    call: LoopCall, state: LoopState, turn: Diff, committed: Mapping[str, str | None]
) -> list[Finding]:
    """Return a finding if a turn wiped any file. `committed` has the uncommitted files, as HEAD has them.

    A file outside Write is left to the finding for its stray write.
    """
    change = call.change(state)
    at_risk = []
    for file in turn.files:
        is_uncommitted_in_write = file.path in committed and is_writable(call.file.scope, file.path)
        if is_uncommitted_in_write and _was_a_persons(file, change):
            at_risk.append(file)
    lost = [*_wiped(at_risk, committed, turn), *_deleted_data(state, turn)]
    if not lost:
        return []

    paths = [file.path for file in lost]
    about = digest(repr(lost))
    command = undo_command(lost, turn.workspace, call.journal.folder / f"restore-{about[:8]}.patch")
    message = f"what {listing(paths)} held was in no commit, and the generator's turn destroyed it"
    too_large = [file.path for file in lost if file.before == UNWATCHED]
    if command:
        message += f"; to bring it back: {command}"
    if too_large:
        message += f"; no copy of {listing(too_large)} was kept, for its size"
    finding = Finding(
        Tier.SUBJECTIVE,
        Source.SCOPE,
        message,
        f"lost-work:{about}",
        paths[0],
        symptom=lost[0].before or "",
        kind=FindingKind.LOST_WORK,
    )
    return [finding]


def _was_a_persons(file: FileChange, change: Change) -> bool:
    """Return whether a file held a person's work before the turn, which the turn didn't just put back."""
    if change.author(file.path) is not Author.WORK:
        return file.before is not None and change.author(file.path) is Author.PERSON
    (edit,) = (edit for edit in change.work if edit.path == file.path)
    return bool(edit.doubt) and not (edit.doubt == DIRTY and edit.before == file.after)


def _wiped(
    files: Sequence[FileChange], committed: Mapping[str, str | None], turn: Diff
) -> Iterator[FileChange]:
    """Yield the files that are gone or as committed, and those that kept nothing of what was uncommitted."""
    entries: list[str | None] = []
    for file in files:
        entries += [committed[file.path], file.before, file.after]
    contents = turn.workspace.contents(entries)
    for file in files:
        versions = (committed[file.path], file.before, file.after)
        old, before, after = (contents.get(entry or "", b"") for entry in versions)
        if file.after in (None, committed[file.path]) or _keeps_nothing(old, before, after, file.ignored):
            yield file


def _keeps_nothing(committed: bytes, before: bytes, after: bytes, is_data: bool) -> bool:
    """Return whether a person's lines are all gone. Work on those lines leaves something like them."""
    old, theirs, new = map(_lines_of, (committed, before, after))
    added, replaced = theirs - old, old - theirs
    if not added or added & new:
        return False
    if not old and not is_data and len(added) < _FEWEST_LINES_OF_A_DRAFT:
        return False
    if replaced and replaced.isdisjoint(new) and len(added) < _FEWEST_LINES_OF_A_DRAFT:
        return False
    written = sorted(new - old)[:_MOST_LINES_COMPARED]
    return not any(get_close_matches(line, written, 1) for line in sorted(added)[:_MOST_LINES_COMPARED])


def _lines_of(data: bytes) -> set[str]:
    return {line.strip()[:200] for line in as_text(data).split("\n") if line.strip()}


def _deleted_data(state: LoopState, turn: Diff) -> Iterator[FileChange]:
    """Yield the deleted files that are only named like by-products, and were there before the loop."""
    workspace, at_the_start = turn.workspace, set(state.start.ignored)
    for file in workspace.deleted_byproducts(turn.before, turn.after):
        if workspace.from_top(file.path) in at_the_start:
            yield file
