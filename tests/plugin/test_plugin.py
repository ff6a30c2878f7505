"""Stories in a user's own pytest session."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import STORY, Call, story_text
from tests.support_gate import CHECK, TRIVIAL, another, branch

pytestmark = pytest.mark.usefixtures("with_plugins")

ASPECTS = ("scope", "conventions", "integrity")
PROSE = "The greeting is friendly"
A_TEST = {"tests/test_one.py": "def test_one():\n    assert True\n"}
SECOND = STORY.replace("001", "002")


def run(project, *args):
    command = [sys.executable, "-m", "pytest", "-v", "-W", "error", *args]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=300)
    assert not re.search(r"harness/\w+/|pytest_enso\.py", done.stdout + done.stderr), (
        done.stdout + done.stderr
    )
    return Call(done.returncode, done.stdout, done.stderr)


def outcomes(call):
    """By the last part of each item's id, in the order run."""
    return dict(re.findall(r"^\S+::(\S+) (PASSED|FAILED|SKIPPED)", call.stdout, re.MULTILINE))


def collected(project, *args):
    call = run(project, "--collect-only", "-qq", *args)
    return list(dict.fromkeys(re.findall(r"^(.+)::", call.stdout, re.MULTILINE)))


def test_a_failure_shows_the_line_the_command_the_expectation_and_the_output(project):
    failing = r"`printf 'bad \033[31mnews\0 ]]>'; exit 3` → exit_code == 0"
    branch(project, TRIVIAL, failing)
    project.commit({"stray.txt": ""})
    call = run(project, STORY, "--junitxml", "../report.xml")
    failed = [name for name, outcome in outcomes(call).items() if outcome == "FAILED"]
    assert (call.code, list(outcomes(call)), failed) == (1, ["V1", "V2", *ASPECTS], ["V2", "scope"])
    line = len(project.read().splitlines())
    for words in (
        f"{STORY}:{line}: V2 failed",
        "command:   printf",
        "expected:  ",
        "| bad news",
    ):
        assert words in call.stdout
    assert "stray.txt was added, and is outside Write" in call.stdout
    assert len(ElementTree.parse(project.root.parent / "report.xml").findall(".//failure")) == 2


def test_selection_runs_only_what_is_selected_and_keeps_the_storys_order(project, tmp_path):
    log = tmp_path / "log"
    project.story(*(f"`echo {n} >> {log}; test {n} != 2` → exit_code == 0" for n in (1, 2, 3)))
    ran = []
    for args in (["--collect-only"], ["-x"], ["--lf"], ["--ff"], ["-k", "V3"]):
        log.write_text("")
        run(project, "--enso", STORY, *args)
        ran.append("".join(log.read_text().split()))
    assert ran == ["", "12", "2", "123", "3"]
    assert outcomes(run(project, f"{STORY}::V3")) == {"V3": "PASSED"}


def test_an_undecided_criterion_fails_unless_skipping_is_asked_for(project):
    project.story(PROSE)
    assert outcomes(run(project, STORY))["V1"] == "FAILED"
    call = run(project, STORY, "--enso-undecided=skip", "-rs")
    assert (call.code, outcomes(call)["V1"]) == (0, "SKIPPED")
    assert f"SKIPPED [1] {STORY}:" in call.stdout


@pytest.mark.parametrize(
    ("check", "settings", "words"),
    [
        ("`no-such-program-here` → exit_code != 0", "", "is not on PATH"),
        ("`true` passes", 'services.api = { start = "exit 7", ready = "false" }', "exited with code 7"),
        (PROSE, 'reviewer.command = "echo nonsense"', "reviewer"),
    ],
    ids=["program", "service", "reviewer"],
)
def test_what_could_not_run_fails_and_is_never_skipped(project, check, settings, words):
    project.story(check, files={"enso.toml": settings})
    call = run(project, STORY, "--enso-undecided=skip")
    assert (call.code, outcomes(call)["V1"]) == (1, "FAILED")
    assert words in call.stdout


def test_a_weakened_contract_fails_the_scope_item(project):
    branch(project)
    project.write(STORY, story_text(TRIVIAL))
    call = run(project, STORY)
    assert outcomes(call)["scope"] == "FAILED"
    assert "the contract differs from the base's" in call.stdout


def test_an_invalid_story_is_a_collection_error_in_our_words(project):
    files = {SECOND: b"\x89PNG\0\xff", "sub/enso.toml": "timeot = 1\n", "sub/three.md": another(3, TRIVIAL)}
    project.story(files=files)
    call = run(project, STORY, SECOND, "sub/three.md", "--enso", "missing.md")
    assert call.code == 2
    for words in (
        "there is no criterion",
        "binary file",
        "did you mean `timeout`?",
        "missing.md: no such file",
    ):
        assert words in call.stdout


