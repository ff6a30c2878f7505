"""The grill loop's actions. The run folder says which iteration is next, and the journal how far it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.agents.budget import BudgetSpent
from harness.agents.messages import AgentFailed
from harness.errors import InputError, Problem
from harness.grill.citations import check_citations
from harness.grill.folder import RunFolder
from harness.grill.records import (
    CheckedResearch,
    Decision,
    Fact,
    GrillPhase,
    GrillRun,
    Issue,
    IterationState,
    OpenQuestion,
    Packet,
    RecordedPacket,
    Route,
    RunStatus,
    StopReason,
    Verdict,
)
from harness.grill.roles import Roles
from harness.grill.rules import FIRST_EVENT, STATUS_AFTER_FAILED_ROLE, TRANSITIONS, GrillEvent, choose_route
from harness.grill.stored import IterationJournal
from harness.lint import lint_story
from harness.phase_loop import run_phases
from harness.progress import Notice, Progress, Stage
from harness.story.document import Document
from harness.story.formats import read_story
from harness.story_file import StoryFile, place_gaps, worktree_of
from harness.text import one_line

# The mark of an open item that comes from `enso lint`. No judge can add or clear such an item.
_LINT_PREFIX = "enso lint: "


@dataclass(frozen=True)
class _DraftLint:
    """What `enso lint` finds in a story's draft."""

    blocking: tuple[Problem, ...] = ()
    """The errors that a draft can mend, and that keep the run from passing."""
    others: tuple[Problem, ...] = ()


@dataclass
class GrillLoop:
    """Each action does one phase of an iteration, and returns what happened and the new state."""

    run: GrillRun
    folder: RunFolder
    journal: IterationJournal
    roles: Roles
    root: Path
    plan_path: Path | None
    sources: Sequence[Path]
    progress: Progress

    def iterate(self) -> GrillRun:
        """Run iterations until the run pauses or ends, and return it."""
        actions = {
            GrillPhase.ASKING: self._ask,
            GrillPhase.RESEARCHING: self._research,
            GrillPhase.DRAFTING: self._draft,
            GrillPhase.JUDGING: self._judge,
            GrillPhase.RECORDING: self._record,
        }
        try:
            run_phases(self._starting_state(), actions, TRANSITIONS, self.journal)
        except BudgetSpent as error:
            return self.folder.set_status(self.run, RunStatus.PAUSED, StopReason.BUDGET, str(error))
        except AgentFailed as error:
            status = STATUS_AFTER_FAILED_ROLE[self.run.mode]
            return self.folder.set_status(self.run, status, StopReason.SUBAGENT_FAILURE, str(error))
        return self.run

    def _starting_state(self) -> IterationState:
        """Return the journal's last state if it belongs to the next iteration, or else that one's start."""
        iteration = self.run.iteration + 1
        saved = self.journal.latest()
        if saved is None or saved.question is None:
            return IterationState(iteration)
        if saved.iteration != iteration or saved.question.answer != self.run.answer:
            return IterationState(iteration)
        self._report_stage("Going on with")
        self._report_question(saved.question)
        return saved

    def _ask(self, state: IterationState) -> tuple[GrillEvent, IterationState]:
        self._report_stage("Starting")
        if self.run.blocking_escalation and self.run.answer:
            question = _answered_question(self.run.blocking_escalation, self.run.answer)
        else:
            draft = self._current_draft()
            issue = self.roles.ask_grill(self.run, draft, self._open_items(draft))
            question = OpenQuestion(issue, choose_route(issue, self.run), CheckedResearch())
        self._report_question(question)
        verdict = None
        if question.route is Route.FAST_PASS:
            verdict = _fast_pass_verdict(question.issue, self.run)
        return FIRST_EVENT[question.route, self.run.mode], replace(state, question=question, verdict=verdict)

    def _research(self, state: IterationState) -> tuple[GrillEvent, IterationState]:
        assert state.question
        reply = self.roles.ask_research(self.run, state.question.issue.question, self.sources)
        # The plan may be cited too. The only copy of one that came on stdin is in the run folder.
        plan = self.plan_path or self.folder.path.resolve()
        research = check_citations(reply, self.root, [*self.sources, plan])
        for note in research.notes:
            self._report("Note", note)
        return GrillEvent.NEEDS_CANDIDATE, replace(state, question=replace(state.question, research=research))

    def _draft(self, state: IterationState) -> tuple[GrillEvent, IterationState]:
        assert state.question
        candidate = self.roles.ask_drafter(self.run, self._current_draft(), state.question)
        return GrillEvent.NEEDS_VERDICT, replace(state, question=replace(state.question, candidate=candidate))

    def _judge(self, state: IterationState) -> tuple[GrillEvent, IterationState]:
        assert state.question
        draft = self._current_draft()
        verdict = self.roles.ask_judge(self.run, draft, state.question, self._open_items(draft))
        return GrillEvent.SETTLED, replace(state, verdict=verdict)

    def _record(self, state: IterationState) -> tuple[GrillEvent, IterationState]:
        assert state.question and state.verdict
        question, draft = state.question, self._current_draft()
        candidate = question.kept_candidate(state.verdict, draft)

        # A story that can't be run doesn't pass, whatever the judge thinks of it.
        blocking_lint = self._lint(candidate or draft).blocking
        open_items = (*_without_lint(state.verdict.high_impact_open), *_as_lint_items(blocking_lint))
        packet = question.packet(replace(state.verdict, high_impact_open=open_items))
        self.run = self.folder.record(self.run, packet, candidate, question.issue, question.research.notes)
        self._report_packet(packet)
        event = GrillEvent.GOES_ON if self.run.status is RunStatus.ACTIVE else GrillEvent.HALTS
        return event, IterationState(state.iteration + 1)

    def _current_draft(self) -> str:
        return self.folder.read_draft(self.run.current_draft)

    def _open_items(self, draft: str) -> list[str]:
        """Return the vetoes, the high-impact items and the lint findings that stand, each once."""
        vetoes = [f"Veto: {veto}" for veto in self.run.vetoes]
        lint = self._lint(draft)
        items = (
            vetoes + _without_lint(self.run.high_impact_open) + _as_lint_items(lint.blocking + lint.others)
        )
        return list(dict.fromkeys(items))

    def _lint(self, draft: str) -> _DraftLint:
        """Return what `enso lint` finds in a draft, or nothing if the rubric isn't one for stories."""
        if not self.run.rubric.lint:
            return _DraftLint()
        return _lint_story(draft, self.plan_path or self.root / "story.md", self.root)

    def _report_stage(self, verb: str) -> None:
        limit = self.run.thresholds.max_iterations
        self.progress(Stage(f"{verb} iteration {self.run.iteration + 1} of at most {limit}"))

    def _report_question(self, question: OpenQuestion) -> None:
        self._report("Question", question.issue.question)
        if question.answer:
            self._report("Answer", question.answer)
        self._report("Route", question.route)

    def _report_packet(self, packet: Packet) -> None:
        self._report("Decision", f"{packet.decision}: {packet.rationale}")
        for veto in packet.vetoes:
            self._report("Veto", veto)
        self._report("Score", " → ".join(map(str, self.run.scores)))

    def _report(self, label: str, text: str) -> None:
        self.progress(Notice(f"{label:<9} {one_line(text, 400)}"))


