"""The earlier versions of the Markdown files in a change: the base's, then each commit's since.

Names here are from the top of the repository.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath

from harness.contract.completion import claims, is_story, may_be_story
from harness.stories.guard import read_if_story
from harness.stories.model import Story
from harness.workspace.repository import Repository
from harness.workspace.snapshots import LINK
from harness.workspace.workspace import Change


@dataclass(frozen=True, eq=False)
class Version:
    name: str
    age: int
    """0 at the base, and one more for each commit after it."""
    read: Callable[[], bytes | None]

    @cached_property
    def story(self) -> Story | None:
        return read_if_story(self.read(), self.name)

    @property
    def is_story(self) -> bool:
        return is_story(self.name, self.story)

    @property
    def is_open(self) -> bool:
        return bool(self.story and self.story.checks) and not claims(self.name, self.story)


def versions_in(repository: Repository, base: str, change: Change) -> dict[str, list[Version]]:
    """Oldest first, for each file that may have been a story."""
    entries = {change.workspace.from_top(each.path): each.before for each in change.files if each.before}
    found: dict[str, list[Version]] = {}
    for version in (*_at_base(entries, repository, base, change), *_since(repository, base)):
        found.setdefault(version.name, []).append(version)
    return found


def open_stories_at(repository: Repository, base: str, change: Change) -> list[Version]:
    """What the base keeps in folders called `stories`, changed since or not."""
    lines = (line.split("\t", 1) for line in repository.git.fields("ls-tree", "-r", "-z", base))
    entries = {
        name: entry.replace(" blob ", " ")
        for entry, name in lines
        if PurePosixPath(name).parent.name == "stories" and " blob " in entry
    }
    return list(_at_base(entries, repository, base, change))


def _at_base(entries: dict[str, str], repository: Repository, base: str, change: Change) -> Iterator[Version]:
    entries = {name: entry for name, entry in entries.items() if may_be_story(name)}
    contents = change.workspace.contents(entries.values())
    for name, entry in entries.items():
        followed = partial(repository.file_at, base, repository.top / name)
        yield Version(name, 0, followed if entry.startswith(LINK) else partial(contents.get, entry))


def _since(repository: Repository, base: str) -> Iterator[Version]:
    """Renames aren't asked of git, to which a rewritten story doesn't look renamed."""
    listing = ("log", "--reverse", "--topo-order", "--no-renames", "--diff-filter=AM", "--name-only", "-z")
    commit, age = "", 0
    for field in repository.git.fields(*listing, "--no-show-signature", "--format=%x01%H", f"{base}..HEAD"):
        name = field.lstrip("\n")
        if name.startswith("\x01"):
            commit, age = name[1:], age + 1
        elif may_be_story(name):
            yield Version(name, age, partial(repository.file_at, commit, repository.top / name))
