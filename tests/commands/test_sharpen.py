"""`enso sharpen` puts safe commands beside prose criteria, runs none, and writes only when told to."""

import json

import pytest

from harness.agents.messages import UnusableReply
from harness.commands.sharpen import read_proposals, with_proposal
from harness.drafting.proposals import Proposal, UnfitProposal, vet_proposal
from harness.masking import Mask
from harness.story.formats import read_story
from harness.story.records import LoopRecord
from tests.support import STORY, story_text
from tests.support_gate import DONE
from tests.support_v1 import document, v1_text

PROSE = "The greeting holds the name"
GREP = Proposal("V1", "grep -q Ada src/greet.txt", "exit_code == 0")
REPLY = {"proposals": [vars(GREP)]}


def sharpen(project, agent, env=None):
    return project.enso("sharpen", STORY, "--agent", agent.command, "--write", "--json", env=env)


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps(REPLY),
        f"Here:\n```json\n{json.dumps({'criteria': [vars(GREP), {'id': 'V2', 'command': None}]})}\n```",
        json.dumps([vars(GREP)], indent=2),
        json.dumps(vars(GREP)),
        json.dumps({"V1": GREP.command}),
        json.dumps({"commands": {"V1": {"command": GREP.command, "expect": "exit_code == 0"}}}),
        json.dumps({"V1": f"`{GREP.command}` -> exit_code == 0"}),
    ],
)
def test_a_reply_may_have_any_reasonable_shape(reply):
    assert read_proposals(reply, ["V1", "V2"]) == [GREP]


@pytest.mark.parametrize(
    "reply", ["Sorry.", '{"proposals": 3}', '{"proposals": [{"command": "x"}]}', '[{"id": "V1", ']
)
def test_a_reply_of_no_such_shape_is_unusable(reply):
    with pytest.raises(UnusableReply):
        read_proposals(reply, ["V1"])


@pytest.mark.parametrize(
    ("command", "pass_when"),
    [
        ("sudo make test", "exit_code == 0"),
        ("npm run dev", "exit_code == 0"),
        ("git commit -am x", "exit_code == 0"),
        ("rm -r src", "exit_code == 0"),
        ("cat <your-file>", "exit_code == 0"),
        ("grep 'open src/a", "exit_code == 0"),
        ("make test || true", "exit_code == 0"),
        ("true", "exit_code == 0"),
        ("make test\n## Goal", "exit_code == 0"),
        ("make -s greeting > src/greet.txt", "exit_code == 0"),
        ("make test", "the output looks friendly"),
        ("make test", "exit_code = = 0"),
        ("make test KEY=hunter2hunter2", "exit_code == 0"),
    ],
)
def test_a_proposal_that_is_unsafe_or_decides_nothing_is_dropped(command, pass_when):
    with pytest.raises(UnfitProposal):
        vet_proposal(Proposal("V1", command, pass_when), Mask(("hunter2hunter2",)))


def test_an_expectation_in_english_is_written_in_the_exact_form():
    assert vet_proposal(Proposal("V1", GREP.command, "passes"), Mask()) == GREP


@pytest.mark.parametrize(
    "prose",
    [
        PROSE,
        "The greeting in `src/greet.txt` is right -> by name",
        "The greeting holds\n  the name, over two lines",
        "`make greet` prints something friendly",
        "`npm run dev` starts, and the page greets",
        "V1: It greets",
    ],
)
@pytest.mark.parametrize(
    "proposal", [GREP, Proposal("V1", "grep -c 'a  `b` <!--' src/x | cat", 'stdout contains "1 → 2"')]
)
def test_a_sharpened_line_is_decided_by_the_tool_and_keeps_its_prose(prose, proposal):
    story = with_proposal(read_story(document(story_text(prose, "It is polite"))), proposal)
    check = story.checks["V1"]
    assert (check.commands, check.needs_judging) == ((proposal.command,), False)
    assert prose in story.document.text
    assert story.checks["V2"].text == "It is polite"


def test_a_v1_entry_keeps_its_prose_and_its_body_stays_in_step(project):
    project.write(
        STORY, v1_text("planning", command="cat src/greet.txt", pass_when="It greets: warmly # why")
    )
    assert sharpen(project, project.replying(REPLY)).json["written"]
    assert (
        "    command: grep -q Ada src/greet.txt\n    pass_when: exit_code == 0 # why\n"
        "    intent: 'cat src/greet.txt → It greets: warmly'\n"
    ) in project.read()
    assert project.enso("lint", STORY, "--strict").code == 0