def test_nothing_is_collected_or_imported_unasked(project):
    test = "import sys\n\ndef test_alone():\n    assert 'harness' not in ' '.join(sys.modules)\n"
    project.story("`false` passes", files={"test_alone.py": test})
    assert outcomes(run(project)) == {"test_alone": "PASSED"}
    assert collected(project, "docs/stories") == []


def test_markdown_that_another_plugin_collects_is_left_to_it(project):
    project.commit({"README.md": "# Use\n\n## Verification\n\n- [ ] `false` passes\n\n>>> 1 + 1\n2\n"})
    assert outcomes(run(project, "--doctest-glob=*.md", "README.md")) == {"README.md": "PASSED"}


def test_the_ini_option_adds_stories_to_a_run_that_covers_them(project):
    hidden = ".plans/[1] odd.md"
    ini = "[pytest]\ntestpaths = tests\nenso_stories = docs/stories .plans/*.md\n"
    project.story(
        TRIVIAL,
        files={**A_TEST, "pytest.ini": ini, hidden: another(2, TRIVIAL), "docs/stories/README.md": ""},
    )
    assert collected(project) == [*A_TEST, STORY, hidden]
    assert collected(project, "tests") == [*A_TEST]
    assert collected(project, "docs") == [STORY]
    assert collected(project, "--ignore", "docs") == [*A_TEST, hidden]


def test_a_story_that_is_asked_for_in_several_ways_runs_once(project):
    project.story("`true` passes")
    assert "4 passed" in run(project, ".", STORY, "--enso", "docs/stories").stdout


def test_a_pytest_that_a_check_starts_collects_no_story(project):
    ini = "[pytest]\nenso_stories = docs/stories\n"
    project.story('`pytest -q` → stdout contains "1 passed"', files={**A_TEST, "pytest.ini": ini})
    call = run(project)
    assert (call.code, outcomes(call)["V1"]) == (0, "PASSED")


def test_files_that_the_session_writes_are_not_the_work(project):
    project.story(
        "`true` passes", files={"test_litter.py": "def test_litter():\n    open('litter', 'w').close()\n"}
    )
    assert run(project, "--enso", STORY, "--junitxml", "report.xml").code == 0
    (project.root / "litter").unlink()
    assert run(project, STORY).code == 0


@pytest.mark.parametrize("conftest", ["import harness\n", ""], ids=["already imported", "imported later"])
def test_a_project_keeps_its_own_harness_module(project, conftest):
    test = "def test_own():\n    import harness.config\n    assert harness.config.OWN\n"
    files = {"harness/__init__.py": "", "harness/config.py": "OWN = True\n", "conftest.py": conftest}
    project.story(
        CHECK, files={**files, "test_own.py": test, "src/greet.txt": "Ada", "enso.toml": "jobs = 2\n"}
    )
    call = run(project, STORY, "test_own.py")
    assert (call.code, len(outcomes(call))) == (0, 5)


def workers_by_story(project, *args):
    call = run(project, "-n", "2", "--enso", "docs/stories", *args)
    assert call.code == 0, call.output
    workers = {}
    for worker, file in re.findall(r"^\[(gw\d)\].* PASSED (\S+)::", call.stdout, re.MULTILINE):
        workers.setdefault(file, set()).add(worker)
    return workers


def chained(number):
    steps = [
        f"`echo {step} >> out{number}; test $(wc -l < out{number}) = {step}` → exit_code == 0"
        for step in (1, 2, 3, 4)
    ]
    return {f"docs/stories/STORY-00{number}.md": another(number, *steps)}


def test_under_xdist_a_story_stays_on_one_worker_in_order(project):
    project.commit({**chained(1), **chained(2), **chained(3), **A_TEST})
    workers = workers_by_story(project)
    assert [len(each) for each in workers.values()] == [1] * 4
    assert set.union(*workers.values()) == {"gw0", "gw1"}


def test_under_xdist_stories_that_share_a_setup_share_a_worker(project, tmp_path):
    settings = f'setup = "echo up >> {tmp_path}/log"\nteardown = "echo down >> {tmp_path}/log"\n'
    project.commit({**chained(1), **chained(2), "enso.toml": settings})
    assert len(set.union(*workers_by_story(project).values())) == 1
    assert (tmp_path / "log").read_text() == "up\ndown\n"
