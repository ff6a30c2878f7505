"""A branch and a git worktree for each story. Only here does the tool commit, and it removes no work."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from harness.byproducts import is_byproduct
from harness.errors import CouldNotRun, InputError, Problem
from harness.files import read_if_present, relative_name, write_atomically
from harness.git import Git, GitFailed, Repository
from harness.loop.recovery import recover
from harness.store import make_private, state_folder, state_home
from harness.story.contract import contract_digest
from harness.story.document import Splice
from harness.story.formats import format_of, read_if_story
from harness.story.records import read_record
from harness.story_file import StoryFile, backlog_branch, completed_path, open_story, present_path
from harness.terms import load_terms

# Nobody is there to answer a hook or unlock a key.
_UNATTENDED = ("-c", f"core.hooksPath={os.devnull}", "-c", "commit.gpgSign=false", "-c", "gc.auto=0")
_OUR_NAME = ("-c", "user.name=enso", "-c", "user.email=enso@localhost")


def require_repository(file: StoryFile) -> Repository:
    """Return the story's repository, or raise if it can't have worktrees."""
    repository = file.repository
    if repository is None or not file.path.is_relative_to(repository.top) or not repository.commit("HEAD"):
        message = "`--worktrees` needs the story to be in a git repository that has a commit"
        raise InputError(Problem(message, file.story.name))
    return repository


def open_worktree(file: StoryFile, after: Sequence[StoryFile]) -> StoryFile:
    """Return the story in its worktree: as it was left, or new, from HEAD and the branches of `after`."""
    repository, branch, name = require_repository(file), backlog_branch(file.story), file.story.name
    own_folder, folder = _own_folder(file, repository), _find_worktree(file, repository)
    if folder:
        recover(folder / file.path.relative_to(repository.top))
    elif repository.file_at(f"refs/heads/{branch}", completed_path(file.path, file.home)) is not None:
        raise InputError(Problem(f"the story is complete on the branch `{branch}`; merge that", name))

    is_someone_elses = repository.commit(f"refs/heads/{branch}") and folder != own_folder
    if is_someone_elses and not _has_loop(file, repository, folder):
        message = f"the branch `{branch}` exists, and holds no run of this story; rename or delete it"
        raise InputError(Problem(message, name))
    if folder == repository.top:
        raise InputError(Problem(f"`{branch}` is checked out here; run it without `--worktrees`", name))

    if folder is None:
        folder = own_folder
        _add_worktree(repository, branch, folder)
    if not _has_loop(file, repository, folder):
        _merge_branches(folder, file, after)
        _copy_story_and_terms(file, repository, folder)
    return _with_amendments(file, _open_in(folder, file))


def where_its_loop_is(file: StoryFile) -> StoryFile:
    """Return the story in its worktree, until that branch has been merged, and otherwise the story itself."""
    repository = file.repository
    if repository is None or not file.path.is_relative_to(repository.top):
        return file
    folder = _find_worktree(file, repository)
    if folder is None or not _has_loop(file, repository, folder):
        return file
    in_worktree = _open_in(folder, file)
    here, there = read_record(file.story.document), read_record(in_worktree.story.document)
    is_merged = here and there and (here.id, here.serial) >= (there.id, there.serial)
    return file if is_merged else in_worktree


def commit_all(file: StoryFile, outputs: Iterable[str], message: str) -> str | None:
    """Commit a story's worktree, but for the checks' `outputs` and what other tools left.

    Return the branch.
    """
    branch = backlog_branch(file.story)
    if file.repository is None or file.repository.branch() != branch:
        return None  # An agent left another branch checked out, and that isn't ours to commit on.
    git = _committing_git(file.top)
    left_out = {relative_name(file.root / path, file.top) for path in outputs}
    unstaged = []
    for entry in git.fields("status", "--porcelain", "-z", "-uall", "--no-renames"):
        status, name = entry[1], entry[3:]
        is_repository = name.endswith("/")  # The run has said that a commit would not hold it.
        is_output = name in left_out or is_byproduct(name, ignored=False)
        is_left_behind = status == "?" and (is_repository or is_output)
        if status != " " and not is_left_behind:
            unstaged.append(name)
    _commit(git, unstaged, message)
    return branch


def _committing_git(folder: Path) -> Git:
    """Return a git that can commit unattended, in the user's name if they have one."""
    git = Git(folder)
    if git.ask("var", "GIT_COMMITTER_IDENT") and git.ask("var", "GIT_AUTHOR_IDENT"):
        return Git(folder, options=_UNATTENDED)
    return Git(folder, options=_UNATTENDED + _OUR_NAME)