def test_the_diff_is_shown_and_the_story_is_written_only_on_request(project):
    before = story_text(PROSE, "It is fast", "`make test` passes").replace("\n", "\r\n").encode()
    path = project.write(STORY, before)
    others = [{"id": "V2", "command": "sudo touch ran"}, {"id": "V3", "command": "touch ran"}]
    agent = project.replying({"proposals": [vars(GREP), *others]})
    shown = project.enso("sharpen", STORY, "--agent", agent.command)
    line = f"- [ ] {PROSE} — `{GREP.command}` → exit_code == 0"
    assert (shown.code, path.read_bytes()) == (0, before)
    assert f"\n+{line}\n" in shown.stdout and "dropped V2" in shown.stdout
    done = project.enso("sharpen", STORY, "--agent", agent.command, "--write", "--json")
    assert [proposal["id"] for proposal in done.json["dropped"]] == ["V2", "V3"]
    assert done.json["left"] == ["V2"]
    assert path.read_bytes() == before.replace(f"- [ ] {PROSE}".encode(), line.encode())
    assert not (project.root / "ran").exists()


def test_the_agent_is_asked_about_the_prose_alone(project, tmp_path):
    project.write(STORY, story_text("`make test` passes", PROSE))
    agent = project.agent(f'cp "$ENSO_REQUEST" {tmp_path}/request; echo \'{{"proposals": []}}\'')
    assert sharpen(project, agent).json["left"] == ["V2"]
    (asked,) = json.loads((tmp_path / "request").read_text())["criteria"]
    assert (asked["id"], asked["text"], PROSE in agent.prompts[0]) == ("V2", PROSE, True)


def test_no_agent_is_called_when_there_is_no_prose(project):
    project.write(STORY, story_text("`make test` passes"))
    agent = project.replying(REPLY)
    assert (sharpen(project, agent).json["written"], agent.prompts) == (False, [])


def test_an_agent_that_changes_the_tree_voids_its_reply(project):
    project.write(STORY, text := story_text(PROSE))
    call = sharpen(project, project.agent(f"touch stray.txt; echo '{json.dumps(REPLY)}'"))
    assert (call.code, "changed stray.txt" in call.stderr) == (4, True)
    assert project.read() == text


@pytest.mark.parametrize(
    "text",
    [
        f"{story_text(PROSE)}\n## Loop State\n\n{LoopRecord('a', 'now', 3).as_line()}",
        f"{story_text(PROSE)}\n## Loop State\n\n{LoopRecord('a', 'now', 3, 'ESCALATED').as_line()}",
        v1_text("ready", pass_when="It greets warmly"),
    ],
)
def test_a_frozen_contract_is_never_written(project, text):
    project.write(STORY, text)
    agent = project.replying(REPLY)
    call = sharpen(project, agent)
    assert (call.code, "frozen" in call.stderr) == (2, True)
    assert (agent.prompts, project.read()) == ([], text)


@pytest.mark.parametrize("text", [story_text(PROSE), v1_text("plan_review", pass_when="It greets warmly")])
def test_a_person_s_sharpening_is_a_note_on_their_machine_alone(project, tmp_path, text):
    project.commit({STORY: text})
    assert sharpen(project, project.replying(REPLY)).json["written"]
    project.write("src/greet.txt", "Ada\n")
    here = project.verify()
    assert here.code == 0 and any("enso sharpen" in note for note in here.json["notes"])
    elsewhere = project.verify(env={"ENSO_STATE_DIR": str(tmp_path / "other")})
    assert elsewhere.findings == [("SUBJECTIVE", "contract")]


@pytest.mark.parametrize(("role", "word"), [("generator", "Ada"), ("", "A")])
def test_an_agent_s_sharpening_or_a_later_edit_goes_to_a_person(project, role, word):
    project.story(PROSE)
    assert sharpen(project, project.replying(REPLY), env={"ENSO_ROLE": role}).json["written"]
    project.write(STORY, project.read().replace("-q Ada", f"-q {word}"))
    project.write("src/greet.txt", "Ada\n")
    assert project.verify().findings == [("SUBJECTIVE", "contract")]


def test_the_gate_asks_about_a_sharpening_until_it_is_waived(project, tmp_path):
    project.story(PROSE)
    project.git("checkout", "-q", "-b", "work")
    assert sharpen(project, project.replying(REPLY)).json["written"]
    project.write("src/greet.txt", "Ada\n")
    assert (project.enso("done", STORY).code, project.enso("gate").code) == (0, 3)
    assert project.enso("rule", DONE, "--waive", "F1").code == 0
    project.commit()
    assert project.enso("gate", env={"ENSO_STATE_DIR": str(tmp_path / "other")}).code == 0