def _answered_question(escalation: RecordedPacket, answer: str) -> OpenQuestion:
    """Return an escalated question again, with the person's answer as its evidence."""
    issue = escalation.issue
    if issue is None:  # The packet was written by hand.
        issue = Issue(
            question=escalation.question,
            why_it_matters="",
            recommended_answer=escalation.recommendation,
            affected_dimensions=(),
            needs_research=False,
            potential_veto=False,
        )
    evidence = CheckedResearch(facts=(Fact("the plan's owner", answer, "primary"),))
    return OpenQuestion(issue, Route.JUDGE, evidence, answer)


def _fast_pass_verdict(issue: Issue, run: GrillRun) -> Verdict:
    """Return the verdict on a question that no judge is asked about: the draft and its score stay."""
    assert issue.confidence is not None
    last = run.packets[-1]
    return Verdict(
        decision=Decision.ACCEPT,
        rationale="The point is small and reversible, so no judge was asked and the last score stands.",
        impact="The draft is unchanged.",
        confidence=issue.confidence,
        score=last.score,
        dimension_scores=last.dimension_scores,
        vetoes=(),
        high_impact_open=last.high_impact_open,
        material_new_issue=False,
        artifact_sha256=run.draft_hash,
    )


def _lint_story(draft: str, path: Path, root: Path) -> _DraftLint:
    """Lint a draft as if it stood in the story's place.

    Only what a draft can mend blocks: not the settings, nor a branch or a worktree that is yet to be made.
    """
    try:
        story = read_story(Document(draft.encode(), path.name))
        linted = lint_story(StoryFile(path, story, root, worktree_of(story, root) or root))
    except InputError as error:
        return _DraftLint(error.problems)
    missing_places = place_gaps(story, root)
    blocking, others = [], []
    for problem in linted.errors:
        if problem.path == story.name and problem not in missing_places:
            blocking.append(problem)
        else:
            others.append(problem)
    others += [weakness.problem for weakness in linted.weaknesses]
    return _DraftLint(tuple(blocking), tuple(others))


def _as_lint_items(problems: Sequence[Problem]) -> list[str]:
    return [f"{_LINT_PREFIX}{problem}" for problem in problems]


def _without_lint(items: Sequence[str]) -> list[str]:
    return [item for item in items if not item.startswith(_LINT_PREFIX)]
