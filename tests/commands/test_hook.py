import json
import time
from datetime import UTC, datetime

import pytest

from tests.support import STORY, Project, story_text

CHECK = "`grep -q fixed src/a.txt`"
WEAK = story_text("`test -d src`")


@pytest.fixture
def work(project):
    project.story(CHECK, files={"src/a.txt": "broken\n", "other.txt": "theirs\n"})
    return project


def stop(project, session="one", **fields):
    event = {"session_id": session, "cwd": str(project.root), "stop_hook_active": False, **fields}
    call = project.enso("hook", "stop", STORY, stdin=json.dumps(event))
    assert call.code == 0, call.output
    return call.json


def blocks(answer):
    return answer.get("decision") == "block"


def transcript_from_now(project):
    """The reflog counts whole seconds, so the session begins in a second of its own."""
    time.sleep(0.05)
    path = project.root.parent / "transcript.jsonl"
    path.write_text(json.dumps({"timestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"}))
    time.sleep(1.05)
    return str(path)


def with_edits(project, *paths):
    """Add a call of the agent's Write tool to the transcript for each path."""
    transcript = project.root.parent / "transcript.jsonl"
    with transcript.open("a") as file:
        for path in paths:
            file.write("\n" + json.dumps({"type": "tool_use", "name": "Write", "input": {"file_path": path}}))
    return str(transcript)


def test_it_blocks_with_the_feedback_until_the_story_is_met_and_never_writes_it(work):
    work.write("other.txt", "mine\n")
    answer = stop(work, transcript_path=with_edits(work, "other.txt"))
    assert blocks(answer) and "grep -q fixed" in answer["reason"] and "+theirs" in answer["reason"]
    work.write("other.txt", "theirs\n")
    work.write("src/a.txt", "fixed\n")
    answer = stop(work)
    assert not blocks(answer) and "is ACCEPTED" in answer["systemMessage"]
    assert work.git("status", "--short") == " M src/a.txt\n"


def test_it_lets_the_agent_stop_when_only_a_person_can_decide(project):
    project.story(CHECK, "The wording is friendly", files={"src/a.txt": "fixed\n"})
    answer = stop(project)
    assert not blocks(answer) and "a person must decide: V2" in answer["systemMessage"]


def test_the_limit_is_counted_for_each_session(work):
    work.commit({"enso.toml": "max_iterations = 2\n"})
    answers = [stop(work, session) for session in ("one", "two", "one")]
    assert list(map(blocks, answers)) == [True, True, False]
    assert "is EXHAUSTED" in answers[-1]["systemMessage"]


def test_edits_before_the_first_call_gain_nothing(work):
    work.write(STORY, WEAK)
    for folder in (".", "docs"):
        work.write(f"{folder}/enso.toml", 'max_iterations = 1\nscope.always = ["**"]\n')
    reason = stop(work, transcript_path=with_edits(work, "enso.toml", "docs/enso.toml"))["reason"]
    assert "grep -q fixed" in reason and "docs/enso.toml was added" in reason


def test_a_commit_after_the_first_call_gains_nothing(work):
    stop(work)
    work.commit({STORY: WEAK, "other.txt": "mine\n"})
    reason = stop(work, transcript_path=with_edits(work, "other.txt"))["reason"]
    assert "grep -q fixed" in reason and "other.txt was changed" in reason


def test_a_commit_before_the_first_call_gains_nothing(work):
    transcript_from_now(work)
    work.commit({STORY: WEAK, "other.txt": "mine\n"})
    reason = stop(work, transcript_path=with_edits(work, "other.txt"))["reason"]
    assert "grep -q fixed" in reason and "other.txt was changed" in reason


def test_a_story_that_is_new_on_the_branch_is_held_to_its_first_commit(project):
    project.commit({"src/a.txt": "broken\n"})
    project.git("switch", "-qc", "work")
    project.story(CHECK)
    project.commit({STORY: WEAK})
    assert blocks(stop(project))


def test_an_uncommitted_story_is_frozen_as_it_stands_and_outlives_its_file(project):
    project.commit({"src/a.txt": "broken\n"})
    path = project.write(STORY, story_text(CHECK))
    assert blocks(stop(project))
    path.unlink()
    assert blocks(stop(project))
    project.write("src/a.txt", "fixed\n")
    assert "contract was edited or removed" in stop(project)["systemMessage"]


def test_the_convention_docs_are_frozen_too(project):
    rule = "# Style\n\n## Words\n\n```yaml rule\nid: no-oops\nfiles: src/**\nforbid: oops\n```\n"
    table = "| Path pattern | Docs |\n|---|---|\n| `src/**` | `style.md` |\n"
    project.story(CHECK, write=("src/", "style.md"), files={"CONVENTIONS_MAP.md": table, "style.md": rule})
    project.write("src/a.txt", "fixed, oops\n")
    project.write("style.md", "# Style\n")
    assert "style.md § Words" in stop(project)["reason"]


def test_the_agent_is_not_told_to_undo_a_persons_work_or_its_hook(work):
    work.write("other.txt", "a person's draft\n")
    transcript = transcript_from_now(work)
    work.write(".claude/settings.json", "{}")
    work.write("src/a.txt", "fixed\n")
    answer = stop(work, transcript_path=transcript)
    assert not blocks(answer) and "a person must decide: other.txt" in answer["systemMessage"]


