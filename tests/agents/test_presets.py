"""The presets, against scripted programs that replay what the pinned CLIs print."""

import json
import os
import shlex
import threading
import tomllib
from dataclasses import replace

import pytest

from harness.agents.budget import Budget, BudgetSpent
from harness.agents.messages import AgentFailed
from harness.agents.presets import NAMES
from harness.errors import CouldNotRun, InputError
from harness.usage import Usage
from tests.agents import replays
from tests.agents.replays import Output, jsonl

READERS = [name for name in NAMES if name != "aider"]


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a program on PATH that prints these outputs in turn, and get the folder with what it was given."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.defpath}")

    def install(name, *outputs, version="unknown"):
        for number, output in enumerate(outputs, 1):
            for part, text in vars(output).items():
                (folder / f"{part}-{number}").write_text(str(text))
        (folder / name).write_text(
            f'#!/bin/bash\n[ "$1" = --version ] && exec echo {version}\n'
            f"cd {shlex.quote(str(folder))}; cat > stdin; env > env\n"
            """printf '%s\\n' "$@" > args\n"""
            f"echo >> calls; n=$(wc -l < calls); n=$(( n < {len(outputs)} ? n : {len(outputs)} ))\n"
            "cat stdout-$n; cat stderr-$n >&2; . ./script-$n; exit $(cat code-$n)\n"
        )
        (folder / name).chmod(0o755)
        return folder

    return install


