"""`status` and `done`."""

import json
import os
from pathlib import Path

from tests.support import STORY, story_text
from tests.support_v1 import v1_text

HOLDS = "`grep -q done src/a.txt` passes"
COMPLETED = "docs/reference/completed/STORY-001.md"


def test_status_lists_every_story_and_what_waits_for_a_person(project):
    others = {
        "docs/stories/STORY-002.md": v1_text("plan_review", id="STORY-002"),
        "docs/stories/STORY-003.md": b"\0\1",
        "docs/stories/STORY-004.md": story_text(HOLDS),
        "docs/stories/README.md": "Not a story.\n",
        "docs/reference/completed/STORY-005.md": story_text(HOLDS),
    }
    project.story("It reads well", files=others)
    project.run(project.agent("mkdir -p src; echo prose > src/a.txt"))
    rows = project.enso("status", "--json").json["stories"]
    assert [(row["state"], bool(row["waiting"])) for row in rows] == [
        ("ESCALATED", True),
        ("plan_review", True),
        ("INVALID", True),
        ("open", False),
        ("completed", False),
    ]
    assert f"enso rule {STORY} --pass V1" in project.enso("status").stdout


def test_done_completes_only_what_is_accepted_and_only_for_a_person(project):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    assert (project.enso("done", STORY).code, project.git("status", "--porcelain")) == (1, "")
    project.write("src/a.txt", "done\n")
    assert project.enso("done", STORY, env={"ENSO_ROLE": "generator"}).code == 2
    done = project.enso("done", STORY)
    assert (done.code, done.stdout.splitlines()[-1].split()[:2]) == (0, ["ACCEPTED", f"{COMPLETED}:"])
    assert (f"- [x] {HOLDS}" in project.read(COMPLETED), (project.root / STORY).exists()) == (True, False)


def test_done_never_overwrites_a_completed_story(project):
    project.story("`test -d .git` passes", files={COMPLETED: "An older story.\n"})
    assert (project.enso("done", STORY).code, project.git("status", "--porcelain")) == (2, "")


def test_what_was_dirty_before_a_run_does_not_count_against_it_afterwards(project):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    project.write("notes.txt", "mine\n")
    project.run(project.agent("echo done > src/a.txt"))
    assert project.verify().code == 0
    assert project.enso("done", STORY).code == 0


def test_done_records_a_reviewers_pass_for_the_gate(project):
    project.story("It reads well", files={"src/a.txt": "plain words\n"})
    evidence = [{"file": "src/a.txt", "quote": "plain words"}]
    reviewer = project.replying({"criteria": [{"id": "V1", "verdict": "pass", "evidence": evidence}]})
    assert project.enso("done", STORY, "--reviewer", reviewer.command).code == 0
    assert project.enso("verify", COMPLETED).code == 0


def test_done_does_not_pass_over_what_a_paused_loop_left_standing(project):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    project.run(
        project.agent(
            "echo done > src/a.txt; touch stray; git add stray; git commit -qm x; echo CHANGED: stray; echo DISPUTE: no"
        )
    )
    assert project.enso("done", STORY, "--json").findings == [
        ("OBJECTIVE", "scope"),
        ("SUBJECTIVE", "dispute"),
    ]


def test_two_stories_on_a_branch_do_not_get_in_each_others_way(project):
    second = "docs/stories/STORY-002.md"
    project.story("It reads well", files={second: story_text("It is short").replace("001", "002")})
    project.git("switch", "-qc", "work")
    project.enso("run", second, "--generator", "mkdir src; touch src/b")
    project.enso("rule", second, "--pass", "V1")
    project.write("src/a", "")
    project.enso("rule", STORY, "--pass", "V1")
    assert project.enso("done", STORY).code == 0
    assert project.enso("done", second, "--json").findings == [("SUBJECTIVE", "check")]
    assert project.enso("gate", COMPLETED, second).code == 0


def test_the_run_of_a_completed_story_is_found_by_either_path(project, tmp_path):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    assert project.run(project.agent("echo done > src/a.txt")).code == 0
    assert project.enso("done", STORY).code == 0
    assert "+done" in project.enso("diff", COMPLETED).stdout
    assert project.enso("report", STORY, "-o", tmp_path / "page.html").code == 0
    assert "complete already" in project.enso("done", STORY).stderr


def test_status_tells_a_loop_that_was_cut_short_from_one_at_work(project, tmp_path):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    seen = tmp_path / "seen.json"
    assert project.run(project.agent(*[f"enso status --json > {seen}; exit 1"] * 2)).code == 4
    during, after = json.loads(seen.read_text()), project.enso("status", "--json").json
    assert [status["stories"][0]["interrupted"] for status in (during, after)] == [False, True]


def test_status_asks_the_question_that_the_run_asked(project):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    asked = project.run(project.agent("true"), "--max-iterations", "1").json["question"]
    assert project.enso("status", "--json").json["stories"][0]["waiting"] == asked


def test_nobody_else_can_read_what_a_run_or_a_verify_keeps(project):
    project.story(HOLDS, files={"src/a.txt": "todo\n"})
    project.verify()
    project.run(project.agent("echo done > src/a.txt"))
    project.verify()
    modes = {folder.stat().st_mode & 0o777 for folder in Path(os.environ["ENSO_STATE_DIR"]).iterdir()}
    assert modes == {0o700}
