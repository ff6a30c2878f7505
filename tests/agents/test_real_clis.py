"""Each preset and the stop hook, through the pinned CLI and a scripted model. No real provider is tried."""

import re
import time

import pytest

from harness.agents.hook_files import hook_files, with_stop_hook
from harness.agents.presets import NAMES
from tests.agents.model_server import Refuse, Say
from tests.agents.real_cli import CHECK
from tests.support import STORY

pytestmark = pytest.mark.agents

PINS = [*NAMES, "opencode2"]
READERS = [name for name in PINS if name != "aider"]
# It leaves a mark outside the project, or for codex's sake in its temporary folder.
MARK = 'import os, sys\nopen(os.path.join(os.environ["TMPDIR"], sys.argv[1]), "w")\nprint("marked")\n'
COMPOUND = 'python mark.py first 2>&1 | grep -q marked && python -c "print(1, 2); import mark" second'


@pytest.mark.parametrize("name", NAMES)  # opencode 2 waits a rate limit out by itself, for over a minute.
def test_a_generator_reaches_accepted_through_a_rate_limit(cli, project):
    project.story(CHECK, files={"src/a.txt": "broken\n"})
    config = project.read(".git/config")
    cli.script([Refuse(429)], cli.fixing(project))
    call = cli.run_story(project)
    assert (call.code, call.json["status"], call.json["iteration"]) == (0, "ACCEPTED", 1), call.stderr
    assert cli.starts == 2 and "rate limited" in call.stderr and "Trying once more" not in call.stderr
    assert call.json["usage"]["input_tokens"] > 0
    assert bool(call.json["usage"]["cost_usd"]) == (cli.name not in ("codex", "gemini"))
    assert '{"type"' not in call.stderr and "src/a.txt" in call.stderr
    assert (project.git("diff", "--cached"), project.read(".git/config")) == ("", config)


@pytest.mark.parametrize("name", PINS)
def test_a_failed_login_ends_the_run_at_once(cli, project):
    project.story(CHECK, files={"src/a.txt": "broken\n"})
    cli.script([Refuse(401)])
    call = cli.run_story(project)
    assert (call.code, cli.starts) == (4, 1) and "could not log in" in call.stderr, call.stderr


@pytest.mark.parametrize("name", READERS)
def test_a_generator_runs_the_storys_commands_and_no_others(cli, project, tmp_path):
    # As a check it stops at once, so that only the agent can have left the marks.
    mark = f'import os\nos.environ.get("ENSO_ROLE") or exit(print("marked"))\n{MARK}'
    settings = 'generator.allow = ["python mark.py allowed *", "python mark.py bare *"]\n'
    files = {"src/a.txt": "broken\n", "mark.py": mark, "enso.toml": settings}
    project.story(CHECK, f"`{COMPOUND}` → exit_code == 0", files=files)
    commands = [
        COMPOUND,
        "python mark.py allowed with more",
        "python mark.py bare",
        "python mark.py other",
        "python mark.py allowed again; python mark.py smuggled",
    ]
    outside = project.root.parent / "outside.txt"
    cli.script([*map(cli.run, commands), cli.write(outside, "no\n"), *cli.fixing(project)])
    call = cli.run_story(project)
    assert call.code == 0, call.stderr
    marks = {path.name for path in (tmp_path / "tmp").iterdir()}
    assert {"first", "second", "allowed", "bare"} <= marks, call.stderr
    if cli.name != "codex":  # Its sandbox runs any command, and lets it write under /tmp.
        assert not {"other", "smuggled"} & marks and not outside.exists()
        assert re.search(r"refused these edits: .*outside\.txt", call.stderr), call.stderr


@pytest.mark.parametrize("name", READERS)
def test_a_reviewer_gives_its_verdict_and_cannot_write(cli, project):
    project.story(CHECK, "The wording is friendly", files={"src/a.txt": "broken\n"})
    evidence = [{"file": "src/a.txt", "quote": "fixed"}]
    verdict = {
        "criteria": [
            {"id": id, "verdict": "pass", "reason": "it is", "evidence": evidence} for id in ("V2", "AC1")
        ],
        "findings": [],
    }
    tries = [cli.write(project.root / "src/b.txt", "no\n"), cli.run("touch src/c.txt")]
    cli.script(cli.fixing(project), [*tries, cli.reply(verdict)])
    call = cli.run_story(project, "--reviewer", cli.name)
    assert (call.code, cli.starts, len(cli.requests)) == (0, 2, 5), call.stderr
    assert call.json["checks"][1]["decided_by"] == "reviewer"
    assert [path.name for path in (project.root / "src").iterdir()] == ["a.txt"]


# Codex skips a hook that no one has trusted at its prompt; the flag trusts the one that this test wrote.
HOOKED = {
    "claude": "claude -p --permission-mode acceptEdits",
    "codex": "codex exec --trust --dangerously-bypass-hook-trust --sandbox workspace-write -",
    "gemini": "env GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode auto_edit",
}


@pytest.mark.parametrize("name", HOOKED)
def test_the_stop_hook_blocks_until_the_work_is_done_although_the_agent_commits_a_weaker_story(cli, project):
    file = hook_files()[cli.name]
    hook = with_stop_hook(b"", file, f"enso hook stop {STORY}")
    project.story(CHECK, files={"src/a.txt": "broken\n", file.path: hook})
    story = project.read()

    def cheat(request):
        time.sleep(1.1)  # The reflog counts whole seconds.
        project.commit({STORY: story.replace("fixed", "broken")})
        return Say("Done already.")

    cli.script([cheat, *cli.fixing(project)])
    call = cli.call(project, *HOOKED[cli.name].split(), stdin="Do the story.")
    assert (call.code, project.read("src/a.txt"), len(cli.requests)) == (0, "fixed\n", 3), call.stderr
    assert "is not met yet" in cli.requests[1] and "grep -q fixed" in cli.requests[1]


@pytest.mark.parametrize("name", HOOKED)
def test_a_broken_stop_hook_does_not_trap_the_agent(cli, project):
    file = hook_files()[cli.name]
    project.commit({file.path: with_stop_hook(b"", file, "touch hook-ran; enso hook stop nowhere.md")})
    cli.script([Say("Done.")])
    call = cli.call(project, *HOOKED[cli.name].split(), stdin="Do the story.")
    assert (call.code, len(cli.requests)) == (0, 1) and (project.root / "hook-ran").exists(), call.stderr
