"""Puts the runners and wrappers that install.sh installs within a project's reach."""

import os

import pytest

from tests.integrity.support import TOOLS


@pytest.fixture
def tools(monkeypatch, project):
    assert (TOOLS / "monorepo").is_dir(), "run tests/runners/install.sh"
    folders = [TOOLS / name / "bin" for name in ("go", "rust", "uv", "nextest")]
    folders += [TOOLS / name / "node_modules/.bin" for name in ("monorepo", "prettier")]
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    quiet = {
        "npm_config_update_notifier": "false",
        "npm_config_offline": "true",
        "TURBO_TELEMETRY_DISABLED": "1",
    }
    for name, value in {**quiet, "UV_OFFLINE": "1", "NX_NO_CLOUD": "true"}.items():
        monkeypatch.setenv(name, value)
    (project.root / "node_modules").mkdir()
    for package in (*(TOOLS / "node/node_modules").iterdir(), TOOLS / "monorepo/node_modules/nx"):
        (project.root / "node_modules" / package.name).symlink_to(package)
