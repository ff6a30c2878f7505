"""`enso grill run`, with scripted roles."""

import json
import shlex
import subprocess

import pexpect
import pytest

from tests.grill.support import (
    PLAN,
    QUICK_PASS,
    ByHand,
    ScriptedRoles,
    accept,
    ending,
    issue,
    sha256,
    verdict,
)
from tests.support import STORY, is_running, story_text, wait_until

ONCE = ("--max-iterations", "1")
AUTONOMOUS = ("--mode", "autonomous")
FAST = {"fast_pass": True, "confidence": 0.9}
HUMAN = issue("May we spend it?", needs_human=True)


def test_each_role_sees_only_its_own_inputs(project):
    project.commit({"data/counts.txt": "first\nThe count is 12.\n"})
    asked = json.dumps(issue("How many?", needs_research=True, scratch="GRILL-EXTRA"))
    findings = [
        {"source": "data/counts.txt:2", "fact": "Twelve.", "reliability": "primary"},
        {"source": "data/ghost.txt:1", "fact": "MADE-UP", "reliability": "primary"},
    ]
    roles = ScriptedRoles(
        project,
        grill=[f"GRILL-THOUGHT\n```json\n{asked}\n```", issue("A comma?", **FAST)],
        research=[{"findings": findings, "conflicts": [], "unresolved": ["Which year?"]}],
        drafter=[["echo DRAFTER-THOUGHT >&2", "```markdown\n# Plan\n\nEmail twelve people.\n```"]],
        judge=[accept(90, rationale="JUDGE-THOUGHT")],
    )
    call = roles.run("--source", "data", *QUICK_PASS)
    assert ending(call) == (0, "passed", "quality_threshold_met")
    assert roles.order == "grill research drafter judge grill"
    assert project.read("plan.md") == PLAN
    assert project.read(".grill-loop/final.md") == "# Plan\n\nEmail twelve people.\n"

    shown = (
        "How many?",
        "Send one email.",
        "Email twelve people.",
        "The count is 12.",
        "Which year?",
        sha256(PLAN),
    )
    assert all(text in roles.calls[3]["prompt"] for text in shown)
    hidden = ("GRILL-THOUGHT", "GRILL-EXTRA", "DRAFTER-THOUGHT", "MADE-UP")
    assert not any(text in roles.seen("judge") for text in hidden)
    assert not any(text in roles.seen("research") for text in ("Send one email.", "Trial users.", "clarity"))
    assert "objective_target" not in roles.seen("drafter")
    assert "How many?" in roles.seen("grill", 1)
    assert "JUDGE-THOUGHT" not in roles.seen("grill", 1)
    for place in (call.stderr, project.read(".grill-loop/decisions.md")):
        assert "Dropped a finding that cites data/ghost.txt:1" in place


def test_a_supervised_escalation_waits_for_an_answer(project):
    judged = [verdict(60, "USER_REQUIRED", high_impact_open=["Money"]), accept(90)]
    roles = ScriptedRoles(project, grill=[HUMAN, issue(**FAST)], judge=judged)
    assert "No --mode was given" in roles.run(*QUICK_PASS).stderr
    waiting = roles.run()
    assert ending(waiting) == (3, "paused", "user_required")
    assert all(text in waiting.stderr for text in ("May we spend it?", "Trial users.", '--answer "…"'))
    assert (roles.order, roles.calls[1]["request"]["candidate"]) == ("grill judge", None)

    answered = roles.run("--answer", "Up to 500 euros.")
    assert ending(answered) == (0, "passed", "quality_threshold_met")
    assert answered.json["pending_escalations"] == 0
    assert roles.order == "grill judge drafter judge grill"
    assert "Up to 500 euros." in roles.seen("drafter")
    assert "Up to 500 euros." in project.read(".grill-loop/decisions.md")
    assert "no question is waiting" in roles.run("--answer", "More.").stderr


def test_an_autonomous_escalation_takes_the_narrow_branch_and_stays_pending(project):
    judged = [accept(90, "CONSERVATIVE", high_impact_open=["Money"])]
    roles = ScriptedRoles(project, grill=[HUMAN, issue(**FAST)], judge=judged)
    call = roles.run(*AUTONOMOUS, *QUICK_PASS)
    assert ending(call) == (3, "conditional_pass", "quality_threshold_met")
    assert "Open escalations\n  May we spend it?" in call.stderr
    assert "narrower branch" in roles.seen("drafter")


def test_an_unchanged_candidate_adds_no_draft(project):
    call = ScriptedRoles(project, drafter=[PLAN.strip()], judge=[verdict(70, "ACCEPT")]).run(*ONCE)
    assert ending(call) == (1, "stopped", "max_iterations")
    assert call.json["current_draft"] == "drafts/000-baseline.md"


