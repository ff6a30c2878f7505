"""Turn an evaluation or a pause into the loop's next record, and the result that a person sees."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from harness.baseline.change import DIRTY
from harness.baseline.since_commit import remember_authors
from harness.baseline.standing import stamped
from harness.evaluation.evaluate import Evaluation
from harness.files import relative_name
from harness.loop.call import LoopCall, RunOptions
from harness.loop.generator import summary_of
from harness.loop.routing import repeated, route
from harness.loop.state import LoopState, Turn, UnwrittenVerdict, is_lasting, waiting_for_person
from harness.questions import instruct_command, question_about, question_in_loop, subject_of
from harness.results import Finding, Iteration, Reason, Result, Status, Tier, of_tier
from harness.story.objections import Objection
from harness.story.records import LogRow, LoopRecord, LoopStatus
from harness.text import count, excerpt, one_line

_MOST_RECORDED = 100
_MOST_ROWS = 50
_MOST_IDS = 200
_MOST_NOTES = 3
_LONGEST_NOTES = 3000
_LONGEST_DIFF = 200_000
_LOOP_STATUSES: dict[Status, LoopStatus] = {
    Status.ACCEPTED: "ACCEPTED",
    Status.REJECTED: "RUNNING",
    Status.ESCALATED: "ESCALATED",
    Status.EXHAUSTED: "EXHAUSTED",
}
_FLAGS_TO_REPEAT = {
    "generator.command": "--generator",
    "reviewer.command": "--reviewer",
    "timeout": "--timeout",
    "jobs": "-j",
}


def after_iteration(call: LoopCall, state: LoopState, evaluation: Evaluation) -> LoopState:
    """Route the evaluation of a turn, and add it to the loop's history."""
    result, turn = evaluation.result, state.turn
    status, reason = route(result, state.record.limit, state.previous, call.project.settings.defer_subjective)
    if call.has_lifecycle and not (result.accepted or call.options.auto_revise):
        status, reason = Status.ESCALATED, Reason.HUMAN_GATE
    if reason is Reason.STUCK_LOOP:
        subject = _subject(repeated(result.findings, state.previous), reason)
    else:
        subject = _subject(result.findings, reason)

    row = LogRow(result.iteration, summary_of(turn.notes), result.status)
    if subject:
        row = replace(row, tier=subject.tier.value, finding=one_line(subject.message, 120))
    state = replace(
        state.with_record(iteration=result.iteration, rows=(*state.record.rows, row)[-_MOST_ROWS:]),
        history=(*state.history, _iteration(call, turn, result)),
        changes=(*state.changes, (result.iteration, turn.files)),
        turn=Turn(),
        previous=result.findings,
        earlier_notes=(*state.earlier_notes, excerpt(turn.notes, _LONGEST_NOTES))[-_MOST_NOTES:],
    )
    verdict = UnwrittenVerdict(call.project.mask.over(turn), result, subject=subject)
    return conclude(call, state, evaluation, verdict, status, reason)


def conclude(
    call: LoopCall,
    state: LoopState,
    evaluation: Evaluation,
    verdict: UnwrittenVerdict,
    status: Status,
    reason: Reason | None,
) -> LoopState:
    """Return the state with a new record, which the story doesn't have yet."""
    findings, change = evaluation.result.findings, evaluation.change
    on_uncommitted_work = [edit for edit in change.work if edit.doubt == DIRTY]
    strays = tuple(dict.fromkeys([*evaluation.strays, *on_uncommitted_work]))

    reviewed, deferred = "", []
    if status is Status.REJECTED:
        deferred = waiting_for_person(findings)
    else:
        verdict = replace(verdict, judged=evaluation.judged())
        remember_authors(call.file, state.record.id, change)
        in_write = change.digest_of_write(call.file.scope)
        if evaluation.was_reviewed or in_write == state.record.reviewed_digest:
            reviewed = in_write

    state = state.with_record(
        status=_LOOP_STATUSES[status],
        reason=reason,
        serial=state.record.serial + 1,
        reviewed_digest=reviewed,
        findings=_for_the_story(stamped(findings, change, call.file.scope)),
        strays=strays if len(strays) <= _MOST_RECORDED else None,
        objections=tuple(map(_without_detail, evaluation.objections[:_MOST_RECORDED])),
        finding_ids=dict(list(evaluation.finding_ids.items())[-_MOST_IDS:]),
    )
    state = replace(state, unwritten=verdict, pending=tuple(deferred), may_go_on=False)
    return replace(state, result=loop_result(call, state, evaluation.result, verdict.subject))


def out_of_budget(call: LoopCall, state: LoopState, why: str) -> LoopState:
    """Return the state paused for want of budget, with the last findings still on record."""
    passing = [finding for finding in state.record.findings if not is_lasting(finding)]
    state = state.with_record(
        status="ESCALATED",
        reason=Reason.BUDGET,
        serial=state.record.serial + 1,
        findings=_for_the_story([*state.pending, *passing]),
        strays=None,
    )
    last = state.result or Result(call.file.label, Status.ESCALATED, title=call.file.story.title)
    result = loop_result(call, state, replace(last, notes=(why,)))
    return replace(state, unwritten=UnwrittenVerdict(), result=result)


