"""Hold a change, or a whole project, to the rules in its convention docs: no story, and no agent."""

import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from harness.config import find_root, load_settings, on_disk
from harness.conventions.enforce import enforce
from harness.conventions.library import load_conventions, unreviewed
from harness.environment.variables import user_shell
from harness.errors import InputError
from harness.evaluation.verdict import numbered, status_of
from harness.immutable import immutable
from harness.results import Result
from harness.store import state_folder
from harness.workspace.repository import Repository
from harness.workspace.snapshots import Snapshot
from harness.workspace.workspace import Change, Workspace


@immutable
class Enforced:
    result: Result
    rules: int
    files: int


def hold_to_conventions(root: Path | None, base: str | None, everything: bool, staged: bool) -> Enforced:
    """With `everything`, each file counts as new. With `staged`, files are read from git's index."""
    started = time.monotonic()
    root = (root or find_root(Path.cwd())).resolve()
    settings, conventions = load_settings(on_disk(root)), load_conventions(on_disk(root))
    repository = Repository.around(root)
    if repository is None and (staged or not everything):
        raise InputError(f"{root} is not in a git repository, so there is no change; use `--all` on its own")
    commit = repository.base(base) if repository and not everything else None
    state = state_folder(root)
    with Workspace.open(root, repository, state) as workspace:
        change = _change(workspace, commit, staged)
        docs = conventions.applying((), change.paths)
        findings, notes = enforce(docs, change, user_shell(root), state / "conventions", settings.timeout)
    if not change.files and commit:
        notes.append(f"nothing differs from {commit[:10]}; name another `--base`, or use `--all`")
    result = Result(
        "",
        *status_of((), findings, ()),
        findings=numbered(findings),
        notes=(*conventions.notes, *notes, *unreviewed(docs)),
        conventions=tuple(doc.label for doc in docs),
        seconds=time.monotonic() - started,
    )
    files = sum(each.after is not None for each in change.files)
    return Enforced(result, len({rule for doc in docs for rule in doc.rules}), files)


def _change(workspace: Workspace, commit: str | None, staged: bool) -> Change:
    repository = workspace.repository
    after = _staged(workspace, repository) if staged and repository else workspace.snapshot()
    change = workspace.compare(workspace.snapshot_of(commit), after)
    return change.only(lambda each: not each.ignored and not each.path.startswith("../"))


def _staged(workspace: Workspace, repository: Repository) -> Snapshot:
    """`git commit -a` and `git commit FILE` hand their hooks an index of their own."""
    index = repository.top / (os.environ.get("GIT_INDEX_FILE") or repository.index)
    with tempfile.TemporaryDirectory() as folder:
        if index.exists():
            shutil.copy(index, f"{folder}/index")
        git = replace(workspace.git, env={**workspace.git.env, "GIT_INDEX_FILE": f"{folder}/index"})
        return Snapshot(git.text("write-tree"))
