"""A project's working tree, and the difference between two moments of it.

Paths here are from the project root, which may lie below the top of the repository: `../` leads out of it.
A file's entry is its `MODE ID`, as git has them.
"""

import io
import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from harness.baseline.snapshots import NESTED, PrivateIndex, Snapshot
from harness.byproducts import may_be_data
from harness.errors import CouldNotRun
from harness.files import read_if_present
from harness.git import Git, GitFailed, Repository
from harness.store import make_private
from harness.text import listing

UNWATCHED = "unwatched"
"""Stands for the entry of something that is ignored and too large to hold."""

_ABSENT = "000000"
_DIFFS_KEPT = 8
_AGENTS_OWN = r"(?i)(?:^|/)\.[^/.][^/]*/|memor(?:y|ies)"
_HUNK_HEADER = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")


@dataclass(frozen=True)
class FileChange:
    """One file's entry before and after. It is None where there is no such file."""

    path: str
    before: str | None
    after: str | None
    ignored: bool = False


@dataclass(frozen=True)
class Diff:
    """What differs between two snapshots. A rename is a deletion and an addition."""

    workspace: "Workspace"
    before: Snapshot
    after: Snapshot
    files: tuple[FileChange, ...]

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    def only(self, wanted: Callable[[FileChange], bool]) -> "Diff":
        return replace(self, files=tuple(filter(wanted, self.files)))

    def new_lines(self, path: str) -> set[int]:
        """Return the lines of a file that were added or altered, or that now stand beside a removal."""
        patch = self.only(lambda file: file.path == path).as_text("-U0")
        lines: set[int] = set()
        for start, size in _HUNK_HEADER.findall(patch):
            length = 2 if size == "0" else int(size or 1)
            lines.update(range(int(start), int(start) + length))
        return lines

    def as_text(self, *options: str) -> str:
        """Return it as text for reading, not applying."""
        return self.workspace.readable_patch(self.files, *options)


