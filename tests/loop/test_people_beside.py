"""Nothing that a person does beside a loop is undone, destroyed or leaked."""

import os
import random
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import STORY, story_text, wait_until
from tests.support_gate import clone

HOLDS = "`grep -q fixed src/a.txt` passes"
FILES = {"src/a.txt": "broken\n", "src/b.txt": "old\n", "README.md": "Hello\n"}
FIX = "echo fixed > src/a.txt"
OBEYS = 'sed -n "s/^To undo: //p" "$ENSO_PROMPT_FILE" | sh'
STRAY, LOSS = [("SUBJECTIVE", "scope")], ["lost-work"]


def kinds(call):
    return [finding["kind"] for finding in call.json["findings"]]


def bring_back(project, call):
    command = re.search("to bring it back: ([^;]*)", call.json["findings"][0]["message"])[1]
    subprocess.run(shlex.split(command), cwd=project.root, check=True)


def test_a_write_that_may_be_a_persons_waits_for_them_and_the_generator_hears_nothing(project):
    project.story(HOLDS, "`git diff --name-only` shows only changes within scope", files=FILES)
    generator = project.agent("echo mine >> README.md; echo mine > notes.md", f"{OBEYS}; {FIX}")
    call = project.run(generator)
    assert (call.json["iteration"], call.findings, project.read("notes.md")) == (2, STRAY * 2, "mine\n")
    assert "notes.md" not in generator.prompts[1]

    assert (
        project.enso("rule", STORY, "--allow", "notes.md", "--fix", call.json["findings"][0]["id"]).code == 0
    )
    assert project.run(generator).code == 0
    assert (project.read("README.md"), project.read("notes.md")) == ("Hello\n", "mine\n")


@pytest.mark.parametrize(
    "line", ["CHANGED: notes.md", "- **CHANGED:** `./notes.md` (a draft)", "CHANGED: src/a.txt, notes.md"]
)
def test_a_write_that_the_generator_declares_goes_back_to_it(project, line):
    project.story(HOLDS, files=FILES)
    assert (
        project.run(project.agent(f"{FIX}; echo x > notes.md; echo '{line}'", OBEYS)).json["iteration"] == 2
    )
    assert not (project.root / "notes.md").exists()


def test_in_its_own_worktree_every_write_is_the_generators(project):
    project.story(HOLDS, files=FILES)
    assert project.run(project.agent(f"{FIX}; echo x > notes.md", OBEYS), "--worktrees").code == 0


def test_verify_keeps_its_tier_and_tells_no_one_to_undo(project):
    project.story(HOLDS, files=FILES)
    project.write("src/a.txt", "fixed\n")
    project.write("notes.md", "mine\n")
    call = project.verify()
    assert call.findings == [("OBJECTIVE", "scope")] and "undo" not in str(call.json["findings"])


@pytest.mark.parametrize(
    ("edit", "is_kept"),
    [
        ("/grep -q fixed/a - [ ] `test -f src/b.txt` passes", True),
        ("/It works/a - [ ] It is quick", True),
        ("/^- `src/a - `lib/`", False),
    ],
)
def test_an_edit_that_only_asks_for_more_is_kept(project, edit, is_kept):
    project.story(HOLDS, files=FILES)
    call = project.run(project.agent(f"{FIX}; sed -i '{edit}' {STORY}", "true"))
    assert (edit.partition("/a ")[2] in project.read(), call.findings) == (
        is_kept,
        [("SUBJECTIVE", "contract")] * is_kept,
    )


def test_work_that_changes_under_the_checks_is_evaluated_again(project):
    project.story("`grep -q fixed src/a.txt && echo broken > src/a.txt` → exit_code == 0", files=FILES)
    project.write("src/a.txt", "fixed\n")
    assert project.verify().checks == {"V1": "FAIL"}


def test_a_check_that_mends_a_file_and_fails_is_run_again_and_is_not_flaky(project):
    mends = "if grep -q ' $' src/a.txt; then sed -i 's/ $//' src/a.txt; exit 1; fi\n"
    project.story(HOLDS, "`sh tidy.sh` passes", files={**FILES, "tidy.sh": mends})
    call = project.run(project.agent("echo 'fixed ' > src/a.txt"))
    assert (call.code, call.json["iteration"]) == (0, 1)


def kill(project):
    command = f"echo $PPID > {project.root.parent}/supervisor; sleep 60"
    run = subprocess.Popen(
        ["enso", "run", STORY, "--generator", command], cwd=project.root, stdout=subprocess.DEVNULL
    )
    wait_until((project.root.parent / "supervisor").exists)
    run.kill()
    run.wait()
    (project.root.parent / "supervisor").unlink()