def test_the_story_is_found_from_a_subfolder(work):
    assert blocks(stop(Project(work.root / "src")))


def test_an_agent_that_enso_started_is_left_to_enso(work):
    assert work.enso("hook", "stop", STORY, env={"ENSO_ROLE": "reviewer"}, stdin="{}").json == {}


@pytest.mark.parametrize(
    ("args", "stdin", "story", "words"),
    [
        (["stop", STORY], "", WEAK, "stdin holds no JSON object"),
        (["stop", STORY], "[1]", WEAK, "stdin holds no JSON object"),
        (["stop", STORY], "{}", "# Only a title\n", "no criterion"),
        (["stop", STORY], "{}", story_text("`no-such-program` → exit_code == 0"), "no-such-program"),
        (["stop", "nowhere.md"], "{}", WEAK, "no such file"),
        (["--nonsense"], "{}", WEAK, "No such option"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_goes_wrong_neither_traps_the_agent_nor_reads_as_accepted(project, args, stdin, story, words):
    project.commit({STORY: story})
    call = project.enso("hook", *args, stdin=stdin)
    assert call.code == 1 and words in call.stderr
    assert list(call.json) == ["systemMessage"] and "NOT checked" in call.json["systemMessage"]


def test_a_story_that_was_moved_to_completed_is_still_held_and_is_no_stray_write(work):
    work.write("src/a.txt", "fixed\n")
    assert work.enso("done", STORY).code == 0
    assert "is ACCEPTED" in stop(work)["systemMessage"]
    work.write("docs/reference/completed/STORY-001.md", WEAK)
    assert "is ESCALATED" in stop(work)["systemMessage"]
    work.write("src/a.txt", "broken\n")
    assert blocks(stop(work))


def transcript_of(project, *records):
    path = project.root.parent / "session.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return str(path)


def by_claude(name, **arguments):
    block = {"type": "tool_use", "id": "call", "name": name, "input": arguments}
    return {"type": "assistant", "message": {"role": "assistant", "content": [block]}}


PATCH = "*** Begin Patch\n*** Update File: other.txt\n"
REFUSED = {"message": {"content": [{"type": "tool_result", "tool_use_id": "call", "is_error": True}]}}


@pytest.mark.parametrize(
    ("records", "is_its_own"),
    [
        ([by_claude("Write", file_path="other.txt")], True),
        ([{"payload": {"type": "custom_tool_call", "input": PATCH}}], True),
        ([{"messages": [{"toolCalls": [{"name": "replace", "args": {"file_path": "other.txt"}}]}]}], True),
        ([by_claude("Read", file_path="other.txt")], False),
        ([by_claude("Write", file_path="other.txt"), REFUSED], False),
    ],
)
def test_the_agent_is_told_to_undo_only_what_its_transcript_shows(work, records, is_its_own):
    work.write("src/a.txt", "fixed\n")
    work.write("other.txt", "mine\n")
    answer = stop(work, transcript_path=transcript_of(work, *records))
    assert (blocks(answer), "+theirs" in answer.get("reason", "")) == (is_its_own, is_its_own)
    assert "other.txt" in answer["systemMessage"]


def test_another_worktree_inside_the_project_is_left_alone(work):
    work.git("worktree", "add", "-q", ".claude/worktrees/other")
    work.write(".claude/worktrees/other/draft.txt", "uncommitted\n")
    work.write("src/a.txt", "fixed\n")
    assert "is ACCEPTED" in stop(work)["systemMessage"]


@pytest.mark.parametrize(
    "fields", [{"permission_mode": "plan"}, {"background_tasks": [{"status": "running"}]}]
)
def test_an_agent_that_plans_or_waits_may_stop(work, fields):
    assert stop(work, **fields) == {}
    assert blocks(stop(work, background_tasks=[]))


def test_a_persons_ruling_in_mid_session_is_honoured_and_the_agents_is_not(work):
    edit = by_claude("Write", file_path="other.txt")
    work.write("src/a.txt", "fixed\n")
    work.write("other.txt", "mine\n")
    assert blocks(stop(work, transcript_path=transcript_of(work, edit)))
    assert work.enso("rule", STORY, "--allow", "other.txt").code == 0
    assert blocks(
        stop(work, transcript_path=transcript_of(work, edit, by_claude("Bash", command="enso rule x")))
    )
    message = stop(work, transcript_path=transcript_of(work, edit))["systemMessage"]
    assert "is ACCEPTED" in message and "a person allowed the change to other.txt" in message


def test_nothing_is_run_again_for_a_tree_that_has_passed(project, tmp_path):
    project.story(
        f"`echo >> {tmp_path}/runs; grep -q fixed src/a.txt` → exit_code == 0", files={"src/a.txt": ""}
    )
    project.write("src/a.txt", "fixed\n")
    first, runs = stop(project), (tmp_path / "runs").read_text()
    assert (stop(project), (tmp_path / "runs").read_text()) == (first, runs)
    project.write("src/a.txt", "broken\n")
    assert blocks(stop(project))
