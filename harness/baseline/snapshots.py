"""Record a working tree as a git tree, through a private index and object folder.

The user's index and objects are only ever read. A snapshot also holds what git would hide:
files marked assume-unchanged, ignored files, and the contents of nested repositories.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from harness.byproducts import is_byproduct, may_be_data
from harness.errors import CouldNotRun, Problem
from harness.files import read_if_present, relative_name
from harness.git import Git, GitFailed, Repository
from harness.store import state_home

# git's modes. In a snapshot, the id of a nested repository is that of the nested snapshot's tree.
PLAIN = "100644"
LINK = "120000"
NESTED = "160000"

# Ignored data can be huge. Past these limits, only its appearing and going are noticed.
_MOST_IGNORED_FILES = 2000
_MOST_IGNORED_BYTES = 20 << 20

# These override whatever would let git overlook a change, or run the project's hooks.
_CONFIG = (
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.safecrlf=false",
    "core.quotePath=false",
    f"core.hooksPath={os.devnull}",
    "core.bigFileThreshold=8m",  # A larger file counts as binary: to diff its lines takes 20 times its size.
)
_STATUS = "status --porcelain -z -uall --ignored=matching --no-renames --ignore-submodules=all"


@dataclass(frozen=True)
class Snapshot:
    """Paths here are from the top of the working tree. A commit makes a snapshot too: `Snapshot(commit)`."""

    tree: str
    ignored: tuple[str, ...] = ()
    """The files in the tree that git ignores."""
    unwatched: tuple[str, ...] = ()
    """Ignored files and folders too large to hold."""
    byproducts: tuple[str, ...] = ()


class PrivateIndex:
    """An index of our own, which follows one repository's working tree or a folder outside git."""

    def __init__(
        self, top: Path, repository: Repository | None, objects: Path, scratch: Path, keeps_data: bool
    ) -> None:
        """`keeps_data` is for a loop. It holds the small files of any ignored folder that may hold data."""
        self._keeps_data = keeps_data
        self._top = top
        self._repository = repository
        self._objects = objects
        self._scratch = scratch
        self._tree: str | None = None
        """The id of the index as last written, while that is up to date."""
        self._ignored: set[str] = set()
        self._nested: dict[str, PrivateIndex | None] = {}
        self._sparse_files: dict[str, dict[str, str]] = {}
        """By folder, the files that a sparse checkout leaves out, with their lines of the index."""
        self._sparse_files_present: dict[str, str] = {}

        scratch.mkdir()
        self._env = {"GIT_INDEX_FILE": str(scratch / "index"), "GIT_OBJECT_DIRECTORY": str(objects)}
        if repository is None:
            Git(scratch).bytes("init", "--quiet", "--bare", "--template=", "git")
            self._env |= {"GIT_DIR": str(scratch / "git"), "GIT_WORK_TREE": str(top)}
        elif repository.index.exists():
            shutil.copy2(repository.index, scratch / "index")  # Its mtime tells git what to distrust.
            self._read_special_entries()

    @property
    def git(self) -> Git:
        """A git that can read every snapshot, and writes only to private files."""
        borrowed = ":".join(map(_quoted_for_git, self._object_folders()))
        options: list[str] = []
        for setting in _CONFIG:
            options += ["-c", setting]
        return Git(self._top, {**self._env, "GIT_ALTERNATE_OBJECT_DIRECTORIES": borrowed}, tuple(options))

    def snapshot(self) -> Snapshot:
        """Bring the index up to date with the working tree, and write it as a tree."""
        if not self._objects.is_dir():
            raise CouldNotRun(f"{self._objects.parent} was removed while it was in use; run again")
        self._follow_sparse_files()
        changed, unwatched, byproducts = self._survey()
        if changed:
            self._add(changed)

        ignored = sorted(self._ignored)
        nested_entries = []
        for name in list(self._nested):
            nested = self._snapshot_nested(name)
            if nested is None:
                continue
            nested_entries.append(f"{NESTED} {nested.tree}\t{name}")
            ignored += [f"{name}/{path}" for path in nested.ignored]
            unwatched += [f"{name}/{path}" for path in nested.unwatched]
            byproducts += [f"{name}/{path}" for path in nested.byproducts]
        if nested_entries:
            self._update_index("-z", "--index-info", lines=nested_entries)

        if changed or self._nested or self._tree is None:
            self._tree = self.git.text("write-tree", "--missing-ok")
        return Snapshot(self._tree, tuple(ignored), tuple(unwatched), tuple(byproducts))

    def _survey(self) -> tuple[list[str], list[str], list[str]]:
        """Return the files to record afresh, what is too large to hold, and the by-products."""
        changed, unwatched, byproducts = [], [], []
        state_prefix = relative_name(state_home(), self._top) + "/"  # It may lie inside the project.
        for entry in self._status():
            status, name = entry[1], entry[3:]
            is_ignored = status == "!"
            is_our_state = name.startswith(state_prefix)
            if status in "?!" and (is_byproduct(name, is_ignored) or is_our_state):
                byproducts.append(name)
                if is_ignored and self._keeps_data and may_be_data(name) and not is_our_state:
                    changed += self._hold(name)[0]
            elif is_ignored:
                held, too_large = self._hold(name)
                changed += held
                unwatched += too_large
            elif name.endswith("/") and self._is_another_worktree(name):
                byproducts.append(name)
            elif name.endswith("/"):
                self._nested.setdefault(name[:-1], None)
            elif status != " ":
                changed.append(name)
        return changed, unwatched, byproducts

    def _status(self) -> list[str]:
        """Return git's status lines. Only the first time may git spend time on rewriting the whole index."""
        git = self.git
        if self._tree:
            git = replace(git, options=(*git.options, "--no-optional-locks"))
        return git.fields(*_STATUS.split())

    def _is_another_worktree(self, name: str) -> bool:
        """Return whether a folder is a checkout of this same repository, in which other work goes on."""
        pointer = read_if_present(self._top / name / ".git") or b""
        git_folder = self._top / name / os.fsdecode(pointer.removeprefix(b"gitdir: ").strip())
        if not (pointer and self._repository):
            return False
        return git_folder.resolve().parent == (self._repository.objects.parent / "worktrees").resolve()

    def _add(self, names: list[str]) -> None:
        # Deletions go first, since a folder may have become a file.
        in_order = sorted(names, key=lambda name: os.path.lexists(self._top / name))
        try:
            self._update_index("--add", "--remove", "--replace", "-z", "--stdin", lines=in_order)
        except GitFailed:
            for name in names:
                path = self._top / name
                if path.is_file() and not os.access(path, os.R_OK):
                    message = "can't be read, so a change to it wouldn't show; make it readable, or ignore it"
                    raise CouldNotRun(Problem(message, str(path))) from None
            raise

    def _hold(self, name: str) -> tuple[list[str], list[str]]:
        """Take in as much of an ignored path as fits, smallest first. Return those files, and the rest."""
        sizes = dict(islice(self._walk(name), _MOST_IGNORED_FILES + 1))
        fits = len(sizes) <= _MOST_IGNORED_FILES and sum(sizes.values()) <= _MOST_IGNORED_BYTES
        if not (fits or self._keeps_data):
            return [], [name]
        if len(sizes) > _MOST_IGNORED_FILES:
            sizes = self._sizes_in_crowded(name)
        held, too_large, room = [], [], _MOST_IGNORED_BYTES
        for path in sorted(sizes, key=lambda path: (sizes[path], path)):
            room -= sizes[path]
            if room >= 0:
                held.append(path)
            else:
                too_large.append(path)
        self._ignored.update(held)
        return held, too_large

    def _sizes_in_crowded(self, name: str) -> dict[str, int]:
        """Return the files of a folder that has too many, with each crowded subfolder as one too large."""
        children = sorted(islice((self._top / name).iterdir(), _MOST_IGNORED_FILES + 1))
        if len(children) > _MOST_IGNORED_FILES:
            return {name: _MOST_IGNORED_BYTES + 1}
        sizes: dict[str, int] = {}
        for child in children:
            if child.is_dir() and not child.is_symlink():
                room = max(0, _MOST_IGNORED_FILES - len(sizes))
                inner = dict(islice(self._walk(f"{name}{child.name}/"), room + 1))
                sizes |= inner if len(inner) <= room else {f"{name}{child.name}/": _MOST_IGNORED_BYTES + 1}
            else:
                sizes.update(self._walk(name + child.name))
        return sizes

    def _walk(self, name: str) -> Iterator[tuple[str, int]]:
        """Yield the name and size of each file. A repository or a virtual environment counts as too large."""
        path = self._top / name
        with suppress(OSError):
            if path.is_symlink() or (path.is_file() and os.access(path, os.R_OK)):
                yield name, path.lstat().st_size
            elif os.path.lexists(path / ".git") or (path / "pyvenv.cfg").exists():
                yield f"{name.rstrip('/')}/", _MOST_IGNORED_BYTES + 1
            else:
                for child in path.iterdir():
                    child_name = f"{name.rstrip('/')}/{child.name}"
                    if not is_byproduct(child_name, ignored=False):
                        yield from self._walk(child_name)

    def _snapshot_nested(self, name: str) -> Snapshot | None:
        """Return a snapshot of a nested repository, or None if the folder doesn't hold one now."""
        folder = self._top / name
        repository = Repository.around(folder) if os.path.lexists(folder / ".git") else None
        if repository and repository.top == folder:
            index = self._nested[name]
            if index is None:
                scratch = self._scratch / f"nested-{os.urandom(4).hex()}"
                index = PrivateIndex(folder, repository, self._objects, scratch, self._keeps_data)
                self._nested[name] = index
            return index.snapshot()
        # An empty folder is a submodule that isn't checked out. Otherwise it has gone, or is plain now.
        if not folder.is_dir() or any(folder.iterdir()):
            self._update_index("--force-remove", "-z", "--stdin", lines=[name])
            del self._nested[name]
            self._tree = None
        return None

    def _object_folders(self) -> Iterator[Path]:
        if self._repository:
            yield self._repository.objects
        for index in self._nested.values():
            if index:
                yield from index._object_folders()

    def _read_special_entries(self) -> None:
        """Note the submodules and the sparse files, and make git look at the files it was told to skip."""
        hidden = []
        for raw in self.git.bytes("ls-files", "-z", "--stage", "-v").split(b"\0")[:-1]:
            if raw.startswith((b"H 100", b"H 120")):  # an ordinary file or link
                continue
            tag, _, line = os.fsdecode(raw).partition(" ")
            _, _, name = line.partition("\t")
            if line.startswith(NESTED):
                self._nested[name] = None
            elif tag == "M":  # in conflict
                continue
            elif os.path.lexists(self._top / name) or not self._is_sparse:
                hidden.append(name)
            else:
                self._sparse_files.setdefault(name.rpartition("/")[0], {})[name] = line
        self._stop_skipping(hidden)

    def _follow_sparse_files(self) -> None:
        """Watch the files outside a sparse checkout that something has written, which git would overlook."""
        present: dict[str, str] = {}
        for folder, lines in self._sparse_files.items():
            if (self._top / folder).is_dir():
                present |= {name: line for name, line in lines.items() if os.path.lexists(self._top / name)}
        self._stop_skipping([name for name in present if name not in self._sparse_files_present])
        gone = {name: line for name, line in self._sparse_files_present.items() if name not in present}
        if gone:
            self._update_index("-z", "--index-info", lines=list(gone.values()))
            self._update_index("--skip-worktree", "-z", "--stdin", lines=list(gone))
            self._tree = None
        self._sparse_files_present = present

    def _stop_skipping(self, names: list[str]) -> None:
        if names:
            self._update_index("--no-assume-unchanged", "-z", "--stdin", lines=names)
            self._update_index("--no-skip-worktree", "-z", "--stdin", lines=names)

    @cached_property
    def _is_sparse(self) -> bool:
        return Git(self._top).ask("config", "--bool", "core.sparseCheckout") == "true"

    def _update_index(self, *flags: str, lines: list[str]) -> None:
        self.git.bytes("update-index", *flags, stdin=b"".join(os.fsencode(line) + b"\0" for line in lines))


def _quoted_for_git(folder: Path) -> str:
    """Quote a path for git's list of object folders, in which a colon would end it."""
    escaped = str(folder).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
