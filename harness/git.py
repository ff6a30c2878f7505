"""Call git, and ask read-only questions about the user's repository.

Every call has a time limit, no prompts, and none of the variables that a git hook inherits.
"""

import os
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.errors import CouldNotRun
from harness.text import one_line

DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")

REDIRECTING_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
"""These would point a check's or an agent's git at another repository than the one it is in."""

_TIMEOUT_SECONDS = 600
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_KEPT_PREFIXES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
_FIXED_VARIABLES = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_FETCH_ALL = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"


class GitFailed(CouldNotRun):
    """git exited with an error."""


@dataclass(frozen=True)
class Git:
    """git, as run in one folder with some variables and options of its own."""

    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    options: tuple[str, ...] = ()

    def bytes(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run a command and return its output. Raises GitFailed if it fails."""
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *self.options, *args],
                env={**_inherited_variables(), **_FIXED_VARIABLES, **self.env},
                input=stdin,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except FileNotFoundError:
            raise CouldNotRun("git is not on PATH; install it") from None
        except subprocess.TimeoutExpired:
            raise CouldNotRun(f"git {args[0]} took over {_TIMEOUT_SECONDS} s in {self.folder}") from None
        if done.returncode:
            raise GitFailed(f"git {args[0]} failed: {one_line(os.fsdecode(done.stderr), 400)}")
        return done.stdout

    def text(self, *args: str) -> str:
        """Run a command and return its output, without the last line end."""
        return os.fsdecode(self.bytes(*args)).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """Run a command that may say no. Return its output, or None if it fails."""
        try:
            return self.text(*args)
        except GitFailed:
            return None

    def fields(self, *args: str) -> list[str]:
        """Run a command and return its NUL-separated output."""
        return os.fsdecode(self.bytes(*args)).split("\0")[:-1]

    def with_index(self, path: str) -> "Git":
        """Return the same git, using another index file."""
        return replace(self, env={**self.env, "GIT_INDEX_FILE": path})


def _inherited_variables() -> dict[str, str]:
    variables = {}
    for name, value in os.environ.items():
        if not name.startswith("GIT_") or name in _KEPT_VARIABLES or name.startswith(_KEPT_PREFIXES):
            variables[name] = value
    return variables


@dataclass(frozen=True)
class Repository:
    """One checkout of a git repository."""

    top: Path
    index: Path
    objects: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """Return the repository that a folder is in, if any. One that git refuses to read is an error."""
        if not any(os.path.lexists(parent / ".git") for parent in (folder, *folder.parents)):
            return None
        top, index, objects = ("--show-toplevel",), ("--git-path", "index"), ("--git-path", "objects")
        rev_parse = partial(Git(folder).text, "rev-parse", "--path-format=absolute")
        try:
            paths = rev_parse(*top, *index, *objects).split("\n")
            if len(paths) != 3:  # A folder's name holds a line end.
                paths = [rev_parse(*top), rev_parse(*index), rev_parse(*objects)]
        except GitFailed as error:
            if "not a git repository" in str(error):
                return None
            raise
        return cls(*map(Path, paths))

    @property
    def git(self) -> Git:
        return Git(self.top)

    @property
    def main_checkout(self) -> Path | None:
        """The top of the checkout that this is a linked worktree of."""
        git_folder = self.objects.parent
        if git_folder.name == ".git" and git_folder.parent != self.top:
            return git_folder.parent
        return None

    def commit(self, ref: str) -> str | None:
        """Return the id of the commit that a ref names, or None if git doesn't know it."""
        return self.git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def commit_time(self, commit: str) -> int:
        """Return when a commit was made, in seconds since the epoch."""
        return int(self.git.text("log", "-1", "--no-show-signature", "--format=%ct", commit))

    def branch(self) -> str | None:
        """Return the branch that is checked out, or None on a detached HEAD."""
        return self.git.ask("symbolic-ref", "--short", "--quiet", "HEAD")

    def merge_base(self, *refs: str) -> str | None:
        return self.git.ask("merge-base", *refs)

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return self.git.ask("merge-base", "--is-ancestor", earlier, later) is not None

    def is_shallow(self) -> bool:
        return self.git.text("rev-parse", "--is-shallow-repository") == "true"

    def file_at(self, commit: str, path: Path) -> bytes | None:
        """Return a file as a commit has it, following any links inside the repository."""
        name = os.path.relpath(path, self.top)
        if name.startswith("../") or "\n" in name:
            return None
        request = os.fsencode(f"{commit}:{name}\n")
        answer = self.git.bytes("cat-file", "--batch", "--follow-symlinks", stdin=request)
        header, _, body = answer.partition(b"\n")
        if header.split()[1:2] != [b"blob"]:
            return None
        return body[:-1]

    def reader_at(self, commit: str, folder: Path) -> Callable[[str], bytes | None]:
        """Return a function that reads a file as a commit has it, by its path from a folder."""
        return lambda name: self.file_at(commit, folder / name)

    def fork_point(self, branch: str) -> str | None:
        """Return where HEAD left a branch, or origin's copy of it if that was later. Ours may be stale."""
        remote = branch.replace("refs/heads/", "refs/remotes/origin/")
        return self.merge_base("HEAD", branch, remote) or self.merge_base("HEAD", branch)

    def default_branch(self) -> str | None:
        """Return the default branch's full ref.

        The local branch comes before origin's, so that its unpushed commits aren't taken for the change.
        """
        candidates = []
        for name in DEFAULT_BRANCHES:
            candidates += [f"refs/heads/{name}", f"refs/remotes/origin/{name}"]
        listed = self.git.text(
            "for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/origin/HEAD", *candidates
        )
        targets = dict(line.split(" ") for line in listed.splitlines())
        remote = targets.get("refs/remotes/origin/HEAD")
        if remote:
            local = remote.replace("refs/remotes/origin/", "refs/heads/")
            return local if local in targets or self.commit(local) else remote
        for ref in candidates:
            if ref in targets:
                return ref
        return None

    def how_to_fetch(self, ref: str) -> str:
        """Return advice on fetching a ref that this clone lacks, as the end of a sentence."""
        if self.is_shallow():
            return f"as this clone is shallow, run `{_FETCH_ALL}`"
        if re.fullmatch(r"[0-9a-f]{40,64}", ref):
            return f"run `git fetch origin {ref}`"
        branch = ref.removeprefix("origin/")
        return (
            f"run `git fetch origin {branch}:refs/remotes/origin/{branch}` and use `--base origin/{branch}`"
        )
