"""Find stories, open one together with the place where its work happens, and say why it can't be run."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness.config import Reader, find_root, on_disk
from harness.errors import InputError, Problem
from harness.files import name_within, read_if_present, relative_name, write_atomically
from harness.git import Repository
from harness.locks import locked
from harness.plan_files import (
    is_feature_folder,
    plan_path,
    read_story_file,
    records_in,
    records_path,
    with_sources_from,
)
from harness.store import state_folder
from harness.story.document import Document
from harness.story.formats import format_of, read_story
from harness.story.identity import has_story_name, is_in_completed
from harness.story.model import Scope, Story
from harness.story.records import read_record

STORIES = "docs/stories"
COMPLETED = "docs/reference/completed"

_STAND_IN = "the change"
_STAND_IN_TEXT = b"# The change\n"


@dataclass(frozen=True)
class StoryFile:
    """A story as it was last read, and where it lies."""

    path: Path
    story: Story
    home: Path
    """The project root: where the story's settings are."""
    root: Path
    """Where checks and agents run, and scope paths start: the story's worktree, or else `home`."""
    write: tuple[str, ...] = ()
    """From `--write`, for a plan that lists none."""

    @cached_property
    def repository(self) -> Repository | None:
        return Repository.around(self.root)

    @property
    def top(self) -> Path:
        """The top of the working tree."""
        return self.repository.top if self.repository else self.root

    @property
    def is_stand_in(self) -> bool:
        """Whether it stands for a change that has no story. There is then no such file."""
        return self.path.name == _STAND_IN

    @cached_property
    def scope(self) -> Scope:
        """The story's scope, with `--write` applied and absolute paths made relative."""
        patterns = self.story.scope.write or self.write
        write = tuple(pattern.removeprefix(f"{self.root}/") for pattern in patterns)
        return replace(self.story.scope, write=write)

    @cached_property
    def label(self) -> str:
        """The story's path in results and records."""
        return name_within(plan_path(self.path), self.home)

    @property
    def for_agents(self) -> str:
        """The story's path from where agents run."""
        return name_within(plan_path(self.path), self.root)

    @property
    def typed(self) -> str:
        """The story's path as a person would type it here."""
        name = self.story.name
        if name.startswith("-"):
            name = f"./{name}"
        return shlex.quote(name)

    @cached_property
    def names(self) -> frozenset[str]:
        """The story's path from the root, that of the file which it links to, and those of its sources."""
        paths = [self.path, Path(os.path.realpath(self.path)), *self.source_paths]
        return frozenset(relative_name(path, self.root) for path in paths)

    @property
    def source_paths(self) -> list[Path]:
        return [self.path.parent / source.name for source in self.story.document.sources]

    @cached_property
    def state(self) -> Path:
        """The story's state folder."""
        return state_folder(self.path)

    def read(self, name: str) -> bytes | None:
        """Read a settings file or a convention doc, from the story's own project before its worktree."""
        data = read_if_present(self.home / name)
        if data is None and self.root != self.home:
            return read_if_present(self.root / name)
        return data

    def reader_at(self, commit: str | None) -> Reader:
        """Return a reader of the root's files as a commit has them."""
        repository = self.repository
        if repository is None or commit is None:
            return lambda name: None
        return repository.reader_at(commit, self.root)

    def gaps_for_run(self) -> list[Problem]:
        """Return every reason for which `run` refuses the story."""
        story, story_format = self.story, format_of(self.story)
        gaps = gaps_for_verify(story)
        needs_write = self.scope.write or story_format.is_native
        if needs_write and all(pattern.startswith(("~", "/")) for pattern in self.scope.write):
            message = f"no Write path lies in the project; {story_format.how_to_list_write}"
            gaps.append(Problem(message, story.name, self.scope.line or 1))
        if is_in_completed(self.path):
            message = (
                "the story is in `completed/`; move it back to docs/stories/ to run it, or use `enso verify`"
            )
            gaps.append(Problem(message, story.name, 1))
        return [*gaps, *story_format.problems_for_run(story), *place_gaps(story, self.home)]

    def lock(self) -> AbstractContextManager[None]:
        return lock_tree(self.top)

    def reread(self) -> "StoryFile":
        """Return the file with its story as it is now. Its sources stay as they were read."""
        name = self.story.name
        return self.holding(Document(records_in(self.path, name), name, self.story.document.sources))

    def with_sources_at(self, commit: str | None = None) -> Story | None:
        """Return the story with its sources as a commit has them, or the disk. None if it can't be read."""
        read = self.reader_at(commit) if commit else on_disk(self.root)
        folder = relative_name(self.path.parent, self.root)
        with suppress(InputError):
            return read_story(with_sources_from(lambda name: read(f"{folder}/{name}"), self.story.document))
        return None

    def save(self, document: Document) -> "StoryFile":
        """Write a new version of the story, and return the file with it."""
        if document.data != read_if_present(self.path):
            write_atomically(self.path, document.data)
        return self.holding(document)

    def holding(self, document: Document) -> "StoryFile":
        """Return the same file with another version of its story. Nothing is written."""
        if document.data == self.story.document.data:
            return self
        return replace(self, story=read_story(document))


def open_story(path: Path, root: Path | None = None, write: Sequence[str] = ()) -> StoryFile:
    """Read a story and find its project. `root` and `write` are the flags of the same names."""
    path = absolute(path)
    story = read_story_file(path)
    home = root.resolve() if root else find_root(path.parent)
    return StoryFile(path, story, home, worktree_of(story, home) or home, tuple(write))


