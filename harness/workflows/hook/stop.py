"""`hook stop`: evaluate a story when an agent wants to stop, and say whether it must go on.

It blocks only on OBJECTIVE findings, and only so often in a session. It never writes the story.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from harness.agents.payloads import Payload
from harness.config import find_root, load_settings
from harness.errors import CouldNotRun, InputError
from harness.evaluation.evaluation import Evaluation
from harness.evaluation.options import Options
from harness.evaluation.project import Site, absolute, present_path
from harness.evaluation.verifier import Verifier
from harness.files import read_if_present, relative_name
from harness.immutable import immutable
from harness.prompts import render
from harness.results import Finding, Result, Source, Tier, of_tier
from harness.store import state_folder
from harness.stories.guard import contract_digest, read_if_story
from harness.stories.records import Touch
from harness.text import count, excerpt, listing
from harness.workflows.hook.session import Session, frozen_site, known_session, new_session
from harness.workflows.init.hooks import HOOK_FILES
from harness.workspace.work import Work

_MOST_FINDINGS = 20
_LONGEST_DETAIL = 4000
_AGENTS_OWN = (*(each.path for each in HOOK_FILES.values()), ".claude/settings.local.json")
_EARLIER = "it was already so when the agent's session began"


@immutable
class Answer:
    message: str
    """For the person."""
    feedback: str | None = None
    """For the agent, if it must go on."""


def on_stop(story: Path, stdin: bytes) -> Answer:
    event = _event(stdin)
    # Without a name to count by, a day's stops share one allowance.
    session_id = event.text("session_id") or f"unnamed on {date.today()}"
    path = _located(story, event.text("cwd"))
    journal, session = known_session(path, session_id) or new_session(
        path, session_id, event.text("transcript_path")
    )
    site = frozen_site(path, journal, session)
    result, limit = _evaluate(site, session), load_settings(site.read).max_iterations
    if not (objective := of_tier(Tier.OBJECTIVE, result.findings)):
        return _released(result, site)
    session = replace(session, rejections=session.rejections + 1)
    journal.append("rejected", session)
    standing = f"{count(len(objective), 'finding')}: {_gist(objective)}"
    if session.rejections >= limit:
        return Answer(
            f"{site.label} is EXHAUSTED, at its limit of {count(limit, 'iteration')}, with {standing}"
        )
    feedback = _feedback(site, objective, session.rejections, limit)
    return Answer(f"{site.label} is REJECTED, with {standing}", feedback)


def _event(stdin: bytes) -> Payload:
    try:
        if isinstance(value := json.loads(stdin), dict):
            return Payload(value)
    except (ValueError, RecursionError):
        pass
    raise InputError("stdin holds no JSON object, as an agent's stop hook gets; by hand, use `enso verify`")


def _located(story: Path, cwd: str) -> Path:
    """The agent may have changed folder since it started, and may have deleted the story."""
    starts = [Path.cwd(), *([Path(cwd)] if os.path.isdir(cwd) else [])]  # noqa: PTH112 (no error for a bad name)
    paths = (absolute(folder / story) for start in starts for folder in (start, *start.parents))
    known = (path for path in paths if path.exists() or state_folder(path).exists())
    return next(known, None) or absolute(find_root(starts[-1]) / story)


class _SessionVerifier(Verifier):
    def __init__(self, site: Site, session: Session) -> None:
        super().__init__([site], Options(session.base))
        self._began = session.began

    def begin(self, site: Site) -> Evaluation:
        given = super().begin(site).given
        work = _of_session(given.work, self._began)
        work = replace(
            work, stories={*work.stories, relative_name(present_path(site.path, site.home), site.root)}
        )
        return Evaluation(replace(given, work=work, carried=_amendment(site)))


def _evaluate(site: Site, session: Session) -> Result:
    results = []
    with _SessionVerifier(site, session) as verifier:
        verifier.run(lambda _, result, __: results.append(result))
    return results[0]


def _of_session(work: Work, began: float | None) -> Work:
    """An agent is never told to undo what may be a person's work, or its own hook."""

    def doubted(touch: Touch) -> Touch:
        path = work.workspace.root / touch.path
        nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
        return replace(touch, doubt=_EARLIER) if began and nearest.lstat().st_ctime < began else touch

    touches = tuple(doubted(each) for each in work.ledger.touches if each.path not in _AGENTS_OWN)
    return replace(work, ledger=replace(work.ledger, touches=touches))


def _amendment(site: Site) -> tuple[Finding, ...]:
    """A person shares the session and may have made it, so it is theirs to judge and isn't put back."""
    now = read_if_story(read_if_present(present_path(site.path, site.home)), site.story.name)
    if now and contract_digest(now) == contract_digest(site.story):
        return ()
    message = "the story's contract was edited or removed, and the work was held to the frozen one"
    return (Finding(Tier.SUBJECTIVE, Source.CONTRACT, message, "amended:story"),)


def _released(result: Result, site: Site) -> Answer:
    if result.errors:
        raise CouldNotRun(*result.errors)
    if result.accepted:
        return Answer(f"{site.label} is ACCEPTED: {count(len(result.checks), 'check')} passed")
    return Answer(
        f"{site.label} is ESCALATED, and a person must decide: {_gist(result.findings)}. "
        f"See `enso verify {site.typed}`"
    )


def _gist(findings: Sequence[Finding]) -> str:
    return listing((excerpt(each.message, 400) for each in findings), 3)


def _feedback(site: Site, findings: Sequence[Finding], iteration: int, limit: int) -> str:
    shown = [
        replace(each, detail=excerpt(each.detail, _LONGEST_DETAIL)) for each in findings[:_MOST_FINDINGS]
    ]
    more = len(findings) - len(shown)
    return render(
        "stop_hook", story=site.for_agents, iteration=iteration, limit=limit, feedback=shown, more=more
    )
