"""Load a project's map, its convention docs and its identity doc, and choose those that apply to a story.

Every byte comes through a reader, so the same code serves the disk, a commit and a frozen copy.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.config import Reader
from harness.conventions.model import ALWAYS, Doc
from harness.conventions.overlap import can_overlap
from harness.text import encoding_of, listing

MAP = "CONVENTIONS_MAP.md"
_SKILL_FOLDER = "skills/generator-evaluator-loop/references"
MAP_PATHS = (MAP, f"docs/{_SKILL_FOLDER}/{MAP}", f"{_SKILL_FOLDER}/{MAP}")
_IDENTITY_PATHS = ("SOUL.md", "docs/core/SOUL.md", "docs/reference/PRINCIPLES.md")

# A line that may be the heading of a section 10: after `#` marks, or above an underline.
_SECTION_TEN = r"(?im)^\W{0,3}#[#*_`§ \t]*(?:section +)?10\b|^[*_`§ ]*(?:section +)?10\b.*\n {0,3}[=-]+ *$"


@dataclass(frozen=True)
class Conventions:
    """All of a project's convention docs, with notes on any that the map names in vain."""

    docs: tuple[Doc, ...] = ()
    notes: tuple[str, ...] = ()

    def docs_for(self, write: Sequence[str], changed: Sequence[str]) -> tuple[Doc, ...]:
        """Return the docs whose rows match a changed file, or could match one that the Write list allows."""
        return tuple(doc for doc in self.docs if _applies(doc, write, changed))


def load_conventions(read: Reader) -> Conventions:
    """Read the map and the docs. Raise one InputError with every problem in them."""
    map_file = _find_map(read)
    identity = _find_identity_doc(read)
    notes = []
    if map_file is None:
        notes.append(f"there is no {MAP}, so no convention docs are mapped; `enso init` writes one")
    if map_file is None and identity is None:
        return Conventions(notes=tuple(notes))

    from harness.conventions.docs import DocCollector  # markdown-it is slow to import

    collector = DocCollector(read, _IDENTITY_PATHS)
    if identity:
        collector.add_identity_doc(*identity)
    if map_file:
        collector.add_map(*map_file)
    return Conventions(collector.docs(), (*notes, *collector.notes))


def unreviewed_notes(docs: Sequence[Doc]) -> list[str]:
    """Return the notes to give when there is no reviewer: one for each file that has prose with no rule."""
    titles_by_path: dict[str, list[str]] = {}
    for doc in docs:
        for passage in doc.passages:
            if passage.needs_review:
                titles_by_path.setdefault(doc.path, []).append(passage.title)
    notes = []
    for path, titles in titles_by_path.items():
        sections = listing(dict.fromkeys(titles))
        notes.append(f"{path}: prose with no rule was not reviewed, as there is no reviewer ({sections})")
    return notes


def _find_map(read: Reader) -> tuple[str, bytes] | None:
    """Return the path and the content of the map."""
    for path in MAP_PATHS:
        data = read(path)
        if data is not None:
            return path, data
    return None


def _find_identity_doc(read: Reader) -> tuple[str, str] | None:
    """Return the path and the section of what may be the identity doc, without parsing any Markdown."""
    for path in _IDENTITY_PATHS:
        if read(path) is not None:
            return path, ""
    data = read("AGENTS.md")
    if data is None:
        return None
    _, codec = encoding_of(data)
    text = re.sub(r"\r\n?", "\n", data.decode(codec, "replace"))
    if "10" in text and re.search(_SECTION_TEN, text):
        return "AGENTS.md", "§10"
    return None


def _applies(doc: Doc, write: Sequence[str], changed: Sequence[str]) -> bool:
    if doc.is_identity or ALWAYS in doc.patterns or any(map(doc.covers, changed)):
        return True
    for write_path in write:
        for pattern in doc.patterns:
            if can_overlap(write_path, pattern):
                return True
    return False
