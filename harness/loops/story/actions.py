"""What the story loop does in each phase. Each action is safe to repeat after a kill."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.agents.agent import Agent
from harness.agents.budget import BudgetSpent
from harness.agents.messages import AgentFailed
from harness.errors import CouldNotRun, InputError
from harness.evaluation.assignment import Assignment, Past
from harness.evaluation.bystanders import remember_dirt
from harness.evaluation.evaluation import Evaluation
from harness.evaluation.session import evaluate
from harness.evaluation.verdict import subject_of
from harness.journal import new_folder
from harness.loops.story import custody, verdicts
from harness.loops.story.books import book_for, fitting, written
from harness.loops.story.generator import claims_in, request_for
from harness.loops.story.state import Entry, LoopState, Run, taken_usage
from harness.machine.story_loop import Phase, Standing, Step
from harness.results import Finding, Notice, Outcome, Reason, Rejected, Result, Stage, Status, Tier, of_tier
from harness.review.outcome import REVIEWED
from harness.stories.model import Dialect
from harness.stories.records import read_record
from harness.stories.rulings import fingerprint
from harness.text import count, excerpt, listing, printable
from harness.workspace.snapshots import Snapshot

Acted = tuple[Step, LoopState]

NO_GENERATOR = "there is no generator; pass `--generator CMD`, or set `generator.command` in enso.toml"

_LONGEST_NOTES = 20_000


class Unrunnable(CouldNotRun):
    """A check needs a program that isn't there. `result` shows what could be run."""

    def __init__(self, result: Result, outputs: tuple[str, ...]) -> None:
        super().__init__(*result.errors)
        self.result, self.outputs = result, outputs


def actions_for(run: Run) -> dict[Phase, Callable[[LoopState], Acted]]:
    actions = {
        Phase.BASELINE: _baseline,
        Phase.PREPARE: _prepare,
        Phase.GENERATE: _generate,
        Phase.EVALUATE: _evaluate,
        Phase.RECHECK: _recheck,
        Phase.RECORD: _record,
    }
    return {phase: partial(action, run) for phase, action in actions.items()}


def _baseline(run: Run, state: LoopState) -> Acted:
    progress, checks = run.bench.progress, run.site.story.checks.values()
    progress(Stage(f"Baseline of {run.site.story.name}"))
    if judged := sum(each.needs_judging for each in checks):
        who = "the reviewer" if run.reviewer else "a person, as there is no reviewer"
        progress(Notice(f"{judged} of {count(len(checks), 'criterion', 'criteria')} will need {who}."))
    state = replace(state, start=state.seen)
    terms = replace(run.terms, settings=replace(run.terms.settings, fail_fast=False))
    logs = run.journal.folder / "baseline"
    evaluation = evaluate(
        Assignment(run.site, terms, run.bench.checks, run.work(state), logs, progress, is_baseline=True)
    )
    baseline = evaluation.checking.as_baseline()
    outcomes = [baseline[fingerprint(each)].outcome for each in checks if not each.needs_judging]
    if outcomes and all(each is Outcome.PASS for each in outcomes):
        weak = "every check that the tool decides passed before any work, so none of them proves the work"
        progress(Notice(f"{weak.capitalize()}."))
        state = replace(state, notes=(*state.notes, weak))
    after = evaluation.scoping.after or state.seen
    ledger = state.ledger.after_baseline(run.workspace.compare(state.seen, after))
    if state.record.base:
        remember_dirt(run.site, state.record.id, run.workspace.compare(Snapshot(state.record.base), after))
    state = replace(state, start=after, ledger=ledger, past=_past(Past(baseline), evaluation))
    return Step.DONE, custody.accounted(run, state, after)


