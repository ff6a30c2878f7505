"""The criteria that a person had `enso sharpen` rewrite, which count as part of the agreed contract.

They are recorded on the person's machine. In the story, an agent's edit could claim to be one.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from harness import stored
from harness.store import load, save, state_folder
from harness.story.model import Criterion, Story
from harness.story.rulings import fingerprint
from harness.text import digest


def remember_sharpened(home: Path, before: Story, after: Story, ids: Iterable[str]) -> None:
    marks = _marks(home)
    for id in ids:
        marks.add(_mark(before, before.checks[id], after.checks[id]))
    save(_file(home), stored.Sharpenings(tuple(sorted(marks))))


def with_sharpened(home: Path, base: Story, story: Story) -> tuple[Story, list[str]]:
    """Return the base's contract with the criteria that a person sharpened since, and their ids."""
    marks = _marks(home)
    if not marks:
        return base, []
    criteria, ids = [], []
    for criterion in base.criteria:
        candidates = story.checks if criterion.needs_judging else {}
        for id, new in candidates.items():
            if _mark(base, criterion, new) in marks:
                criterion = replace(new, id=criterion.id)
                ids.append(id)
                break
        criteria.append(criterion)
    return replace(base, criteria=tuple(criteria)), ids


def _mark(story: Story, old: Criterion, new: Criterion) -> str:
    """Return a digest of one rewrite."""
    both = []
    for criterion in (old, new):
        steps = [(step.script, str(step.condition)) for step in criterion.steps]
        both.append((fingerprint(criterion), steps))
    return digest(repr((story.id, both)))


def _marks(home: Path) -> set[str]:
    record = load(_file(home), stored.Sharpenings)
    return set(record.marks) if record else set()


def _file(home: Path) -> Path:
    """Return the record's path. It is the project's, so that it outlasts a story's move to completed/."""
    return state_folder(home) / "sharpened.json"
