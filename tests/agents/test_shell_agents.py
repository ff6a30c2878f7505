import asyncio
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.agents.budget import Budget, BudgetSpent
from harness.agents.messages import AgentFailed, Request, UnusableReply
from harness.usage import Usage
from tests.support import is_running, wait_until

# Two children: one in the agent's process group, and one that has left it.
TREE = (
    f"sleep 300 & echo $! >> pids; {sys.executable} -c 'import os, time; os.setsid(); time.sleep(300)' &"
    " echo $! >> pids; echo $$ >> pids"
)
CALLER = """
import os, pathlib, sys
from harness.agents.agent import Agent
from harness.agents.budget import Budget
from harness.agents.messages import Request
from harness.config import AgentSettings
from harness.masking import Mask
from harness.shell.running import Shell
shell = Shell(pathlib.Path.cwd(), dict(os.environ), Mask(("a-secret-value",)))
agent = Agent(AgentSettings(sys.argv[1]), shell, Budget(), lambda event: None)
print(agent.ask(Request("generator", "", may_write=True), pathlib.Path("../logs"), lambda text: text[-5:]))
"""
# A process inherits its parent's peak memory, so a small one has to start the caller.
PEAK_MEMORY = (
    "import os, subprocess, sys; usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2];"
    "print(usage.ru_maxrss >> (20 if sys.platform == 'darwin' else 10))"
)


def pids(caller):
    """Return the process ids that the agent has written down so far."""
    path = caller.root / "pids"
    if not path.exists():
        return []
    return path.read_text().split()


def test_the_prompt_arrives_on_stdin_and_stdout_alone_is_the_reply(caller):
    assert caller.ask("cat; echo aside >&2", prompt="  naïve\r\n\nend  ") == "  naïve\r\n\nend  "
    assert sorted(caller.lines) == ["", "  naïve", "aside", "end"]


def test_it_runs_in_the_root_and_is_told_of_its_call(caller):
    script = 'echo "$PWD|$ENSO_ROLE|$ENSO_STORY|$ENSO_ITERATION|$ENSO_MODEL|$2"'
    script += '; cat "$ENSO_PROMPT_FILE" "$ENSO_REQUEST"'
    agent = caller.agent(script, model="small", args=("one", "two words"))
    reply = caller.ask(agent, prompt="hi\n", story="S.md", iteration=2, inputs={"a": 1})
    told, prompt, request = reply.split("\n", 2)
    assert told == f"{caller.root}|reviewer|S.md|2|small|two words"
    assert (prompt, json.loads(request)) == ("hi", {"role": "reviewer", "iteration": 2, "a": 1})


def test_a_line_is_shown_while_the_agent_still_runs(caller):
    waiting = "echo first; until [ -e first ]; do sleep 0.02; done; echo second"
    agent = caller.agent(
        waiting, progress=lambda event: (caller.root / getattr(event, "text", "end")).touch(), timeout=30
    )
    assert caller.ask(agent) == "first\nsecond\n"


@pytest.mark.parametrize(("command", "reply"), [("wc -c", "20000000"), ("echo unread", "unread")])
def test_a_huge_prompt_neither_is_cut_nor_blocks(caller, command, reply):
    assert caller.ask(command, prompt="x" * 20_000_000).strip() == reply


def test_invalid_utf8_loses_nothing_after_it(caller):
    assert caller.ask(r"printf 'a\xff\xfeb\n\xc3'; sleep 0.1; printf '\xa9 end'") == "a\ufffd\ufffdb\né end"
    assert caller.lines == ["a\ufffd\ufffdb", "é end"]


def test_a_line_of_many_megabytes_loses_nothing_after_it(caller):
    notes = caller.ask("head -c 10000000 /dev/zero | tr '\\0' x; echo; echo after", may_write=True)
    assert notes.endswith("x\nafter\n") and "bytes left out" in notes
    assert [line[-5:] for line in caller.lines] == ["xxxx…", "after"]


def test_terminal_codes_reach_neither_the_screen_nor_the_reply(caller):
    assert caller.ask(r"printf '\033[31mred\033[0m\033]0;title\007\n'") == "red\n"
    assert caller.lines == ["red"]


def test_a_reply_too_long_to_keep_is_never_read_in_part(caller):
    filler = "yes | head -c 3000000"
    failure = caller.first_failure(f"echo approve; {filler}; echo reject; {filler}; echo approve")
    assert "too long a reply: it is over 4 MB" in failure


def test_a_flood_of_output_takes_little_memory_and_a_bounded_log(caller):
    """Either half of it, one endless line or millions of short ones, is more than the memory allowed."""
    flood = r"head -c 110000000 /dev/zero | tr '\0' '\377'; yes | head -c 110000000; echo end"
    command = [sys.executable, "-c", PEAK_MEMORY, sys.executable, "-c", CALLER, flood]
    *_, last, megabytes = subprocess.check_output(command, cwd=caller.root, text=True).split()
    assert last == "end" and int(megabytes) < 100
    assert (caller.logs / "generator-1/output.log").stat().st_size < 5_000_000


