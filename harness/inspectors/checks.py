"""Findings for the story's own checks: those that fail, those that are flaky, and services that are down."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from harness.baseline.change import Author
from harness.checks.conditions import asks_about_scope
from harness.checks.feedback import failure_detail, failure_message
from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.inspectors.diagnostics import diagnostics_in
from harness.inspectors.own_records import pass_without_records
from harness.results import Finding, FindingKind, Outcome, Source, Tier
from harness.runners.linters import linters_run_by
from harness.runners.outcomes import State, in_state
from harness.runners.symptoms import strict_symptom_of
from harness.story.model import Criterion
from harness.story.rulings import fingerprint
from harness.text import listing, one_line


def inspect_checks(context: Context) -> Iterator[Finding]:
    """Run every check that hasn't been run yet."""
    runs = context.checks.run_all()
    for service in context.checks.services_down:
        yield Finding(
            Tier.OBJECTIVE,
            Source.CHECK,
            f"{service}, and was ready before the work",
            f"service:{service.name}",
            detail=service.output,
            symptom=strict_symptom_of(service.output),
            kind=FindingKind.SERVICE_DOWN,
        )
    for name, run in runs.items():
        criterion = context.story.checks[name]
        if name in context.checks.flaky:
            yield _flaky(criterion, context.checks.flaky[name])
        elif run.result.result is Outcome.FAIL:
            yield from _unless_excused(criterion, run, context)


def _unless_excused(criterion: Criterion, run: CheckRun, context: Context) -> Iterator[Finding]:
    """Yield the finding for a failed check, unless the fault is the tool's, and say who can mend it."""
    passed = None if context.policy.is_before_work else pass_without_records(criterion, run, context)
    if passed:
        reason = "only enso's own records in the story make it fail"
        context.settled[run.result.id] = replace(passed.result, reason=reason)
        return
    finding = failure_finding(criterion, run, context)
    old_files = _old_complaints(criterion, run, context)
    if old_files:
        message = (
            f"{criterion.id} failed before the work too, and now only for {listing(old_files)}, "
            "outside Write; mend that, allow it, or narrow the check"
        )
        finding = replace(finding, tier=Tier.SUBJECTIVE, message=message)
    yield finding


def _old_complaints(criterion: Criterion, run: CheckRun, context: Context) -> list[str]:
    """Return the files that a linter complains of, if it did before, and the work may touch none of them."""
    before = context.baseline.before(criterion)
    if before is None or before.outcome is not Outcome.FAIL or not context.checks_scope:
        return []
    reach = context.reach_of(criterion)
    linters = [linter for words in reach.commands for linter in linters_run_by(words)]
    if not linters or in_state(State.FAILED, run.suites):
        return []
    follows_imports = any(linter.follows_imports for linter in linters)
    if follows_imports and context.checks.runner.symptom(run) != before.symptom:
        return []  # The work may have caused an error in a file that it didn't touch.
    files = sorted({path for path, _ in diagnostics_in(run.transcript, context.project.root)})
    touched = {edit.path for edit in context.change.work}
    if any(path in touched or context.permissions.permits(path) for path in files):
        return []
    return files


def remember_passes(context: Context) -> Iterable[Finding]:
    """Save the checks that passed, if they left the work as they found it. It finds nothing."""
    after = context.after_checks
    memo = context.memo_of_passes(after)
    if memo is None:
        return ()
    written = after.workspace.compare(context.change.now, after.now).paths
    runs = {}
    if all(name in after.stories or after.author(name) is Author.CHECK for name in written):
        for name, run in context.checks.finished.items():
            criterion = context.criteria[name]
            is_repeatable = name not in (*context.held_out_checks, *context.checks.flaky)
            if is_repeatable and run.result.result is Outcome.PASS and _depends_only_on_the_tree(criterion):
                runs[fingerprint(criterion)] = run
    memo.keep(runs)
    return ()


def _depends_only_on_the_tree(criterion: Criterion) -> bool:
    """Return whether a check has commands, and asks nothing of git or of the scope, which a ruling alters."""
    return bool(criterion.steps) and "git" not in criterion.programs and not asks_about_scope(criterion)


def end_checks(context: Context) -> Iterable[Finding]:
    """Stop the services and note what the checks wrote. It finds nothing itself."""
    context.end_checks()
    return ()


def _flaky(criterion: Criterion, failed_run: CheckRun) -> Finding:
    return Finding(
        Tier.SUBJECTIVE,
        Source.INTEGRITY,
        f"{criterion.id} is flaky: it failed, then passed unchanged: {one_line(criterion.text)}",
        f"flaky:{fingerprint(criterion)}",
        criterion=criterion.id,
        detail=failed_run.result.output,
        kind=FindingKind.FLAKY_CHECK,
    )


def failure_finding(criterion: Criterion, run: CheckRun, context: Context) -> Finding:
    runner = context.checks.runner
    before = context.baseline.before(criterion)
    return Finding(
        Tier.OBJECTIVE,
        Source.CHECK,
        failure_message(run, runner.symptom(run), before),
        f"check:{fingerprint(criterion)}",
        criterion=criterion.id,
        detail=failure_detail(run, before),
        symptom=runner.symptom(run, strict_symptom_of),
        kind=FindingKind.FAILED_CHECK,
    )