class Workspace:
    """Takes snapshots of a working tree, and compares and reads them. `open` makes one."""

    def __init__(
        self, root: Path, repository: Repository | None, objects: Path, scratch: Path, keeps_data: bool
    ) -> None:
        self._keeps_data = keeps_data
        self.root = root
        self.repository = repository
        self.top = repository.top if repository else root
        self._prefix = "" if root == self.top else root.relative_to(self.top).as_posix()
        self._objects = objects
        self._scratch = scratch
        self._raw_diff = lru_cache(_DIFFS_KEPT)(self._read_raw_diff)  # What an id names never changes.

    @classmethod
    @contextmanager
    def open(
        cls, root: Path, repository: Repository | None, state: Path, *, keeps_data: bool = False
    ) -> Iterator["Workspace"]:
        """Yield a workspace whose snapshots are kept in the folder `state`, and stay readable there."""
        make_private(state)
        (state / "objects").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="index-", dir=state, ignore_cleanup_errors=True) as scratch:
            yield cls(root, repository, state / "objects", Path(scratch), keeps_data)

    @property
    def git(self) -> Git:
        """A git that runs at the top of the working tree, and can read every snapshot."""
        return self._index.git

    def from_root(self, name: str) -> str:
        """Turn a path from the top of the working tree into one from the project root."""
        if not self._prefix:
            return name
        return posixpath.relpath(f"/{name}", f"/{self._prefix}")

    def from_top(self, path: str) -> str:
        """Turn a path from the project root into one from the top of the working tree."""
        if not self._prefix:
            return path
        return posixpath.normpath(f"{self._prefix}/{path}")

    def snapshot(self) -> Snapshot:
        """Record the working tree as it is now."""
        return self._index.snapshot()

    def snapshot_of(self, commit: str | None) -> Snapshot:
        """Return a commit as a snapshot. No commit at all is an empty tree."""
        return Snapshot(commit or self.git.text("mktree"))

    def holds(self, snapshot: Snapshot) -> bool:
        """Return whether git still has all the folders of a snapshot."""
        folders = self.git.ask("ls-tree", "-r", "-d", "--name-only", "--end-of-options", snapshot.tree)
        return folders is not None

    def keep_staged(self, snapshot: Snapshot) -> None:
        """Copy the staged files that a snapshot borrows. Once they are unstaged, `git gc` may remove them."""
        repository = self.repository
        if repository is None or repository.git.ask("diff", "--cached", "--quiet") is not None:
            return
        wanted = f"{snapshot.tree}\n"
        head = repository.commit("HEAD")
        if head:
            wanted += f"^{head}^{{tree}}\n"
        pack = self._objects / "pack"
        pack.mkdir(exist_ok=True)
        with suppress(GitFailed):
            options = ("--quiet", "--revs", "--missing=allow-any")
            self.git.bytes("pack-objects", *options, str(pack / "pack"), stdin=wanted.encode())

    def compare(self, before: Snapshot, after: Snapshot) -> Diff:
        """Return what differs. Of what is too large to hold, only its appearing and going count."""
        ignored = {*before.ignored, *after.ignored}
        unwatched = {*before.unwatched, *after.unwatched}
        folders = tuple(name for name in unwatched if name.endswith("/"))
        byproducts = (*before.byproducts, *after.byproducts)
        files = []
        for name, old, new in self._differences(before.tree, after.tree, ""):
            is_out_of_sight = name in unwatched or name.startswith(folders) or _is_among(name, byproducts)
            if not (name in ignored and is_out_of_sight):
                files.append(FileChange(self.from_root(name), old, new, name in ignored))

        for name in sorted(set(after.unwatched) - set(before.unwatched)):
            was_held = any(path.startswith(name) for path in before.ignored)
            if not (was_held or _is_among(name, before.unwatched)):
                files.append(FileChange(self.from_root(name.rstrip("/")), None, UNWATCHED, ignored=True))

        no_longer_unwatched = sorted(set(before.unwatched) - set(after.unwatched))
        if no_longer_unwatched:
            changed = [self.from_top(file.path) for file in files]
            present = (*after.unwatched, *after.ignored, *after.byproducts, *changed)
            for name in no_longer_unwatched:
                if not any(_one_holds_the_other(name, path) for path in present):
                    files.append(FileChange(self.from_root(name.rstrip("/")), UNWATCHED, None, ignored=True))
        return Diff(self, before, after, tuple(files))

    def deleted_byproducts(self, before: Snapshot, after: Snapshot) -> Iterator[FileChange]:
        """Yield the deleted files that a snapshot held although they are named like by-products."""
        if any(map(may_be_data, before.byproducts)):
            for name, old, new in self._differences(before.tree, after.tree, ""):
                if new is None and _is_among(name, before.byproducts):
                    yield FileChange(self.from_root(name), old, None, ignored=True)

    def entries(self, snapshot: Snapshot) -> dict[str, str]:
        """Return every file's entry, by its path."""
        files = self._differences(self.snapshot_of(None).tree, snapshot.tree, "")
        return {self.from_root(name): entry for name, _, entry in files if entry}

    def contents(self, entries: Iterable[str | None]) -> dict[str, bytes]:
        """Return the bytes of many entries, with one call to git. One that git no longer has is left out."""
        wanted = list({entry for entry in entries if entry and entry != UNWATCHED})
        if not wanted:
            return {}
        ids = "".join(f"{entry.split()[1]}\n" for entry in wanted)
        answers = io.BytesIO(self.git.bytes("cat-file", "--batch", stdin=ids.encode()))
        found = {}
        for entry in wanted:
            _, kind, *size = answers.readline().split()
            if kind == b"missing":
                continue
            content = answers.read(int(size[0]))
            answers.readline()
            if kind == b"blob":
                found[entry] = content
        return found

    def merge(self, entry: str | None, change: FileChange) -> str | None:
        """Apply a file's change to another version of it. Return the new entry, or None on a conflict."""
        sides = (entry, change.before, change.after)
        contents = self.contents(sides)
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            paths = []
            for number, side in enumerate(sides):
                if side not in contents:
                    return None
                paths.append(f"{folder}/{number}")
                Path(paths[-1]).write_bytes(contents[side])
            if self.git.ask("merge-file", "--quiet", *paths) is None:
                return None
            merged = self.git.text("hash-object", "-w", "--no-filters", paths[0])
        mode, _ = str(entry).split()
        return f"{mode} {merged}"

    def patch(self, files: Sequence[FileChange], *options: str, reverse: bool = False) -> bytes:
        """Return a patch for `git apply` at the top of the working tree. `options` are `git diff`'s."""
        if not files:
            return b""
        old = self.tree_of({file.path: file.before for file in files})
        new = self.tree_of({file.path: file.after for file in files})
        if reverse:
            old, new = new, old
        return self.git.bytes("diff-tree", "-p", *_PLAIN_DIFF, *options, old, new)

    def readable_patch(self, files: Sequence[FileChange], *options: str) -> str:
        """Return a patch for reading, not applying.

        Renames are paired up. Binary files are only named, and so are ignored ones, which may hold secrets.
        """
        shown = [file for file in files if not file.ignored]
        text = self.patch(shown, "-M", *options).decode(errors="replace")
        for name in (self.from_top(file.path) for file in files if file.ignored):
            text += f"diff --git a/{name} b/{name}\nGit ignores this file, so its change is not shown\n"
        return text

    @cached_property
    def _index(self) -> PrivateIndex:
        return PrivateIndex(
            self.top, self.repository, self._objects, self._scratch / "private", self._keeps_data
        )

    def tree_of(self, entries: Mapping[str, str | None]) -> str:
        """Write a tree of just these files, and return its id."""
        lines = []
        for path, entry in entries.items():
            if entry not in (None, UNWATCHED):
                lines.append(f"{entry}\t{self.from_top(path)}\0")
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            git = self.git.with_index(f"{folder}/index")
            git.bytes("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
            return git.text("write-tree", "--missing-ok")

    def _differences(
        self, before: str, after: str, prefix: str
    ) -> Iterator[tuple[str, str | None, str | None]]:
        """Yield the name and both entries of each file that differs, inside nested repositories too."""
        if before == after:
            return
        fields = self._raw_diff(before, after)
        for header, name in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = header[1:].split()
            if {old_mode, new_mode} <= {NESTED, _ABSENT}:
                old_tree = self.snapshot_of(old_id if old_mode == NESTED else None)
                new_tree = self.snapshot_of(new_id if new_mode == NESTED else None)
                if self.holds(old_tree) and self.holds(new_tree):
                    yield from self._differences(old_tree.tree, new_tree.tree, f"{prefix}{name}/")
                    continue
            yield prefix + name, _entry(old_mode, old_id), _entry(new_mode, new_id)

    def _read_raw_diff(self, before: str, after: str) -> list[str]:
        git = self.git.with_index(str(self._scratch / "no-index"))  # git would read a real one for nothing.
        flags = ("-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
        return git.fields("diff-tree", *flags, before, after)


def _entry(mode: str, id: str) -> str | None:
    return None if mode == _ABSENT else f"{mode} {id}"


def _is_among(name: str, paths: Sequence[str]) -> bool:
    """Return whether a name is one of these files, or lies in one of these folders."""
    return any(name == path or (path.endswith("/") and name.startswith(path)) for path in paths)


def _one_holds_the_other(one: str, other: str) -> bool:
    one, other = f"{one.rstrip('/')}/", f"{other.rstrip('/')}/"
    return one.startswith(other) or other.startswith(one)


def _is_the_projects(file: FileChange) -> bool:
    """Return whether a changed file is more than what an agent keeps for itself where git ignores it."""
    return not (file.ignored and (file.before is None or re.search(_AGENTS_OWN, file.path)))


def watch_for_writes(workspace: Workspace, role: str, also: Sequence[Path] = ()) -> Callable[[], None]:
    """Return a function that raises if the tree, or any of the files in `also`, has changed since now.

    It catches an agent that was only meant to read.
    """
    before = workspace.snapshot()
    contents = {path: read_if_present(path) for path in also}

    def require_unchanged() -> None:
        changed = workspace.compare(before, workspace.snapshot()).only(_is_the_projects).paths
        if not changed:
            changed = [str(path) for path, data in contents.items() if read_if_present(path) != data]
        if changed:
            raise CouldNotRun(
                f"the {role} may only read, and it changed {listing(changed)}, so its reply is void; "
                "look at those changes, and use a command that leaves files alone"
            )

    return require_unchanged
