"""The work that an evaluation looks at: where it started, where it stands, and whose each change is."""

from collections.abc import Collection, Iterable
from dataclasses import field
from functools import cached_property

from harness.immutable import immutable
from harness.stories.model import Scope
from harness.text import digest
from harness.workspace.ledger import Ledger
from harness.workspace.scope import is_written
from harness.workspace.snapshots import Snapshot
from harness.workspace.workspace import Change, Workspace


@immutable
class Work:
    workspace: Workspace
    start: Snapshot | None = None
    """None when there is nothing to compare with, and only the checks can be run."""
    taken: Snapshot | None = None
    """The tree before the checks, if a snapshot of it is at hand."""
    ledger: Ledger = field(default_factory=Ledger)
    from_commit: bool = True
    """A commit holds no ignored files, so beside one every ignored file looks new."""
    stories: Collection[str] = ()
    """Story files, which are never part of the work."""

    @cached_property
    def now(self) -> Snapshot:
        return self.taken or self.workspace.snapshot()

    @cached_property
    def everything(self) -> Change:
        """All that differs from the start, whoever changed it, ignored files included."""
        return self.workspace.compare(self.start or self.now, self.now)

    @cached_property
    def entries(self) -> dict[str, str]:
        return self.workspace.entries(self.now)

    def change(self, scope: Scope) -> Change:
        """What there is to review: what the work changed, and what a person changed inside Write."""
        touched, skipped = {each.path for each in self.ledger.touches}, {*self.ledger.outputs, *self.stories}
        return self.everything.only(
            lambda each: (
                each.path not in skipped
                and (each.path in touched or (not each.ignored and is_written(scope, each.path)))
            )
        )

    def written(self, scope: Scope) -> list[str]:
        """Every file in Write, changed or not, that would also be there in a clone."""
        skipped = {*self.ledger.outputs, *self.stories, *map(self.workspace.from_root, self.now.ignored)}
        return [
            path
            for path in self.entries
            if path not in skipped and (is_written(scope, path) or not scope.write)
        ]

    def digest(self, paths: Iterable[str]) -> str:
        """Of these files' names and contents."""
        return digest("\0".join(f"{path}\0{self.entries.get(path, '')[7:]}" for path in sorted(paths)))