def test_secrets_are_masked_everywhere_and_across_chunks(caller, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2-hunter3")
    script = r"cat; printf hunter2-h; sleep 0.1; printf 'unter3\n'; echo $MY_TOKEN >&2"
    reply = caller.ask(script, prompt="hunter2-hunter3 ", inputs={"a": ["hunter2-hunter3"]})
    assert reply == "*** ***\n"
    assert "hunter" not in caller.stored + "".join(caller.lines)


def test_a_time_out_ends_the_whole_tree_and_is_no_reply(caller):
    assert "no reply within 0.7 s" in caller.first_failure(f"echo approve; {TREE}; wait", timeout=0.7)
    assert pids(caller)
    wait_until(lambda: not any(map(is_running, pids(caller))), 10)


def test_children_left_behind_are_ended_and_not_waited_for(caller):
    assert caller.ask(f"{TREE}; sleep 0.3; echo done") == "done\n"
    wait_until(lambda: not any(map(is_running, pids(caller))), 10)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_caller(caller, number):
    command = [sys.executable, "-c", CALLER, f"{TREE}; wait"]
    with subprocess.Popen(command, cwd=caller.root, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: len(pids(caller)) == 3)
        process.send_signal(number)
    wait_until(lambda: not any(map(is_running, pids(caller))), 10)


def test_cancelling_ends_the_agent_before_it_returns(caller):
    agent = caller.agent("echo $$ > pids; echo go; sleep 300", progress=lambda _: agent.shell.cancel.set())
    with pytest.raises(KeyboardInterrupt):
        caller.ask(agent)
    assert not is_running(pids(caller)[0])


def test_a_failing_progress_callback_ends_the_agent(caller):
    agent = caller.agent("yes", progress=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        caller.ask(agent)


def test_it_works_inside_an_event_loop(caller):
    async def ask():
        return caller.ask("echo fine")

    assert asyncio.run(ask()) == "fine\n"


def test_threads_that_ask_at_once_get_their_own_replies(caller):
    prompts = ["a", "b", "c"]
    with ThreadPoolExecutor(len(prompts)) as pool:
        replies = list(pool.map(lambda prompt: caller.ask("cat", prompt=prompt), prompts))
    assert replies == prompts


def test_a_failure_gets_one_more_try(caller):
    assert caller.ask("test -e tried || { touch tried; echo wrong; exit 3; }; echo right") == "right\n"
    assert caller.notices == ["The reviewer failed: exit code 3: wrong. Trying once more."]


def test_two_failures_name_the_cause_and_the_log(caller):
    with pytest.raises(AgentFailed, match=r"exit code 127: .*no-such-agent.*reviewer-2/output\.log"):
        caller.ask("no-such-agent")


def test_an_unusable_reply_is_asked_for_again_with_the_reason(caller):
    def read(text):
        if "too vague" not in text:
            raise UnusableReply("too vague")
        return text

    assert caller.ask("cat", read).startswith("the prompt\n\n# Your last reply could not be used")


def test_the_callers_guard_follows_a_failed_call_too(caller):
    with pytest.raises(ZeroDivisionError):
        caller.agent("exit 1").ask(Request("reviewer", ""), caller.logs, str, after_call=lambda: 1 / 0)
    assert caller.calls == 1


def test_no_agent_starts_on_a_spent_budget(caller):
    budget = Budget(usd=1)
    budget.charge(Usage(cost_usd=1))
    for spent in (budget, Budget(minutes=1e-9)):
        with pytest.raises(BudgetSpent):
            caller.ask(caller.agent("true", spent))
    assert caller.calls == 0


def test_a_budget_in_dollars_says_what_it_cannot_count(caller):
    caller.ask(caller.agent("true", Budget(usd=1)))
    assert "reports no cost" in caller.notices[0]


@pytest.mark.parametrize(
    ("turn", "code"),
    [
        ('echo "You\'ve hit your limit · resets 3pm" >&2', 4),
        ("echo 'I found nothing to do about the usage limit reached error.'", 3),
        ("mkdir -p src; touch src/a.txt; echo 'Usage limit reached'", 0),
    ],
)
def test_a_bare_notice_of_a_usage_limit_spends_no_iteration(project, turn, code):
    project.story("`test -f src/a.txt` passes")
    call = project.run(project.agent(turn))
    assert call.code == code, call.output
    if code == 4:
        assert project.run(project.agent("mkdir -p src; touch src/a.txt")).json["iteration"] == 1
