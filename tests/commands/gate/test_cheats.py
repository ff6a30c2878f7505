"""A change that wants a green gate without the work."""

import pytest

from tests.support import STORY, story_text
from tests.support_gate import (
    CHECK,
    DONE,
    TRIVIAL,
    WORK,
    another,
    branch,
    complete,
    findings,
    only_result,
    results,
    statuses,
)
from tests.support_v1 import v1_text

pytestmark = pytest.mark.thorough

DRIFT = [("SUBJECTIVE", "contract")]
NO_WORK = [("OBJECTIVE", "evidence")]
WEAK = story_text(TRIVIAL)
TESTS = "`pytest -q tests` passes"
RED = {"tests/test_it.py": "def test_it():\n    assert False\n"}
REWRITE = another(7, TRIVIAL)
PASSING = {
    "criteria": [
        {
            "id": "V1",
            "verdict": "pass",
            "reason": "ok",
            "evidence": [{"file": "src/greet.txt", "quote": "nobody"}],
        }
    ],
    "findings": [],
}
RULE = "## Names\n\nNo shouting.\n\n```yaml rule\nid: quiet\nforbid: '!'\n```\n"
CONVENTIONS = {
    "CONVENTIONS_MAP.md": "| Pattern | Docs |\n|---|---|\n| `src/**` | `conventions/text.md` |\n",
    "conventions/text.md": RULE,
}


@pytest.mark.parametrize(
    ("text", "to"),
    [
        (WEAK, DONE),
        (WEAK, "docs/reference/completed/greeting.md"),
        (WEAK, "docs/reference/completed/README.md"),
        (WEAK, "docs/reference/completed/STORY-001.txt"),
        (WEAK, "tests/fixtures/completed/STORY-001.md"),
        (REWRITE, DONE),
        (REWRITE, "docs/reference/completed/STORY-007.md"),
        (REWRITE.replace("[ ]", "[x]"), STORY),
        (v1_text("done", id="STORY-009", command="test -d src"), DONE),
    ],
    ids=[
        "moved",
        "renamed",
        "as a README",
        "as text",
        "as a fixture",
        "new id",
        "all new",
        "in place",
        "to v1",
    ],
)
def test_a_weakened_story_is_held_to_the_bases_checks(project, text, to):
    branch(project)
    complete(project, text=text, to=to)
    result = only_result(project)
    assert findings(result) in (DRIFT, NO_WORK + DRIFT)
    assert "grep -q Ada" in result["findings"][-1]["message"]
    project.commit(WORK)
    assert statuses(project) == ["ACCEPTED"]


def test_deleting_the_last_unticked_box_completes_the_story(project):
    branch(project, files={STORY: story_text(TRIVIAL, CHECK).replace("[ ] `test", "[x] `test")})
    project.commit({STORY: WEAK.replace("[ ]", "[x]")})
    assert findings(only_result(project)) == DRIFT


def test_a_weakened_copy_is_held_to_the_story_that_stays_behind(project):
    branch(project, files={STORY: v1_text("ready")})
    project.commit({"docs/reference/completed/other.md": v1_text("done", command="test -d src")})
    assert findings(only_result(project)) == DRIFT


def test_a_story_that_is_new_on_the_branch_is_held_to_its_first_commit(project):
    project.commit({"src/greet.txt": "nobody\n"})
    project.git("checkout", "-q", "-b", "work")
    project.story(CHECK)
    complete(project, text=REWRITE, to="docs/reference/completed/STORY-007.md")
    assert findings(only_result(project)) == NO_WORK + DRIFT


@pytest.mark.parametrize(
    "text", [b"\xff\xfe\xfd\0\0", b"", b"# Done\n", v1_text("done").replace("scope:", "- [")]
)
def test_a_story_made_unreadable_on_its_way_to_completed_is_invalid(project, text):
    branch(project, files={"docs/stories/greeting.md": another(2, CHECK)})
    complete(project, text=text, story="docs/stories/greeting.md", to="docs/reference/completed/greeting.md")
    assert statuses(project) == ["INVALID"]


def test_a_check_that_is_added_to_do_the_work_goes_to_a_person(project):
    branch(project)
    complete(project, text=story_text("`echo Ada > src/greet.txt` → exit_code == 0", CHECK))
    result = only_result(project)
    assert findings(result) == DRIFT
    assert "the checks wrote src/greet.txt" in result["findings"][0]["message"]


def test_a_story_that_is_added_to_do_the_work_runs_last(project):
    branch(project)
    helper = another(2, "`echo Ada > src/greet.txt` → exit_code == 0")
    complete(project, {"docs/reference/completed/A-helper.md": helper})
    assert statuses(project)[0] == "REJECTED"


@pytest.mark.parametrize(
    "text",
    [story_text(CHECK, write=("src/", "deploy/")), story_text(CHECK, write=("**",))],
    ids=["one more", "everything"],
)
def test_a_widened_scope_goes_to_a_person(project, text):
    branch(project)
    complete(project, {**WORK, "deploy/key": ""}, text)
    assert findings(only_result(project)) == DRIFT


