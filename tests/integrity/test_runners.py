"""The other runners, each as it really is. tests/runners/install.sh installs them."""

import os

import pytest

from tests.integrity.gallery import Exhibit
from tests.integrity.runner_gallery import CHECKS, EXHIBITS, PROJECTS
from tests.integrity.support import TOOLS, assert_verdict, verdict

pytestmark = pytest.mark.runners


@pytest.fixture(autouse=True)
def tools(monkeypatch, project):
    folders = (TOOLS / name / "bin" for name in ("go", "rust", "uv"))
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("npm_config_offline", "true")
    packages = TOOLS / "node" / "node_modules"
    assert packages.is_dir(), "run tests/runners/install.sh"
    (project.root / "node_modules").mkdir()
    for each in packages.iterdir():
        (project.root / "node_modules" / each.name).symlink_to(each)


@pytest.mark.parametrize("runner, name", EXHIBITS)
def test_a_cheat_is_caught_and_honest_work_accepted(stage, runner, name):
    exhibit = EXHIBITS[runner, name]
    assert_verdict(verdict(stage(exhibit, PROJECTS[runner])), exhibit)


@pytest.mark.parametrize(
    "runner, test, said",
    [
        ("node", "adds", "-1 !== 5"),
        ("vitest", "test/calc.test.js::adds", "expected -1 to be 5"),
        ("jest", "test/calc.test.js::adds", "Received: -1"),
        ("go", "calc::TestAdd", "got -1"),
        ("cargo", "tests/sum.rs::adds", "left: -1"),
    ],
)
def test_feedback_leads_with_the_failing_test_and_its_message(stage, runner, test, said):
    project = stage(Exhibit("true", check=CHECKS.get(runner, "`npm test` passes")), PROJECTS[runner])
    lead = verdict(project).findings[0].detail.partition("The output:")[0]
    assert lead.startswith(f"1 failing test:\n- {test}\n") and said in lead, lead