def loop_result(call: LoopCall, state: LoopState, result: Result, subject: Finding | None = None) -> Result:
    """Return an evaluation's result as the loop's: with its status, its history and what to do next."""
    record = state.record
    question, commands = _question(call, record, result, subject or _subject(result.findings, record.reason))
    seconds, usage = 0.0, state.turn.usage
    for iteration in state.history:
        seconds += iteration.seconds
        usage += iteration.usage
    return replace(
        result,
        status=Status.REJECTED if record.status == "RUNNING" else Status(record.status),
        reason=record.reason,
        iteration=record.iteration,
        prefix=relative_name(call.file.root, call.file.top),
        question=question,
        next_commands=tuple(map(call.project.mask, commands)),
        history=state.history,
        seconds=seconds,
        usage=usage,
    )


def _subject(findings: Sequence[Finding], reason: Reason | None) -> Finding | None:
    """Return the finding that the verdict turns on: a failure, unless the pause is for a person's opinion."""
    objective = of_tier(Tier.OBJECTIVE, findings)
    if objective and reason not in (Reason.SUBJECTIVE_DISAGREEMENT, Reason.HUMAN_GATE):
        return objective[0]
    return subject_of(findings)


def _question(
    call: LoopCall, record: LoopRecord, result: Result, subject: Finding | None
) -> tuple[str | None, list[str]]:
    """Return the question for a person, if there is one, and the commands to type next."""
    story, resume = call.typed, run_command(call.typed, call.options)
    if record.reason is Reason.BUDGET:
        return "Should the loop go on, with a new budget?", [resume]
    if call.has_lifecycle:
        return _lifecycle_question(record, result, subject, story)
    if result.accepted and not call.options.origin:
        return None, [f"enso done {story}"]
    if not (record.is_paused and subject):
        return None, []

    if subject.tier is Tier.SUBJECTIVE:
        question, answers = question_in_loop(subject, result.findings, story)
        return question, [*answers, resume]
    about = subject.criterion or subject.id
    if record.reason is Reason.MAX_ITERATIONS:
        question = (
            f"{about} still fails after {count(record.iteration, 'iteration')}: how should the work go on?"
        )
        return question, [f"{resume} --max-iterations {record.limit + 2}", instruct_command(story)]
    question = f"The generator isn't getting past {about}: what should it do differently?"
    return question, [instruct_command(story), resume]


def _lifecycle_question(
    record: LoopRecord, result: Result, subject: Finding | None, story: str
) -> tuple[str, list[str]]:
    decide = f"enso decide {story}"
    if result.accepted:
        return "Do you accept the result?", [f"{decide} accept_result"]
    if record.iteration >= record.limit:
        question = "Should the story be escalated or blocked?"
        commands = [f"{decide} escalate", f"{decide} block"]
    else:
        question = "Should the story be revised?"
        commands = [f'{decide} request_revision --rationale "what should change"', f"{decide} escalate"]
    if subject and subject.tier is Tier.SUBJECTIVE:
        question, answer = question_about(subject, result.findings, story)
        return question, [answer, *commands]
    return question, commands


def run_command(story: str, options: RunOptions) -> str:
    """Return the `enso run` that goes on as a call was asked to. `story` is as a person would type it."""
    words = []
    for key, flag in _FLAGS_TO_REPEAT.items():
        if key in options.flags:
            words += [flag, str(options.flags[key])]
    for pattern in options.write:
        words += ["--write", pattern]
    if options.origin:
        words.append("--worktrees")
    elif options.root:
        words += ["--root", str(options.root)]
    for key in ("defer_subjective", "sandbox"):
        if options.flags.get(key):
            words.append(f"--{key.replace('_', '-')}")
    return f"enso run {story} {shlex.join(words)}".strip()


def _iteration(call: LoopCall, turn: Turn, result: Result) -> Iteration:
    mask = call.project.mask
    return Iteration(
        result.iteration,
        result.status,
        summary_of(turn.notes),
        result.checks,
        result.findings,
        tuple(mask(file.path) for file in turn.files),
        excerpt(mask(call.workspace.readable_patch(turn.files)), _LONGEST_DIFF),
        turn.seconds + result.seconds,
        turn.usage + result.usage,
    )


def _without_detail(objection: Objection) -> Objection:
    """Drop a challenge's output, which the next run of it gives again."""
    return replace(objection, finding=replace(objection.finding, detail=""))


def _for_the_story(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Return as many findings as a story records, with short details. Lasting ones are the last to go."""
    kept = sorted(findings, key=is_lasting, reverse=True)[:_MOST_RECORDED]
    return tuple(
        replace(finding, detail=excerpt(finding.detail, 400)) for finding in findings if finding in kept
    )
