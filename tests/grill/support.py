"""Packets, scripted roles and a person who plays them, for the grill's tests."""

import hashlib
import json
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import Project

PLAN = "# Plan\n\nSend one email.\n"
NEW = "# Plan\n\nSend two emails to the café.\n"
QUICK_PASS = ("--stable-iterations", "1")
"""Flags that end a run an iteration sooner. Starting a role is most of a test's time."""
MAXIMA = {
    "objective_target": 15,
    "evidence_denominator": 20,
    "mechanism": 15,
    "measurement": 15,
    "execution": 15,
    "risks": 10,
    "clarity": 10,
}


def sha256(data):
    return hashlib.sha256(data if isinstance(data, bytes) else data.encode()).hexdigest()


def files_in(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def issue(question="Who is it for?", **fields):
    usual = {"why_it_matters": "It sets the scope.", "recommended_answer": "Trial users."}
    flags = {"affected_dimensions": ["clarity"], "needs_research": False, "potential_veto": False}
    return {"question": question, **usual, **flags, **fields}


def verdict(score=70, decision="REJECT", maxima=MAXIMA, **fields):
    points = {}
    for name, most in maxima.items():
        points[name] = min(most, score - sum(points.values()))
    words = {"decision": decision, "rationale": "It follows.", "impact": "The scope.", "confidence": 0.95}
    lists = {"vetoes": [], "high_impact_open": [], "material_new_issue": False}
    return {**words, "score": score, "dimension_scores": points, **lists, **fields}


def accept(score=70, decision="ACCEPT", **fields):
    return verdict(score, decision, material_new_issue=True, **fields)


def packet(judged, route="JUDGE", kept=PLAN):
    """A whole packet around the judge's fields. `kept` is the text that was scored."""
    asked = {"question": "Who is it for?", "route": route, "recommendation": "Trial users.", "evidence": []}
    return {**asked, "artifact_sha256": sha256(kept), **judged}


def ending(call):
    return call.code, call.json["status"], call.json["stop_reason"]


@dataclass
class ByHand:
    """A run in `home` that is driven through the state commands."""

    home: Path

    @classmethod
    def begin(cls, home, *flags, plan=PLAN):
        hand = cls(home)
        Project(home).write("plan.md", plan)
        call = hand.grill("init", "--source", "plan.md", *flags)
        assert call.code == 0, call.output
        return hand

    @property
    def plan(self):
        return self.home / "plan.md"

    @property
    def folder(self):
        return self.home / ".grill-loop"

    @property
    def state(self):
        return json.loads((self.folder / "state.json").read_text())

    def grill(self, *args, **options):
        return Project(self.home).enso("grill", *args, **options)

    def copy_to(self, home):
        return ByHand(shutil.copytree(self.home, home))

    def write(self, judged, route="JUDGE", candidate=None):
        """Write packet.json and any candidate.md, and return the arguments that record them."""
        args = ["record", "--input", "packet.json"]
        kept = self.folder / self.state["current_draft"]
        if candidate:
            kept = Project(self.home).write("candidate.md", candidate)
            args += ["--candidate", "candidate.md"]
        Project(self.home).write("packet.json", json.dumps(packet(judged, route, kept.read_bytes())))
        return args

    def record(self, judged, route="JUDGE", candidate=None, flags=()):
        return self.grill(*self.write(judged, route, candidate), *flags)

    def validated(self):
        """The summary of a folder that `validate` finds intact."""
        call = self.grill("validate")
        assert call.code == 0, call.output
        return call.json


def is_refused(call, words):
    return call.code == 2 and words in call.stderr


class ScriptedRoles:
    """Each role's replies, one a call and the last for all further calls. See scripted_roles.py."""

    def __init__(self, project, **replies):
        self.project, self.folder = project, project.root.parent / "roles"
        self.folder.mkdir(exist_ok=True)
        usual = {"grill": [issue()], "drafter": [f"{PLAN}\nFor trial users.\n"], "judge": [verdict(90)]}
        (self.folder / "script.json").write_text(json.dumps(usual | replies))
        player = Path(__file__).with_name("scripted_roles.py")
        self.command = shlex.join([sys.executable, "-IS", str(player), str(self.folder)])
        if not (project.root / "plan.md").exists():
            project.commit({"plan.md": PLAN})

    @property
    def calls(self):
        log = self.folder / "calls.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    @property
    def order(self):
        return " ".join(call["role"] for call in self.calls)

    def seen(self, role, call=0):
        """The prompt and the request together."""
        found = [made for made in self.calls if made["role"] == role][call]
        return found["prompt"] + json.dumps(found["request"])

    def run(self, *args, plan="plan.md", **options):
        return self.project.enso("grill", "run", plan, "--agent", self.command, "--json", *args, **options)
