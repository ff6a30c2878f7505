"""What `enso grill record` refuses, and what it makes of the rest."""

import random

from harness.errors import InputError
from harness.grill import state_commands
from harness.grill.folder import RunFolder
from harness.grill.records import Decision, Route
from harness.grill.rules import ALLOWED_DECISIONS
from harness.progress import no_progress
from tests.grill.support import (
    MAXIMA,
    NEW,
    PLAN,
    ByHand,
    accept,
    ending,
    files_in,
    is_refused,
    sha256,
    verdict,
)
from tests.support import Project

AUTONOMOUS = ("--mode", "autonomous")
RESUME = ("--resume",)
FAST = verdict(70, "ACCEPT")
REFUSED = [
    (verdict(70, dimension_scores=dict.fromkeys(MAXIMA, 0) | {"risks": 70}), "JUDGE", None, "maximum"),
    (verdict(70) | {"score": 71}, "JUDGE", None, "sum to 70"),
    (verdict(70, maxima={"charm": 100}), "JUDGE", None, "other keys"),
    (verdict(artifact_sha256=sha256(NEW)), "JUDGE", None, "not the hash of the current draft"),
    (accept(artifact_sha256=sha256("x")), "JUDGE", NEW, "not the hash of the candidate"),
    (FAST, "FAST_PASS", NEW, "takes no candidate"),
    (FAST | {"vetoes": ["No audience"]}, "FAST_PASS", None, "veto"),
    (FAST | {"confidence": 0.89}, "FAST_PASS", None, "at least 0.90"),
    (verdict(70, "REJECT"), "FAST_PASS", None, "it takes ACCEPT"),
    (verdict(71, "ACCEPT"), "FAST_PASS", None, "the one held, 70"),
    (accept(70, "REJECT"), "JUDGE", NEW, "leave out the candidate"),
    (accept(70, "USER_REQUIRED"), "ESCALATE", NEW, "leave out the candidate"),
    (verdict(70, "ACCEPT"), "JUDGE", NEW, "material change"),
    (accept(), "JUDGE", None, "give the candidate"),
    (verdict(70, "USER_REQUIRED"), "RESEARCH", None, "can't be USER_REQUIRED"),
    (accept(70, "CONSERVATIVE"), "ESCALATE", NEW, "it takes USER_REQUIRED"),
    (verdict(confidence=float("nan")), "JUDGE", None, "from 0 to 1"),
    (verdict(vetoes="none"), "JUDGE", None, "vetoes"),
    (verdict(material_new_issue=0), "JUDGE", None, "material_new_issue"),
    (verdict(question=" "), "JUDGE", None, "`question` is empty"),
    (verdict(), "SKIP", None, "route"),
]


def test_a_refused_packet_leaves_the_folder_as_it_was(tmp_path):
    hand = ByHand.begin(tmp_path)
    assert hand.record(verdict(70)).code == 0
    before = files_in(hand.folder)
    for judged, route, candidate, words in REFUSED:
        assert is_refused(hand.record(judged, route, candidate), words)
        assert files_in(hand.folder) == before, words


def test_a_fast_pass_needs_a_score_and_no_standing_veto(tmp_path):
    hand = ByHand.begin(tmp_path)
    assert is_refused(hand.record(FAST, "FAST_PASS"), "none yet")
    hand.record(verdict(70, vetoes=["No audience"]))
    assert hand.state["vetoes"] == ["No audience"]
    assert is_refused(hand.record(FAST, "FAST_PASS"), "standing")


def test_resume_is_for_a_paused_run_only_and_settles_its_escalation(tmp_path):
    hand = ByHand.begin(tmp_path)
    assert is_refused(hand.record(verdict(), flags=RESUME), "leave out --resume")
    assert ending(hand.record(verdict(90, "USER_REQUIRED"), "ESCALATE")) == (0, "paused", "user_required")
    assert is_refused(hand.record(verdict()), "with --resume")
    assert hand.record(verdict(90), flags=RESUME).json["status"] == "passed"
    assert is_refused(hand.record(verdict()), "has finished")


