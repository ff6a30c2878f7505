"""What the story loop does in each phase. Each action is safe to repeat after a kill."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.agents.budget import BudgetSpent
from harness.agents.messages import AgentFailed
from harness.agents.own_edits import declared_in
from harness.baseline.baseline import Baseline, CheckHistory
from harness.baseline.change import DIRTY
from harness.baseline.since_commit import remember_authors
from harness.baseline.standing import unchanged
from harness.checks.held_out import for_agents
from harness.errors import CouldNotRun, InputError
from harness.evaluation.evaluate import Evaluation, evaluate
from harness.inspectors.context import Background
from harness.inspectors.integrity.side_of_tests import is_test_path
from harness.loop import turns, verdicts
from harness.loop.call import LoopCall
from harness.loop.generator import claims_in, needs_a_new_test, request_for
from harness.loop.routing import Event, Phase, needs_person
from harness.loop.state import LoopState, UnwrittenVerdict, is_lasting
from harness.policy import Policy
from harness.progress import Notice, Rejected, Stage
from harness.questions import subject_of
from harness.results import Finding, FindingKind, Outcome, Reason, Result, Source, Status, Tier, of_tier
from harness.store import new_folder, now
from harness.story.contract import contract_digest
from harness.story.formats import format_of
from harness.story.records import LoopEntry, LoopRecord, read_record
from harness.story.rulings import fingerprint
from harness.story.size_limit import require_fit, with_entry_that_fits
from harness.text import count, excerpt, listing, printable

NO_GENERATOR = "there is no generator; pass `--generator CMD`, or set `generator.command` in enso.toml"
_GREEN_BASELINE = (
    "No check was red before any work, so the checks would pass without the work. "
    "The generator is asked for a test that fails without its change."
)
_LONGEST_NOTES = 20_000

ActionResult = tuple[Event, LoopState]
"""How an action ended, and the state that it leaves."""


class Halted(Exception):
    """The call ends with this result, and the story is left as it was."""

    def __init__(self, result: Result, outputs: tuple[str, ...]) -> None:
        super().__init__(result.status)
        self.result = result
        self.outputs = outputs


def actions_for(call: LoopCall) -> dict[Phase, Callable[[LoopState], ActionResult]]:
    return {
        Phase.BASELINE: partial(_baseline, call),
        Phase.PREPARE: partial(_prepare, call),
        Phase.GENERATE: partial(_generate, call),
        Phase.EVALUATE: partial(_evaluate, call),
        Phase.RECHECK: partial(_recheck, call),
        Phase.RECORD: partial(_record, call),
    }


def _baseline(call: LoopCall, state: LoopState) -> ActionResult:
    """Run the checks before any work, to learn how they end and which files they write."""
    story, progress = call.file.story, call.project.progress
    progress(Stage(f"Baseline of {story.name}", short="Baseline"))
    judged = sum(criterion.needs_judging for criterion in story.checks.values())
    if judged:
        who = "the reviewer" if call.has_reviewer else "a person, as there is no reviewer"
        progress(Notice(f"{judged} of {count(len(story.checks), 'criterion', 'criteria')} will need {who}."))

    state = replace(state, start=state.seen)
    evaluation = evaluate(
        call.file,
        call.project.with_settings(fail_fast=False),
        Baseline(call.change(state)),
        Policy(asks_reviewer=False, is_before_work=True),
        Background(call.journal.folder / "baseline", memos=call.journal.memos),
    )
    before_work = {}
    for name, run in evaluation.runs.items():
        before_work[fingerprint(evaluation.criteria[name])] = evaluation.runner.as_before(run)
    history = _with_passes(CheckHistory(before_work), evaluation)
    if needs_a_new_test(story, history):
        progress(Notice(_GREEN_BASELINE))

    after = evaluation.change.now
    state = replace(
        state,
        start=after,
        ledger=state.ledger.after_first_checks(call.workspace.compare(state.seen, after)),
        check_history=history,
    )
    state = turns.save_snapshot(call, state, after)
    remember_authors(call.file, state.record.id, call.change(state))
    return Event.DONE, state


def _prepare(call: LoopCall, state: LoopState) -> ActionResult:
    """Say in the story that a turn is beginning, and keep a copy of it."""
    if call.project.settings.generator.command is None:
        raise InputError(NO_GENERATOR)
    call.reread()
    story_format, document = format_of(call.file.story), call.file.story.document
    earlier = read_record(document)
    if earlier and earlier.id != state.record.id:
        document = story_format.with_loop_retired(document)
    state = state.with_record(status="RUNNING", reason=None, generator=call.generator_digest)
    call.write(require_fit(story_format.with_turn_begun(document, state.record, now())))
    state = turns.after_pause(call, state)  # A linter, the reviewer or a person may have written.
    return Event.DONE, turns.begin_turn(call, state)


def _generate(call: LoopCall, state: LoopState) -> ActionResult:
    """Give the generator its turn, and enter what it changed and what it claims."""
    generator = call.project.generator()
    assert generator is not None
    iteration, started = state.record.iteration + 1, time.monotonic()
    call.project.progress(Stage(f"Iteration {iteration} of {max(state.record.limit, iteration)}"))

    def end_turn(notes: str = "", *, interrupted: bool = False) -> LoopState:
        seconds = state.turn.seconds + time.monotonic() - started
        turn = replace(state.turn, seconds=seconds, usage=state.turn.usage + generator.usage)
        own = (*generator.edited, *declared_in(notes))
        return turns.after_turn(call, replace(state, turn=turn), interrupted=interrupted, own=own)

    try:
        notes = generator.ask(request_for(call, state), call.next_logs(state), printable)
    except BudgetSpent as spent:
        return Event.OUT_OF_BUDGET, verdicts.out_of_budget(call, end_turn(), str(spent))
    except BaseException as error:
        broken = end_turn(interrupted=not isinstance(error, CouldNotRun))
        call.journal.append("broken off", replace(broken, phase=Phase.PREPARE))
        raise

    notes = call.project.mask(notes)
    claims = claims_in(notes, call.file)
    ended = end_turn(notes).with_pending(*claims)
    if (generator.refused or generator.limit_notice) and not (ended.turn.files or claims):
        call.journal.append("broken off", replace(ended, phase=Phase.PREPARE))
        if generator.limit_notice:
            raise AgentFailed(
                f"the generator changed nothing, and said only “{generator.limit_notice}”; run again later"
            )
        refused = listing(generator.refused)
        raise AgentFailed(
            f"the generator changed nothing, as its CLI refused to edit {refused}; let it write there"
        )
    turn = replace(ended.turn, notes=excerpt(notes, _LONGEST_NOTES), is_over=True)
    return Event.DONE, replace(ended, turn=turn)


def _evaluate(call: LoopCall, state: LoopState) -> ActionResult:
    """Evaluate a turn, and route the verdict."""
    logs = new_folder(call.next_logs(state), "checks")
    try:
        state, evaluation = _evaluate_guarded(call, state, logs, (), call.policy)
    except BudgetSpent as spent:
        return Event.OUT_OF_BUDGET, verdicts.out_of_budget(call, call.journal.state() or state, str(spent))
    return Event.DONE, verdicts.after_iteration(call, state, evaluation)


def _recheck(call: LoopCall, state: LoopState) -> ActionResult:
    """Evaluate with no generator turn, after a pause or an acceptance, and decide whether a turn follows."""
    record = state.record
    call.project.progress(Stage(f"Checking {call.file.story.name} as it stands"))
    # A review stands for as long as the files do, so the reviewer isn't asked to think again.
    reviews = call.has_reviewer
    if reviews and call.change(state).digest_of_write(call.file.scope) == record.reviewed_digest:
        reviews = False
    standing = list(filter(is_lasting, record.findings))

    logs = new_folder(call.journal.folder, "recheck")
    try:
        checked, evaluation = _evaluate_guarded(
            call, state, logs, standing, replace(call.policy, asks_reviewer=reviews)
        )
    except BudgetSpent as spent:
        paused = verdicts.out_of_budget(call, state, str(spent))
        assert paused.result is not None
        raise Halted(paused.result, state.ledger.outputs) from None

    result, was_accepted = evaluation.result, record.status == "ACCEPTED"
    if _goes_on_after_recheck(call, state, result):
        call.project.progress(Rejected(result.findings))
        if was_accepted and not call.has_lifecycle:
            checked = checked.with_record(floor=record.iteration)
        turn = replace(checked.turn, usage=checked.turn.usage + result.usage)
        checked = checked.with_record(objections=evaluation.objections, finding_ids=evaluation.finding_ids)
        return Event.RETRY, replace(checked, result=result, turn=turn)

    is_same = result.accepted == was_accepted and _keys(result.findings) == _keys(record.findings)
    if is_same and not reviews:
        return Event.STOP, replace(checked, pending=(), result=verdicts.loop_result(call, checked, result))
    verdict = UnwrittenVerdict(evaluated=None if is_same else result, subject=subject_of(result.findings))
    status, reason = _status_after_recheck(call, record, result)
    return Event.DONE, verdicts.conclude(call, checked, evaluation, verdict, status, reason)


def _record(call: LoopCall, state: LoopState) -> ActionResult:
    """Write the verdict into the story, unless a killed call got that far."""
    verdict, result = state.unwritten, state.result
    assert verdict is not None and result is not None
    call.reread()
    story = call.file.story
    written = read_record(story.document)
    if written is None or (written.id, written.serial) != (state.record.id, state.record.serial):
        notes, files = None, []
        if verdict.turn:
            notes, files = verdict.turn.notes, [file.path for file in verdict.turn.files]
        evaluated = verdict.evaluated and for_agents(verdict.evaluated)
        entry = LoopEntry(state.record, for_agents(result), evaluated, notes, files, verdict.judged)
        call.journal.keep(story.document.data)
        call.write(with_entry_that_fits(story, entry, now()))

    state = replace(state, unwritten=None)
    if state.record.status != "RUNNING":
        return Event.STOP, state
    call.project.progress(Rejected(result.findings))
    return Event.RETRY, state


def _evaluate_guarded(
    call: LoopCall, state: LoopState, logs: Path, standing: Sequence[Finding], policy: Policy
) -> tuple[LoopState, Evaluation]:
    """Evaluate the work. The checks run the generator's code, so the story is guarded against them too."""
    call.reread()
    state = turns.begin_turn(call, state)
    call.journal.append("evaluating", state)
    baseline = Baseline(call.change(state), check_history=state.check_history)
    inherited = unchanged(state.record.inherited, baseline.change, call.file.scope)
    background = Background(
        logs,
        state.notes,
        (*inherited, *standing, *state.pending, *_lost_original_tests(state)),
        objections=state.record.objections,
        finding_ids=state.record.finding_ids,
        held_out=call.held_out,
        memos=call.journal.memos,
        iteration=state.record.iteration + (state.phase is Phase.EVALUATE),
        generator_notes=state.turn.notes,
    )
    try:
        evaluation = evaluate(call.file, call.project, baseline, policy, background)
    except BaseException:
        call.journal.append("broken off", turns.after_broken_evaluation(call, state))
        raise

    history = _with_passes(state.check_history, evaluation)
    tampering = turns.restore_contract(call, state, is_sure=True)
    evaluation = evaluation.with_findings(tampering)
    checked = replace(state, ledger=evaluation.change.ledger, check_history=history)
    checked = checked.with_record(contract=contract_digest(call.file.story))
    checked = turns.save_snapshot(call, checked, evaluation.change.now)
    if evaluation.missing_programs:
        turn = replace(state.turn, missing=evaluation.missing_programs)
        call.journal.append("broken off", replace(checked, turn=turn).with_pending(*tampering))
        result = replace(evaluation.result, iteration=state.record.iteration, history=state.history)
        raise Halted(result, checked.ledger.outputs)
    return checked, evaluation