def _prepare(run: Run, state: LoopState) -> Acted:
    if run.generator is None:
        raise InputError(NO_GENERATOR)
    site = run.site = run.site.reread()
    book, earlier = book_for(site.story), read_record(site.story.document)
    document = (
        book.retired(site.story.document)
        if earlier and earlier.id != state.record.id
        else site.story.document
    )
    record = replace(state.record, status="RUNNING", reason=None)
    run.site = site.save(fitting(book.opened(document, record)))
    if run.terms.conventions.docs:  # A rule's linter may have written since the last snapshot.
        state, _ = custody.caught_up(run, state)
    return Step.DONE, custody.exposed(run, replace(state, record=record))


def _generate(run: Run, state: LoopState) -> Acted:
    assert run.generator is not None
    record, started = state.record, time.monotonic()
    run.bench.progress(
        Stage(f"Iteration {record.iteration + 1} of {max(record.limit, record.iteration + 1)}")
    )

    def ended(*, interrupted: bool = False) -> LoopState:
        seconds, usage = (
            state.turn.seconds + time.monotonic() - started,
            state.turn.usage + taken_usage(run.generator),
        )
        timed = replace(state, turn=replace(state.turn, seconds=seconds, usage=usage))
        return custody.after_turn(run, timed, interrupted=interrupted)

    try:
        said = run.generator.ask(request_for(run, state), run.logs(state), printable)
    except BudgetSpent as spent:
        return Step.OUT_OF_BUDGET, verdicts.out_of_budget(run, ended(), str(spent))
    except BaseException as error:
        broken = ended(interrupted=not isinstance(error, CouldNotRun))
        run.journal.append("broken off", replace(broken, phase=Phase.PREPARE))
        raise
    said = run.bench.agents.mask(said)
    claims = claims_in(said, run)
    state = custody.with_pending(ended(), *claims)
    if run.generator.refused and not (state.turn.files or claims):
        run.journal.append("broken off", replace(state, phase=Phase.PREPARE))
        refused = listing(run.generator.refused)
        raise AgentFailed(
            f"the generator changed nothing, as its CLI refused to edit {refused}; let it write there"
        )
    return Step.DONE, replace(
        state, turn=replace(state.turn, notes=excerpt(said, _LONGEST_NOTES), is_over=True)
    )


def _evaluate(run: Run, state: LoopState) -> Acted:
    try:
        state, evaluation = _evaluated(run, state, new_folder(run.logs(state), "checks"), run.reviewer)
    except BudgetSpent as spent:
        return Step.OUT_OF_BUDGET, verdicts.out_of_budget(
            run, run.journal.latest(LoopState) or state, str(spent)
        )
    return Step.DONE, verdicts.after_iteration(run, state, evaluation)


def _recheck(run: Run, state: LoopState) -> Acted:
    """A review stands for as long as the files do, so the reviewer isn't asked to think again."""
    record, work = state.record, run.work(state)
    run.bench.progress(Stage(f"Checking {run.site.story.name} as it stands"))
    review = run.reviewer is not None and work.digest(work.written(run.site.scope)) != record.work
    standing = [
        f for f in record.findings if verdicts.is_sticky(f) and not (review and f.key.startswith(REVIEWED))
    ]
    logs = new_folder(run.journal.folder, "recheck")
    checked, evaluation = _evaluated(run, state, logs, run.reviewer if review else None, standing)
    result = evaluation.result
    if _goes_on(run, state, result):
        run.bench.progress(Rejected(result.findings))
        fresh = (
            replace(record, floor=record.iteration)
            if record.status == "ACCEPTED" and _is_classic(run)
            else record
        )
        return Step.RETRY, replace(checked, record=fresh, result=result)
    was_accepted = record.status == "ACCEPTED"
    is_same = result.accepted == was_accepted and _keys(result.findings) == _keys(record.findings)
    if is_same and not review:
        return Step.STOP, replace(checked, pending=(), result=verdicts.shown(run, checked, result))
    entry = Entry(evaluated=None if is_same else result, subject=subject_of(result.findings))
    return Step.DONE, verdicts.concluded(
        run, checked, evaluation, entry, *_status_after_recheck(run, state, result)
    )


