"""An agent's session. Its contract is frozen at the first stop, from an older commit if one has it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from harness import stored
from harness.baseline.base_commit import usual_base
from harness.config import SETTINGS_FILES, Reader, find_root, has_settings
from harness.errors import CouldNotRun
from harness.files import nearest_folder, relative_name
from harness.git import Repository
from harness.plan_files import is_feature_folder, plan_path
from harness.store import Journal, folders, new_folder, state_folder
from harness.story.document import Document
from harness.story.formats import read_story
from harness.story_file import StoryFile, gaps_for_verify, open_story, stand_in_story, worktree_of
from harness.terms import load_terms, thaw

_JOURNAL_KIND = "hook"
_TIME_IN_TRANSCRIPT = re.compile(rb'"(?:timestamp|startTime)": ?"(\d{4}-[\d\-T:.]+Z)"')


@dataclass(frozen=True)
class Session:
    file: StoryFile
    """The story as it was frozen."""
    read_terms: Reader
    transcript: Path
    record: stored.HookSession
    journal: Journal

    def save(self, event: str) -> None:
        self.journal.append(event, self.record)


def open_session(path: Path, id: str, transcript: Path) -> Session:
    """Return the session with this id, which is new at its first stop. `path` is its story's."""
    journal, record = _known_session(path, id) or _new_session(path, id, transcript)
    files, lost = thaw(record.terms, journal)
    data = journal.fetch(record.story)
    if lost or data is None:
        raise CouldNotRun(f"the frozen contract in {journal.folder} is damaged; start a new session")
    home = Path(record.home)
    sources = [Document(journal.fetch(kept) or b"", name) for name, kept in record.sources.items()]
    story = read_story(Document(data, relative_name(plan_path(path), home), tuple(sources)))
    return Session(StoryFile(path, story, home, Path(record.root)), files.get, transcript, record, journal)


def _known_session(path: Path, id: str) -> tuple[Journal, stored.HookSession] | None:
    for folder in reversed(folders(state_folder(path), _JOURNAL_KIND)):
        journal = Journal(folder)
        record = journal.latest(stored.HookSession)
        if record and record.id == id:
            return journal, record
    return None


def _new_session(path: Path, id: str, transcript: Path) -> tuple[Journal, stored.HookSession]:
    began = _first_time_in(transcript)
    has_sources = plan_path(path) != path or is_feature_folder(path.parent)
    committed = None if has_sources else _as_committed(path, began)
    file, read = committed or _as_it_stands(path, began)
    terms = load_terms(read, {}, gaps_for_verify(file.story))
    journal = Journal(new_folder(state_folder(path), _JOURNAL_KIND))
    record = stored.HookSession(
        id,
        began,
        str(file.home),
        str(file.root),
        base=_session_base(file.repository, began) if file.repository else None,
        story=journal.keep(file.story.document.data),
        terms=terms.freeze(journal),
        sources={source.name: journal.keep(source.data) for source in file.story.document.sources},
    )
    journal.append("frozen", record)
    return journal, record


def _as_it_stands(path: Path, began: float | None) -> tuple[StoryFile, Reader]:
    """Return a story from the working tree. Its sources and its settings are the base's, if that has them."""
    file = stand_in_story(path.parent)
    if path != file.path:
        file = open_story(path)
    base = _session_base(file.repository, began) if file.repository else None
    committed = file.with_sources_at(base) if base and file.source_paths else None
    if committed and committed.requirements:
        file = replace(file, story=committed)
    at_base = file.reader_at(base)
    takes_the_bases = (file.is_stand_in or committed) and has_settings(file.root, at_base)
    return file, at_base if takes_the_bases else file.read


def _as_committed(path: Path, began: float | None) -> tuple[StoryFile, Reader] | None:
    """Return the story and its terms from the base.

    One that is new on the branch comes from the commit that added it.
    """
    folder = nearest_folder(path.parent)
    repository = Repository.around(folder)
    base = _session_base(repository, began) if repository else None
    if repository is None or base is None:
        return None
    commit = base
    if repository.file_at(base, path) is None:
        since = repository.git.text("rev-list", "--topo-order", f"{base}..HEAD", "--", str(path)).split()
        commit = since[-1] if since else base
    data = repository.file_at(commit, path)
    if data is None:
        return None

    # A settings file that the commit doesn't have can't move the project root.
    home = find_root(folder)
    while home != repository.top and not _has_settings_file(repository.reader_at(commit, home)):
        home = find_root(home.parent)
    story = read_story(Document(data, relative_name(path, home)))
    file = StoryFile(path, story, home, worktree_of(story, home) or home)
    return file, repository.reader_at(commit, home)


def _has_settings_file(read: Reader) -> bool:
    return any(read(name) is not None for name in SETTINGS_FILES)


def _session_base(repository: Repository, began: float | None) -> str | None:
    """Return the usual base as it was when the session began.

    On the default branch, its commits move that.
    """
    base = usual_base(repository)
    if base is None or began is None:
        return base
    head_then = repository.commit(f"HEAD@{{{int(began)} +0000}}")
    if head_then is None:
        return base
    return repository.merge_base(base, head_then) or base


def _first_time_in(transcript: Path) -> float | None:
    with suppress(OSError, ValueError):
        if transcript.is_file():
            with transcript.open("rb") as file:
                found = _TIME_IN_TRANSCRIPT.search(file.read(1 << 20))
            if found:
                return datetime.fromisoformat(found[1].decode()).timestamp()
    return None
