"""One call of a story's loop: what was asked of it, and what its steps have at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.baseline.change import Change
from harness.baseline.workspace import Workspace
from harness.checks.held_out import HeldOut
from harness.loop.state import LoopJournal, LoopState
from harness.policy import Policy
from harness.project import Project
from harness.story.document import Document
from harness.story.formats import format_of
from harness.story_file import StoryFile
from harness.text import digest


@dataclass(frozen=True)
class RunOptions:
    """What the person asked for."""

    flags: Mapping[str, Any] = field(default_factory=dict)
    root: Path | None = None
    write: tuple[str, ...] = ()
    restart: bool = False
    auto_revise: bool = False
    holdout: Path | None = None
    origin: StoryFile | None = None
    """The story in the user's own checkout, when it is run in a worktree that the tool made."""


@dataclass
class LoopCall:
    file: StoryFile
    """With the story as it was last read or written."""
    options: RunOptions
    project: Project
    workspace: Workspace
    journal: LoopJournal
    held_out: HeldOut | None = None

    @property
    def has_reviewer(self) -> bool:
        return self.project.settings.reviewer.is_set

    @property
    def has_tree_to_itself(self) -> bool:
        """Whether it runs in a worktree that the tool made, where no person is at work."""
        return self.options.origin is not None

    @property
    def generator_digest(self) -> str:
        """What tells one generator from another, without a command that may hold a secret. Empty for none."""
        generator = self.project.settings.generator
        if not generator.is_set:
            return ""
        return digest(repr((generator.command, generator.model, generator.args)))[:12]

    @property
    def policy(self) -> Policy:
        return Policy(instructs_an_agent=True, commits_the_work=self.has_tree_to_itself)

    @property
    def has_lifecycle(self) -> bool:
        """Whether a person moves the story on after each evaluation, as with enso.story/v1."""
        return format_of(self.file.story).has_lifecycle

    @property
    def typed(self) -> str:
        """The story's path as the person would type it."""
        return (self.options.origin or self.file).typed

    def reread(self) -> None:
        self.file = self.file.reread()

    def write(self, document: Document) -> None:
        self.file = self.file.save(document)

    def change(self, state: LoopState) -> Change:
        return Change(
            self.workspace, state.start, state.seen, state.ledger, state.from_commit, self.file.names
        )

    def next_logs(self, state: LoopState) -> Path:
        """Return the log folder of the iteration that is under way."""
        return self.journal.folder / f"iteration-{state.record.iteration + 1}"
