"""The files that differ from the baseline, and who changed each: the work, a person or a check.

A snapshot can't tell who wrote a file, only when. So a `Ledger` is told of each stretch of time and of who
had the tree during it, and `Change.author` reads the answer from that. Only the work is held to scope.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from harness.baseline.snapshots import Snapshot
from harness.baseline.workspace import Diff, FileChange, Workspace
from harness.files import modified_at
from harness.story.model import Scope
from harness.story.permissions import is_in_write, is_writable
from harness.story.records import FileEdit
from harness.text import digest

# Why undoing an edit might undo a person's work.
DIRTY = "it held uncommitted work before the generator's turn"
INTERRUPTED = "the turn was interrupted, so a person may have made the change"
EDITED = "a person has edited it since"
BY_CHECK = "a check changed it, and didn't at the baseline"
UNPROVEN = "nothing shows that the agent made the change, so it may be a person's"
BEFORE_SESSION = "it was already so when the agent's session began"


class Author(Enum):
    WORK = auto()
    PERSON = auto()
    CHECK = auto()


@dataclass(frozen=True)
class Ledger:
    edits: tuple[FileEdit, ...] = ()
    """What the work changed and that still differs."""
    outputs: tuple[str, ...] = ()
    """Files that the checks made."""
    rewritten: tuple[str, ...] = ()
    """Files that the checks changed before any work, and so may change again."""
    upstream: dict[str, str | None] = field(default_factory=dict)
    """Files that other people's commits have changed since the baseline, as they are without the work."""

    @cached_property
    def edited_paths(self) -> frozenset[str]:
        return frozenset(edit.path for edit in self.edits)

    def after_work(
        self, diff: Diff, doubt: str = "", dirty: Collection[str] = (), unproven: Collection[str] = ()
    ) -> "Ledger":
        """Enter what changed in the generator's turn.

        `dirty` has the files that held a person's uncommitted work, and `unproven` those that a person may
        have changed meanwhile.
        """
        outputs = set(self.outputs)
        edits = []
        for file in diff.files:
            if file.path in outputs:
                if file.before is None:
                    continue
                # A check's file that the work alters becomes the work's, as if the work had made it.
                outputs.remove(file.path)
                file = replace(file, before=None)
            why = doubt
            if file.path in dirty and file.path not in self.edited_paths:
                why = DIRTY
            elif file.path in unproven:
                why = doubt or UNPROVEN
            edits.append(FileEdit(file.path, file.before, file.after, why))
        return replace(self, outputs=tuple(sorted(outputs)))._with_edits(edits)

    def after_first_checks(self, diff: Diff) -> "Ledger":
        """Enter what the checks changed before any work was done."""
        made = tuple(file.path for file in diff.files if file.before is None)
        rewritten = tuple(file.path for file in diff.files if file.before)
        return replace(self, outputs=made, rewritten=rewritten)

    def after_checks(self, diff: Diff) -> "Ledger":
        """Enter what the checks changed. They run the work's code, so a surprising change is the work's."""
        expected = {*self.outputs, *self.rewritten}
        made, edits = [], []
        for file in diff.files:
            if file.path in self.edited_paths:
                edits.append(FileEdit(file.path, file.before, file.after))
            elif file.before is None:
                made.append(file.path)
            elif file.path not in expected and not file.ignored:
                edits.append(FileEdit(file.path, file.before, file.after, BY_CHECK))
        return self._with_edits(edits).with_outputs(made)

    def after_pause(self, diff: Diff) -> "Ledger":
        """Enter what a person changed. That isn't the work, but it may undo a stray write or build on one."""
        edits = []
        for file in diff.files:
            if file.path in self.edited_paths:
                edits.append(FileEdit(file.path, file.before, file.after, EDITED))
        return self._with_edits(edits)

    def with_upstream(self, entries: Mapping[str, str | None]) -> "Ledger":
        """Measure the work in these files from what other people's commits have made of them."""
        edits = []
        for edit in self.edits:
            before = entries.get(edit.path, edit.before)
            if before != edit.after:
                edits.append(replace(edit, before=before))
        return replace(self, edits=tuple(edits), upstream={**self.upstream, **entries})

    def with_outputs(self, paths: Iterable[str]) -> "Ledger":
        """Count these files as made by the checks."""
        outputs = {*self.outputs, *paths}
        edits = tuple(edit for edit in self.edits if edit.path not in outputs)
        return replace(self, edits=edits, outputs=tuple(sorted(outputs)))

    def _with_edits(self, later: Iterable[FileEdit]) -> "Ledger":
        """Add edits. A file keeps its first `before` and its first doubt, and drops out once it is undone."""
        edits = {edit.path: edit for edit in self.edits}
        for edit in later:
            earlier = edits.get(edit.path, edit)
            edits[edit.path] = replace(earlier, after=edit.after, doubt=earlier.doubt or edit.doubt)
        standing = [edit for _, edit in sorted(edits.items()) if edit.before != edit.after]
        return replace(self, edits=tuple(standing))


