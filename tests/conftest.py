"""Fixtures for every test: an environment like a user's, and a real git project in it."""

import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support import Project

_OURS = ("ENSO_", "GIT_", "GITHUB_", "PYTEST_", "PYTHON", "NO_COLOR", "FORCE_COLOR", "VIRTUAL_ENV", "CONDA_")


@pytest.fixture(autouse=True, scope="session")
def usual_signals():
    """Under nohup, or in a background job, children would inherit signals that are ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def user_environment(monkeypatch, tmp_path_factory):
    """No variable of the machine's may hide a trap: PYTHONDONTWRITEBYTECODE and PYTHONUNBUFFERED would."""
    for name in [name for name in os.environ if name.startswith(_OURS) and name != "PYTEST_CURRENT_TEST"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("ENSO_STATE_DIR", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Our tests' plugins would slow each check.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def with_plugins(user_environment, monkeypatch):
    """A pytest that the test starts loads the installed plugins, ours among them."""
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")


@pytest.fixture
def project(tmp_path):
    """An empty repository on `main`."""
    return Project.create(tmp_path / "project")
