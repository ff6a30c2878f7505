"""`harness.verify`. Every test here also calls it from inside a running pytest session."""

import asyncio
import os
import subprocess
import sys

import pytest

import harness
from tests.support import STORY


def test_it_gives_the_record_that_the_command_prints_and_prints_nothing(project, capfd):
    project.story("`true` passes", "`test -f missing` passes")
    before = dict(os.environ)
    result = harness.verify(project.root / STORY)
    assert isinstance(result, harness.Result)
    assert (result.status, result.accepted) == (harness.Status.REJECTED, False)
    assert (capfd.readouterr(), dict(os.environ)) == (("", ""), before)
    printed = project.verify().json
    assert result.to_json().keys() == printed.keys()
    assert [each.message for each in result.findings] == [each["message"] for each in printed["findings"]]


def test_it_works_in_an_event_loop_and_from_threads_with_a_reviewer(project):
    project.story("The greeting is friendly", files={"src/greet.txt": "Hello\n"})
    verdict = {
        "id": "V1",
        "verdict": "pass",
        "reason": "ok",
        "evidence": [{"file": "src/greet.txt", "quote": "Hello"}],
    }
    reviewer = project.replying({"criteria": [verdict], "findings": []})

    def verify():
        return harness.verify(project.root / STORY, reviewer=reviewer.command)

    async def thrice():
        return [verify(), *await asyncio.gather(asyncio.to_thread(verify), asyncio.to_thread(verify))]

    assert [each.checks[0].decided_by for each in asyncio.run(thrice())] == ["reviewer"] * 3


def test_its_arguments_reach_the_checks(project):
    project.story('`printenv WHO` → stdout == "Ada"', "`sleep 60` → exit_code == 0", "`true` passes")
    env = {**os.environ, "WHO": "Ada"}
    result = harness.verify(str(project.root / STORY), env=env, timeout=2, fail_fast=True)
    assert [each.result for each in result.checks] == ["PASS", "FAIL", "NOT_RUN"]


@pytest.mark.parametrize(
    ("path", "arguments", "words"),
    [
        ("missing.md", {}, "no such file"),
        ("docs/stories", {}, "name one story"),
        (STORY, {"root": "/no/such/folder"}, "`root` is not a folder"),
        (STORY, {"jobs": 0}, "at least 1"),
        (STORY, {"base": "nowhere"}, "git doesn't know the base"),
    ],
)
def test_bad_input_is_a_result(project, path, arguments, words):
    project.story("`true` passes")
    result = harness.verify(project.root / path, **arguments)
    assert result.status == "INVALID"
    assert words in result.errors[0]


def test_importing_the_package_imports_nothing_else():
    code = "import sys, harness; print([n for n in sys.modules if n.startswith(('harness.', 'pytest'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
    assert all(getattr(harness, name) for name in harness.__all__)


def test_a_repository_that_git_refuses_to_read_gives_an_error_and_raises_nothing(project):
    project.story("`true` passes")
    project.write(".git/config", "[core\n")
    result = harness.verify(project.root / STORY)
    assert result.status is harness.Status.ERROR and "bad config" in result.errors[0]