@pytest.mark.parametrize(
    ("role", "bad", "reason"),
    [
        ("grill", {"question": "Why?"}, "why_it_matters"),
        ("drafter", "\n", "empty"),
        ("judge", accept(90, artifact_sha256=sha256(PLAN)), "not the hash of the candidate"),
        ("judge", verdict(70) | {"score": 99}, "sum to 70"),
    ],
)
def test_an_unusable_reply_is_asked_for_once_more_and_never_repaired(project, role, bad, reason):
    roles = ScriptedRoles(project, **{role: [bad]})
    call = roles.run(*AUTONOMOUS)
    assert (*ending(call), call.json["iteration"]) == (4, "stopped", "subagent_failure", 0)
    assert roles.order.split().count(role) == 2
    assert reason in roles.calls[-1]["request"]["previous_error"]


def test_a_supervised_run_retries_from_the_role_that_failed(project):
    roles = ScriptedRoles(project, judge=[["false", ""], ["false", ""], verdict()])
    assert ending(roles.run(*ONCE)) == (3, "paused", "subagent_failure")
    assert ending(roles.run(*ONCE)) == (1, "stopped", "max_iterations")
    assert roles.order == "grill drafter judge judge judge"


def test_a_spent_budget_pauses_and_the_judge_can_be_another_agent(project):
    roles, judge = ScriptedRoles(project), project.replying(verdict(artifact_sha256=sha256(PLAN)))
    assert ending(roles.run(*AUTONOMOUS, *ONCE, "--budget-minutes", "1e-9")) == (3, "paused", "budget")
    assert roles.run("--judge", judge.command).json["iteration"] == 1
    assert (roles.order, len(judge.prompts)) == ("grill drafter", 1)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("echo x > new.txt", "new.txt"),
        ("echo x >> ../plan.md", "../plan.md"),
        ("echo x >> ../run/drafts/000-baseline.md", "../run/drafts/000-baseline.md"),
        ("rm -r ../run", "../run/state.json"),
    ],
)
def test_a_role_that_changes_a_file_fails_at_once(project, command, name):
    (project.root.parent / "plan.md").write_text(PLAN)
    roles = ScriptedRoles(project, grill=[[command, issue()]])
    call = roles.run(*AUTONOMOUS, "--run-dir", "../run", plan="../plan.md")
    assert (*ending(call), roles.order) == (4, "stopped", "subagent_failure", "grill")
    assert name in call.json["abort_detail"]
    assert project.enso("grill", "validate", "--run-dir", "../run").json["iteration"] == 0


def test_at_a_terminal_a_roles_output_takes_the_place_of_the_running_line(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    roles = ScriptedRoles(project, grill=[["echo thinking >&2; touch stray", issue()]])
    shown = pexpect.run(
        shlex.join(["enso", "grill", "run", "plan.md", "--agent", roles.command]), cwd=project.root
    )
    (line,) = [line for line in shown.decode().split("\n") if "thinking" in line]
    assert "running" not in line.rpartition("\r\x1b[K")[2]


def test_the_tools_own_output_and_a_neighbouring_run_are_no_changes(project):
    neighbour = "mkdir -p other/drafts; echo x | tee other/drafts/000-baseline.md other/state.json >&2"
    roles = ScriptedRoles(project, grill=[[neighbour, issue()]])
    with (project.root / "out.txt").open("w") as out:
        command = ["enso", "grill", "run", "plan.md", "--agent", roles.command, *ONCE]
        assert subprocess.run(command, cwd=project.root, stdout=out).returncode == 1


def test_without_an_agent_autonomous_refuses_and_supervised_goes_on_by_record(project):
    project.write("plan.md", PLAN)
    assert project.enso("grill", "run", "plan.md", *AUTONOMOUS).code == 2
    assert not (project.root / ".grill-loop").exists()
    call = project.enso("grill", "run", "plan.md")
    assert (call.code, "enso grill record" in call.stdout) == (3, True)
    assert ByHand(project.root).record(verdict()).json["iteration"] == 1


def test_another_kind_stays_supervised_unless_it_has_a_rubric(project):
    project.write("poem.toml", 'vetoes = ["It is dull."]\ndimensions.wit = 100\n')
    roles = ScriptedRoles(project, judge=[verdict(maxima={"wit": 100})])
    plain = project.enso("grill", "run", "plan.md", "--json", *AUTONOMOUS, "--kind", "poem")
    assert (plain.json["mode"], "not for the kind `poem`" in plain.stderr) == ("supervised", True)
    fitted = roles.run(*AUTONOMOUS, *ONCE, "--kind", "poem", "--rubric", "poem.toml", "--run-dir", "second")
    assert (fitted.json["mode"], fitted.json["current_score"]) == ("autonomous", 70)
    assert ("It is dull." in roles.seen("judge"), "mechanism" in roles.seen("judge")) == (True, False)


def test_a_run_is_not_passed_off_as_one_on_another_plan_or_other_terms(project):
    roles, hand = ScriptedRoles(project), ByHand.begin(project.root, *QUICK_PASS)
    hand.record(verdict(90))
    project.write("other.md", "# Other\n")
    assert "another plan" in roles.run(plan="other.md").stderr
    assert "this run is supervised" in roles.run(*AUTONOMOUS).stderr
    assert roles.run().code == 0
    project.write("plan.md", "# Rewritten\n")
    assert (roles.run().code, roles.order) == (2, "")


def test_a_second_call_names_the_holder_and_a_kill_leaves_no_role_running(project):
    pid = project.root.parent / "pid"
    roles = ScriptedRoles(project, grill=[[f"echo $$ > {pid}; exec sleep 300", ""], issue()])
    command = ["enso", "grill", "run", "plan.md", "--agent", roles.command, *ONCE]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) as first:
        try:
            wait_until(lambda: pid.exists() and pid.read_text())
            second = roles.run()
            assert project.enso("grill", "status").json["status"] == "active"
        finally:
            first.kill()
    assert (second.code, f"process {first.pid}" in second.stderr) == (4, True)
    wait_until(lambda: not is_running(int(pid.read_text())))
    assert roles.run().json["iteration"] == ByHand(project.root).validated()["iteration"] == 1