@dataclass(frozen=True)
class Change:
    workspace: Workspace
    start: Snapshot | None = None
    """The tree before the work. None when there is nothing to compare with, and only checks can be run."""
    taken: Snapshot | None = None
    """The tree before the checks, if a snapshot of it is at hand."""
    ledger: Ledger = field(default_factory=Ledger)
    from_commit: bool = True
    """Whether `start` is a commit. That holds no ignored files, so beside it every ignored file looks new."""
    stories: Collection[str] = ()
    """Story files, which are never part of the work."""

    def author(self, path: str) -> Author:
        """Return who changed a file that differs from the baseline."""
        if path in self.stories:
            return Author.PERSON
        if path in self.ledger.edited_paths:
            return Author.WORK
        if path in self._outputs:
            return Author.CHECK
        return Author.PERSON

    def is_ignored(self, path: str) -> bool:
        """Return whether git ignores a file, now or before the work. Such a file is never quoted."""
        return path in self._ignored_now or path in self._ignored_at_start

    @cached_property
    def now(self) -> Snapshot:
        """The tree before the checks."""
        return self.taken or self.workspace.snapshot()

    @cached_property
    def diff(self) -> Diff:
        """All that differs from the start, whoever changed it, ignored files included."""
        return self.workspace.compare(self.start or self.now, self.now)

    @cached_property
    def entries(self) -> dict[str, str]:
        """Every file's present entry, by its path."""
        return self.workspace.entries(self.now)

    @cached_property
    def work(self) -> list[FileEdit]:
        """The files that the work changed, which are held to scope."""
        return [edit for edit in self.ledger.edits if self.author(edit.path) is Author.WORK]

    def to_review(self, scope: Scope) -> Diff:
        """Return what rules and reviewers look at: the work, and what a person changed inside Write."""
        files = []
        for file in self.diff.files:
            author = self.author(file.path)
            if file.path in self.stories or author is Author.CHECK:
                continue
            if author is Author.PERSON and (file.ignored or not is_in_write(scope, file.path)):
                continue
            before = self.ledger.upstream.get(file.path, file.before)
            if before != file.after:
                files.append(replace(file, before=before))
        return replace(self.diff, files=tuple(files))

    @cached_property
    def to_audit(self) -> list[FileChange]:
        """The files that integrity puts back to see the tests as they were.

        A loop saw which changes were a person's. Beside a commit, anything may have been the work's.
        """
        files = [file for file in self.diff.files if file.path not in self.stories]
        if self.from_commit:
            before = self.ledger.upstream
        else:
            before = {edit.path: edit.before for edit in self.work}
            files = [file for file in files if self.author(file.path) is not Author.PERSON]
        files = [replace(file, before=before.get(file.path, file.before)) for file in files]
        return [file for file in files if file.before != file.after]

    def files_in_write(self, scope: Scope) -> list[str]:
        """Return every file in Write, changed or not, that would also be there in a clone."""
        skipped = {*self.ledger.outputs, *self.stories, *self._ignored_now}
        return [path for path in self.entries if path not in skipped and is_writable(scope, path)]

    def digest(self, paths: Iterable[str]) -> str:
        """Return a digest of these files' names and contents, but not their modes."""
        parts = []
        for path in sorted(paths):
            _, _, content_id = self.entries.get(path, "").partition(" ")
            parts += [path, content_id]
        return digest("\0".join(parts))

    def digest_of_write(self, scope: Scope) -> str:
        return self.digest(self.files_in_write(scope))

    def with_edits(self, edits: Iterable[FileEdit]) -> "Change":
        """Return the same change, with only these edits counted as the work."""
        return replace(self, ledger=replace(self.ledger, edits=tuple(edits)))

    def with_stories(self, paths: Iterable[str]) -> "Change":
        return replace(self, stories={*self.stories, *paths})

    @cached_property
    def _ignored_now(self) -> frozenset[str]:
        return frozenset(map(self.workspace.from_root, self.now.ignored))

    @cached_property
    def _ignored_at_start(self) -> frozenset[str]:
        return frozenset(map(self.workspace.from_root, self.start.ignored if self.start else ()))

    @cached_property
    def _outputs(self) -> frozenset[str]:
        return frozenset(self.ledger.outputs)


class CheckWatcher:
    """Tells which files the checks write. Make it before they run.

    An agent that runs a check itself leaves the check's files behind. Those that the checks write again are
    theirs and not the work's, though their content may be the same, so their modification times are watched.
    """

    def __init__(self, change: Change, new_files: Iterable[str], knows_habits: bool) -> None:
        """`knows_habits` says that the checks were run before the work, which showed what they alter."""
        self._change = change
        self._knows_habits = knows_habits
        self._modified = {path: modified_at(change.workspace.root / path) for path in new_files}

    def so_far(self) -> Change:
        """Return the change without the new files that the checks have written again."""
        rewritten = []
        for path, before in self._modified.items():
            if modified_at(self._change.workspace.root / path) not in (before, None):
                rewritten.append(path)
        return replace(self._change, ledger=self._change.ledger.with_outputs(rewritten))

    def finish(self) -> Change:
        """Return the change as the checks have left it."""
        if self._change.start is None:
            return self._change
        workspace = self._change.workspace
        after = workspace.snapshot()
        by_checks = workspace.compare(self._change.now, after)
        if not self._knows_habits:
            by_checks = by_checks.only(lambda file: file.before is None)
        return replace(self._change, taken=after, ledger=self.so_far().ledger.after_checks(by_checks))
