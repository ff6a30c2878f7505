"""What the tool must know of a story format: how it is read, written back to, and marked complete.

What deals with records is imported where it is used, since reading a story needs none of it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.errors import Problem
from harness.story.document import Document, Section, Span
from harness.story.model import LeftOut, Story

if TYPE_CHECKING:
    from harness.results import Result
    from harness.story.records import LoopEntry, LoopRecord
    from harness.story.rulings import Ruling


class StoryFormat:
    """One way of writing a story.

    A subclass gives `name` and `read`. The rest suits any Markdown file to which sections can be added.
    """

    name: str
    """As `Story.dialect` and JSON have it."""
    is_native = False
    """Whether it is one of enso's own, so that a file in it is a story wherever it lies."""
    has_lifecycle = False
    """Whether the story names its own state, which a person moves on with `enso decide`."""
    stays_in_place = False
    """Whether `done` leaves its file where it is. One with sources always stays."""
    how_to_list_write = "pass `--write GLOB`"
    """The advice for a story that has no Write list."""

    # Reading

    def read(self, document: Document) -> Story | None:
        """Return the story, or None if the document is in another format. It does no I/O."""
        raise NotImplementedError

    def state(self, document: Document) -> str | None:
        """Return the story's place in its lifecycle, if the format has one."""
        return None

    def rulings(self, document: Document) -> list[Ruling]:
        """Return people's rulings, in order."""
        from harness.story.rulings import read_arbiter_rulings

        return read_arbiter_rulings(document)

    def left_out(self, story: Story) -> list[LeftOut]:
        """Return the sections and the tasks that gave nothing."""
        from harness.story.formats.plan.left_out import left_out_of  # Only `explain` asks.

        return left_out_of(story)

    def problems_for_run(self, story: Story) -> list[Problem]:
        """Return this format's own reasons not to run a story."""
        return []

    # What a generator may not edit

    def contract_spans(self, story: Story) -> list[Span]:
        """Return the lines that hold the contract."""
        return list(story.contract)

    def contract_values(self, story: Story) -> list[str]:
        """Return the parts of the contract that `Story.contract` has no lines for."""
        if not story.document.sources:
            return []
        values = [story.goal]
        for requirement in story.requirements:
            values.append(f"{requirement.id}: {requirement.text}")
        for name, check in story.checks.items():
            values.append(f"{name}: {check.text}")
        return values

    def record_sections(self, document: Document) -> list[Section]:
        """Return the sections that the tool and people write as the work goes on."""
        return list(document.records)

    # Writing back

    def with_turn_begun(self, document: Document, record: LoopRecord, time: str) -> Document:
        """Record that the generator is about to take a turn."""
        from harness.story import loop_sections

        return loop_sections.with_loop_state(document, record)

    def with_entry(self, story: Story, entry: LoopEntry, time: str) -> Document:
        """Record a verdict or a pause."""
        from harness.story import loop_sections

        return loop_sections.with_entry(story, entry)

    def with_ruling(self, document: Document, ruling: Ruling) -> Document:
        """Record a person's ruling."""
        from harness.story import loop_sections

        return loop_sections.with_ruling(document, ruling)

    def with_loop_retired(self, document: Document) -> Document:
        """Set an earlier loop's record aside, so that a new loop can begin."""
        from harness.story import loop_sections

        return loop_sections.with_loop_retired(document)

    # Completing

    def require_completable(self, document: Document) -> None:
        """Raise InputError if the story can't be marked complete as it stands."""

    def marked_complete(self, story: Story, result: Result, time: str) -> Document:
        """Mark an accepted story complete. Unless it keeps its place, `done` also moves its file."""
        from harness.story import loop_sections

        document = loop_sections.with_ticks(story, result)
        if self.keeps_its_place(story):
            return loop_sections.with_completion(document, time)
        return document

    def keeps_its_place(self, story: Story) -> bool:
        """Return whether `done` leaves the story's file where it is."""
        return self.has_lifecycle or self.stays_in_place or bool(story.document.sources)