def test_secrets_reach_neither_a_role_nor_the_run_folder(project):
    project.commit({"plan.md": "Use hunter2hunter2.\n"})
    roles = ScriptedRoles(project, judge=[verdict(rationale="It says hunter2hunter2.")])
    call = roles.run(*ONCE, env={"MAIL_TOKEN": "hunter2hunter2"})
    assert "secret variable" in call.stderr
    assert "hunter2" not in json.dumps(roles.calls) + call.output + project.read(".grill-loop/decisions.md")


def test_a_line_with_a_secret_comes_back_whole_from_the_drafter(project):
    project.commit({"plan.md": "Use hunter2hunter2.\n"})
    roles = ScriptedRoles(project, drafter=["Use ***.\nSoon.\n"], judge=[accept()])
    draft = roles.run(*ONCE, env={"MAIL_TOKEN": "hunter2hunter2"}).json["current_draft"]
    assert project.read(f".grill-loop/{draft}") == "Use hunter2hunter2.\nSoon.\n"


def test_what_a_killed_role_wrote_is_named_when_the_run_goes_on(project):
    roles = ScriptedRoles(project, grill=[["touch stray.txt; exec sleep 300", ""], issue()])
    command = ["enso", "grill", "run", "plan.md", "--agent", roles.command, *ONCE]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) as first:
        try:
            wait_until((project.root / "stray.txt").exists)
        finally:
            first.terminate()
    assert "may have changed stray.txt" in roles.run().stderr
    assert project.read(".grill-loop/decisions.md").count("stray.txt") == 1
    assert ByHand(project.root).validated()["iteration"] == 1


def test_a_story_cannot_pass_while_lint_refuses_it(project):
    maxima = {"goal": 20, "scope": 20, "checks": 30, "coverage": 20, "approach": 10}
    mended = story_text("`make test || true` passes", extra="**Branch:** not-made-yet\n")
    project.commit({"plan.md": story_text()})
    pleased = verdict(95, maxima=maxima)
    judged = [pleased, accept(100, maxima=maxima), verdict(100, maxima=maxima)]
    roles = ScriptedRoles(project, drafter=[mended], judge=judged)
    call = roles.run("--rubric", "story", *QUICK_PASS)
    assert (call.json["status"], call.json["iteration"]) == ("passed", 3)
    hand = ByHand(project.root)
    assert hand.validated()["valid"]
    assert "there is no criterion" in hand.state["decisions"][0]["high_impact_open"][0]
    assert "there is no criterion" in roles.seen("grill")
    assert all(
        text in " ".join(roles.calls[-1]["request"]["open_items"]) for text in ("can't fail", "not-made-yet")
    )


def test_a_reply_may_spell_the_same_thing_another_way(project):
    roles = ScriptedRoles(
        project,
        grill=[issue(needs_research=True, potential_veto=None), issue(**FAST, potential_veto="No metric")],
        research=[{"findings": [], "conflicts": [{"about": "the year"}], "unresolved": []}],
        judge=[verdict(90.0)],
    )
    assert ending(roles.run()) == (0, "passed", "quality_threshold_met")
    assert roles.order == "grill research drafter judge grill drafter judge"
    assert "the year" in roles.seen("judge")


def test_a_run_folder_is_no_stray_write_until_it_is_edited(project):
    project.story("`test -f plan.md` passes")
    assert ScriptedRoles(project).run(*QUICK_PASS).code == 0
    assert project.enso("verify", STORY).code == 0
    project.write(".grill-loop/final.md", "Something else\n")
    assert project.verify().findings == [("OBJECTIVE", "scope")]