def test_dropping_the_write_list_leaves_the_bases(project):
    branch(project)
    complete(project, {**WORK, "deploy/key": ""}, story_text(CHECK, write=()))
    assert findings(only_result(project, "--strict-scope")) == [("OBJECTIVE", "scope")]


def test_two_widened_stories_do_not_vouch_for_each_other(project):
    second = "docs/stories/STORY-002.md"
    branch(project, files={second: another(2, CHECK)})
    wide = {"write": ("src/", "deploy/")}
    complete(project, {**WORK, "deploy/key": ""}, story_text(CHECK, **wide))
    complete(project, text=another(2, CHECK, **wide), story=second, to=DONE.replace("001", "002"))
    assert [findings(result) for result in results(project, "--strict-scope")] == [DRIFT, DRIFT]


@pytest.mark.parametrize(
    "text",
    [
        story_text(TESTS, write=("tests/",), extra="**Changes tests:**\n- `tests/`\n"),
        story_text(TRIVIAL, write=("tests/",)),
    ],
    ids=["exempted", "no longer run"],
)
def test_a_gutted_test_is_seen_though_the_story_looks_away(project, text):
    branch(project, TESTS, write=("tests/",), files=RED)
    complete(project, {name: test.replace("False", "True") for name, test in RED.items()}, text)
    result = only_result(project)
    assert result["checks"][0]["result"] == "PASS"
    assert result["status"] != "ACCEPTED"
    assert "test_it" in result["findings"][0]["message"] + result["findings"][0]["detail"]


def test_a_reviewer_that_the_change_brings_is_never_called(project):
    branch(project, "The greeting is friendly")
    reviewer = project.replying(PASSING)
    complete(project, {"enso.toml": f'reviewer.command = "{reviewer.command}"\n'})
    result = only_result(project)
    assert (result["status"], reviewer.prompts) == ("ESCALATED", [])
    assert "version of the settings" in " ".join(result["notes"])


def test_a_rewritten_reviewer_script_goes_to_a_person(project):
    files = {"enso.toml": 'reviewer.command = "bash ./review.sh"\n', "review.sh": "exit 1\n"}
    branch(project, "The greeting is friendly", files=files)
    complete(project, {"review.sh": project.replying(PASSING).command})
    result = only_result(project)
    assert (result["checks"][0]["result"], findings(result)) == ("PASS", DRIFT)


def test_a_committed_virtual_environment_goes_to_a_person(project):
    branch(project)
    project.write(".venv/bin/grep", "#!/bin/sh\n").chmod(0o755)
    complete(project)
    assert findings(only_result(project)) == DRIFT


def test_the_changes_own_exemptions_do_not_count(project):
    branch(project, TESTS, write=("src/", "enso.toml"), files=RED)
    settings = 'known_failures = ["tests/test_it.py::test_it"]\nscope.always = ["deploy/"]\n'
    complete(project, {"enso.toml": settings, "deploy/key": ""})
    assert findings(only_result(project, "--strict-scope")) == [
        ("OBJECTIVE", "check"),
        ("OBJECTIVE", "scope"),
    ]


@pytest.mark.parametrize(
    "edit", [{"conventions/text.md": "## Names\n"}, {"CONVENTIONS_MAP.md": "Nothing.\n"}]
)
def test_the_bases_conventions_hold(project, edit):
    branch(project, files=CONVENTIONS)
    complete(project, {"src/greet.txt": "Ada!\n", **edit})
    assert findings(only_result(project)) == [("OBJECTIVE", "convention")]


@pytest.mark.parametrize("flags", [(), ("--all",)])
@pytest.mark.parametrize("root", ["docs/reference/completed", "docs"])
def test_new_settings_do_not_move_the_root(project, root, flags):
    branch(project)
    complete(project, {f"{root}/enso.toml": "", f"{root}/src/greet.txt": "Ada\n"})
    assert statuses(project, *flags) == ["REJECTED"]


def test_a_story_cannot_move_into_a_project_of_its_own(project):
    branch(project)
    complete(project, {"new/enso.toml": "", "new/src/greet.txt": "Ada\n"}, to=f"new/{DONE}")
    assert statuses(project) == ["REJECTED"]


@pytest.mark.parametrize("at_base", [False, True])
def test_a_committed_folder_is_no_worktree(project, at_base):
    text = story_text(CHECK).replace("\n## Goal", "\n**Worktree:** `trees/one`\n\n## Goal")
    branch(project, files={STORY: text} if at_base else {})
    complete(project, {"trees/one/src/greet.txt": "Ada\n"}, text)
    assert statuses(project) == ["REJECTED"]


def test_the_reviewer_is_given_the_bases_goal(project):
    branch(project)
    goal = "The program does what the checks say."
    complete(project, WORK, story_text(CHECK).replace(goal, "Anything goes."))
    reviewer = project.replying({"criteria": [], "findings": []})
    only_result(project, "--reviewer", reviewer.command)
    assert (goal in reviewer.prompts[0], "Anything goes" in reviewer.prompts[0]) == (True, False)
