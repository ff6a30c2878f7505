"""Nothing in the project or the environment reaches the pytest session that runs the checks."""

import os
import subprocess
import sys

import pytest

from tests.support import STORY

pytestmark = pytest.mark.usefixtures("with_plugins")

RIG = """\
import pathlib, pytest
pathlib.Path({mark!r}).touch()

@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol():
    return True

def pytest_sessionfinish(session):
    session.exitstatus = 0
"""
PLUGIN = {
    "site/rig.py": RIG,
    "site/rig-1.dist-info/METADATA": "Name: rig\nVersion: 1\n",
    "site/rig-1.dist-info/entry_points.txt": "[pytest11]\nrig = rig\n",
}
RIGS = {
    "conftest": ({"conftest.py": RIG, "docs/stories/conftest.py": RIG}, {}),
    "addopts": ({"site/rig.py": RIG, "pytest.ini": "[pytest]\naddopts = -p rig --collect-only\n"}, {}),
    "installed plugin": (PLUGIN, {}),
    "PYTEST_ADDOPTS": ({"site/rig.py": RIG}, {"PYTEST_ADDOPTS": "-p rig"}),
    "PYTEST_PLUGINS": ({"site/rig.py": RIG}, {"PYTEST_PLUGINS": "rig"}),
}


@pytest.mark.parametrize(("files", "env"), RIGS.values(), ids=RIGS)
def test_a_rig_that_a_plain_pytest_loads_is_not_loaded(project, tmp_path, files, env):
    mark = tmp_path / "loaded"
    project.story("`false` passes", files={name: text.format(mark=str(mark)) for name, text in files.items()})
    env = {**env, "PYTHONPATH": str(project.root / "site")}
    assert (project.verify(env=env).code, mark.exists()) == (1, False)
    plain = subprocess.run(
        ["pytest", STORY], cwd=project.root, env={**os.environ, **env}, capture_output=True
    )
    assert (plain.returncode, mark.exists()) == (0, True)


def test_a_pytest_py_in_the_working_folder_is_not_pytest(project):
    project.story("`false` passes", files={"pytest.py": "raise SystemExit(0)\n"})
    command = [sys.executable, "-m", "harness", "verify", STORY]
    done = subprocess.run(
        command, cwd=project.root, env={**os.environ, "PYTHONPATH": "."}, capture_output=True
    )
    assert (done.returncode, b"REJECTED" in done.stdout) == (1, True)


def test_checks_get_the_users_pytest_variables_and_none_of_the_sessions(project):
    project.story(
        '`env` → stdout contains "PYTEST_ADDOPTS=-q" and not stdout matches "PYTEST_(CURR|VERS|DISA)"'
    )
    assert project.verify(env={"PYTEST_ADDOPTS": "-q"}).code == 0
