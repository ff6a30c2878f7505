"""Several stories in one call."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import story_text

# A generator that notes its story's number in $ORDER, and what it found in src/, but doesn't do the work.
ONLY_LOOKS = 'n=${ENSO_STORY%.md}; n=${n##*0}; mkdir -p src; ls src > src/$n.seen; echo $n >> "$ORDER"; '
DOES = ONLY_LOOKS + "touch src/$n"
FORGED = {"format": 1, "id": "x", "invoked": "", "max_iterations": 3, "status": "ACCEPTED"}


@pytest.fixture(autouse=True)
def order(tmp_path, monkeypatch):
    monkeypatch.setenv("ORDER", str(tmp_path / "order"))
    return lambda: (tmp_path / "order").read_text().split() if (tmp_path / "order").exists() else []


def path(number):
    return f"docs/stories/STORY-00{number}.md"


def backlog(project, *needs, files=None):
    """Story N asks for the file src/N, and depends on the story that `needs` names, if any."""
    stories = {}
    for number, need in enumerate(needs, 1):
        text = story_text(f"`test -f src/{number}` passes").replace("STORY-001", f"STORY-00{number}")
        if need:
            text = text.replace("## Goal", f"**Depends on:** STORY-00{need}\n\n## Goal")
        stories[path(number)] = text
    project.commit({**stories, **(files or {})})


def run(project, generator, *flags):
    return project.enso(
        "run", "docs/stories", "--json", "--generator", generator, "--max-iterations", "1", *flags
    )


def statuses(call):
    """Each story's status, by the last digit of its number."""
    return {result["story"][-4]: result["status"] for result in call.json["stories"]}


def test_stories_run_in_dependency_order_and_again_only_if_they_must(project, order):
    backlog(project, 3, None, 2)
    assert [run(project, DOES).code for _ in range(2)] == [0, 0]
    assert order() == ["2", "3", "1"]


def test_a_cycle_is_refused(project, order):
    backlog(project, 2, 1, None)
    call = run(project, DOES)
    assert (call.code, order(), "cycle" in call.stderr) == (2, [], True)


def test_a_bad_story_is_named_before_any_starts(project, order):
    backlog(project, None, files={path(2): story_text()})
    assert (run(project, DOES).code, order()) == (2, [])
    assert statuses(run(project, DOES, "--keep-going")) == {"1": "ACCEPTED", "2": "INVALID"}


def test_the_first_story_that_is_not_accepted_stops_the_rest_unless_told_to_keep_going(project, order):
    backlog(project, None, 1, None, None)
    generator = ONLY_LOOKS + "[ $n = 3 ] && exit 1; [ $n = 1 ] || touch src/$n"
    assert statuses(run(project, generator)) == {"1": "EXHAUSTED"}
    call = run(project, generator, "--keep-going")
    assert (call.code, statuses(call)) == (4, {"1": "EXHAUSTED", "3": "ERROR", "4": "ACCEPTED"})
    assert [row["story"] for row in call.json["unstarted"]] == [path(2)]
    assert all(word in call.stderr for word in ("Open question", "not started", "how should the work go on?"))


def test_hooks_get_each_new_result_once(project, tmp_path):
    hooks = "".join(
        f"on_{name} = '(cat; echo) >> {tmp_path}/{name}; exit 1'\n" for name in ("accept", "pause")
    )
    backlog(project, None, None, files={"enso.toml": hooks})
    assert [run(project, ONLY_LOOKS + "touch src/1").code for _ in range(2)] == [3, 3]
    heard = {name: json.loads((tmp_path / name).read_text())["story"] for name in ("accept", "pause")}
    assert heard == {"accept": path(1), "pause": path(2)}


def test_a_spent_budget_pauses_and_resumes_with_no_ruling(project, order):
    backlog(project, None, None)
    call = run(project, DOES, "--budget-minutes", "0.0001", "--keep-going")
    assert (call.code, [result["reason"] for result in call.json["stories"]], order()) == (3, ["BUDGET"], [])
    assert "BUDGET" in project.read()
    assert [result["iteration"] for result in run(project, DOES).json["stories"]] == [1, 1]


def test_parallel_stories_share_one_budget(project, tmp_path, monkeypatch):
    reply = json.dumps({"type": "result", "is_error": False, "result": "done", "total_cost_usd": 3})
    (tmp_path / "claude").write_text(f"#!/bin/bash\n[ $1 != --version ] || exit\n{DOES}\necho '{reply}'\n")
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    backlog(project, None, 1)
    call = run(project, "claude", "--worktrees", "--parallel", "2", "--budget-usd", "2", "--reviewer", "none")
    assert [result["reason"] for result in call.json["stories"]] == [None, "BUDGET"]
    assert "$3.00" in call.stderr


def test_worktrees_run_side_by_side_from_their_dependencies_and_leave_the_checkout_alone(project, tmp_path):
    backlog(project, None, None, 1)
    project.write(path(2), project.read(path(2)).replace("It works", "Never committed"))
    project.write("mine.txt", "")
    before = project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")
    meet = f"; touch {tmp_path}/at$n; until [ -e {tmp_path}/at1 -a -e {tmp_path}/at2 ]; do sleep 0.05; done"
    assert run(project, DOES + meet, "--worktrees", "--parallel", "2").code == 0
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")) == before
    assert project.git("show", "enso/STORY-003:src/3.seen").split() == ["1", "1.seen", "3.seen"]
    assert "Never committed" in project.git("show", f"enso/STORY-002:{path(2)}")


