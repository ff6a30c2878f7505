"""How a story stands among the others of its project: its state, its dependencies and its parent.

All of this is what stories say of themselves. None of it is a verdict.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from harness.config import find_root
from harness.errors import InputError, Problem
from harness.files import relative_name
from harness.globs import matches
from harness.plan_files import read_story_file
from harness.story.formats import format_of
from harness.story.formats.v1.lifecycle import RUNNABLE, State
from harness.story.frontmatter import read_frontmatter
from harness.story.identity import is_in_completed
from harness.story.model import Story
from harness.story.records import read_record
from harness.story_file import COMPLETED, STORIES, StoryFile, stories_in
from harness.text import listing

_BACKLOG_TASKS = "backlog/tasks"


class Standing(Enum):
    """What a backlog can do with a story."""

    OPEN = auto()
    WAITING = auto()
    """A v1 story that only a person's event can bring to where `run` starts."""
    ACCEPTED = auto()
    FINISHED = auto()

    @property
    def is_settled(self) -> bool:
        """Whether the stories that depend on it may start."""
        return self in (Standing.ACCEPTED, Standing.FINISHED)


def standing_of(path: Path, story: Story) -> Standing:
    state = state_name(path, story)
    if state in ("completed", State.ACCEPTED, State.DONE):
        return Standing.FINISHED
    can_run = state in (*RUNNABLE, State.EVALUATION_REVIEW)
    if format_of(story).has_lifecycle and not story.problems and not can_run:
        return Standing.WAITING
    record = read_record(story.document)
    if record and record.status == "ACCEPTED":
        return Standing.ACCEPTED
    return Standing.OPEN


def state_name(path: Path, story: Story) -> str:
    """Return a v1 story's state. For another, return its loop's status, or `open` or `completed`."""
    state = format_of(story).state(story.document)
    if state is not None:
        return state
    if is_in_completed(path) or story.document.section("completed by enso"):
        return "completed"
    record = read_record(story.document)
    return record.status if record else "open"


def stories_named(file: StoryFile, id: str) -> list[tuple[Path, Story]]:
    """Return the project's other stories that have an id."""
    folders = (file.path.parent, file.home / STORIES, file.home / COMPLETED)
    return _in_folders(folders, id, file.path)


def story_with_id(id: str, root: Path | None) -> Path | None:
    """Return the path of the project's story that has an id, or None. An open one beats a completed one."""
    home = root if isinstance(root, Path) else find_root(Path.cwd())
    for folder in (STORIES, COMPLETED, _BACKLOG_TASKS):
        paths = [path for path, _ in _in_folders([home / folder], id)]
        if len(paths) > 1:
            raise InputError(f"{listing(path.name for path in paths)} have the id {id}; name the file")
        if paths:
            return Path(relative_name(paths[0], Path.cwd()))
    return None


def _in_folders(folders: Iterable[Path], id: str, but: Path | None = None) -> list[tuple[Path, Story]]:
    paths = []
    for folder in dict.fromkeys(folders):
        paths += [path for path in stories_in(folder) if path != but]
    # A file is usually named after its id, which spares reading the rest.
    likely = [path for path in paths if path.name.casefold().startswith(id.casefold())]
    return _with_id(likely, id) or _with_id(paths, id)


def outside_dependencies(file: StoryFile, files: Iterable[StoryFile]) -> list[tuple[Path, Story]]:
    """Return the project's stories that one depends on, other than those in `files`."""
    wanted = list(file.story.depends_on)
    for other in files:
        wanted = [name for name in wanted if name.casefold() not in known_as(other)]
    found = []
    for name in wanted:
        found += stories_named(file, name)
    return found


def known_as(file: StoryFile) -> set[str]:
    """Return the names by which another story may depend on this one, in lower case."""
    return set(map(str.casefold, (file.story.id, file.path.stem, file.path.name, file.label)))


def _with_id(paths: list[Path], id: str) -> list[tuple[Path, Story]]:
    found = []
    for path in paths:
        with suppress(InputError):
            story = read_story_file(path)
            if story.id.casefold() == id.casefold():
                found.append((path, story))
    return found


def unfinished_dependencies(file: StoryFile) -> Iterator[Problem]:
    """Yield a problem for each story that a v1 story depends on, and that is missing or isn't done."""
    line = read_frontmatter(file.story.document).root["depends_on"].line
    for id in file.story.depends_on:
        states = [_lifecycle_state(path, story) for path, story in stories_named(file, id)]
        unfinished = [state for state in states if state != State.DONE]
        if not states:
            message = f"it depends on {id}, and no other readable story has that id; mend `depends_on`"
            yield Problem(message, file.story.name, line)
        elif unfinished:
            message = f"it depends on {id}, which is {unfinished[0]} rather than done; finish that first"
            yield Problem(message, file.story.name, line)


def _lifecycle_state(path: Path, story: Story) -> str:
    state = format_of(story).state(story.document)
    if state is not None:
        return state or "stateless"
    return State.DONE if is_in_completed(path) else "open"


def parent_problems(file: StoryFile) -> Iterator[Problem]:
    """Yield a problem if a v1 story's parent is missing, or has some of the same Write paths."""
    named = read_frontmatter(file.story.document).root["parent"]
    if not named.text:
        return
    parents = stories_named(file, named.text)
    if not parents:
        message = f"its parent is {named.text}, and no other readable story has that id; mend `parent`"
        yield Problem(message, file.story.name, named.line)
    theirs: list[str] = []
    for _, parent in parents:
        theirs += parent.scope.write
    shared = []
    for ours in file.scope.write:
        overlaps = any(matches(ours, pattern) or matches(pattern, ours) for pattern in theirs)
        if overlaps and ours not in file.names:
            shared.append(f"`{ours}`")
    if shared:
        message = (
            f"a child may not write in its parent's scope, and {listing(shared)} "
            f"overlaps that of {named.text}; narrow one of the two Write lists"
        )
        yield Problem(message, file.story.name, file.scope.line)
