"""Choose the stories to gate, and the root that each is judged from, whatever was moved or renamed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from harness.config import find_root
from harness.contract.completion import claims, is_filed, is_story, may_be_story, new_claims
from harness.contract.lineage import Lineage, Origin, could_hold_story
from harness.contract.readiness import worktree_of
from harness.errors import InputError
from harness.evaluation.project import COMPLETED, STORIES, Site, absolute, read_story_file
from harness.files import read_if_present, relative_name
from harness.immutable import immutable
from harness.results import Result, failed
from harness.stories.model import Story
from harness.text import decode
from harness.workspace.repository import Repository


@immutable
class Found:
    name: str
    """From the top of the repository."""
    path: Path
    read: Story | InputError
    origin: Origin

    @property
    def story(self) -> Story | None:
        return self.read if isinstance(self.read, Story) else None

    @property
    def is_story(self) -> bool:
        return is_story(self.name, self.story) or any(each.is_story for each in self.origin.versions)

    @property
    def is_complete(self) -> bool:
        """There is no telling what a file that can't be read claims, unless it is empty."""
        is_unknown = self.story is None and read_if_present(self.path) != b""
        return is_unknown or bool(claims(self.name, self.story))

    @property
    def is_newly_complete(self) -> bool:
        old = self.origin.at_base
        if old is None:
            return self.is_complete
        if self.story is None and old.story:
            return True
        return bool(new_claims(self.name, self.story, old.name, old.story))


class Finder:
    def __init__(
        self, top: Path, repository: Repository | None, lineage: Lineage | None, root: Path | None
    ) -> None:
        self._top, self._repository, self._lineage, self._root = top, repository, lineage, root
        self._find_root = cache(find_root)
        self._is_ours = cache(self._is_in_this_project)

    def named(self, paths: Iterable[Path]) -> list[Found]:
        return [self._found(relative_name(absolute(path), self._top)) for path in paths]

    def newly_complete(self, lineage: Lineage) -> list[Found]:
        """Those that the base knows come first, so that no made-up story can prepare their ground."""
        names = (name for name, each in lineage.changed.items() if each.after and could_hold_story(name))
        found = (self._found(name) for name in sorted(names) if self._is_ours(name.rpartition("/")[0]))
        complete = (
            each for each in found if each.is_newly_complete and (each.is_story or each.origin.replaced)
        )
        return sorted(complete, key=lambda each: each.origin.at_base is None)

    def all_complete(self) -> list[Found]:
        names = (
            name for name in self._listed() if may_be_story(name) and self._is_ours(name.rpartition("/")[0])
        )
        found = (self._found(name) for name in names if self._is_worth_reading(name))
        return [each for each in found if each.is_story and each.is_complete]

    def opened(self, found: Found) -> Site | Result:
        home = self._root or self._home(found)
        if isinstance(found.read, InputError):
            return failed(relative_name(found.path, home), found.read)
        return Site(found.path, found.read, home, self._working_folder(found, found.read, home))

    def _found(self, name: str) -> Found:
        path = Path(os.path.normpath(self._top / name))
        try:
            read: Story | InputError = read_story_file(path)
        except InputError as error:
            read = error
        story = read if isinstance(read, Story) else None
        return Found(name, path, read, self._lineage.origin(name, story) if self._lineage else Origin())

    def _listed(self) -> list[str]:
        """What git knows, and what lies in the usual folders even if git ignores them."""
        home = self._root or self._top
        usual = (path for folder in (STORIES, COMPLETED) for path in (home / folder).rglob("*"))
        known = (
            self._repository.git.fields("ls-files", "-z", "-co", "--exclude-standard")
            if self._repository
            else ()
        )
        return sorted({*known, *(path.relative_to(self._top).as_posix() for path in usual)})

    def _is_worth_reading(self, name: str) -> bool:
        if is_filed(name):
            return os.path.lexists(self._top / name)
        with suppress(InputError):
            text = decode(read_if_present(self._top / name) or b"", name).lower()
            return "context scope" in text or "enso.story" in text
        return False

    def _is_in_this_project(self, folder: str) -> bool:
        """Not in a nested repository; and under `--root`, if that keeps stories of its own."""
        path, root = self._top / folder, self._root
        if (
            root
            and not path.is_relative_to(root)
            and any((root / each).is_dir() for each in (STORIES, COMPLETED))
        ):
            return False
        between = (each for each in (path, *path.parents) if self._top in each.parents)
        return not any(os.path.lexists(each / ".git") for each in between)

    def _home(self, found: Found) -> Path:
        """The root that the base gives it. Only a story that is new can bring a new project with it."""
        if self._lineage is None or not found.path.is_relative_to(self._top):
            return self._find_root(found.path.parent)
        origin = found.origin
        first = next(iter(origin.names), found.name)
        if found.name in self._lineage.changed and not (origin.at_base or origin.replaced):
            folder = (self._top / first).parent
            if folder in ((own := self._find_root(folder)) / STORIES, own / COMPLETED):
                return own
        home = self._lineage.home(first)
        return home if home.is_dir() else self._find_root(found.path.parent)

    def _working_folder(self, found: Found, story: Story, home: Path) -> Path:
        """This checkout is what is gated, so a worktree counts only if it is a folder that the base has."""
        folder, old = worktree_of(story, home), found.origin.contract or story
        if not (
            folder and self._repository and folder == worktree_of(old, home) and self._top in folder.parents
        ):
            return home
        place = f"{self._lineage.base if self._lineage else 'HEAD'}:{relative_name(folder, self._top)}"
        return folder if self._repository.git.ask("cat-file", "-t", place) == "tree" else home


def unfinished(lineage: Lineage, gated: Iterable[Found]) -> Iterator[str]:
    """Notes on the stories that the change does away with."""
    held = {each for found in gated for each in found.origin.replaced}
    for each in lineage.vanished:
        if each.age == 0 and each not in held:
            yield f"{each.name} is gone without having been completed"
