"""Tell other people's commits from the work, when they are pulled in while a loop is paused."""

from harness.baseline.base_commit import usual_base
from harness.baseline.change import Change
from harness.baseline.snapshots import Snapshot
from harness.baseline.workspace import Diff


def pulled_files(change: Change, pause: Diff, began: str | None) -> dict[str, str | None]:
    """Return the files that new commits on the default branch changed, as they would be without the work.

    `pause` is all that changed during the pause, and `began` is the commit that the loop began at.
    """
    workspace, repository = change.workspace, change.workspace.repository
    if not (pause.files and repository and began):
        return {}
    base = usual_base(repository)
    old_base = repository.merge_base(began, base) if base else None
    if base is None or old_base is None:
        return {}
    pulled = workspace.compare(Snapshot(old_base), Snapshot(base))
    committed = {file.path: file.after for file in pulled.files}
    edits = {edit.path: edit for edit in change.work}

    entries = {}
    for file in pause.files:
        if file.path not in committed:
            continue
        if file.path not in edits:
            entries[file.path] = committed[file.path]
            continue
        # The work may have been committed too, so only what came in during the pause is laid on the original.
        merged = workspace.merge(edits[file.path].before, file)
        if merged:
            entries[file.path] = merged
        elif committed[file.path] != file.after:
            entries[file.path] = committed[file.path]
    return entries