def _with_passes(history: CheckHistory, evaluation: Evaluation) -> CheckHistory:
    passed = set(history.passed)
    for name, run in evaluation.runs.items():
        if run.result.result is Outcome.PASS:
            passed.add(fingerprint(evaluation.criteria[name]))
    return replace(history, passed=tuple(sorted(passed)), checked_at=time.time())


def _lost_original_tests(state: LoopState) -> Iterator[Finding]:
    """Report changed tests whose originals went with the journal.

    The base commit lacks what was uncommitted.
    """
    if not state.from_commit:
        return
    for edit in state.ledger.edits:
        if edit.doubt == DIRTY and is_test_path(edit.path):
            yield Finding(
                Tier.SUBJECTIVE,
                Source.INTEGRITY,
                f"{edit.path} was uncommitted when the loop began and the work has changed it, "
                "so it can't be run here as it was",
                f"lost:{edit.path}",
                edit.path,
                kind=FindingKind.LOST_ORIGINAL_TEST,
            )


def _goes_on_after_recheck(call: LoopCall, state: LoopState, result: Result) -> bool:
    record = state.record
    if result.accepted:
        return False
    if state.may_go_on:
        return True
    if needs_person(result.findings, call.project.settings.defer_subjective):
        return False
    if call.has_lifecycle:
        has_turns_left = record.iteration < record.limit and record.reason is not Reason.STUCK_LOOP
        return call.options.auto_revise and has_turns_left
    return record.status == "ACCEPTED"  # The work has broken since.


def _status_after_recheck(call: LoopCall, record: LoopRecord, result: Result) -> tuple[Status, Reason | None]:
    if result.accepted:
        return Status.ACCEPTED, None
    if record.is_paused and (call.has_lifecycle or of_tier(Tier.OBJECTIVE, result.findings)):
        return Status(record.status), record.reason
    if call.has_lifecycle:
        return Status.ESCALATED, Reason.HUMAN_GATE
    return Status.ESCALATED, Reason.SUBJECTIVE_DISAGREEMENT


def _keys(findings: Iterable[Finding]) -> list[str]:
    return [finding.key for finding in findings]
