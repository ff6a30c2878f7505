"""Trace a story back to the contract that it had before a change, however it was moved or rewritten.

Names here are from the top of the repository.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from harness.baseline.snapshots import LINK
from harness.baseline.workspace import Diff, Workspace
from harness.config import has_settings
from harness.files import read_if_present
from harness.git import Repository
from harness.story.completion import claims
from harness.story.formats import read_if_story
from harness.story.identity import SUFFIXES, is_below_completed, is_same_story, is_story, may_be_story
from harness.story.model import Story
from harness.story.rulings import fingerprint

_Identity = tuple[object, ...]
"""Something that two versions of a story may share: its file name, its id or its contract."""


@dataclass(frozen=True, eq=False)
class Version:
    """A Markdown file as the base had it, or a commit since."""

    name: str
    age: int
    """0 at the base, and one more for each commit after it."""
    read: Callable[[], bytes | None]

    known: Story | None = None
    """Its story, if that has been read already."""

    @classmethod
    def of(cls, name: str, story: Story) -> "Version":
        """Return a story as the version that the base has."""
        return cls(name, 0, lambda: story.document.data, story)

    @cached_property
    def story(self) -> Story | None:
        return self.known or read_if_story(self.read(), self.name)

    @property
    def is_story(self) -> bool:
        return is_story(self.name, self.story, in_doubt=True)

    @property
    def is_open(self) -> bool:
        """Whether it has checks, and doesn't claim to be complete."""
        return bool(self.story and self.story.checks) and not claims(self.name, self.story)


@dataclass(frozen=True)
class Origin:
    """Where a story came from."""

    versions: tuple[Version, ...] = ()
    """Of the same story, oldest first."""
    replaced: tuple[Version, ...] = ()
    """Open stories that vanished as this one appeared, so that it may be their rewrite."""

    @property
    def at_base(self) -> Version | None:
        if self.versions and self.versions[0].age == 0:
            return self.versions[0]
        return None

    @property
    def names(self) -> list[str]:
        """Where it was kept, at first and since."""
        return [version.name for version in (*self.replaced, *self.versions)]

    @cached_property
    def contract(self) -> Story | None:
        """The first version that had criteria, together with those of the stories that it replaced."""
        first = None
        for version in self.versions:
            if version.story and version.story.checks:
                first = version.story
                break
        replaced = [version.story for version in self.replaced if version.story]
        if not replaced:
            return first
        criteria = []
        for story in replaced:
            for name, criterion in story.checks.items():
                criteria.append(replace(criterion, id=f"{name} of {story.name}"))
        if first:
            criteria += first.criteria
        return replace(replaced[0], criteria=tuple(criteria))


