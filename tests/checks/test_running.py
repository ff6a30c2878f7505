"""A check runs in a process group of its own, with a time limit, no stdin and a bounded, masked log."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.masking import Mask
from harness.shell.running import Job, Shell
from tests.support import STORY, is_running, wait_until

SECRET = "hunter2-correct-horse"


def test_the_exact_form_is_the_whole_condition(project):
    holding = [
        '`echo " 1.2 "` → stdout == "1.2" and stdout == 1.2 and stdout > 1',
        '`echo oops >&2; exit 3` → stderr contains "oops" and stdout is empty',
        '`printf "a\\nb7\\n"` -> output matches "^b\\d$" and not (exit_code != 0 or duration > 100)',
        "`cat` → stdout is empty",
        "`git status` → changes within scope",
        '`src/a.txt` contains "text"',
        "`gone.txt` does not exist",
    ]
    failing = [
        "`echo many` → stdout >= 0",
        "`false | cat` → exit_code == 0",
        '`gone.txt` does not contain "text"',
        "`kill -9 $$` → exit_code == 0",
    ]
    project.story(*holding, *failing, files={"src/a.txt": "some text".encode("utf-16")})
    assert list(project.verify().checks.values()) == ["PASS"] * len(holding) + ["FAIL"] * len(failing)


@pytest.mark.parametrize("command", ["! nosuch-program", "nosuch-program 2>/dev/null | wc -l"])
def test_a_missing_program_never_passes(project, command):
    project.story(f'`{command}` → exit_code == 0 or stdout == "0"')
    call = project.verify()
    assert (call.code, call.checks) == (4, {"V1": "NOT_RUN"})


def test_a_time_out_fails_and_ends_the_whole_tree(project, tmp_path):
    script = f"sleep 300 & echo $! > {tmp_path}/child; setsid sleep 300 & echo $! > {tmp_path}/daemon; trap '' TERM; wait"
    settings = 'timeouts."bash slow*" = 1'
    project.story("`bash slow.sh` → exit_code >= 0", files={"slow.sh": script, "enso.toml": settings})
    call = project.verify()
    assert (call.checks, "timed out after 1 s" in call.stdout) == ({"V1": "FAIL"}, True)
    wait_until(
        lambda: not any(is_running((tmp_path / name).read_text().strip()) for name in ("child", "daemon"))
    )


def test_a_background_child_neither_hangs_the_check_nor_outlives_it(project, tmp_path):
    project.story("`bash leave.sh` passes", files={"leave.sh": f"sleep 300 & echo $! > {tmp_path}/child"})
    assert project.verify().code == 0
    wait_until(lambda: not is_running((tmp_path / "child").read_text().strip()))


def test_jobs_run_side_by_side(project, tmp_path):
    meet = f"touch {tmp_path}/$1; until [ -e {tmp_path}/$2 ]; do sleep 0.05; done"
    project.story("`bash meet.sh a b` passes", "`bash meet.sh b a` passes", files={"meet.sh": meet})
    assert project.verify("-j", "2", "--timeout", "60").code == 0


def test_fail_fast_leaves_the_rest_unrun(project):
    project.story("`test -f nothing` passes", "`test -d .git` passes")
    call = project.verify("--fail-fast")
    assert (call.code, call.checks) == (1, {"V1": "FAIL", "V2": "NOT_RUN"})


def test_a_flood_of_output_takes_bounded_memory_and_is_decided_rightly_or_not_at_all(project):
    half = "head -c 60000000 /dev/zero | tr '\\0' '\\377'"
    flood = f"printf start; {half}; printf middle; {half}; printf end"
    checks = [
        'stdout contains "start" and stdout contains "end"',
        'not stdout contains "middle"',
        "stdout is empty",
    ]
    project.story(*(f"`bash flood.sh` → {check}" for check in checks), files={"flood.sh": flood})
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    )
    argv = [sys.executable, "-c", measure, "enso", "verify", STORY]
    lines = subprocess.run(argv, cwd=project.root, capture_output=True, text=True).stdout.splitlines()
    assert [line.split()[0] for line in lines if "flood.sh" in line][:3] == ["PASS", "NOT_RUN", "FAIL"]
    assert int(lines[-1]) * (1 if sys.platform == "darwin" else 1024) < 100 << 20


def test_secrets_are_masked_everywhere_but_checks_still_see_them(project, tmp_path):
    leak = 'printf %s "${API_TOKEN:0:9}"; sleep 0.2; echo "${API_TOKEN:9}"; echo "$API_TOKEN" | tee src/a.txt'
    project.story(
        '`bash leak.sh` → stdout matches "hunter2.correct" and exit_code == 1',
        files={"leak.sh": leak, "src/a.txt": ""},
    )
    generator, reviewer = project.agent("bash leak.sh"), project.replying({"findings": []})
    reports = ("--html", tmp_path / "report.html", "--reviewer", reviewer.command)
    call = project.run(generator, *reports, env={"API_TOKEN": SECRET})
    log = Path(call.json["checks"][0]["log"]).read_text()
    assert log == "***\n***\n"
    shown = [
        call.output,
        project.read(),
        (tmp_path / "report.html").read_text(),
        *generator.prompts,
        *reviewer.prompts,
    ]
    assert not any(SECRET in text for text in shown)


def test_checks_get_the_users_environment_and_not_our_sessions(project):
    project.story(
        '`echo "$PYTEST_ADDOPTS|$PYTEST_CURRENT_TEST|$PYTEST_VERSION|$GIT_DIR"` → stdout == "-x|||"'
    )
    assert project.verify(env={"PYTEST_ADDOPTS": "-x", "GIT_DIR": "/nowhere"}).code == 0


def test_a_script_that_is_over_before_it_is_waited_for_can_write_beside_its_log(tmp_path):
    shell = Shell(tmp_path, dict(os.environ), Mask())
    with Job(shell, "touch logs/word; touch over", tmp_path / "logs/V1.log") as job:
        wait_until((tmp_path / "over").exists)
        job.wait(60)
    assert (tmp_path / "logs/word").exists()


def test_colour_codes_hide_no_text_and_can_still_be_looked_for(project):
    coloured = "`bash say.sh`"
    project.story(
        f'{coloured} → stdout contains "warning: unused"',
        f'{coloured} does not print "warning: unused"',
        f'{coloured} → not stdout contains "[33m"',
        f'{coloured} → stdout == "warning: unused"',
        f'{coloured} → stdout != "warning: unused"',
        f'{coloured} → stdout contains "33"',
        rf"{coloured} → not stdout matches '\x1b'",
        files={"say.sh": r"printf '\033[33mwarning\033[0m: unused\n'"},
    )
    assert list(project.verify().checks.values()) == ["PASS", *["FAIL"] * 6]


def test_output_that_comes_through_a_slow_filter_counts(project):
    project.story(
        '`bash say.sh` → not output contains "error"',
        files={"say.sh": "exec > >(sleep 0.4; cat)\necho error\nexit 2\n"},
    )
    assert project.verify().checks == {"V1": "FAIL"}


@pytest.mark.parametrize(
    ("command", "write", "code"),
    [
        ("env A=1 nosuch-program", "src/", 4),
        ("sh -c nosuch-program", "src/", 4),
        ("make check", "src/", 4),
        ("make check", "Makefile", 1),
        ("bash check.sh", "src/", 1),
        ("timeout 5 bash yet-to-be-written", "src/", 1),
        ("bash -ec 'sh -c $0' nosuch-program", "src/", 1),
    ],
)
def test_a_program_is_missing_behind_whatever_the_work_cannot_mend(project, command, write, code):
    files = {"Makefile": "check:\n\tnosuch-program\n", "check.sh": "nosuch-program\n"}
    project.story(f"`{command}` → exit_code == 0", files=files, write=(write,))
    assert project.verify().code == code


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
def test_a_time_out_ends_a_child_with_a_group_and_an_environment_of_its_own(project, tmp_path):
    script = f"env -i setsid /bin/sh -c 'echo $$ > {tmp_path}/pid; exec sleep 300' & wait\n"
    project.story("`bash hang.sh` passes", files={"hang.sh": script})
    assert project.verify("--timeout", "1").checks == {"V1": "FAIL"}
    wait_until(lambda: not is_running((tmp_path / "pid").read_text().strip()))