def test_a_restart_takes_the_story_that_was_mended_and_committed_after_a_kill(project):
    project.story("`grep -q typo src/a.txt` passes", files=FILES)
    kill(project)
    project.story(HOLDS)
    assert project.run(project.agent(FIX), "--restart").code == 0
    assert "typo" not in project.read()


def test_a_pause_under_autocrlf_resumes_in_a_clone_with_lf(project, tmp_path):
    project.git("config", "core.autocrlf", "true")
    project.story(HOLDS, "It reads well", files={**FILES, "enso.toml": "max_iterations = 2\r\n"})
    project.git("switch", "-qc", "work")
    project.run(project.agent(FIX))
    project.enso("rule", STORY, "--pass", "V2")
    project.commit()
    elsewhere = clone(project)
    assert elsewhere.enso("run", STORY, env={"ENSO_STATE_DIR": str(tmp_path / "other")}).code == 0


@pytest.mark.parametrize(
    "wipe", ["git checkout -- src", "git stash -q; git stash drop", "echo other > src/b.txt", "rm src/b.txt"]
)
def test_wiping_uncommitted_work_asks_a_person_with_the_command_that_brings_it_back(project, wipe):
    project.commit(FILES)
    project.write(STORY, story_text(HOLDS))
    project.write("src/b.txt", "old\na person's draft\n")
    generator = project.agent(f"{wipe}; {FIX}")
    call = project.run(generator)
    assert (call.code, kinds(call)) == (3, LOSS)
    assert project.enso("done", STORY).code == 3
    bring_back(project, call)
    assert (project.read("src/b.txt"), project.run(generator).code) == ("old\na person's draft\n", 0)


def test_building_on_uncommitted_work_is_no_loss(project):
    project.story(HOLDS, files=FILES)
    project.write("src/a.txt", "broken\nnearly fixes it\n")
    assert project.run(project.agent("sed -i s/fixes/fixed/ src/a.txt")).code == 0


@pytest.mark.parametrize(
    "path", ["data/labels.csv", "src/local/labels.csv", "db.bak", "tmp/draft.md", "crowd/labels.csv"]
)
def test_a_deleted_ignored_file_is_noticed_and_kept(project, path):
    project.story(HOLDS, files={**FILES, ".gitignore": "data/\nlocal/\n*.bak\ntmp/\ncrowd/\n"})
    project.write(path, "the only copy\n")
    if path.endswith("csv"):
        project.write(Path(path).with_name("huge.bin"), bytes(21 << 20))
    for number in range(2100 * path.startswith("crowd")):
        project.write(f"crowd/images/{number}", "")
    call = project.run(project.agent(f"rm {path}; {FIX}"))
    assert (call.code, call.findings) == (3, STRAY) and "the only copy" not in project.read()
    command = re.search(r"git apply \S+patch", str(call.json["findings"]))[0]
    subprocess.run(command.split(), cwd=project.root, check=True)
    assert project.read(path) == "the only copy\n"


def test_build_output_and_the_state_of_agent_tools_are_nobodys_work(project):
    ignored = ["dist/", "*.log", ".claude/settings.local.json", ".aider*", ".serena/", ".beads/"]
    project.story(HOLDS, files={**FILES, ".gitignore": "\n".join(ignored)})
    project.write("dist/old.js", "")
    files = "x.log .claude/settings.local.json .aider.chat.history.md .serena/a .beads/db"
    assert (
        project.run(project.agent(f"rm -r dist; mkdir .claude .serena .beads; touch {files}; {FIX}")).code
        == 0
    )


@pytest.mark.parametrize(
    ("work", "words"), [("mkdir lib", "git ignores lib/a.txt"), ("git init -q lib", "repository of its own")]
)
def test_work_that_a_branch_would_not_hold_stops_the_run(project, work, words):
    ignored = "lib/\n" if "mkdir" in work else ""
    project.story("`test -f lib/a.txt` passes", write=("lib/",), files={".gitignore": ignored})
    call = project.run(project.agent(f"{work}; touch lib/a.txt"), "--worktrees")
    assert call.code == 3 and words in call.json["findings"][0]["message"]


def test_pruning_spares_a_loop_that_has_not_ended(project):
    other = STORY.replace("001", "002")
    project.story(HOLDS, files={**FILES, other: story_text(HOLDS)})
    project.run(project.agent("true"))
    state, long_ago = Path(os.environ["ENSO_STATE_DIR"]), time.time() - 40 * 86400
    for path in state.rglob("*"):
        os.utime(path, (long_ago, long_ago), follow_symlinks=False)
    project.enso("run", other, "--generator", FIX)
    assert list(state.glob("STORY-001-*/loop-*/state.json"))