class Lineage:
    """The history of the stories in one working tree since a base commit."""

    def __init__(self, repository: Repository, base: str, diff: Diff) -> None:
        self.repository = repository
        self.base = base
        self._workspace = diff.workspace
        self.changed = {diff.workspace.from_top(file.path): file for file in diff.files if not file.ignored}
        self._homes: dict[PurePosixPath, Path] = {}
        self._origins: dict[str, Origin] = {}

    def origin(self, name: str, story: Story | None) -> Origin:
        """Return where a file came from. `story` is None for one that can't be read any more."""
        if name not in self.changed:
            return Origin()
        if name not in self._origins:
            self._origins[name] = self._trace(name, story)
        return self._origins[name]

    def home(self, name: str) -> Path:
        """Return the project root that the base gives a file of this name."""
        folder = PurePosixPath(name).parent
        if folder not in self._homes:
            path = self.repository.top / folder
            if not folder.name or has_settings(path, self.repository.reader_at(self.base, path)):
                self._homes[folder] = path
            else:
                self._homes[folder] = self.home(str(folder))
        return self._homes[folder]

    @cached_property
    def vanished(self) -> list[Version]:
        """The open stories that are gone, with no file to carry on their name, their id or their contract."""
        return [version for version in self._gone if version.is_open and not self._successors(version)]

    def _trace(self, name: str, story: Story | None) -> Origin:
        own = self._versions.get(name, [])
        if own and story and _is_earlier_story(own[0], story):
            own = [version for version in own if not _is_earlier_story(version, story)]
        if own and own[0].age == 0:
            return Origin(tuple(own))

        versions = []
        for moved in self._moved_to(name, story):
            versions += self._versions[moved.name]
        versions = sorted([*versions, *own], key=lambda version: version.age)
        if story is None or (versions and versions[0].age == 0):
            return Origin(tuple(versions))

        original = self._copied_to(name, story)
        if original:
            return Origin((original, *versions))
        return Origin(tuple(versions), tuple(self._replaced_by(name, story, versions)))

    def _moved_to(self, name: str, story: Story | None) -> list[Version]:
        """Return the stories that are gone and that this file carries on.

        In a monorepo ids repeat, so a story from afar counts only if it has no successor near it.
        """
        candidates = []
        for identity in _identities(name, story):
            candidates += self._gone_by_identity.get(identity, [])
        near, afar = [], []
        for version in dict.fromkeys(candidates):
            if _is_near(version.name, name):
                near.append(version)
            else:
                afar.append(version)
        return near or [version for version in afar if not _any_near(version.name, self._successors(version))]

    def _copied_to(self, name: str, story: Story) -> Version | None:
        """Return the open story of which a complete one is a copy."""
        if not claims(name, story):
            return None
        for version in self._in_story_folders_at_base:
            if not _is_near(version.name, name):
                continue
            mentions_id = story.id in version.name or story.id.encode() in (version.read() or b"")
            if mentions_id and version.is_open and version.story and version.story.id == story.id:
                return version
        return None

    def _replaced_by(self, name: str, story: Story, versions: list[Version]) -> Iterator[Version]:
        """Yield the vanished stories of which this one may be the rewrite."""
        for old in self.vanished:
            if self.home(old.name) != self.home(name) or (versions and versions[0].age <= old.age):
                continue
            heirs = [other for other, new in self._arrived_stories.items() if is_same_story(old.story, new)]
            if name in heirs or (not heirs and claims(name, story)):
                yield old

    def _successors(self, gone: Version) -> list[str]:
        """Return the new files that carry a story on. Most keep its name, which spares reading them."""
        by_name, *by_content = _identities(gone.name, gone.story)
        successors = list(self._arrived_by_name.get(by_name, []))
        if not _any_near(gone.name, successors):
            for identity in by_content:
                successors += self._arrived_by_identity.get(identity, [])
        return successors

    @cached_property
    def _versions(self) -> dict[str, list[Version]]:
        """The earlier versions of each changed file that may have been a story, oldest first."""
        entries = {name: file.before for name, file in self.changed.items() if file.before}
        versions: dict[str, list[Version]] = {}
        for version in (*self._at_base(entries), *self._since_base()):
            versions.setdefault(version.name, []).append(version)
        return versions

    @cached_property
    def _in_story_folders_at_base(self) -> list[Version]:
        """What the base keeps in folders called `stories`, changed since or not."""
        entries = {}
        for line in self.repository.git.fields("ls-tree", "-r", "-z", self.base):
            entry, _, name = line.partition("\t")
            if " blob " in entry and PurePosixPath(name).parent.name == "stories":
                entries[name] = entry.replace(" blob ", " ")
        return list(self._at_base(entries))

    def _at_base(self, entries: Mapping[str, str]) -> Iterator[Version]:
        entries = {name: entry for name, entry in entries.items() if may_be_story(name)}
        contents = self._workspace.contents(entries.values())
        for name, entry in entries.items():
            if entry.startswith(LINK):
                path = self.repository.top / name
                yield Version(name, 0, partial(self.repository.file_at, self.base, path))
            else:
                yield Version(name, 0, partial(contents.get, entry))

    def _since_base(self) -> Iterator[Version]:
        """Yield what each commit wrote.

        Git isn't asked for renames: a rewritten story doesn't look renamed.
        """
        repository = self.repository
        order = ("--reverse", "--topo-order", "--no-show-signature", "--format=%x01%H")
        files = ("--no-renames", "--diff-filter=AM", "--name-only", "-z")
        commit, age = "", 0
        for line in repository.git.fields("log", *order, *files, f"{self.base}..HEAD"):
            name = line.lstrip("\n")
            if name.startswith("\x01"):
                commit, age = name[1:], age + 1
            elif may_be_story(name):
                yield Version(name, age, partial(repository.file_at, commit, repository.top / name))

    @cached_property
    def _gone(self) -> list[Version]:
        """The first version of each story whose file is no longer there."""
        gone = []
        for first, *_ in self._versions.values():
            if read_if_present(self.repository.top / first.name) is None and first.is_story:
                gone.append(first)
        return gone

    @cached_property
    def _gone_by_identity(self) -> dict[_Identity, list[Version]]:
        index: dict[_Identity, list[Version]] = {}
        for version in self._gone:
            for identity in _identities(version.name, version.story):
                index.setdefault(identity, []).append(version)
        return index

    @cached_property
    def _arrived(self) -> list[str]:
        return [name for name, file in self.changed.items() if file.before is None and could_hold_story(name)]

    @cached_property
    def _arrived_stories(self) -> dict[str, Story | None]:
        top = self.repository.top
        return {name: read_if_story(read_if_present(top / name), name) for name in self._arrived}

    @cached_property
    def _arrived_by_name(self) -> dict[_Identity, list[str]]:
        return _by_identity(dict.fromkeys(self._arrived))

    @cached_property
    def _arrived_by_identity(self) -> dict[_Identity, list[str]]:
        return _by_identity(self._arrived_stories)


def lineage_since(base: str, repository: Repository, stack: ExitStack) -> Lineage:
    """Return the lineage of a whole working tree. It can be asked until the stack is closed."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="enso-")))
    workspace = stack.enter_context(Workspace.open(repository.top, repository, folder))
    return Lineage(repository, base, workspace.compare(workspace.snapshot_of(base), workspace.snapshot()))


def could_hold_story(name: str) -> bool:
    """Return whether a file is Markdown or lies in completed/, where a story may be given any name."""
    return name.lower().endswith(SUFFIXES) or is_below_completed(name)


def _by_identity(stories: Mapping[str, Story | None]) -> dict[_Identity, list[str]]:
    index: dict[_Identity, list[str]] = {}
    for name, story in stories.items():
        for identity in _identities(name, story):
            index.setdefault(identity, []).append(name)
    return index


def _identities(name: str, story: Story | None) -> list[_Identity]:
    """Return a file's identities, its name first. Files that share any of them are the same story."""
    identities: list[_Identity] = [("name", PurePosixPath(name).stem.lower())]
    if story:
        identities.append(("id", story.id.lower()))
    if story and story.checks:
        identities.append((story.goal, story.scope.write, *map(fingerprint, story.checks.values())))
    return identities


def _is_near(old: str, new: str) -> bool:
    """Return whether a move is as short as that from docs/stories/ to docs/reference/completed/."""
    return PurePosixPath(new).is_relative_to(PurePosixPath(old).parent.parent)


def _any_near(old: str, names: Iterable[str]) -> bool:
    return any(_is_near(old, name) for name in names)


def _is_earlier_story(version: Version, story: Story) -> bool:
    """Return whether a version is another, finished story. A file such as PLAN.md is used again."""
    old = version.story
    return bool(old and claims(version.name, old)) and not is_same_story(old, story)
