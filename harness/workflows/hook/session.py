"""An agent's session as its stop hook knows it: when it began, and the contract that it is held to.

The contract is frozen at the first call, from a commit older than the session where one has the story.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from datetime import datetime
from pathlib import Path

from harness.config import SETTINGS_FILES, Reader, find_root
from harness.contract.readiness import gaps_for_verify, worktree_of
from harness.contract.terms import load_terms
from harness.errors import CouldNotRun
from harness.evaluation.project import Site, open_site
from harness.files import relative_name
from harness.immutable import immutable
from harness.journal import Journal
from harness.store import folders, new_folder, state_folder
from harness.stories.document import Document
from harness.stories.reader import read_story
from harness.workspace.repository import Repository

_KIND = "hook"
_TIME = rb'"(?:timestamp|startTime)": ?"(\d{4}-[\d\-T:.]+Z)"'


@immutable
class Session:
    id: str
    began: float | None
    home: str
    root: str
    base: str | None
    story: str
    terms: dict[str, str]
    """With `story`, the digests of what was frozen. The journal keeps the bytes."""
    rejections: int = 0


@immutable
class FrozenSite(Site):
    files: Mapping[str, bytes] = field(default_factory=dict)

    def read(self, name: str) -> bytes | None:
        return self.files.get(name)


def known_session(path: Path, session_id: str) -> tuple[Journal, Session] | None:
    for journal in map(Journal, reversed(folders(state_folder(path), _KIND))):
        if (session := journal.latest(Session)) and session.id == session_id:
            return journal, session
    return None


def new_session(path: Path, session_id: str, transcript: str) -> tuple[Journal, Session]:
    began = _first_time_in(Path(transcript))
    site, read = _committed(path, began) or _as_it_stands(path)
    terms = load_terms(read, {}, gaps_for_verify(site.story))
    journal = Journal(new_folder(state_folder(path), _KIND))
    session = Session(
        session_id,
        began,
        str(site.home),
        str(site.root),
        _base(site.repository, began) if site.repository else None,
        journal.keep(site.story.document.data),
        {name: journal.keep(data) for name, data in terms.files.items() if data is not None},
    )
    journal.append("frozen", session)
    return journal, session


def frozen_site(path: Path, journal: Journal, session: Session) -> FrozenSite:
    def fetched(name: str) -> bytes:
        if (data := journal.fetch(name)) is None:
            raise CouldNotRun(f"the frozen contract in {journal.folder} is damaged; start a new session")
        return data

    home = Path(session.home)
    story = read_story(Document(fetched(session.story), relative_name(path, home)))
    files = {name: fetched(kept) for name, kept in session.terms.items()}
    return FrozenSite(path, story, home, Path(session.root), files=files)


def _as_it_stands(path: Path) -> tuple[Site, Reader]:
    site = open_site(path)
    return site, site.read


def _committed(path: Path, began: float | None) -> tuple[Site, Reader] | None:
    """From the base; for a story that is new on the branch, from the commit that added it."""
    folder = next(each for each in path.parents if each.is_dir())
    if not ((repository := Repository.around(folder)) and (base := _base(repository, began))):
        return None
    commit, data = base, repository.file_at(base, path)
    if data is None:
        commits = repository.git.text("rev-list", "--topo-order", f"{base}..HEAD", "--", str(path)).split()
        commit = commits[-1] if commits else base
        data = repository.file_at(commit, path)
    if data is None:
        return None
    home = _home(folder, repository, commit)
    story = read_story(Document(data, relative_name(path, home)))
    site = Site(path, story, home, worktree_of(story, home) or home)
    return site, lambda name: repository.file_at(commit, home / name)


def _home(folder: Path, repository: Repository, commit: str) -> Path:
    """A settings file that the commit doesn't have can't move the project root."""
    home = find_root(folder)
    if home == repository.top or any(
        repository.file_at(commit, home / n) is not None for n in SETTINGS_FILES
    ):
        return home
    return _home(home.parent, repository, commit)


def _base(repository: Repository, began: float | None) -> str | None:
    """On the default branch the usual base is HEAD, which the session's own commits have moved."""
    base = repository.base(None)
    then = began and repository.commit(f"HEAD@{{{int(began)} +0000}}")
    return (base and then and repository.git.ask("merge-base", base, then)) or base


def _first_time_in(transcript: Path) -> float | None:
    with suppress(OSError, ValueError):
        if transcript.is_file():
            with transcript.open("rb") as file:
                found = re.search(_TIME, file.read(1 << 20))
            return datetime.fromisoformat(found[1].decode()).timestamp() if found else None
    return None