def _record(run: Run, state: LoopState) -> Acted:
    assert state.entry is not None and state.result is not None
    site = run.site = run.site.reread()
    in_story = read_record(site.story.document)
    if not in_story or (in_story.id, in_story.serial) != (state.record.id, state.record.serial):
        run.journal.keep(site.story.document.data)
        run.site = site.save(written(site.story, state.record, state.entry, state.result))
    if state.record.status != "RUNNING":
        return Step.STOP, replace(state, entry=None)
    run.bench.progress(Rejected(state.result.findings))
    return Step.RETRY, replace(state, entry=None)


def _evaluated(
    run: Run, state: LoopState, logs: Path, reviewer: Agent | None, standing: Sequence[Finding] = ()
) -> tuple[LoopState, Evaluation]:
    """The checks run the generator's code, so the story is guarded against them too."""
    run.site = run.site.reread()
    state = custody.exposed(run, state)
    run.journal.append("evaluating", state)
    try:
        evaluation = evaluate(
            Assignment(
                run.site,
                run.terms,
                run.bench.checks,
                run.work(state),
                logs,
                run.bench.progress,
                reviewer,
                (*run.bench.notes, *state.notes),
                past=state.past,
                iteration=state.record.iteration + (state.phase is Phase.EVALUATE),
                generator_notes=state.turn.notes,
                carried=(*standing, *state.pending),
            )
        )
    except BaseException:
        run.journal.append("broken off", custody.after_broken_evaluation(run, state))
        raise
    guarded = custody.guarded(run, replace(state, pending=()), sure=True)
    evaluation.add(guarded.pending)
    checked = replace(state, ledger=evaluation.scoping.ledger, past=_past(state.past, evaluation))
    checked = custody.accounted(run, checked, evaluation.scoping.after or state.seen)
    if evaluation.missing:
        turn = replace(state.turn, missing=evaluation.missing)
        run.journal.append("broken off", custody.with_pending(replace(checked, turn=turn), *guarded.pending))
        result = replace(evaluation.result, iteration=state.record.iteration, history=state.history)
        raise Unrunnable(result, checked.ledger.outputs)
    return checked, evaluation


def _past(past: Past, evaluation: Evaluation) -> Past:
    runs = evaluation.checking.run_all()
    criteria = evaluation.given.site.story.checks
    passed = {fingerprint(criteria[name]) for name, run in runs.items() if run.result.result is Outcome.PASS}
    return replace(past, passed=tuple(sorted({*past.passed, *passed})), checked_at=time.time())


def _goes_on(run: Run, state: LoopState, result: Result) -> bool:
    record = state.record
    if result.accepted or state.may_go_on:
        return not result.accepted
    standing = Standing(
        False, result.findings, record.iteration, record.limit, (), run.terms.settings.defer_subjective
    )
    if _is_classic(run):
        return record.status == "ACCEPTED" and not standing.needs_person
    may_revise = (
        run.orders.auto_revise and record.iteration < record.limit and record.reason is not Reason.STUCK_LOOP
    )
    return may_revise and not standing.needs_person


def _status_after_recheck(run: Run, state: LoopState, result: Result) -> tuple[Status, Reason | None]:
    record = state.record
    if result.accepted:
        return Status.ACCEPTED, None
    if record.is_paused and (of_tier(Tier.OBJECTIVE, result.findings) or not _is_classic(run)):
        return Status(record.status), record.reason
    return Status.ESCALATED, Reason.SUBJECTIVE_DISAGREEMENT if _is_classic(run) else Reason.HUMAN_GATE


def _is_classic(run: Run) -> bool:
    return run.site.story.dialect is not Dialect.V1


def _keys(findings: tuple[Finding, ...]) -> list[str]:
    return [each.key for each in findings]
