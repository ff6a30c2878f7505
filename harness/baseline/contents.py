"""The content of the changed files before and after the work, and overlays that put either in a copy."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from harness.baseline.change import DIRTY, Change
from harness.baseline.snapshots import NESTED, PLAIN, Snapshot
from harness.baseline.workspace import UNWATCHED, FileChange
from harness.files import read_by_exact_name


@dataclass(frozen=True)
class Content:
    data: bytes
    mode: str = PLAIN
    """As git has it."""


Overlay = dict[str, Content | None]
"""Files to put in place of a project's own, by their paths from its root. None removes one."""


class ChangedContents:
    """Some of a change's files, read from git when they are first wanted."""

    def __init__(self, change: Change, files: Iterable[FileChange]) -> None:
        self.change = change
        self.root = change.workspace.root
        self.files = [file for file in files if file.path not in change.stories and _has_content(file)]
        self._by_path = {file.path: file for file in self.files}
        self.paths = list(self._by_path)
        self._contents: dict[str, bytes] = {}

    def load(self, paths: Iterable[str]) -> None:
        """Fetch many files' content with one call to git."""
        entries = set()
        for file in self._changed(paths):
            entries.update([file.before, file.after])
        self._contents |= self.change.workspace.contents(entries - self._contents.keys())

    def old(self, path: str) -> bytes | None:
        """Return any file as it was before the work."""
        if path not in self._by_path:
            return self.on_disk(path)
        return self._content(path, self._by_path[path].before)

    def new(self, path: str) -> bytes | None:
        """Return any file as the work left it."""
        if path not in self._by_path:
            return self.on_disk(path)
        return self._content(path, self._by_path[path].after)

    def on_disk(self, path: str) -> bytes | None:
        with suppress(ValueError):  # A word of a command may be no path at all.
            return read_by_exact_name(self.root / path)
        return None

    def is_new(self, path: str) -> bool:
        return path in self._by_path and self._by_path[path].before is None

    def undone(self, paths: Iterable[str]) -> Overlay:
        """Return the overlay that puts these files back as they were."""
        files = self._changed(paths)
        self.load(file.path for file in files)
        overlay: Overlay = {}
        for file in files:
            if file.before is None:
                overlay[file.path] = None
            elif file.before in self._contents:  # It may have been on another machine.
                mode, _ = file.before.split()
                overlay[file.path] = Content(self._contents[file.before], mode)
        return overlay

    def altered(self, path: str, data: bytes | None) -> Overlay:
        """Return the overlay that gives a file this content. It is empty if the file has it already."""
        if data == self.new(path):
            return {}
        return {path: None if data is None else Content(data)}

    def may_be_a_persons(self, paths: Iterable[str]) -> bool:
        """Return whether a person, rather than the generator, may have made the change to any of these."""
        wanted = set(paths)
        return any(edit.path in wanted and edit.doubt not in ("", DIRTY) for edit in self.change.ledger.edits)

    @cached_property
    def lasting(self) -> list[str]:
        """The files that git knew before the work, and that are still there."""
        return [
            path for path in self.change.entries if not (self.change.is_ignored(path) or self.is_new(path))
        ]

    def _changed(self, paths: Iterable[str]) -> list[FileChange]:
        return [self._by_path[path] for path in paths if path in self._by_path]

    def _content(self, path: str, entry: str | None) -> bytes | None:
        if entry is None:
            return None
        if entry not in self._contents:
            self.load([path])
        return self._contents.get(entry)


def undoing_later_writes(
    change: Change, later: Snapshot, wanted: Callable[[FileChange], bool] = lambda file: True
) -> Overlay:
    """Return the overlay that undoes the wanted writes from the checks' start until a later snapshot."""
    written = ChangedContents(change, change.workspace.compare(change.now, later).only(wanted).files)
    return written.undone(written.paths)


def _has_content(file: FileChange) -> bool:
    """Return whether git holds both versions as files, and not as a nested repository or as too large."""
    return not any(entry and entry.startswith((UNWATCHED, NESTED)) for entry in (file.before, file.after))