def stand_in_story(root: Path, write: Sequence[str] = ()) -> StoryFile:
    """Return a story that asks for nothing, for work in a project that has none."""
    story = read_story(Document(_STAND_IN_TEXT, _STAND_IN))
    return StoryFile(root / _STAND_IN, story, root, root, tuple(write))


def at_its_loops_root(file: StoryFile, root: Path | None) -> StoryFile:
    """Return the story under the root that its loop began with, unless `--root` names one.

    A settings file that the generator adds mustn't move the root.
    """
    record = None if root else read_record(file.story.document)
    if record is None or record.story == file.label or not str(file.path).endswith(f"/{record.story}"):
        return file
    home = file.path.parents[len(Path(record.story).parts) - 1]
    return open_story(file.path, home, file.write)


def lock_tree(top: Path) -> AbstractContextManager[None]:
    """Hold a working tree in order to write in it: a second writer's changes would be blamed on the first."""
    return locked(top, state_folder(top), f"the working tree {top}")


# Where stories are


def absolute(path: Path) -> Path:
    """Return the absolute path of a story's file, resolving symlinks in its folders only, as git does."""
    path = records_path(path)
    return Path(os.path.realpath(path.parent)) / path.name


def completed_path(path: Path, home: Path) -> Path:
    """Return where `done` moves a story: beside its own `docs/stories/`, which may not be the root's."""
    if path.parent.parts[-2:] == ("docs", "stories"):
        home = path.parents[2]
    return home / COMPLETED / path.name


def present_path(path: Path, home: Path) -> Path:
    """Return where a story is now, since `done` may have moved it."""
    moved = completed_path(path, home)
    if not os.path.lexists(path) and os.path.lexists(moved):
        return moved
    return path


def stories_in(folder: Path) -> list[Path]:
    """List a folder's Markdown files but for its README, index and templates, or else its Gherkin files."""
    pages = [path for path in folder.glob("*") if has_story_name(path.name) and plan_path(path) == path]
    return sorted(pages or folder.glob("*.feature"))


def holds_stories(path: Path) -> bool:
    """Return whether a path is a folder that stands for the stories in it."""
    return path.is_dir() and not is_feature_folder(path)


def expand(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield each story once. A folder stands for the stories in it."""
    seen = set()
    for named in paths:
        found = stories_in(named) if holds_stories(named) else [named]
        if not found:
            raise InputError(Problem("this folder holds no story; name a story file", str(named)))
        for path in found:
            if absolute(path) not in seen:
                seen.add(absolute(path))
                yield path


# Why a story is refused. All the gaps are named at once, each with its line.


def gaps_for_verify(story: Story) -> list[Problem]:
    """Return every reason for which a story can't be evaluated."""
    criteria_may_be_unreadable = format_of(story).has_lifecycle and story.problems
    has_requirements = story.requirements and not format_of(story).is_native
    if story.checks or has_requirements or criteria_may_be_unreadable or story.name == _STAND_IN:
        return list(story.problems)
    line = len(story.document.lines)
    for section in story.document.sections:
        if section.key.startswith("verification"):
            line = section.span.start + 1
            break
    message = "there is no criterion; under `### Verification`, add a line such as: - [ ] `make test` passes"
    return [*story.problems, Problem(message, story.name, line)]


def place_gaps(story: Story, home: Path) -> list[Problem]:
    """Return the gap, if any, between the worktree and branch that a story names and those that are here."""
    misplaced = misplacement(story, home)
    if misplaced is None:
        return []
    return [Problem(f"{misplaced.fault}; {misplaced.advice}", story.name, misplaced.line)]


@dataclass(frozen=True)
class Misplacement:
    fault: str
    advice: str
    line: int


def misplacement(story: Story, home: Path) -> Misplacement | None:
    """Return what is wrong with the story's worktree or branch, if anything is."""
    worktree = worktree_of(story, home)
    if story.worktree and worktree is None:
        wrong = f"the worktree `{story.worktree.value}` is not a folder"
        return Misplacement(wrong, "create it, and give its path", story.worktree.line)
    if story.branch is None:
        return None
    repository = Repository.around(worktree or home)
    branch = repository.branch() if repository else None
    if is_own_branch(story, branch):
        return None
    found = f"`{branch}` is checked out" if branch else "no branch is checked out here"
    wrong = f"the story is for the branch `{story.branch.value}`, and {found}"
    return Misplacement(wrong, "switch to it, or mend the line", story.branch.line)


def worktree_of(story: Story, home: Path) -> Path | None:
    """Return the worktree that the story names, if it is a folder here."""
    if story.worktree is None:
        return None
    path = home / os.path.expanduser(story.worktree.value)  # noqa: PTH111 (no error for ~unknown)
    if not os.path.isdir(path):  # noqa: PTH112 (no error for a long name)
        return None
    return path.resolve()


def backlog_branch(story: Story) -> str:
    """Return the branch that `--worktrees` gives a story."""
    return "enso/" + (re.sub(r"[^\w-]+", "-", story.id).strip("-") or "story")


def is_own_branch(story: Story, branch: str | None) -> bool:
    return story.branch is None or branch in (story.branch.value, backlog_branch(story))
