"""`acp:COMMAND`, against a scripted agent. Each call imports the protocol's SDK, which is slow, so there are few."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from harness.agents.messages import AgentFailed
from harness.errors import CouldNotRun
from tests.support import STORY

SCRIPTED = Path(__file__).with_name("scripted_acp.py")


def acp_agent(*steps):
    return "acp:" + shlex.join([sys.executable, "-I", "-S", str(SCRIPTED), json.dumps(steps)])


def editing(path):
    return {"kind": "edit", "locations": [{"path": path}]}


def running(command):
    return {"kind": "execute", "rawInput": {"command": command}}


def test_it_generates_and_reviews(project):
    project.story("`grep -q fixed src/a.txt`", "It is friendly", files={"src/a.txt": "broken\n"})
    passed = {"verdict": "pass", "reason": "so", "evidence": [{"file": "src/a.txt", "quote": "fixed"}]}
    verdict = json.dumps({"criteria": [{"id": "V2", **passed}, {"id": "AC1", **passed}], "findings": []})
    generator = acp_agent(["say", "Mend"], ["say", "ing it\n"], ["write", "src/a.txt", "fixed\n"])
    reviewer = acp_agent(["write", "src/b.txt", "no"], ["say", "\n" + verdict[:9]], ["say", verdict[9:]])
    call = project.enso("run", STORY, "--json", "--generator", generator, "--reviewer", reviewer)
    assert call.code == 0 and "Mending it" in call.stderr, call.stderr
    assert not (project.root / "src/b.txt").exists()


@pytest.mark.parametrize("may_write", [True, False])
def test_requests_are_answered_by_the_presets_rules_and_only_for_once(caller, may_write):
    allowed = [
        editing("src/a.txt"),
        running("make test"),
        running("git diff --stat"),
        running(["bash", "-lc", "make test"]),
    ]
    refused = [
        editing("../a.txt"),
        editing(".git/config"),
        {"kind": "edit"},
        {"kind": "fetch"},
        {"title": "make test"},
        running("make test; rm a"),
        running("git diff $(rm a)"),
        {"kind": "read", "locations": [{"path": ".env"}]},
    ]
    steps = []
    for call in ({"kind": "read"}, *allowed, *refused):
        steps += [["ask", call], ["say", " "]]
    answers = caller.ask(acp_agent(*steps), may_write=may_write, may_run=("make test", "git diff *")).split()
    for_allowed = "allow_once" if may_write else "reject_once"
    assert answers == ["allow_once", *[for_allowed] * len(allowed), *["reject_once"] * len(refused)]


def test_an_agent_whose_time_is_up_is_told_to_cancel(caller):
    assert "no reply within 2 s" in caller.first_failure(acp_agent(["hang", "cancelled"]), timeout=2)
    assert (caller.root / "cancelled").exists()


def test_a_failed_login_is_named(caller):
    with pytest.raises(AgentFailed, match="could not log in"):
        caller.ask(acp_agent(["fail", -32000]))


def test_a_program_that_speaks_no_protocol_is_named(caller):
    assert "doesn't speak" in caller.first_failure("acp:echo hello")


def test_without_the_sdk_the_error_says_what_to_install(caller, monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)
    with pytest.raises(CouldNotRun, match=r"enso-harness\[acp\]"):
        caller.ask(acp_agent())
