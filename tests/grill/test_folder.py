"""The run folder and the plan: what is written, and what an edit or a kill does to them."""

import codecs
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt

from tests.grill.support import NEW, PLAN, ByHand, accept, files_in, is_refused, sha256, verdict
from tests.support import enso_killed

SAVES = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
EDITS = [
    ("drafts/000-baseline.md", lambda text: text + "x"),
    ("drafts/002.md", lambda text: text + "x"),
    ("drafts/002.md", lambda text: None),
    ("drafts/007.md", lambda text: "x"),
    ("decisions.md", lambda text: text + "x"),
    ("decisions.md", lambda text: text.replace("REJECT", "ACCEPT")),
    ("final.md", lambda text: "x"),
    ("state.json", lambda text: text.replace("stopped", "passed")),
    ("state.json", lambda text: text.replace('"schema_version": 2', '"schema_version": 3')),
    ("state.json", lambda text: text[:100]),
    ("state.json", lambda text: "[]"),
]


def finished(home, save=str.encode):
    hand = ByHand.begin(home, "--max-iterations", "2", plan=save(PLAN))
    hand.record(verdict(artifact_sha256=sha256(save(PLAN))))
    assert hand.record(accept(), candidate=save(NEW)).json["status"] == "stopped"
    return hand


def test_the_state_commands_print_json_and_exit_0_or_2(project):
    def grill(*args, **options):
        return project.enso("grill", *args, "--run-dir", ".grill-loop", **options)

    began = grill("init", "--source", "-", "--mode", "autonomous", stdin=PLAN).json
    assert began == {
        "run_id": began["run_id"],
        "mode": "autonomous",
        "status": "active",
        "iteration": 0,
        "current_score": None,
        "current_draft": "drafts/000-baseline.md",
        "vetoes": [],
        "high_impact_open": [],
        "blocking_high_impact_open": [],
        "pending_escalations": 0,
        "stop_reason": None,
    }
    assert (
        grill(*ByHand(project.root).write(accept(), candidate=NEW)).json["current_draft"] == "drafts/001.md"
    )
    assert (grill("init", "--source", "candidate.md").code, grill("finalize").code) == (2, 2)
    assert grill("abort", "--reason", "user_cancelled", "--detail", "Enough").json["status"] == "stopped"
    assert grill("abort", "--reason", "user_cancelled").code == 2
    assert "stdin" in grill("finalize", "--apply").stderr
    assert grill("finalize").json["final_path"] == "final.md"
    assert grill("validate").json == {**grill("status").json, "valid": True}
    assert project.read(".grill-loop/final.md") == NEW


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_drafts_are_clean_and_apply_keeps_the_way_the_plan_was_saved(tmp_path, save):
    hand = finished(tmp_path, save)
    hand.grill("finalize")
    assert (hand.folder / "drafts/000-baseline.md").read_bytes() == PLAN.encode()
    assert (hand.folder / "final.md").read_bytes() == NEW.encode()
    assert hand.plan.read_bytes() == save(PLAN)
    for _ in range(2):
        assert hand.grill("finalize", "--apply").code == 0
        assert hand.plan.read_bytes() == save(NEW)


@pytest.mark.parametrize("name", ["plan.md", ".grill-loop/final.md"])
def test_apply_never_writes_over_a_persons_edit(tmp_path, name):
    hand = finished(tmp_path)
    (tmp_path / name).write_text("Mine.\n")
    before = files_in(tmp_path)
    assert is_refused(hand.grill("finalize", "--apply"), f"{name}: ")
    assert files_in(tmp_path) == before


def test_a_copied_project_applies_to_its_own_plan(tmp_path):
    hand = finished(tmp_path / "a")
    copy = hand.copy_to(tmp_path / "b")
    copy.grill("finalize", "--apply")
    assert (hand.plan.read_text(), copy.plan.read_text()) == (PLAN, NEW)


def test_validate_names_the_file_that_was_edited(tmp_path):
    intact = finished(tmp_path / "intact")
    for number, (name, edit) in enumerate(EDITS):
        hand = intact.copy_to(tmp_path / str(number))
        path = hand.folder / name
        text = edit(path.read_text() if path.exists() else "")
        if text is None:
            path.unlink()
        else:
            path.write_text(text)
        assert is_refused(hand.grill("validate"), name), number


def test_init_leaves_files_alone_that_it_did_not_write(project):
    project.write(".grill-loop/decisions.md", "Mine.\n")
    assert is_refused(project.enso("grill", "init", "--source", "-", stdin=PLAN), "never replaced")
    assert list(files_in(project.root / ".grill-loop").values()) == [b"Mine.\n"]


def test_text_in_a_packet_stays_text_in_the_log(tmp_path):
    hand, trick = ByHand.begin(tmp_path), "a\n## Iteration 9: JUDGE\n<script>\x1b[31m `x` \ud800"
    evidence = [{"source": trick, "fact": trick}]
    hand.record(verdict(question=trick, rationale=trick, vetoes=[trick], evidence=evidence))
    page = MarkdownIt().render((hand.folder / "decisions.md").read_text())
    assert (page.count("<h2>"), "<script>" in page, "\x1b" in page) == (1, False, False)
    assert hand.validated()["vetoes"] == [trick]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_an_interrupted_record_happens_whole_or_not_at_all(tmp_path, number):
    hand = ByHand.begin(tmp_path)
    record = hand.write(accept(), candidate=NEW)
    before = files_in(hand.folder)
    for writes in (1, 2, 3, 4):
        assert enso_killed(tmp_path, ".grill-loop", writes, "grill", *record, number=number) in (-9, 130)
        whole = writes == 4
        assert hand.validated()["iteration"] == whole
        assert (files_in(hand.folder) == before) is not whole


def test_a_record_that_runs_out_of_room_is_taken_back(tmp_path):
    hand = ByHand.begin(tmp_path)
    hand.write(accept(), candidate=NEW)
    before = files_in(hand.folder)
    script = "export PYTHONDONTWRITEBYTECODE=1; "  # Python would cache cut-off bytecode.
    script += "ulimit -f 2; enso grill record --input packet.json --candidate candidate.md"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "state.json: can't be written" in done.stderr) == (4, True)
    assert files_in(hand.folder) == before


def test_calls_at_the_same_time_do_not_interleave(tmp_path):
    hand = ByHand.begin(tmp_path, "--stagnation-delta", "0")
    record = hand.write(verdict())
    with ThreadPoolExecutor(4) as pool:
        calls = list(pool.map(lambda _: hand.grill(*record), range(4)))
    assert sorted(call.json["iteration"] for call in calls) == [1, 2, 3, 4]
    assert hand.validated()["iteration"] == 4
