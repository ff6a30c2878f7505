"""What a user can mend is exit 2 with its cause: no agent starts, and nothing changes."""

import pexpect
import pytest

from tests.support import STORY, story_text

HOLDS = "`test -d .git` passes"
GOOD = story_text(HOLDS)


@pytest.mark.parametrize(
    ("files", "flags", "words"),
    [
        ({}, [], ["no such file"]),
        ({STORY: ""}, [], ["empty"]),
        ({STORY: b"\x89PNG\0\0\1"}, [], ["binary"]),
        ({STORY: GOOD.replace("works", "caf\xe9").encode("latin-1")}, [], [f"{STORY}:9:", "UTF-8"]),
        ({STORY: GOOD + "x" * (1 << 20)}, [], ["limit"]),
        (
            {
                STORY: story_text(write=(), extra="**Worktree:** not yet created\n"),
                "enso.toml": "\ntimeot = 3",
            },
            [],
            ["no criterion", "no Write path", "worktree", "enso.toml:2:", "did you mean `timeout`"],
        ),
        ({STORY: story_text(HOLDS, write=("~/notes.md",))}, [], ["no Write path"]),
        ({STORY: story_text(HOLDS, extra="**Branch:** `feature`\n")}, [], ["`feature`", "`main`"]),
        ({STORY: story_text("`true` → exit_code = = 0")}, [], [f"{STORY}:27:"]),
        ({STORY: GOOD, "enso.toml": "max_iterations = 0"}, [], ["enso.toml:1:", "at least 1"]),
        ({STORY: GOOD, "pyproject.toml": "[tool.enso]\njobs = ["}, [], ["pyproject.toml:2:", "TOML"]),
        ({STORY: GOOD + '\n<!-- enso:loop {"format": 99} -->\n'}, [], ["upgrade"]),
        ({STORY: GOOD}, ["--max-iterations", "0"], ["--max-iterations"]),
        ({STORY: GOOD}, ["--parallel", "2"], ["--worktrees"]),
    ],
)
def test_run_names_every_gap_and_changes_nothing(project, files, flags, words):
    project.commit(files)
    generator = project.agent("true")
    call = project.run(generator, *flags)
    assert (call.code, call.json["status"]) == (2, "INVALID")
    assert [word for word in words if word not in call.stderr] == []
    assert (generator.prompts, project.git("status", "--porcelain")) == ([], "")


def test_run_refuses_a_completed_story_a_read_only_one_and_a_missing_generator(project):
    project.commit({"docs/reference/completed/S.md": GOOD, STORY: GOOD})
    assert "completed/" in project.enso("run", "docs/reference/completed/S.md", "--generator", "true").stderr
    assert "--generator" in project.enso("run", STORY).stderr
    (project.root / STORY).chmod(0o444)
    assert "read-only" in project.enso("run", STORY, "--generator", "true").stderr


def test_settings_saved_on_windows_are_read_and_flags_beat_them(project):
    settings = '[tool.enso]\r\ngenerator = "exit 9"\r\nmax_iterations = 1\r\n'.encode("utf-16")
    project.story("`test -f nothing` passes", files={"pyproject.toml": settings})
    assert project.run(project.agent("true")).json["reason"] == "MAX_ITERATIONS"


def test_a_mistyped_command_gets_a_suggestion(project):
    assert "did you mean `verify`" in project.enso("verfy").stderr


def test_colour_is_only_for_a_terminal_that_wants_it(project, monkeypatch):
    project.story("`printf '\\033[2J'; false` → exit_code == 0")
    monkeypatch.setenv("TERM", "xterm")
    coloured = pexpect.run(f"enso verify {STORY}", cwd=project.root)
    assert (b"\x1b[31m" in coloured, b"running" in coloured, b"\x1b[2J" in coloured) == (True, True, False)
    assert "\x1b" not in project.enso("verify", STORY).output
    monkeypatch.setenv("NO_COLOR", "1")
    assert b"\x1b" not in pexpect.run(f"enso verify {STORY}", cwd=project.root)
