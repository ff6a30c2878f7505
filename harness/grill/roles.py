"""What each role is shown, and how its reply is read. A prompt is made from its request's inputs alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from harness.agents.agent import Agent
from harness.agents.messages import Request, UnusableReply
from harness.agents.replies import read_json
from harness.errors import InputError
from harness.grill.inputs import draft_text, normalise_spellings, sha256
from harness.grill.records import GrillRun, Issue, OpenQuestion, Research, Route, Rubric, Verdict
from harness.grill.rules import ALLOWED_DECISIONS, packet_refusals
from harness.grill.write_guard import WriteGuard
from harness.masking import Mask
from harness.prompts import render
from harness.usage import Usage

Answer = TypeVar("Answer")

# A text that is one fenced block of Markdown, and nothing else.
_WHOLE_FENCE = re.compile(r"\s*(`{3,}|~{3,})(?:markdown|md|text)?[ \t]*\n(?P<body>.*\n)\1\s*", re.DOTALL)


@dataclass(frozen=True)
class RoleAgents:
    """The agent that plays the judge, and the one that plays the other roles."""

    judge: Agent
    others: Agent

    @property
    def mask(self) -> Mask:
        return self.others.shell.mask

    @property
    def usage(self) -> Usage:
        return self.judge.usage + self.others.usage


@dataclass(frozen=True)
class Roles:
    """Ask each of the four roles. A role that fails raises AgentFailed."""

    agents: RoleAgents
    guard: WriteGuard
    plan_path: Path | None
    logs: Path

    def ask_grill(self, run: GrillRun, draft: str, open_items: Sequence[str]) -> Issue:
        """Return the next question. The grill is shown what was settled, but not the judge's reasons."""
        settled = []
        for packet in run.packets:
            settled.append(
                {
                    "question": packet.question,
                    "recommendation": packet.recommendation,
                    "decision": packet.decision,
                    "answer": packet.answer,
                }
            )
        inputs = {"draft": draft, "rubric": asdict(run.rubric), "open_items": open_items, "settled": settled}
        return self._ask("grill", run, inputs, _read_issue, msgspec.json.schema(Issue))

    def ask_research(self, run: GrillRun, question: str, sources: Sequence[Path]) -> Research:
        """Return what the sources are claimed to say on a question."""
        inputs = {"question": question, "sources": [str(source) for source in sources]}
        return self._ask("research", run, inputs, _read_research, msgspec.json.schema(Research))

    def ask_drafter(self, run: GrillRun, draft: str, question: OpenQuestion) -> str:
        """Return a candidate that settles the question, with the draft's masked secrets put back."""
        inputs = {
            **_question_inputs(question),
            "draft": draft,
            "answer": question.answer,
            "conservative": question.route is Route.ESCALATE,
        }

        def read_reply(text: str) -> str:
            return _read_candidate(self.agents.mask.undone(text, draft), draft)

        return self._ask("drafter", run, inputs, read_reply)

    def ask_judge(
        self, run: GrillRun, draft: str, question: OpenQuestion, open_items: Sequence[str]
    ) -> Verdict:
        """Return a verdict on the question that `record` would not refuse."""
        inputs = {
            **_question_inputs(question),
            "draft": draft,
            "draft_sha256": run.draft_hash,
            "candidate": question.candidate,
            "candidate_sha256": sha256(question.candidate.encode()) if question.candidate else None,
            "rubric": asdict(run.rubric),
            "open_items": open_items,
            "route": question.route,
            "mode": run.mode,
            "allowed_decisions": ALLOWED_DECISIONS[question.route, run.mode],
        }
        schema = _verdict_schema(run.rubric)
        return self._ask("judge", run, inputs, lambda text: _read_verdict(text, run, draft, question), schema)

    def _ask(
        self,
        role: str,
        run: GrillRun,
        inputs: dict[str, Any],
        read_reply: Callable[[str], Answer],
        schema: dict[str, Any] | None = None,
    ) -> Answer:
        """Send a role its prompt, and return what `read_reply` makes of the reply, if no file changed."""
        iteration = run.iteration + 1
        prompt = render(f"grill_{role}", **inputs)
        request = Request(role, prompt, inputs, str(self.plan_path or ""), iteration, schema=schema)
        logs = self.logs / f"iteration-{iteration}"
        agent = self.agents.judge if role == "judge" else self.agents.others
        require_no_change = self.guard.start(role, run, logs)
        return agent.ask(request, logs, read_reply, require_no_change)


def _question_inputs(question: OpenQuestion) -> dict[str, Any]:
    """Return what both the drafter and the judge are told about the question."""
    return {
        "question": question.issue.question,
        "issue": asdict(question.issue),
        "evidence": [asdict(fact) for fact in question.research.facts],
        "conflicts": question.research.conflicts,
        "unresolved": question.research.unresolved,
    }


def _verdict_schema(rubric: Rubric) -> dict[str, Any]:
    """Return the JSON Schema of a verdict that scores this rubric's dimensions."""
    schema = msgspec.json.schema(Verdict)
    points = {name: {"type": "integer"} for name in rubric.dimensions}
    fields = schema["$defs"]["Verdict"]["properties"]
    fields["dimension_scores"] = {"type": "object", "properties": points, "required": list(points)}
    return schema


def _read_object(text: str, reply_type: type[Answer], keys: Sequence[str]) -> Answer:
    """Convert the JSON object in a reply. `keys` tell it from any other JSON there."""
    try:
        return msgspec.convert(normalise_spellings(read_json(text, dict, keys)), reply_type)
    except msgspec.ValidationError as error:
        raise UnusableReply(str(error)) from None


def _read_issue(text: str) -> Issue:
    issue = _read_object(text, Issue, ("question", "recommended_answer"))
    if not issue.question.strip() or not issue.recommended_answer.strip():
        raise UnusableReply("`question` and `recommended_answer` must not be empty")
    if issue.confidence is not None and not 0 <= issue.confidence <= 1:
        raise UnusableReply("`confidence` must be from 0 to 1")
    return issue


def _read_research(text: str) -> Research:
    return _read_object(text, Research, ("findings", "conflicts", "unresolved"))


def _read_candidate(text: str, draft: str) -> str:
    """Return the drafter's reply as a draft. If only the space at its end differs, it is the draft."""
    # The prompt shows the draft in a fence, and models like to give it back in one.
    fenced = _WHOLE_FENCE.fullmatch(text)
    if fenced and not _WHOLE_FENCE.fullmatch(draft):
        text = fenced["body"]
    try:
        candidate = draft_text(text.encode(errors="replace"), "the candidate")
    except InputError as error:
        raise UnusableReply(str(error)) from None
    if candidate.rstrip() == draft.rstrip():
        return draft
    if not candidate.endswith("\n"):
        candidate += "\n"
    return candidate


def _read_verdict(text: str, run: GrillRun, draft: str, question: OpenQuestion) -> Verdict:
    """Return the judge's reply, or raise UnusableReply if the rules would refuse its packet."""
    verdict = _read_object(text, Verdict, ("decision", "score"))
    candidate = question.kept_candidate(verdict, draft)
    hashes = [sha256(candidate.encode())] if candidate else []
    refusals = packet_refusals(run, question.packet(verdict), hashes)
    if refusals:
        raise UnusableReply(". ".join(refusals))
    return verdict
