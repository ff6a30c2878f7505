"""Notice a role that changes files: in the working tree, the plan, the sources or the run folder.

The run's own files are put back. The user's never are, since the change may be a person's.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from msgspec import Struct

from harness import store, stored
from harness.agents.messages import AgentFailed
from harness.baseline.snapshots import Snapshot
from harness.baseline.workspace import Workspace
from harness.byproducts import is_byproduct
from harness.files import read_if_present, relative_name, write_atomically
from harness.git import Repository
from harness.grill.folder import UNDO, RunFolder
from harness.grill.records import BASELINE, FINAL, LOG, STATE, GrillRun
from harness.text import listing

# Outside git a snapshot copies every file, and the folder may be someone's whole home.
_MAX_FILES = 5000
_MAX_BYTES = 200 << 20

_RUN_FILES = (STATE, LOG, FINAL, UNDO)

# A file's size, and the time of its last change in nanoseconds.
_Stamp = tuple[int, int]


class _StoredWatch(Struct):
    """How files stood when a role began. This type is kept only for storage: its fields are the format."""

    role: str
    before: stored.Snapshot | None
    stamps: dict[str, _Stamp]


@dataclass(frozen=True)
class WriteGuard:
    """Compare the working tree by snapshots, and what lies beyond it by each file's size and time."""

    root: Path
    folder: RunFolder
    other_paths: Sequence[Path]
    """The files and folders to watch that a snapshot may not hold."""
    workspace: Workspace | None
    """None if the root is too large to watch."""

    def start(self, role: str, run: GrillRun, logs: Path) -> Callable[[], None]:
        """Note how the files stand, and return a function that raises if any has changed since.

        The note is also saved, so that the next call can tell what happened if this one is killed.
        """
        run_paths = [self._run_dir / name for name in (*_RUN_FILES, *run.drafts)]
        run_files = {path: read_if_present(path) for path in run_paths}
        snapshot = self.workspace.snapshot() if self.workspace else None
        stamps = self._stamps()
        before = stored.convert(snapshot, stored.Snapshot) if snapshot else None
        store.save(_watch_file(self.folder), _StoredWatch(role, before, stamps))

        def require_no_change() -> None:
            changed = self._changed_since(snapshot, stamps)
            _watch_file(self.folder).unlink(missing_ok=True)
            changed |= _restore(run_files, logs / f"changed-by-{role}")
            if changed:
                raise AgentFailed(
                    f"files changed while the {role} ran, and no role may change any: "
                    f"{listing(self._names(changed))}; "
                    "its reply is not used, and only the run's own files were put back"
                )

        return require_no_change

    def describe_interrupted_role(self) -> str | None:
        """If an earlier call was killed while a role ran, return a sentence on the files changed since.

        It is no error, because a person may have changed them.
        """
        watch = store.load(_watch_file(self.folder), _StoredWatch)
        if watch is None:
            return None
        snapshot = stored.convert(watch.before, Snapshot) if watch.before else None
        if snapshot and not (self.workspace and self.workspace.holds(snapshot)):
            return None
        changed = self._changed_since(snapshot, watch.stamps)
        changed = {path for path in changed if not path.is_relative_to(self._run_dir)}
        if not changed:
            return None
        return f"The {watch.role} was cut short, and may have changed {listing(self._names(changed), 20)}."

    @property
    def _run_dir(self) -> Path:
        return self.folder.path.resolve()

    def _changed_since(self, snapshot: Snapshot | None, stamps: dict[str, _Stamp]) -> set[Path]:
        """Return the files that have changed, less those that a role is not blamed for."""
        names = [name for name, _ in stamps.items() ^ self._stamps().items()]
        if self.workspace and snapshot:
            names += self.workspace.compare(snapshot, self.workspace.snapshot()).paths
        changed = set()
        for name in names:
            path = Path(os.path.normpath(self.root / name))
            if not _may_hold_our_output(path) and not _belongs_to_another_run(path, self._run_dir):
                changed.add(path)
        return changed

    def _stamps(self) -> dict[str, _Stamp]:
        stamps = {}
        for place in (self._run_dir, *self.other_paths):
            for path, stamp in islice(_walk(place), _MAX_FILES):
                stamps[str(path)] = stamp
        return stamps

    def _names(self, paths: set[Path]) -> list[str]:
        return sorted(relative_name(path, self.root) for path in paths)


@contextmanager
def open_write_guard(root: Path, folder: RunFolder, plan_and_sources: Sequence[Path]) -> Iterator[WriteGuard]:
    """Yield a guard, and afterwards remove its snapshots, unless a role that was cut short needs them."""
    repository = Repository.around(root)
    if repository is None and _is_too_large(root):
        yield WriteGuard(root, folder, plan_and_sources, None)
        return
    try:
        with Workspace.open(root, repository, folder.state_folder) as workspace:
            other_paths = [
                path for path in plan_and_sources if path.is_file() or not path.is_relative_to(root)
            ]
            yield WriteGuard(root, folder, other_paths, workspace)
    finally:
        for index in list(folder.state_folder.glob("index-*")):
            shutil.rmtree(index, ignore_errors=True)
        if not _watch_file(folder).exists():
            shutil.rmtree(folder.state_folder / "objects", ignore_errors=True)


def _watch_file(folder: RunFolder) -> Path:
    return folder.state_folder / "watch.json"


def _walk(place: Path) -> Iterator[tuple[Path, _Stamp]]:
    """Yield each file with its stamp, in a fixed order, leaving out git's files, caches and our own state."""
    with suppress(OSError):
        if place.is_symlink() or not place.is_dir():
            status = place.lstat()
            yield place, (status.st_size, status.st_mtime_ns)
        elif place != store.state_home():
            for child in sorted(place.iterdir()):
                if child.name != ".git" and not is_byproduct(child.name, ignored=False):
                    yield from _walk(child)


def _is_too_large(root: Path) -> bool:
    sizes = [size for _, (size, _) in islice(_walk(root), _MAX_FILES + 1)]
    return len(sizes) > _MAX_FILES or sum(sizes) > _MAX_BYTES


def _belongs_to_another_run(path: Path, run_dir: Path) -> bool:
    """Return whether this is a file of another run folder, whose run may be going on beside this one."""
    if path.parent.name == "drafts":
        folder = path.parents[1]
    elif path.name in _RUN_FILES:
        folder = path.parent
    else:
        return False
    return folder != run_dir and (folder / BASELINE).exists()


def _may_hold_our_output(path: Path) -> bool:
    """Return whether our stdout or stderr may be going to this file, by `>` or by `tee`."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return True
    return path.suffix == ".log"


def _restore(originals: dict[Path, bytes | None], backup_folder: Path) -> set[Path]:
    """Put back the files that differ from their originals, keep what they held, and return their paths."""
    changed = {}
    for path, original in originals.items():
        current = read_if_present(path)
        if current != original:
            changed[path] = current
    for path, current in changed.items():
        if current is not None:
            write_atomically(backup_folder / path.name, current)
            path.unlink()
        original = originals[path]
        if original is not None:
            write_atomically(path, original)
    return set(changed)
