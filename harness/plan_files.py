"""Read a story from disk, and find the files of a plan that is a folder or can't hold a loop's records.

Such a plan has a companion: a Markdown file beside it for those records. The companion is the story's file,
whether or not it exists yet, and the plan's own files are that document's `sources`.
"""

import os
from collections.abc import Callable
from pathlib import Path

from harness.files import name_within, read_input
from harness.story.document import MAX_STORY_BYTES, Document
from harness.story.formats import read_story
from harness.story.model import Story

_IN_A_FOLDER = "enso.md"
_BESIDE_A_FILE = ".enso.md"
_NOT_MARKDOWN = (".json", ".feature")
_SPECS = ("requirements.md", "bugfix.md", "spec.md", "proposal.md")
_MEMBERS = (*_SPECS, "specs/**/spec.md", "tasks.md")
_COMPANIONS_TEXT = b"# Records\n\nenso keeps its loop's records here, for the plan beside this file.\n"


def read_story_file(path: Path) -> Story:
    """Read the story at a path, with its sources if it has any."""
    path = records_path(path)
    return read_story(read_document(path, name_within(plan_path(path), Path.cwd())))


def records_path(path: Path) -> Path:
    """Return the file that holds a story's records: its companion, or else the story itself."""
    if is_feature_folder(path):
        return path / _IN_A_FOLDER
    is_a_delta = path.name == "spec.md" and "openspec" in path.absolute().parts  # It is merged into a spec.
    if path.suffix.lower() in _NOT_MARKDOWN or is_a_delta:
        return path.with_name(path.name + _BESIDE_A_FILE)
    return path


def plan_path(path: Path) -> Path:
    """Return what a person names: the plan that a companion stands for, or else the story itself."""
    if path.name == _IN_A_FOLDER and is_feature_folder(path.parent):
        return path.parent
    plan = path.with_name(path.name.removesuffix(_BESIDE_A_FILE) or path.name)
    return plan if plan != path and records_path(plan) == path else path


def is_feature_folder(path: Path) -> bool:
    """Return whether a folder holds one feature's spec and tasks, rather than several stories."""
    if not os.path.isdir(path) or path.name in ("stories", "completed"):  # noqa: PTH112 (any name is safe)
        return False
    return any((path / name).is_file() for name in _SPECS) and not any(path.glob("STORY-*.md"))


def read_document(path: Path, name: str) -> Document:
    """Read the file at `records_path`, with its sources. `name` is how `plan_path` is shown."""
    plan = plan_path(path)
    if plan.is_dir() and plan != path:
        members = _members_of(plan)
    elif plan != path:
        return Document(records_in(path, name), name, (Document(_read(plan, name), plan.name),))
    elif path.name == "tasks.md" and is_feature_folder(path.parent):
        members = [member for member in _members_of(path.parent) if member != path]
    else:
        members = []
    sources = []
    for member in members:
        sources.append(Document(_read(member, str(member)), member.relative_to(path.parent).as_posix()))
    return Document(records_in(path, name), name, tuple(sources))


def records_in(path: Path, name: str) -> bytes:
    """Return a story file's bytes. A companion that doesn't exist yet has only its opening."""
    if not os.path.lexists(path) and plan_path(path) != path:
        return _COMPANIONS_TEXT
    return _read(path, name)


def with_sources_from(read: Callable[[str], bytes | None], document: Document) -> Document:
    """Return a document with another version of its sources. `read` takes their names."""
    sources = [Document(read(source.name) or b"", source.name) for source in document.sources]
    return Document(document.data, document.name, tuple(sources))


def _members_of(folder: Path) -> list[Path]:
    members = []
    for pattern in _MEMBERS:
        members += sorted(filter(Path.is_file, folder.glob(pattern)))
    return members


def _read(path: Path, name: str) -> bytes:
    return read_input(path, name, MAX_STORY_BYTES)