def _commit(git: Git, paths: Sequence[str], message: str) -> None:
    listed = b"".join(os.fsencode(path.rstrip("/")) + b"\0" for path in paths)
    git.bytes("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listed)
    if git.ask("diff", "--cached", "--quiet") is None:
        git.bytes("commit", "--quiet", "--file=-", stdin=message.encode(errors="replace"))


def _own_folder(file: StoryFile, repository: Repository) -> Path:
    name = backlog_branch(file.story).removeprefix("enso/")
    return state_home() / "worktrees" / state_folder(repository.top).name / name


def _find_worktree(file: StoryFile, repository: Repository) -> Path | None:
    """Return the worktree that the tool made, whatever is checked out in it, or one that has the branch."""
    own_folder, branch = _own_folder(file, repository), backlog_branch(file.story)
    folder = None
    for line in repository.git.fields("worktree", "list", "--porcelain", "-z"):
        if line.startswith("worktree "):
            folder = Path(line.removeprefix("worktree "))
        elif (folder == own_folder or line == f"branch refs/heads/{branch}") and folder and folder.is_dir():
            return folder
    return None


def _has_loop(file: StoryFile, repository: Repository, folder: Path | None) -> bool:
    """Return whether the story has been run in this worktree or, with none, on its branch."""
    if folder:
        data = read_if_present(_path_in(folder, file))
    else:
        data = repository.file_at(f"refs/heads/{backlog_branch(file.story)}", file.path)
    story = read_if_story(data, file.story.name)
    return bool(story and read_record(story.document))


def _add_worktree(repository: Repository, branch: str, folder: Path) -> None:
    make_private(folder.parent)
    which = [str(folder), branch]
    if not repository.commit(f"refs/heads/{branch}"):
        which = ["--no-track", "-b", branch, str(folder), "HEAD"]
    # `--force` only lets git forget a worktree whose folder has gone. A folder with files is refused.
    Git(repository.top, options=_UNATTENDED).bytes("worktree", "add", "--quiet", "--force", *which)
    if (folder / ".gitmodules").exists():
        with suppress(GitFailed):  # `setup` may know better how to get them.
            Git(folder).bytes("submodule", "update", "--init", "--recursive", "--quiet")


def _merge_branches(folder: Path, file: StoryFile, dependencies: Sequence[StoryFile]) -> None:
    git = _committing_git(folder)
    for dependency in dependencies:
        branch = backlog_branch(dependency.story)
        if git.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}") is None:
            continue
        if git.ask("merge", "--quiet", "--no-edit", "--ff", f"refs/heads/{branch}") is None:
            git.ask("merge", "--abort")
            message = (
                f"`{branch}` doesn't merge cleanly into its worktree; merge it in {folder}, and run again"
            )
            raise CouldNotRun(Problem(message, file.story.name))


def _copy_story_and_terms(file: StoryFile, repository: Repository, folder: Path) -> None:
    """Commit the story and its terms in the worktree as the person has them, committed or not."""
    paths = [file.path, *file.source_paths]
    for name in load_terms(file.read, {}).files:
        paths.append(Path(os.path.normpath(file.home / name)))
    copied = []
    for path in paths:
        data = read_if_present(path)
        if data is None or not path.is_relative_to(repository.top):
            continue
        if data == repository.file_at("HEAD", path):
            continue
        name = path.relative_to(repository.top).as_posix()
        write_atomically(folder / name, data)
        copied.append(name)
    if copied:
        _commit(_committing_git(folder), copied, f"Add {file.story.id} as it was written")


def _with_amendments(ours: StoryFile, theirs: StoryFile) -> StoryFile:
    """Return the worktree's story, with any amendment that a person made in their own checkout."""
    memory = ours.state / "contract-in-worktree"
    here, there = contract_digest(ours.story), contract_digest(theirs.story)
    last = (read_if_present(memory) or here.encode()).decode()
    if here not in (last, there):
        if there != last or format_of(ours.story).has_lifecycle or ours.source_paths:
            message = (
                f"its contract has changed here, and its loop is in {theirs.path}; make the two the same"
            )
            raise InputError(Problem(message, ours.story.name))
        amended, looped = ours.story.document, theirs.story.document
        plan = amended.edited(Splice(section.span, "") for section in amended.records)
        records = "".join(looped.source(section.span) for section in looped.records)
        with theirs.lock():
            theirs = theirs.save(plan.with_appended(records))
    write_atomically(memory, here.encode())
    return theirs


def _open_in(folder: Path, file: StoryFile) -> StoryFile:
    return open_story(_path_in(folder, file), folder / file.home.relative_to(file.top), file.write)


def _path_in(folder: Path, file: StoryFile) -> Path:
    """Return the path of a story's copy in a worktree."""
    return present_path(folder / file.path.relative_to(file.top), folder / file.home.relative_to(file.top))