class Clock(threading.Event):
    """A cancel event that notes each wait, and takes no time over it."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)
        return self.is_set()


def agent_with_clock(caller, name, budget=None):
    agent = caller.agent(name, budget)
    agent.shell = replace(agent.shell, cancel=Clock())
    return agent


@pytest.mark.parametrize("name", NAMES)
def test_the_reply_is_the_models_last_text_and_its_cost_is_charged(caller, stand_in, name):
    given = stand_in(name, replays.ANSWERS[name]("Done.\nDISPUTE: no"))
    agent = caller.agent(name, Budget(usd=0.25), model="small", args=("--extra", "a b"))
    reply = caller.ask(agent, may_write=True)
    assert reply == "Done.\nDISPUTE: no" or (name == "aider" and "\nDone.\nDISPUTE: no\n" in reply)
    assert (given / "stdin").read_text() == "the prompt"
    assert "--model\nsmall\n--extra\na b\n" in (given / "args").read_text()
    assert agent.usage == Usage(200, 40, None if name in ("codex", "gemini") else 0.5)
    assert "Done." in caller.lines and not any("{" in line for line in caller.lines)
    assert name == "aider" or any(line.startswith("→ ") and "a.txt" in line for line in caller.lines)
    if agent.usage.cost_usd:
        with pytest.raises(BudgetSpent):
            caller.ask(agent, may_write=True)


@pytest.mark.parametrize(
    ("name", "output"), replays.BARE_ANSWERS, ids=[name for name, _ in replays.BARE_ANSWERS]
)
def test_the_barest_shapes_are_understood_too(caller, stand_in, name, output):
    stand_in(name, output)
    assert json.loads(caller.ask(name)) == {"a": 1}


@pytest.mark.parametrize("name", NAMES)
def test_writing_about_errors_is_not_having_one(caller, stand_in, name):
    talk = "API Error: 429\nlitellm.RateLimitError: slow down\nlitellm.AuthenticationError: 401"
    stand_in(name, replays.ANSWERS[name](talk + '\n{"type":"error","is_error":true}'))
    assert talk in caller.ask(name, may_write=True)
    assert (caller.calls, caller.notices) == (1, [])


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_login_gets_no_second_try_and_says_what_to_do(caller, stand_in, name):
    stand_in(name, replays.ERRORS[name](401, "who are you"))
    with pytest.raises(AgentFailed, match=r"could not log in: .*who are you.*; (run|set) "):
        caller.ask(name, may_write=True)
    assert caller.calls == 1


@pytest.mark.parametrize(("name", "output"), replays.NO_LOGIN.items(), ids=replays.NO_LOGIN)
def test_having_no_login_at_all_is_told_too(caller, stand_in, name, output):
    stand_in(name, output)
    with pytest.raises(AgentFailed, match="could not log in"):
        caller.ask(name)


@pytest.mark.parametrize("name", NAMES)
def test_rate_limits_are_waited_out_and_are_not_tries(caller, stand_in, name):
    busy, broken = (replays.ERRORS[name](status, "no") for status in (429, 404))
    stand_in(name, busy, broken, busy, replays.ANSWERS[name]("Done."))
    agent = agent_with_clock(caller, name)
    assert "Done." in caller.ask(agent, may_write=True)
    assert agent.shell.cancel.waits == [2, 4]


def test_a_stated_retry_time_is_honoured(caller, stand_in):
    stand_in("codex", replays.ERRORS["codex"](429, "Try again in 1m30s."), replays.ANSWERS["codex"]("Done."))
    agent = agent_with_clock(caller, "codex")
    caller.ask(agent)
    assert agent.shell.cancel.waits == [90]


@pytest.mark.parametrize(
    ("minutes", "stop", "words"), [(None, AgentFailed, "60 minutes"), (90, BudgetSpent, "90 minutes")]
)
def test_a_wait_that_is_too_long_is_not_begun(caller, stand_in, minutes, stop, words):
    stand_in("pi", replays.ERRORS["pi"](429, "try again in 2 hours"))
    agent = agent_with_clock(caller, "pi", Budget(minutes=minutes))
    with pytest.raises(stop, match=words):
        caller.ask(agent)
    assert agent.shell.cancel.waits == []


def test_a_budget_of_minutes_allows_a_longer_wait(caller, stand_in):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 4e9}}
    busy = Output(jsonl(limit) + replays.ERRORS["claude"](429, "no").stdout, code=1)
    stand_in("claude", busy, replays.ANSWERS["claude"]("Done."))
    agent = agent_with_clock(caller, "claude", Budget(minutes=1e9))
    assert caller.ask(agent) == "Done." and agent.shell.cancel.waits[0] > 1e8


def test_a_wait_can_be_cancelled(caller, stand_in):
    stand_in("pi", replays.ERRORS["pi"](429, "try again in 50 minutes"))
    agent = caller.agent("pi", progress=lambda _: agent.shell.cancel.set())
    with pytest.raises(KeyboardInterrupt):
        caller.ask(agent)


@pytest.mark.parametrize("name", NAMES)
def test_a_refused_edit_is_named_and_only_a_made_one_counts(caller, stand_in, name):
    stand_in(name, Output(replays.REFUSALS[name] + replays.ANSWERS[name]("Done.").stdout))
    agent = caller.agent(name)
    caller.ask(agent, may_write=True)
    assert "locked.txt" in agent.refused[0]
    assert f"refused these edits: {agent.refused[0]}" in caller.notices[0]
    assert agent.edited == {str(caller.root / "a.txt")}


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("lost", ["too long", "cut short"])
def test_when_the_last_reply_is_lost_no_earlier_one_stands_in(caller, stand_in, name, lost):
    if lost == "too long":
        last = replays.ANSWERS[name]("x" * 5_000_000 + "reject").stdout
    else:
        whole = replays.ANSWERS[name]("reject").stdout
        last = whole[: whole.rindex("ject")]
    stand_in(name, Output(replays.ANSWERS[name]("approve").stdout + last))
    assert "no whole reply" in caller.first_failure(name)


def test_a_session_far_longer_than_the_log_keeps_its_reply_and_cost(caller, stand_in):
    session = replays.ANSWERS["pi"]("Done.").stdout
    updates = jsonl({"type": "message_update", "text": "x" * 1_000_000}) * 3
    stand_in("pi", Output(updates + session + updates + jsonl({"type": "agent_end", "all": "x" * 5_000_000})))
    agent = caller.agent("pi")
    assert (caller.ask(agent), agent.usage.cost_usd) == ("Done.", 0.5)


@pytest.mark.parametrize("name", READERS)
def test_output_of_another_shape_is_a_failure_and_no_crash(caller, stand_in, name):
    kinds = (
        "result",
        "assistant",
        "item.completed",
        "message_end",
        "step_finish",
        "agent_end",
        "tool_result",
    )
    odd = [{"type": kind, "usage": "x", "message": [1], "item": 2, "part": 3, "stats": []} for kind in kinds]
    stand_in(name, Output(jsonl(*odd) + "plain words\n{\n", "crashed", code=2))
    assert "exit code 2: crashed" in caller.first_failure(name)


def test_a_secret_is_masked_however_json_spells_it_and_breaks_no_event(caller, stand_in, monkeypatch):
    monkeypatch.setenv("A_PASSWORD", 'hunt"ér-2')
    monkeypatch.setenv("B_PASSWORD", "result")
    stand_in("claude", replays.ANSWERS["claude"]('it is hunt"ér-2'))
    assert caller.ask("claude") == "it is ***"
    assert "hunt" not in caller.stored + "".join(caller.lines)


@pytest.mark.parametrize("name", READERS)
def test_only_a_generator_is_let_write_and_run(caller, stand_in, name):
    given = stand_in(name, replays.ANSWERS[name]("Done."))
    grant = {
        "claude": "acceptEdits",
        "codex": "workspace-write",
        "opencode": '"edit": {"*": "allow"}',
        "pi": "edit,write,bash",
        "gemini": "auto_edit",
    }[name]
    for may_write in (True, False):
        caller.ask(name, may_write=may_write, may_run=("make check",))
        args = (given / "args").read_text()
        assert (grant in args + (given / "env").read_text()) == may_write
        assert not any(word in args for word in ("danger", "bypass", "yolo", "--auto"))


def test_geminis_policy_is_valid_whatever_the_commands_hold(caller, stand_in):
    stand_in("gemini", replays.ANSWERS["gemini"]("Done."))
    caller.ask("gemini", may_write=True, may_run=('echo "é😀\\\x7f" |\n wc',))
    rules = tomllib.loads((caller.logs / "generator-1/policy.toml").read_text())["rule"]
    assert [rule["decision"] for rule in rules] == ["deny", "allow", "allow", "allow", "deny"]


def test_only_the_bare_name_is_a_preset(caller, stand_in):
    given = stand_in("claude", Output("plain"))
    assert caller.ask("claude -p") == "plain" and (given / "args").read_text() == "-p\n"


def test_what_cannot_work_is_refused_before_anything_runs(caller, monkeypatch):
    monkeypatch.setenv("PATH", str(caller.root))
    with pytest.raises(InputError, match="aider can only be a generator"):
        caller.agent("aider").check(may_write=False)
    with pytest.raises(CouldNotRun, match="codex is not on PATH"):
        caller.agent("codex").check(may_write=True)
    caller.agent("any shell text").check(may_write=False)


def test_a_claude_that_is_too_old_is_named_and_not_called(caller, stand_in):
    given = stand_in("claude", replays.ANSWERS["claude"]("Done."), version="2.1.247")
    with pytest.raises(CouldNotRun, match=r"2\.1\.247 is too old: enso needs 2\.1\.248"):
        caller.ask("claude")
    assert not (given / "calls").exists()


def test_a_failure_of_an_older_cli_names_the_tested_version(caller, stand_in):
    stand_in("codex", Output(stderr="unexpected argument '--ephemeral'", code=2), version="codex-cli 0.9.1")
    with pytest.raises(AgentFailed, match=r"this is codex 0\.9\.1, and enso is tested with"):
        caller.ask("codex")


def test_claude_keeps_the_settings_that_its_args_pass_beside_ours(caller, stand_in):
    given = stand_in("claude", replays.ANSWERS["claude"]("Done."))
    own = json.dumps({"permissions": {"allow": ["Bash(ls)"]}, "env": {"MY_API_KEY": "hunter2hunter2"}})
    caller.ask(caller.agent("claude", args=("--settings", own)), may_write=True, may_run=("make",))
    assert (given / "args").read_text().count("--settings") == 1 and "hunter2" in (given / "env").read_text()
    settings = json.loads((caller.logs / "generator-1/settings.json").read_text())
    assert settings["permissions"]["allow"] == ["Bash(ls)", "Bash(make)"] and "hunter2" not in caller.stored