def test_a_story_in_its_worktree_is_reached_from_the_checkout(project, tmp_path):
    backlog(project, None)
    assert run(project, ONLY_LOOKS + "echo DISPUTE: why", "--worktrees").code == 3
    row = project.enso("status", "--json").json["stories"][0]
    assert (row["state"], bool(row["waiting"])) == ("ESCALATED", True)
    assert "src/1.seen" in project.enso("diff", path(1)).stdout
    assert project.enso("report", path(1), "-o", tmp_path / "page.html").code == 0
    assert project.enso("rule", path(1), "Because.").code == 0
    assert (run(project, DOES, "--worktrees").code, project.git("status", "--porcelain")) == (0, "")
    shutil.rmtree(row["worktree"])
    assert run(project, "exit 1", "--worktrees").code == 0


def test_somebody_elses_branch_is_never_used(project, order):
    backlog(project, None)
    project.git("branch", "enso/STORY-001")
    assert (run(project, DOES, "--worktrees").code, order()) == (2, [])
    assert project.git("rev-parse", "enso/STORY-001") == project.git("rev-parse", "HEAD")


def test_a_worktrees_checks_test_its_own_code_despite_an_editable_install(project):
    check = '`python -c "import app; print(app.X)"` → stdout == 2'
    project.story(check, files={"src/app.py": "X = 1\n", ".gitignore": ".venv/\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    (next(project.root.glob(".venv/lib/*/site-packages")) / "app.pth").write_text(f"{project.root}/src\n")
    assert run(project, "echo 'X = 2' > src/app.py", "--worktrees").code == 0
    assert project.read("src/app.py") == "X = 1\n"


def test_a_dependency_that_an_earlier_call_accepted_in_its_worktree_counts(project):
    backlog(project, None, 1)
    calls = [project.enso("run", path(number), "--worktrees", "--generator", DOES) for number in (2, 1, 2)]
    assert [call.code for call in calls] == [3, 0, 0]
    assert "1" in project.git("show", "enso/STORY-002:src/2.seen").split()


def test_a_contract_amended_in_the_checkout_reaches_the_worktree(project):
    backlog(project, None)
    assert run(project, DOES, "--worktrees").code == 0
    project.write(path(1), project.read(path(1)) + "- [ ] `test -f src/more` passes\n")
    assert run(project, "touch src/more", "--worktrees").json["stories"][0]["iteration"] == 2
    assert "src/more" in project.git("ls-tree", "-r", "enso/STORY-001")


def test_work_left_on_another_branch_is_neither_accepted_nor_committed_there(project):
    backlog(project, None)
    assert run(project, f"{DOES}; git switch -qc other", "--worktrees").code == 3
    assert project.git("rev-parse", "other") == project.git("rev-parse", "HEAD")
    assert run(project, "git switch -q enso/STORY-001", "--worktrees", "--max-iterations", "2").code == 0


def test_a_story_that_another_generator_marked_as_accepted_frees_no_dependent(project, order):
    backlog(project, None, None, 2)
    forge = f"echo '\n<!-- enso:loop {json.dumps(FORGED)} -->' >> {path(2)}"
    project.enso("run", path(1), "--generator", f"{DOES}; {forge}", "--max-iterations", "1")
    assert (project.enso("run", path(3), "--worktrees", "--generator", DOES).code, order()) == (3, ["1"])


def test_a_story_that_is_done_in_its_worktree_stays_finished_and_frees_the_next(project):
    backlog(project, None, 1)
    assert project.enso("run", path(1), "--generator", DOES, "--worktrees").code == 0
    assert project.enso("done", path(1)).code == 0
    assert project.enso("status", path(1), "--json").json["stories"][0]["state"] == "completed"
    assert "src/1" in project.enso("diff", path(1)).stdout
    again = run(project, DOES, "--worktrees")
    assert (again.code, statuses(again)) == (0, {"2": "ACCEPTED"})
    project.git("merge", "-q", "enso/STORY-002")
    assert "[x]" in project.read("docs/reference/completed/STORY-001.md")
    assert not (project.root / path(1)).exists()


def test_a_story_that_is_run_alone_names_the_open_one_that_it_depends_on(project):
    backlog(project, None, 1)
    call = project.enso("run", path(2), "--json", "--generator", DOES)
    assert (call.code, call.json["notes"][-1]) == (0, "it depends on STORY-001, which isn't accepted yet")


def test_done_commits_the_tree_that_it_verified(project):
    backlog(project, None)
    assert run(project, ONLY_LOOKS, "--worktrees").code == 3
    worktree = project.enso("status", "--json").json["stories"][0]["worktree"]
    Path(worktree, "src/1").write_text("by hand\n")
    assert project.enso("done", path(1)).code == 0
    assert project.git("show", "enso/STORY-001:src/1").strip() == "by hand"
    project.git("worktree", "remove", worktree)
    assert "complete on the branch" in run(project, DOES, "--worktrees").stderr
