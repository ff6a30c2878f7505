"""Ask the reviewer about the work, part by part, and once more about what it got wrong or left out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from harness.agents.agent import Agent
from harness.agents.messages import Request
from harness.baseline.workspace import watch_for_writes
from harness.checks.project import free_ids
from harness.inspectors.context import Context
from harness.inspectors.review.briefing import Briefing
from harness.inspectors.review.challenges import MOST_CHALLENGES, Attempt, Unfit, attempt
from harness.inspectors.review.claims import ClaimChecker, is_in_contract
from harness.inspectors.review.reply import ProposedChallenge, Reply, read_reply, reply_schema
from harness.progress import Notice
from harness.prompts import render
from harness.story.objections import Challenge
from harness.text import one_line


class Dialogue:
    """The calls of one review. After `run`, `reply` has all that was said, and `upheld` the challenges."""

    def __init__(self, context: Context, reviewer: Agent, briefing: Briefing, checker: ClaimChecker) -> None:
        self._context = context
        self._reviewer = reviewer
        self._briefing = briefing
        self._checker = checker
        self.reply = Reply()
        self.upheld: list[Attempt] = []

        earlier = [objection.challenge for objection in context.background.objections if objection.challenge]
        self._seen = {challenge.key for challenge in earlier}
        taken = {*context.criteria, *(challenge.id for challenge in earlier)}
        self._free_ids = free_ids("C", taken)
        self._challenges_left = MOST_CHALLENGES

    def run(self) -> None:
        """Ask about each part of the change, run the challenges, and follow up what needs it."""
        context = self._context
        require_unchanged = watch_for_writes(context.change.workspace, "reviewer", [context.file.path])
        for part in range(1, len(self._briefing.parts) + 1):
            self.reply = _joined(self.reply, self._ask(self._briefing.inputs(part), require_unchanged))

        failed = self._run_challenges(self.reply)
        left_out, misquotes = self._left_out(), list(self._misquotes())
        if not (failed or left_out or misquotes):
            return
        newly_failed = self._follow_up(failed, left_out, misquotes, require_unchanged)
        if newly_failed and not failed:
            newly_failed = self._follow_up(newly_failed, [], [], require_unchanged)
        for late in newly_failed:
            self._drop(late.challenge, "it failed, and came too late to be confirmed")

    def _follow_up(
        self,
        failed: Sequence[Attempt],
        left_out: list[str],
        misquotes: list[str],
        require_unchanged: Callable[[], None],
    ) -> list[Attempt]:
        """Ask again, and take the answer in. Return those of its new challenges that fail."""
        follow_up = {
            "reply": msgspec.json.format(msgspec.json.encode(self.reply)).decode(),
            "failed_challenges": [{"id": tried.challenge.id, "account": tried.account} for tried in failed],
            "left_out": left_out,
            "misquotes": misquotes,
        }
        second = self._ask({**self._briefing.inputs(1), "follow_up": follow_up}, require_unchanged)
        repeated = set(map(_identity_of, second.challenges))
        for tried in failed:
            if _identity_of(tried.challenge) in repeated:
                self.upheld.append(tried)
            else:
                self._drop(tried.challenge, "it failed, and the reviewer didn't stand by it")
        self.reply = _joined(self._without_replaced(second), second)

        asked = {_identity_of(tried.challenge) for tried in failed}
        new = [proposed for proposed in second.challenges if _identity_of(proposed) not in asked]
        return self._run_challenges(Reply(challenges=tuple(new)))

    def _ask(self, inputs: dict[str, Any], require_unchanged: Callable[[], None]) -> Reply:
        context = self._context
        story, iteration = context.file.for_agents, context.background.iteration
        request = Request(
            "reviewer", render("reviewer", **inputs), inputs, story, iteration, schema=reply_schema()
        )
        return self._reviewer.ask(request, context.logs, read_reply, require_unchanged)

    def _left_out(self) -> list[str]:
        spoken = {opinion.id.strip() for opinion in self.reply.criteria}
        return [name for name in self._briefing.to_judge if name not in spoken]

    def _misquotes(self) -> Iterator[str]:
        """Yield, in words for the reviewer, each claim that counts for nothing as it stands."""
        criteria = self._context.criteria
        for opinion in self.reply.criteria:
            name = opinion.id.strip()
            was_asked_for = name in (*self._briefing.to_judge, *self._briefing.shortcuts)
            if opinion.verdict == "fail" or (opinion.verdict == "pass" and was_asked_for):
                subject = criteria[name].text if name in criteria else ""
                for fault in self._checker.faults(opinion.evidence, subject):
                    yield f"{name}: {fault}"
        for resolution in self.reply.resolved:
            for fault in self._checker.faults(resolution.evidence, ""):
                yield f"{resolution.id}: {fault}"
        for concern in filter(self._checker.misquotes_rule, self.reply.findings):
            yield f'{concern.doc} § {concern.section} doesn\'t hold "{concern.quote}"'

    def _without_replaced(self, second: Reply) -> Reply:
        """Return the reply so far without what the second one says anew.

        What that leaves out still stands.
        """
        ids = {opinion.id.strip() for opinion in second.criteria}
        places = {(concern.file, concern.line) for concern in second.findings}
        return msgspec.structs.replace(
            self.reply,
            criteria=tuple(opinion for opinion in self.reply.criteria if opinion.id.strip() not in ids),
            findings=tuple(first for first in self.reply.findings if (first.file, first.line) not in places),
        )

    def _run_challenges(self, reply: Reply) -> list[Attempt]:
        """Run a reply's new challenges, and return those that fail."""
        failed = []
        for proposed in reply.challenges:
            challenge = self._challenge(proposed)
            if challenge.key in self._seen or self._context.rulings.waives_key(challenge.key, None):
                continue
            self._seen.add(challenge.key)
            challenge = replace(challenge, id=next(self._free_ids))
            try:
                tried = self._attempt(challenge)
            except Unfit as reason:
                self._drop(challenge, str(reason))
                continue
            if tried.has_failed:
                failed.append(tried)
        return failed

    def _attempt(self, challenge: Challenge) -> Attempt:
        if not is_in_contract(challenge.quote, self._briefing.contract):
            raise Unfit("its quote is not in the contract")
        if self._challenges_left == 0:
            raise Unfit(f"only {MOST_CHALLENGES} are run")
        self._challenges_left -= 1
        tried = attempt(challenge, self._context)
        shown = self._context.project.mask(one_line(challenge.command, 90))
        self._context.project.progress(Notice(f"{tried.run.result.result:7}  {challenge.id}  {shown}"))
        return tried

    def _challenge(self, proposed: ProposedChallenge) -> Challenge:
        files = proposed.files or {}
        if not isinstance(files, dict):
            files = {file.path: file.text for file in files}
        name = (proposed.requirement or "").strip()
        return Challenge(
            name if name in self._context.requirements else None,
            proposed.quote or "",
            proposed.command.strip(),
            (proposed.pass_when or "").strip(),
            files,
        )

    def _drop(self, challenge: Challenge, why: str) -> None:
        self._context.notes.append(f"the challenge `{one_line(challenge.command, 100)}` was dropped: {why}")


def _identity_of(challenge: Challenge | ProposedChallenge) -> tuple[str, str]:
    """Return a challenge's command and expectation, by which it is known when it is repeated."""
    return challenge.command.strip(), (challenge.pass_when or "").strip()


def _joined(first: Reply, second: Reply) -> Reply:
    return Reply(*(getattr(first, name) + getattr(second, name) for name in Reply.__struct_fields__))