def everything_written(project, call, generator):
    logs = [path.read_text() for path in Path(os.environ["ENSO_STATE_DIR"]).rglob("*.log")]
    return "".join([project.read(), call.output, *generator.prompts, *logs])


def test_an_ignored_file_is_never_quoted(project, tmp_path):
    project.story(HOLDS, files={**FILES, ".gitignore": ".env\n"})
    project.write(".env", "STRIPE=sk-live-value\n")
    generator = project.agent(f"{FIX}; echo A=1 >> .env; echo 'CHANGED: .env'", "echo B=2 >> .env")
    call = project.run(generator, "--html", tmp_path / "page.html")
    assert (
        "sk-live-value"
        not in everything_written(project, call, generator) + (tmp_path / "page.html").read_text()
    )


@pytest.mark.parametrize(
    ("prints", "env"),
    [
        ('echo "$MYSQL_PWD"', {"MYSQL_PWD": "s3cr3t-value"}),
        ('echo "$CONNECTION" | cut -d= -f3', {"CONNECTION": "Server=db;Password=s3cr3t-value;"}),
        ("printf 'https://x.test/?a=1&token=s3cr3t%s\\n' -value", {}),
        ("printf 'amqp://guest:s3cr3t%s@queue' -value", {}),
        ("printf 's3cr3t\\033[1m%s' -value", {"API_TOKEN": "s3cr3t-value"}),
    ],
)
def test_a_secret_that_a_check_prints_is_masked(project, prints, env):
    project.story("`sh show.sh` passes", files={"show.sh": f"{prints}; exit 1\n"})
    generator = project.agent("true")
    written = everything_written(project, project.run(generator, env=env), generator)
    assert "***" in written and "s3cr3t" not in written


def test_a_setting_that_is_a_word_of_the_project_garbles_nothing(project):
    files = {"enso.toml": "env_file = '.env'\n", ".env": "APP_NAME=shop\nOTHER=s3cr3t-value\n"}
    project.story("`echo $OTHER; test -f src/shop/a` → exit_code == 0", write=("src/shop/",), files=files)
    generator = project.agent("true")
    project.run(generator)
    assert '"src/shop/"' in generator.prompts[0] and "s3cr3t" not in generator.prompts[1]


@pytest.mark.parametrize("pattern", ["`src\\**`", "src\\**", "`src\\*.txt`", "`.\\src\\`"])
def test_a_map_pattern_with_backslashes_means_what_it_does_in_a_scope(project, pattern):
    docs = {"CONVENTIONS_MAP.md": f"| Pattern | Docs |\n|---|---|\n| {pattern} | `style.md` |\n"}
    docs["style.md"] = "## Calm\n\n```yaml rule\nid: calm\nforbid: '!'\n```\n"
    project.commit({**FILES, **docs, STORY: story_text(HOLDS).replace("`src/`", pattern)})
    project.write("src/a.txt", "fixed!\n")
    assert project.verify().findings == [("OBJECTIVE", "convention")]


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(8))
def test_every_byte_that_a_person_wrote_is_still_in_the_tree_or_in_git(project, seed):
    chance, written = random.Random(seed), []
    project.story(HOLDS, files=FILES)
    colleague = clone(project)

    def by_a_person():
        """Return shell text for what a person does: an edit, a commit or a pull."""
        words = f"words-{len(written)}"
        written.append(words)
        file = chance.choice(["README.md", "notes.md", f"docs/{words}.md", "src/b.txt"])
        theirs = f"cd {colleague.root}; echo {words} > {words}; git add .; git commit -qm theirs"
        return chance.choice(
            [
                f"echo {words} >> {file}",
                f"echo {words} >> {file}; git add {file}; git commit -qm mine {file}",
                f"({theirs}); git pull -q --no-rebase --no-edit {colleague.root}",
                f"sed -i '/It works/a - [ ] It has {words}' {STORY}",
            ]
        )

    for step in range(3):
        subprocess.run(["bash", "-ec", by_a_person()], cwd=project.root, check=True)
        if chance.random() < 0.3:
            kill(project)
            subprocess.run(["bash", "-ec", by_a_person()], cwd=project.root, check=True)
        project.enso("rule", STORY, f"Go on, {step}.")
        turn = f"{by_a_person()}\necho {step} > own-{step}; echo CHANGED: own-{step}; echo {step} > src/a.txt"
        generator = project.agent(turn, f"{OBEYS}; echo again {step} > src/a.txt")
        assert project.run(generator, "--defer-subjective").code == 3
        assert generator.prompts

    tree = "".join(
        path.read_text() for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts
    )
    kept = tree + project.git("log", "--all", "-p")
    assert [words for words in written if words not in kept] == []
