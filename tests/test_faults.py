"""Whatever happens to the tool, it loses nothing, leaves nothing running, and goes on when it is run again."""

import importlib.util
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import STORY, Project, enso_killed, is_running, wait_until
from tests.support_v1 import v1_text

HOLDS = "`grep -q done src/a.txt` passes"
FIX = "echo done > src/a.txt"
FILES = {"src/a.txt": "todo\n"}
TWO_TURNS = "echo half > src/a.txt; [ $ENSO_ITERATION = 1 ] || echo Ada is done | tee src/{a,greet}.txt"


def started(project, generator, **options):
    argv = ["enso", "run", STORY, "--generator", generator.command]
    return subprocess.Popen(
        argv, cwd=project.root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options
    )


def hanging(tmp_path):
    """A script that leaves a child and a daemon, and a way to wait for it and get all three process ids."""
    pids = tmp_path / "pids"
    script = f"sleep 300 & a=$!; setsid sleep 300 & echo $$ $a $! > {pids}.new; mv {pids}.new {pids}; wait"

    def reached():
        wait_until(pids.exists)
        return pids.read_text().split()

    return script, reached


def record(project):
    return re.findall(
        r"^#+ .*|^\*\*Status.*|^state:.*|^\| \d \|.*?\| (?:ACC|REJ)\w+", project.read(), re.MULTILINE
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("dialect", "writes", "steps"),
    [("classic", r"/state\.json|/STORY-001\.md", 12), ("v1", r"/STORY-001\.md", 4)],
)
def test_a_kill_after_any_step_changes_nothing_in_the_end(project, tmp_path, dialect, writes, steps):
    """The dialects share the journal, and differ only in what is written into the story."""
    project.story(HOLDS, files=FILES) if dialect == "classic" else project.commit({STORY: v1_text(), **FILES})
    run = ("run", STORY, "--generator", TWO_TURNS, "--auto-revise")
    calm = Project(shutil.copytree(project.root, tmp_path / "calm"))
    assert calm.enso(*run).code == 0
    for step in range(1, 100):
        copy = Project(shutil.copytree(project.root, tmp_path / f"killed-{step}"))
        if enso_killed(copy.root, writes, step, *run) == 0:
            break
        assert copy.enso(*run).code == 0, step
        assert record(copy) == record(calm), step
        assert copy.git("status", "--porcelain") == calm.git("status", "--porcelain"), step
    assert step > steps


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_in_a_turn_ends_every_process_and_forgets_no_write(project, tmp_path, number):
    script, reached = hanging(tmp_path)
    project.story(HOLDS, files=FILES)
    generator = project.agent(f"touch stray; rm {STORY}; {script}", FIX)
    with started(project, generator) as tool:
        pids = reached()
        tool.send_signal(number)
        assert tool.wait(60) == (-9 if number == signal.SIGKILL else 130)
    wait_until(lambda: not any(map(is_running, pids)))
    call = project.run(generator)
    assert sorted(call.findings) == [("SUBJECTIVE", "contract"), ("SUBJECTIVE", "scope")]
    assert (call.json["iteration"], call.checks) == (1, {"V1": "PASS"})


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGKILL, 1)])
def test_a_signal_in_a_check_ends_every_process_and_costs_no_second_turn(project, tmp_path, number, jobs):
    script, reached = hanging(tmp_path)
    check = f"grep -q done src/a.txt || exit 1; [ -e {tmp_path}/pids ] && exit; {script}"
    project.story("`bash check.sh` passes", files={"check.sh": check, "enso.toml": f"jobs = {jobs}", **FILES})
    generator = project.agent(FIX)
    with started(project, generator) as tool:
        pids = reached()
        tool.send_signal(number)
        assert tool.wait(60) == (-9 if number == signal.SIGKILL else 130)
    wait_until(lambda: not any(map(is_running, pids)))
    assert (project.run(generator).code, len(generator.prompts)) == (0, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_parallel_backlog_dies_with_its_parent(project, tmp_path, number):
    script, reached = hanging(tmp_path)
    project.story(HOLDS, files=FILES)
    argv = ["run", STORY, "--worktrees", "--parallel", "2", "--generator", project.agent(script, FIX).command]
    with subprocess.Popen(
        ["enso", *argv], cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as tool:
        pids = reached()
        tool.send_signal(number)
        tool.communicate(timeout=60)
    wait_until(lambda: not any(map(is_running, pids)))
    assert project.enso(*argv).code == 0


@pytest.fixture
def killed(project, tmp_path):
    """Runs a generator that does something and is then killed with the tool. Its later turns do the work."""

    def kill_after(deed):
        script, reached = hanging(tmp_path)
        project.story(HOLDS, files=FILES)
        generator = project.agent(f"{deed}; {script}", FIX)
        with started(project, generator) as tool:
            reached()
            tool.kill()
        return generator

    return kill_after


def test_a_ruling_made_after_a_kill_binds(project, killed):
    generator = killed("true")
    project.enso("rule", STORY, "Say done.")
    assert project.run(generator).code == 0
    assert "Say done." in generator.prompts[-1]


def test_a_story_that_was_moved_before_a_kill_stays_in_its_backlog(project, killed):
    call = project.enso("run", "docs/stories", "--json", "--generator", killed(f"mv {STORY} docs").command)
    assert (call.code, [each["story"] for each in call.json["stories"]]) == (3, [STORY])


def test_restart_does_not_freeze_what_a_killed_generator_wrote(project, killed):
    generator = killed(f"sed -i s/done/todo/ {STORY}")
    assert [project.run(generator, "--restart").code for _ in range(2)] == [4, 0]
    assert project.read("src/a.txt") == "done\n"


def test_an_edited_contract_is_not_taken_on_trust_once_the_journal_is_lost(project, killed):
    generator = killed(f"sed -i s/done/o/ {STORY}")
    shutil.rmtree(os.environ["ENSO_STATE_DIR"])
    assert "journal isn't here" in project.enso("done", STORY).stdout
    call = project.run(generator)
    assert (call.code, call.findings) == (3, [("SUBJECTIVE", "contract"), ("SUBJECTIVE", "evidence")])
    assert project.enso("rule", STORY, "--waive", "F1", "--waive", "F2").code == 0
    assert project.run(generator).code == 0


def test_an_untouched_story_goes_on_once_the_journal_is_lost(project, killed):
    generator = killed("true")
    shutil.rmtree(os.environ["ENSO_STATE_DIR"])
    assert project.run(generator).code == 0


@pytest.mark.parametrize("how", ["", "--amend"])
def test_done_sees_what_a_killed_generator_committed_on_the_default_branch(project, killed, how):
    killed(f"{FIX}; echo x > stray.txt; git add src stray.txt; git commit {how} -qm work")
    call = project.enso("done", STORY, "--json")
    assert (call.code, [each["file"] for each in call.json["findings"]]) == (3, ["stray.txt"])


def test_a_stalled_reader_does_not_hold_up_an_agents_time_limit(project, tmp_path):
    project.story(HOLDS, files={**FILES, "enso.toml": "generator.timeout = 1\n"})
    pid = tmp_path / "pid"
    argv = ["enso", "run", STORY, "--generator", f"echo $$ >> {pid}; seq 1000000; sleep 300"]
    with subprocess.Popen(argv, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as tool:
        try:
            wait_until(lambda: pid.exists() and pid.read_text())
            wait_until(lambda: not is_running(pid.read_text().split()[0]))
        finally:
            tool.terminate()
            tool.communicate()
    assert tool.returncode == 130


def test_a_second_run_in_the_same_tree_names_the_holder(project, tmp_path):
    script, reached = hanging(tmp_path)
    project.story(HOLDS, files=FILES)
    project.commit({"other.md": project.read()})
    with started(project, project.agent(script)) as tool:
        reached()
        calls = [project.enso("run", story, "--generator", "true") for story in (STORY, "other.md")]
        tool.kill()
    assert [(call.code, f"process {tool.pid}" in call.stderr) for call in calls] == [(4, True)] * 2
    assert project.run(project.agent(FIX)).code == 0


@pytest.mark.parametrize("redirection", [">&-", "| true", "> /dev/full 2>&1"])
def test_a_closed_or_full_stdout_does_not_stop_the_work(project, redirection):
    project.story(HOLDS, files=FILES)
    script = f"set -o pipefail; enso run {STORY} --generator 'seq 5000; {FIX}' {redirection}"
    assert subprocess.run(["bash", "-c", script], cwd=project.root).returncode == 0
    assert "**Status:** ACCEPTED" in project.read()


@pytest.mark.parametrize("room", [10, 1500, 4000])
def test_a_full_disk_leaves_a_whole_story_that_resumes(project, room):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    project.story(HOLDS, files=FILES)
    original, generator = project.read(), project.agent(f"seq 2000; {FIX}")
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}  # Python would cache cut-off bytecode.
    with started(project, generator, preexec_fn=limited, env=environment) as tool:
        assert (b"Traceback" in tool.communicate()[1], tool.returncode) == (False, 4)
    assert project.read().startswith(original)
    assert project.run(generator).json["iteration"] == 1


def test_old_logs_and_unused_state_are_pruned(project):
    project.story(HOLDS, files=FILES)
    project.verify()
    home = Path(os.environ["ENSO_STATE_DIR"])
    logs = next(home.glob("project-*"))
    for number in range(15):
        (logs / f"verify-2000{number:02}").mkdir()
    for name in ("old-0123456789ab", "not-ours"):
        (home / name).mkdir()
        os.utime(home / name, (0, time.time() - 31 * 86400))
    project.verify()
    project.run(project.agent(FIX))
    assert len(list(logs.glob("verify-*"))) == 10
    assert [(home / name).exists() for name in ("old-0123456789ab", "not-ours")] == [False, True]


def test_a_damaged_installation_is_reported_as_a_crash_and_not_as_an_interrupt(project, tmp_path):
    project.story(HOLDS, files=FILES)
    damaged = tmp_path / "damaged"
    damaged.mkdir()
    (damaged / "markdown_it.pyc").write_bytes(importlib.util.MAGIC_NUMBER + bytes(12))
    environment = {**os.environ, "PYTHONPATH": str(damaged)}
    call = subprocess.run(
        ["enso", "verify", STORY], cwd=project.root, env=environment, capture_output=True, text=True
    )
    assert call.returncode == 4
    assert "enso crashed (EOFError" in call.stderr
