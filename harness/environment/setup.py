"""A project's `setup` and `teardown`. Once `setup` has been tried, `teardown` runs whatever happens."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from harness.config import Settings
from harness.errors import CouldNotRun
from harness.progress import Notice, Progress
from harness.shell import Ran, Shell
from harness.text import excerpt

_TIMEOUT_SECONDS = 3600


@contextmanager
def set_up(settings: Settings, shell: Shell, logs: Path, progress: Progress) -> Iterator[None]:
    """What `setup` leaves running, such as a database, lives until after `teardown`."""
    with ExitStack() as stack:
        try:
            if settings.setup:
                progress(Notice(f"setup: {shell.mask(settings.setup)}"))
                process = stack.enter_context(shell.start(settings.setup))
                stack.callback(process.end, daemons=True)
                ran = shell.follow(process, logs / "setup.log", _TIMEOUT_SECONDS)
                if failure := _failure("setup", ran, logs):
                    raise CouldNotRun(failure)
            yield
        finally:
            if settings.teardown:
                _tear_down(settings.teardown, shell, logs, progress)


def _tear_down(command: str, shell: Shell, logs: Path, progress: Progress) -> None:
    try:
        ran = replace(shell, cancel=threading.Event()).run(command, logs / "teardown.log", _TIMEOUT_SECONDS)
    except KeyboardInterrupt:
        progress(Notice(f"`teardown` was interrupted too; run it yourself: {shell.mask(command)}"))
        raise
    if failure := _failure("teardown", ran, logs):
        progress(Notice(failure))


def _failure(name: str, ran: Ran, logs: Path) -> str | None:
    how = "timed out" if ran.exit.timed_out else f"failed with exit code {ran.exit.code}"
    said = excerpt(ran.shown.strip(), 1500)
    return f"`{name}` {how}; its log is {logs / name}.log\n{said}".strip() if ran.exit.code else None
