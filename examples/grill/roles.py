"""Scripted stand-ins for the four roles of `enso grill run`. They know plan.md and nothing else.

A real agent reads the prompt on stdin. These read the same inputs as data, from ENSO_REQUEST.
"""

import json
import os
from pathlib import Path

# Each weakness: the plan's words, the question on them, the fix, and the points that they cost.
WEAKNESSES = [
    {
        "words": "Hardly anyone pays after the trial.",
        "question": "How many trial users pay today, and out of how many?",
        "fix": "In October 163 of 2,040 trials ended in a payment, which is 8% (evidence/trials.csv:3).",
        "costs": {"evidence_denominator": 15},
        "needs": "research",
    },
    {
        "words": "We will look at the numbers after a while.",
        "question": "Which number decides whether the email stays?",
        "fix": "A random half of all trials get the email for eight weeks. It stays if their share\n"
        "paying within 7 days is 2 points above the other half's, and under 1% of them unsubscribe.",
        "costs": {"measurement": 12, "clarity": 3},
        "veto": "The experiment has no metric and no rule for deciding.",
    },
    {
        "words": "Start on Monday.",
        "question": "May we email trial users who haven't agreed to marketing?",
        "fix": "Until the owner decides, email only those who agreed. One flag stops the emails.",
        "costs": {"risks": 6, "execution": 4},
        "needs": "human",
    },
]
SMALL_POINTS = ["Is it a trial or a free trial throughout?", "Should the title name the email?"]
BEST = {
    "objective_target": 13,
    "evidence_denominator": 18,
    "mechanism": 12,
    "measurement": 14,
    "execution": 13,
    "risks": 9,
    "clarity": 9,
}


def weaknesses(plan: str) -> list[dict]:
    return [each for each in WEAKNESSES if each["words"] in plan]


def grill(request: dict) -> dict:
    small = {"question": SMALL_POINTS[len(request["settled"]) % 2], "fix": "Leave it.", "costs": {}}
    worst = next(iter(weaknesses(request["draft"])), small)
    return {
        "question": worst["question"],
        "why_it_matters": "It is only wording." if worst is small else "The plan can't be judged without it.",
        "recommended_answer": worst["fix"],
        "affected_dimensions": list(worst["costs"]),
        "needs_research": worst.get("needs") == "research",
        "needs_human": worst.get("needs") == "human",
        "potential_veto": "veto" in worst,
        "fast_pass": worst is small,
        "confidence": 0.95,
    }


def research(request: dict) -> dict:
    fact = "163 of the 2,040 trials that ended in October went on to pay."
    findings = [{"source": "evidence/trials.csv:3", "fact": fact, "reliability": "primary"}]
    return {"findings": findings, "conflicts": [], "unresolved": []}


def drafter(request: dict) -> str:
    weakness = weaknesses(request["draft"])[0]
    decided = request["answer"] and f"The owner has decided: {request['answer']} One flag stops the emails."
    return request["draft"].replace(weakness["words"], decided or weakness["fix"])


def judge(request: dict) -> dict:
    left = weaknesses(request["candidate"] or request["draft"])
    points = {name: best - sum(each["costs"].get(name, 0) for each in left) for name, best in BEST.items()}
    changed = request["candidate"] is not None
    return {
        "decision": request["allowed_decisions"][0],
        "rationale": "The candidate settles the question." if changed else "Only the owner can decide this.",
        "impact": f"Strengthens {' and '.join(request['issue']['affected_dimensions'])}."
        if changed
        else "None.",
        "confidence": 0.9,
        "score": sum(points.values()),
        "dimension_scores": points,
        "vetoes": [each["veto"] for each in left if "veto" in each],
        "high_impact_open": [each["question"] for each in left],
        "material_new_issue": True,
        "artifact_sha256": request["candidate_sha256"] or request["draft_sha256"],
    }


if __name__ == "__main__":
    role = {"grill": grill, "research": research, "drafter": drafter, "judge": judge}[os.environ["ENSO_ROLE"]]
    reply = role(json.loads(Path(os.environ["ENSO_REQUEST"]).read_text()))
    print(reply.rstrip() if isinstance(reply, str) else json.dumps(reply))
