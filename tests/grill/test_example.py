"""The example, run as its page says, outside git; and runs that are killed at every step."""

import re
import shlex
import shutil

import pytest

from tests.grill.support import PLAN, QUICK_PASS, ByHand, ScriptedRoles, accept, issue, verdict
from tests.support import REPOSITORY, Project, enso_killed


def outcome(root):
    hand = ByHand(root)
    status = hand.validated()["status"]
    log = re.sub(r".*\*\*(Run|Plan|Began):.*", "", (root / ".grill-loop/decisions.md").read_text())
    return status, hand.state["score_history"], log, (root / ".grill-loop/final.md").read_text()


def test_the_examples_commands_pause_once_and_pass(tmp_path):
    ignore = shutil.ignore_patterns(".grill-loop")
    root = shutil.copytree(REPOSITORY / "examples/grill", tmp_path / "grill", ignore=ignore)
    commands = re.findall(r"^enso grill .*", (root / "README.md").read_text(), re.MULTILINE)
    calls = [Project(root).enso(*shlex.split(line)[1:]) for line in commands]
    assert [call.code for call in calls] == [3, 0, 0]
    assert "63 → 78 → 78 → 88 → 88 → 88" in calls[1].stdout
    assert "What changed most\n  Iteration 2 (+2 -1 lines): Strengthens" in calls[1].stdout
    assert "The owner has decided" in (root / "plan.md").read_text()


def roles_for_every_phase(home):
    """Roles for a run of two iterations, outside git: one with research, and then a fast pass."""
    project = Project(home / "project")
    project.write("plan.md", PLAN)
    finding = {"source": "plan.md:3", "fact": "There is one email.", "reliability": "primary"}
    return ScriptedRoles(
        project,
        grill=[issue(needs_research=True), issue("A comma?", fast_pass=True, confidence=0.9)],
        research=[{"findings": [finding], "conflicts": [], "unresolved": ["The cost"]}],
        judge=[accept(90)],
    )


@pytest.mark.thorough
def test_a_kill_after_each_journal_step_or_each_record_changes_nothing(tmp_path):
    calm = roles_for_every_phase(tmp_path / "calm")
    assert calm.run(*QUICK_PASS).code == 0
    for where, kills in ((r"/runs/\w+/state.json", 7), (".grill-loop/state.json", 3)):
        killed = roles_for_every_phase(tmp_path / f"killed-{kills}-times")
        run = ("grill", "run", "plan.md", "--agent", killed.command, *QUICK_PASS)
        assert [enso_killed(killed.project.root, where, 1, *run) for _ in range(kills)] == [-9] * kills
        assert killed.run().code == 0
        assert (killed.order, outcome(killed.project.root)) == (calm.order, outcome(calm.project.root))


def test_an_answer_is_not_used_twice_when_its_call_was_killed(project):
    asks = verdict(60, "USER_REQUIRED")
    roles = ScriptedRoles(
        project, grill=[issue(needs_human=True)], judge=[asks, accept(70), asks, accept(60)]
    )
    roles.run()
    answering = ("grill", "run", "--agent", roles.command, "--answer", "Yes.")
    assert enso_killed(project.root, ".grill-loop/state.json", 3, *answering) == -9
    assert [roles.run("--answer", "Yes.").json["iteration"] for _ in range(2)] == [3, 4]
