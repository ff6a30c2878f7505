"""The commands in each example's README do what it says."""

import os
import re
import socket
import subprocess

import pytest

from tests.support import REPOSITORY, Project

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("with_plugins")]


def follow_readme(name, tmp_path, page=None, **env):
    """Run its commands in one shell, stopping at any that doesn't exit as its comment says."""
    environment = {**os.environ, "TMPDIR": str(tmp_path), **env}
    copy = subprocess.check_output(
        [REPOSITORY / "examples/copy.sh", name], env=environment, text=True
    ).strip()
    project = Project(tmp_path / copy)
    lines = "".join(re.findall(r"```sh\n(.*?)```", page or project.read("README.md"), re.DOTALL)).splitlines()
    codes = [(re.findall(r"# exits (\d)$", line) or ["0"])[0] for line in lines]
    script = "".join(f"{line}\n[ $? = {code} ] || exit 9\n" for line, code in zip(lines, codes, strict=True))
    done = subprocess.run(["bash", "-c", script], cwd=copy, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return project, done.stdout


def test_durations_is_rejected_once_and_then_accepted(tmp_path):
    project, _ = follow_readme("durations", tmp_path)
    story = project.read("docs/reference/completed/STORY-001.md")
    assert re.findall(r"^\| \d +\|.*?\| (\w+) +\|", story, re.MULTILINE) == ["REJECTED", "ACCEPTED"]


def test_a_narrow_fix_is_caught_by_a_challenge_and_mended(tmp_path):
    project, printed = follow_readme("prices", tmp_path)
    (story,) = project.root.glob("docs/stories/*.md")
    assert re.findall(r"^\| \d +\|.*?\| (\w+) +\|", story.read_text(), re.MULTILINE) == [
        "REJECTED",
        "ACCEPTED",
    ]
    assert "price.py 250 --off 10" in printed and "round(" in project.read("price.py")


def test_the_tutorial_goes_from_a_branch_to_a_gate(tmp_path):
    project, _ = follow_readme("prices", tmp_path, (REPOSITORY / "docs/tutorial.md").read_text())
    assert "A customer can be given a discount" in project.read("../pull-request.md")
    assert project.git("status", "--porcelain") == ""


def test_slugs_pauses_twice_and_is_accepted(tmp_path):
    project, _ = follow_readme("slugs", tmp_path)
    assert project.read().count("## Arbiter Ruling") == 2
    assert "**Status:** ACCEPTED" in project.read()


def test_the_backlog_leaves_a_branch_for_each_story_and_the_checkout_alone(tmp_path):
    project, _ = follow_readme("backlog", tmp_path)
    assert project.git("status", "--porcelain") == ""
    assert "def show" in project.git("show", "enso/STORY-002:money.py")
    assert "**Status:** ACCEPTED" in project.git("show", "enso/STORY-003:docs/stories/STORY-003.md")


@pytest.mark.runners
def test_the_service_is_broken_mended_and_ended(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    _, printed = follow_readme("service", tmp_path, PORT=str(port))
    assert "was ready before the work" in printed
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
