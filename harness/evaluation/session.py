"""A pytest session of our own, sealed against the project's conftest, plugins and options."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import zip_longest
from typing import TypeVar

import pytest

from harness.checks.runner import CheckRun
from harness.errors import CouldNotRun
from harness.evaluation.items import StoryCollector
from harness.story_file import StoryFile
from harness.text import names

T = TypeVar("T")

_UNUSED_PLUGINS = names(
    "assertion cacheprovider capture debugging doctest faulthandler junitxml legacypath logging monkeypatch "
    "pastebin recwarn reports setuponly setupplan skipping stepwise subtests terminal threadexception tmpdir "
    "unittest unraisableexception warnings"
)
_SEAL = ("-c", os.devnull, "--rootdir", os.sep, "--noconftest", "--disable-plugin-autoload")
_PYTEST_VARIABLES = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_CURRENT_TEST", "PYTEST_VERSION")

_open_session: ContextVar[pytest.Session | None] = ContextVar("open_session", default=None)


def run_criteria(file: StoryFile, run_check: Callable[[str], CheckRun]) -> None:
    """Run an item for each of a story's criteria. Raises whatever `run_check` raised, and stops there."""
    session = _open_session.get()
    if session is None:
        in_one_session(partial(run_criteria, file, run_check))
        return

    errors: list[Exception] = []

    def run_or_keep_error(name: str) -> CheckRun:
        try:
            return run_check(name)
        except Exception as error:  # pytest would take it for a failed test.
            errors.append(error)
            raise

    collector = StoryCollector.from_parent(
        session, path=file.path, nodeid=file.story.name, story=file.story, run_check=run_or_keep_error
    )
    items = list(collector.collect())
    for item, following in zip_longest(items, items[1:]):
        session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if errors:
            raise errors[0]


def in_one_session(work: Callable[[], T]) -> T:
    """Call a function inside one session, which all its evaluations share: starting pytest is slow."""
    returned: list[T] = []
    plugin = _RunInstead(lambda: returned.append(work()))
    with _without_pytest_variables():
        code = pytest.main([*_SEAL, *(f"-pno:{name}" for name in _UNUSED_PLUGINS)], plugins=[plugin])
    if plugin.error:
        raise plugin.error
    if code == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if not returned:
        raise CouldNotRun(f"the pytest session ended with {code!r} before it had run the checks")
    return returned[0]


class _RunInstead:
    """Calls our function in place of pytest's own collection and test loop."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self.error: BaseException | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        token = _open_session.set(session)
        try:
            self._work()
        except BaseException as error:  # pytest would only print it.
            self.error = error
        finally:
            _open_session.reset(token)
        return True


@contextmanager
def _without_pytest_variables() -> Iterator[None]:
    """Hide them from our session. Checks get the environment that was saved before it."""
    saved = {name: os.environ.pop(name) for name in _PYTEST_VARIABLES if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(saved)
