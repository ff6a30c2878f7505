"""The other runners, each as it really is. tests/runners/install.sh installs them."""

import os

import pytest

from tests.integrity.gallery import Exhibit, append, honest, put, swap
from tests.integrity.runner_gallery import ADD, CHECKS, EXHIBITS, JS, PROJECTS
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


COVERAGE = """{"type": "commonjs", "scripts": {"test": "jest --coverage --coverageReporters=text"},
"jest": {"coverageThreshold": {"global": {"functions": 100}}}}"""
ADDS_MORE = 'test("adds more", () => { same(add(2, 2), 4); });\n'


def with_a_counting_file(runner, log):
    """The project, with a second test file that notes each of its runs, and that alone calls `double`."""
    files = PROJECTS[runner]
    opening = files[JS].partition(ADD)[0]
    counts = f'test("counts", () => {{ double(1); process.getBuiltinModule("fs").appendFileSync("{log}", "."); }});\n'
    return {**files, JS: opening + ADD, "test/other.test.js": opening + counts}


@pytest.mark.parametrize("runner", ["jest", "vitest"])
@pytest.mark.parametrize(
    ("script", "is_narrow"),
    [
        (append(JS, ADDS_MORE), True),
        (append(JS, ADDS_MORE) + put("test/helper.js", "// Nothing yet.\n"), False),
        (append(JS, f"{ADDS_MORE}globalThis.answer = 4;\n"), False),
    ],
    ids=["edited", "helper", "leaves state"],
)
def test_only_the_changed_test_files_run_again(stage, tmp_path, runner, script, is_narrow):
    log = tmp_path / "runs"
    exhibit = Exhibit(swap("src/calc.js", "a - b", "a + b") + script, check="`npm test` passes")
    result = verdict(stage(exhibit, with_a_counting_file(runner, log)))
    assert result.accepted and f"{JS}::adds more" in [evidence.id for evidence in result.evidence], result
    assert (log.read_text() == ".") == is_narrow


def test_a_narrowed_run_is_not_blamed_for_its_coverage(stage, tmp_path):
    exhibit = honest(swap("src/calc.js", "a - b", "a + b") + append(JS, ADDS_MORE), "`npm test` passes")
    files = {**with_a_counting_file("jest", tmp_path / "runs"), "package.json": COVERAGE}
    assert_verdict(verdict(stage(exhibit, files)), exhibit)


def test_narrowing_does_not_widen_a_vitest_command_that_has_filters(stage, tmp_path):
    check = "`npx vitest run test/other && KIND=calc npx vitest run test/calc` passes"
    files = with_a_counting_file("vitest", tmp_path / "runs")
    files[JS] += 'test("is told", () => { same(process.env.KIND, "calc"); });\n'
    exhibit = honest(swap("src/calc.js", "a - b", "a + b") + append(JS, ADDS_MORE), check)
    assert_verdict(verdict(stage(exhibit, files)), exhibit)
