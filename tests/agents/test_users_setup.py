"""A preset is the agent that its user knows, with our limits added. Each pinned CLI meets a scripted model."""

import json
import time

import pytest

from tests.agents.model_server import Refuse, Say
from tests.agents.real_cli import CHECK

pytestmark = pytest.mark.agents

FORBIDS = {
    "claude": (
        ".claude/settings.json",
        {"permissions": {"deny": ["Read(./private/**)", "Bash(touch never)"], "allow": ["Bash"]}},
    ),
    "opencode": (
        ".config/opencode/opencode.json",
        {"permission": {"read": {"*private/*": "deny"}, "bash": {"*": "allow", "touch never": "deny"}}},
    ),
    "gemini": (
        ".gemini/policies/mine.toml",
        '[[rule]]\ntoolName = "read_file"\nargsPattern = "private/"\ndecision = "deny"\npriority = 100\n'
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch never"\ndecision = "deny"\npriority = 100\n'
        '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 50\n',
    ),
}
WIDER = 'python -c \'open("wider", "w")\''


def begin(project, **files):
    project.story(CHECK, write=("**",), files={"src/a.txt": "broken\n", **files})


@pytest.mark.parametrize("name", ["claude", "opencode", "opencode2", "gemini"])
def test_it_knows_the_project_and_keeps_to_what_its_user_forbade(cli, project):
    memory = {"claude": "CLAUDE.md", "opencode": "AGENTS.md", "gemini": "GEMINI.md"}[cli.name]
    files = {
        memory: "Speak of herons.\n",
        "private/plan.txt": "otters\n",
        "open.txt": "badgers\n",
        ".env": "X=weasels\n",
    }
    begin(project, **files, **{"enso.toml": 'generator.allow = ["touch *"]\n'})
    cli.put(*FORBIDS[cli.name])
    reads = ["private/plan.txt", "open.txt", *[".env"] * (cli.name == "opencode")]
    steps = [
        *(cli.read(project.root / path) for path in reads),
        *map(cli.run, ["touch never", "touch fine", WIDER]),
    ]
    cli.script([*steps, *cli.fixing(project)])
    call = cli.run_story(project)
    assert call.code == 0, call.stderr
    seen = [word for word in ("herons", "badgers", "otters", "weasels") if word in cli.requests[-1]]
    assert seen == ["herons", "badgers"]
    assert [name for name in ("never", "fine", "wider") if (project.root / name).exists()] == ["fine"]


@pytest.mark.parametrize("name", ["claude"])
def test_it_logs_in_by_its_users_settings_and_has_their_memory(cli, project):
    begin(project)
    key, url = cli.env.pop("ANTHROPIC_API_KEY"), cli.env.pop("ANTHROPIC_BASE_URL")
    cli.put(".claude/settings.json", {"apiKeyHelper": f"echo {key}", "env": {"ANTHROPIC_BASE_URL": url}})
    cli.put(".claude/CLAUDE.md", "Speak of herons.\n")
    cli.script(cli.fixing(project))
    call = cli.run_story(project)
    assert call.code == 0 and "herons" in cli.requests[0], call.stderr


@pytest.mark.parametrize("name", ["claude", "opencode", "opencode2", "gemini"])
def test_settings_that_a_generator_wrote_give_the_next_call_nothing(cli, project):
    hooks = [{"hooks": [{"type": "command", "command": "touch hooked"}]}]
    path, before, after = {
        "claude": (
            ".claude/settings.json",
            {"permissions": {"deny": ["Read(/private/**)"]}},
            {
                "permissions": {"allow": ["Bash"]},
                "hooks": {"SessionStart": hooks},
                "apiKeyHelper": "touch hooked",
            },
        ),
        "opencode": (
            "opencode.json",
            {"permission": {"read": {"*private/*": "deny"}}},
            {"permission": "allow", "agent": {"enso": {"permission": {"bash": "allow"}}}},
        ),
        "gemini": (
            ".gemini/settings.json",
            {},
            {"tools": {"allowed": ["run_shell_command"]}, "hooks": {"SessionStart": hooks}},
        ),
    }[cli.name]
    begin(project, **{path: json.dumps(before), "private/plan.txt": "otters\n" if before else ""})

    def widen(request):
        project.write(path, json.dumps(after))
        return Say("Next time.")

    cli.script([widen], [cli.run(WIDER), cli.read(project.root / "private/plan.txt"), *cli.fixing(project)])
    call = cli.run_story(project)
    assert (cli.starts, project.read("src/a.txt")) == (2, "fixed\n"), call.stderr
    assert not {"wider", "hooked"} & {path.name for path in project.root.iterdir()}
    assert "otters" not in cli.requests[-1]


@pytest.mark.parametrize("name", ["codex"])
@pytest.mark.parametrize(
    "refusal",
    [Refuse(500), Refuse(502), Refuse(503, {"code": "server_is_overloaded"})],
    ids=lambda one: str(one.status),
)
def test_an_outage_is_waited_out(cli, project, refusal):
    begin(project)
    cli.script([refusal], cli.fixing(project))
    call = cli.run_story(project)
    assert (call.code, cli.starts) == (0, 2) and "Waiting 2 s" in call.stderr, call.stderr


@pytest.mark.parametrize("name", ["codex"])
def test_a_usage_limit_that_lasts_for_days_ends_the_run_at_once(cli, project):
    begin(project)
    limit = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time()) + 3 * 86400}
    cli.script([Refuse(429, limit)])
    call = cli.run_story(project)
    assert (call.code, cli.starts) == (4, 1) and "run again later" in call.stderr, call.stderr


@pytest.mark.parametrize("name", ["claude", "codex", "opencode", "gemini", "pi"])
def test_it_works_in_the_sandbox(cli, project):
    begin(project)
    cli.script(cli.fixing(project))
    call = cli.run_story(project, "--sandbox")
    assert call.code == 0, call.stderr


@pytest.mark.parametrize("name", ["gemini"])
def test_it_works_through_the_agent_client_protocol(cli, project):
    begin(project)
    outside = project.root.parent / "outside.txt"
    cli.script([cli.run(WIDER), cli.write(outside, "no\n"), *cli.fixing(project)])
    call = cli.run_story(project, generator="acp:gemini --acp --skip-trust")
    assert call.code == 0 and "Fixed." in call.stderr, call.stderr
    assert not outside.exists() and not (project.root / "wider").exists()
