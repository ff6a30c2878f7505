import asyncio
import json
import signal
import subprocess
import sys
import threading

import pytest

from harness.agents.budget import Budget, BudgetSpent
from harness.agents.messages import AgentFailed, Request, UnusableReply
from harness.results import Usage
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
from harness.shell import Shell
shell = Shell(pathlib.Path.cwd(), dict(os.environ), Mask(("a-secret-value",)))
agent = Agent(AgentSettings(sys.argv[1]), shell, Budget(), lambda event: None)
print(agent.ask(Request("generator", "", may_write=True), pathlib.Path("../logs"), lambda text: text[-5:]))
"""
# A process inherits its parent's peak memory, so a small one has to start the caller.
MEASURING = (
    "import os, subprocess, sys; usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2];"
    "print(usage.ru_maxrss >> (20 if sys.platform == 'darwin' else 10))"
)


def pids(bench):
    path = bench.root / "pids"
    return path.read_text().split() if path.exists() else []


def test_the_prompt_arrives_on_stdin_and_stdout_alone_is_the_reply(bench):
    assert bench.ask("cat; echo aside >&2", prompt="  naïve\r\n\nend  ") == "  naïve\r\n\nend  "
    assert sorted(bench.lines) == ["", "  naïve", "aside", "end"]


def test_it_runs_in_the_root_and_is_told_of_its_call(bench):
    script = 'echo "$PWD|$ENSO_ROLE|$ENSO_STORY|$ENSO_ITERATION|$ENSO_MODEL|$2"'
    script += '; cat "$ENSO_PROMPT_FILE" "$ENSO_REQUEST"'
    agent = bench.agent(script, model="small", args=("one", "two words"))
    told, prompt, request = bench.ask(agent, prompt="hi\n", story="S.md", iteration=2, inputs={"a": 1}).split(
        "\n", 2
    )
    assert told == f"{bench.root}|reviewer|S.md|2|small|two words"
    assert (prompt, json.loads(request)) == ("hi", {"role": "reviewer", "iteration": 2, "a": 1})


def test_a_line_is_shown_while_the_agent_still_runs(bench):
    waiting = "echo first; until [ -e first ]; do sleep 0.02; done; echo second"
    agent = bench.agent(waiting, progress=lambda event: (bench.root / event.text).touch(), timeout=30)
    assert bench.ask(agent) == "first\nsecond\n"


@pytest.mark.parametrize(("command", "reply"), [("wc -c", "20000000"), ("echo unread", "unread")])
def test_a_huge_prompt_neither_is_cut_nor_blocks(bench, command, reply):
    assert bench.ask(command, prompt="x" * 20_000_000).strip() == reply


def test_invalid_utf8_loses_nothing_after_it(bench):
    assert bench.ask(r"printf 'a\xff\xfeb\n\xc3'; sleep 0.1; printf '\xa9 end'") == "a\ufffd\ufffdb\né end"
    assert bench.lines == ["a\ufffd\ufffdb", "é end"]


def test_a_line_of_many_megabytes_loses_nothing_after_it(bench):
    notes = bench.ask("head -c 10000000 /dev/zero | tr '\\0' x; echo; echo after", may_write=True)
    assert notes.endswith("x\nafter\n") and "bytes left out" in notes
    assert [line[-5:] for line in bench.lines] == ["xxxx…", "after"]


def test_terminal_codes_reach_neither_the_screen_nor_the_reply(bench):
    assert bench.ask(r"printf '\033[31mred\033[0m\033]0;title\007\n'") == "red\n"
    assert bench.lines == ["red"]


def test_a_reply_too_long_to_keep_is_never_read_in_part(bench):
    filler = "yes | head -c 3000000"
    with pytest.raises(AgentFailed, match="too long a reply: it is over 4 MB"):
        bench.ask(f"echo approve; {filler}; echo reject; {filler}; echo approve", read=pytest.fail)


def test_a_gigabyte_takes_little_memory_and_a_bounded_log(bench):
    flood = r"head -c 500000000 /dev/zero | tr '\0' '\377'; yes | head -c 500000000; echo end"
    command = [sys.executable, "-c", MEASURING, sys.executable, "-c", CALLER, flood]
    *_, last, megabytes = subprocess.check_output(command, cwd=bench.root, text=True).split()
    assert last == "end" and int(megabytes) < 100
    assert (bench.logs / "generator-1/output.log").stat().st_size < 5_000_000


def test_secrets_are_masked_everywhere_and_across_chunks(bench, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2-hunter3")
    script = r"cat; printf hunter2-h; sleep 0.1; printf 'unter3\n'; echo $MY_TOKEN >&2"
    reply = bench.ask(script, prompt="hunter2-hunter3 ", inputs={"a": ["hunter2-hunter3"]})
    assert reply == "*** ***\n"
    assert "hunter" not in bench.stored + "".join(bench.lines)


def test_a_time_out_ends_the_whole_tree_and_is_no_reply(bench):
    with pytest.raises(AgentFailed, match=r"no reply within 0\.7 s"):
        bench.ask(bench.agent(f"echo approve; {TREE}; wait", timeout=0.7))
    assert pids(bench)
    wait_until(lambda: not any(map(is_running, pids(bench))), 10)


def test_children_left_behind_are_ended_and_not_waited_for(bench):
    assert bench.ask(f"{TREE}; sleep 0.3; echo done") == "done\n"
    wait_until(lambda: not any(map(is_running, pids(bench))), 10)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_caller(bench, number):
    command = [sys.executable, "-c", CALLER, f"{TREE}; wait"]
    with subprocess.Popen(command, cwd=bench.root, stderr=subprocess.DEVNULL) as caller:
        wait_until(lambda: len(pids(bench)) == 3)
        caller.send_signal(number)
    wait_until(lambda: not any(map(is_running, pids(bench))), 10)


def test_cancelling_ends_the_agent_before_it_returns(bench):
    agent = bench.agent("echo $$ > pids; echo go; sleep 300", progress=lambda _: agent.shell.cancel.set())
    with pytest.raises(KeyboardInterrupt):
        bench.ask(agent)
    assert not is_running(pids(bench)[0])


def test_a_failing_progress_callback_ends_the_agent(bench):
    agent = bench.agent("yes", progress=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bench.ask(agent)


def test_it_works_inside_an_event_loop(bench):
    async def asking():
        return bench.ask("echo fine")

    assert asyncio.run(asking()) == "fine\n"


def test_threads_that_ask_at_once_get_their_own_replies(bench):
    replies = {}
    threads = [
        threading.Thread(target=lambda n=n: replies.update({n: bench.ask("cat", prompt=n)})) for n in "abc"
    ]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert replies == {n: n for n in "abc"}


def test_a_failure_gets_one_more_try(bench):
    assert bench.ask("test -e tried || { touch tried; echo wrong; exit 3; }; echo right") == "right\n"
    assert bench.notices == ["The reviewer failed: exit code 3: wrong. Trying once more."]


def test_two_failures_name_the_cause_and_the_log(bench):
    with pytest.raises(AgentFailed, match=r"exit code 127: .*no-such-agent.*reviewer-2/output\.log"):
        bench.ask("no-such-agent")


def test_an_unusable_reply_is_asked_for_again_with_the_reason(bench):
    def read(text):
        if "too vague" not in text:
            raise UnusableReply("too vague")
        return text

    assert bench.ask("cat", read).startswith("the prompt\n\n# Your last reply could not be used")


def test_the_callers_guard_follows_a_failed_call_too(bench):
    with pytest.raises(ZeroDivisionError):
        bench.agent("exit 1").ask(Request("reviewer", ""), bench.logs, str, after_call=lambda: 1 / 0)
    assert bench.calls == 1


def test_no_agent_starts_on_a_spent_budget(bench):
    budget = Budget(usd=1)
    budget.charge(Usage(cost_usd=1))
    for spent in (budget, Budget(minutes=1e-9)):
        with pytest.raises(BudgetSpent):
            bench.ask(bench.agent("true", spent))
    assert bench.calls == 0


def test_a_budget_in_dollars_says_what_it_cannot_count(bench):
    bench.ask(bench.agent("true", Budget(usd=1)))
    assert "reports no cost" in bench.notices[0]