def test_only_the_items_that_a_pending_escalation_listed_are_excused(tmp_path):
    hand = ByHand.begin(tmp_path, *AUTONOMOUS)
    hand.record(accept(80, "CONSERVATIVE", high_impact_open=["Budget"]), "ESCALATE", NEW)
    hand.record(verdict(85, high_impact_open=["Budget"]))
    run = hand.record(verdict(88, high_impact_open=["Budget", "Legal"])).json
    assert (run["status"], run["blocking_high_impact_open"]) == ("active", ["Legal"])
    run = hand.record(verdict(88, high_impact_open=["Budget"])).json
    assert (run["status"], run["pending_escalations"]) == ("conditional_pass", 1)


def test_an_autonomous_run_with_no_safe_branch_stops(tmp_path):
    call = ByHand.begin(tmp_path, *AUTONOMOUS).record(verdict(99, "USER_REQUIRED"), "ESCALATE")
    assert ending(call) == (0, "stopped", "no_safe_conservative_branch")


def test_escalations_do_not_carry_a_run_past_its_limit(tmp_path):
    call = ByHand.begin(tmp_path, "--max-iterations", "1").record(verdict(50, "USER_REQUIRED"), "ESCALATE")
    assert ending(call) == (0, "stopped", "max_iterations")


def record_any_packet(hand, dice, run):
    """Record a random packet in this process: the test records too many to start the command for each.

    Its parts usually agree with each other, or nearly every packet would be refused.
    """

    def usually(fitting, others):
        return fitting if dice.random() < 0.9 else dice.choice(others)

    route = dice.choice(list(Route))
    decision = usually(dice.choice(ALLOWED_DECISIONS[route, run.mode]), list(Decision))
    is_revised = decision.keeps_candidate and dice.random() < 0.3
    judged = verdict(
        dice.choice([run.score or 0, dice.randint(0, 100), dice.randint(85, 100)]),
        decision,
        vetoes=dice.choice([[], [], ["No audience"]]),
        high_impact_open=dice.choice([[], [], ["Cost"]]),
        material_new_issue=usually(is_revised, [True, False]),
    )
    candidate = f"# Plan {dice.random()}\n" if is_revised else None
    hand.write(judged, route, candidate)
    candidate_file = hand.home / "candidate.md" if candidate else None
    resume = usually(run.status == "paused", [True, False])
    return state_commands.record(RunFolder(hand.folder), hand.home / "packet.json", candidate_file, resume)


def test_on_any_packets_a_run_ends_in_time_never_passes_with_a_veto_and_only_grows(tmp_path):
    endings = set()
    for seed in range(50):
        dice = random.Random(seed)
        limit, mode = dice.randint(1, 8), dice.choice(["supervised", "autonomous"])
        hand = ByHand(tmp_path / str(seed))
        plan = Project(hand.home).write("plan.md", PLAN)
        thresholds = {"max_iterations": limit, "stagnation_delta": seed % 4}
        choices = state_commands.Choices(mode, None, None, thresholds)
        run = state_commands.init(RunFolder(hand.folder), plan, choices, no_progress)
        before = files_in(hand.folder)
        while not run.finished:
            assert run.iteration < limit, seed
            try:
                run = record_any_packet(hand, dice, run)
            except InputError:
                assert files_in(hand.folder) == before, seed
                continue
            after = files_in(hand.folder)
            for name, old in before.items():
                if "/drafts/" in name:
                    assert after[name] == old, seed
                elif name.endswith(".md"):
                    assert after[name].startswith(old), seed
            before = after
        assert run.status == "stopped" or not run.vetoes, seed
        assert state_commands.validate(RunFolder(hand.folder)) == run, seed
        endings.add((run.status, run.stop_reason))
    assert len(endings) == 5
