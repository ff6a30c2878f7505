"""Decide what `--sandbox` lets a project's agents and checks write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from harness.config import Settings
from harness.errors import CouldNotRun
from harness.git import Repository
from harness.shell.homes import home_of, login_paths, users_path, users_paths
from harness.shell.running import Shell
from harness.shell.sandbox import Sandbox, temporary_folders, why_no_sandbox
from harness.store import state_home


def with_sandbox(shell: Shell, settings: Settings, repository: Repository | None) -> Shell:
    """Return a shell that is confined if the settings ask for that. Raise CouldNotRun if it can't be."""
    if not settings.sandbox:
        return shell
    if why_no_sandbox():
        raise CouldNotRun(f"a sandbox was asked for, and {why_no_sandbox()}")

    env = shell.env
    listed = [shell.root / Path(path).expanduser() for path in settings.sandbox_write]
    for path in (users_path("$XDG_CACHE_HOME", env), *listed):
        _make_if_absent(path)
    writable = [shell.root, *temporary_folders(env), *users_paths("caches", env), *listed]
    # Each of these may lie in the temporary folder.
    read_only = [home_of(env), state_home()]
    if repository:
        writable += [repository.top, repository.objects.parent]
        read_only += _git_settings_paths(repository)
    return replace(shell, sandbox=Sandbox(tuple(writable), tuple(read_only)))


def with_login(shell: Shell, command: str) -> Shell:
    """Let a confined agent write where the programs that its command names keep their logins."""
    if shell.sandbox is None:
        return shell
    logins = login_paths(re.findall(r"[\w-]+", command), shell.env)
    for path in logins:
        if path.suffix != ".json":
            _make_if_absent(path)
    read_only = (*shell.sandbox.read_only, *users_paths("settings", shell.env))
    return replace(shell, sandbox=replace(shell.sandbox.with_writable(*logins), read_only=read_only))


def _git_settings_paths(repository: Repository) -> Iterator[Path]:
    """Yield git's hooks and config and, for a linked worktree, the main checkout and the link to it."""
    shared = repository.objects.parent
    hooks = Path(repository.git.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    _make_if_absent(shared / "hooks")
    yield from (hooks, shared / "hooks", shared / "config", repository.index.with_name("config.worktree"))
    if repository.main_checkout:
        yield from (repository.main_checkout, repository.top / ".git")


def _make_if_absent(folder: Path) -> None:
    """Make a folder, since only what exists can be mounted. What can't be made couldn't be written either."""
    with suppress(OSError):
        folder.mkdir(parents=True)
