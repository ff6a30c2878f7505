"""The one way to a verdict: run the inspectors in order, and weigh what they find."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from harness.baseline.baseline import Baseline
from harness.baseline.change import Change
from harness.baseline.rulings import Rulings
from harness.checks.runner import CheckRun, CheckRunner
from harness.evaluation.session import run_criteria
from harness.evaluation.verdict import result_of
from harness.inspectors.checks import end_checks, inspect_checks, remember_passes
from harness.inspectors.context import Background, Context, Inspector
from harness.inspectors.contract import (
    audit_dropped_checks,
    inspect_additions,
    inspect_dropped_checks,
    inspect_tooling,
    inspect_widened_scope,
)
from harness.inspectors.conventions import inspect_conventions
from harness.inspectors.evidence.inspector import gather_evidence, inspect_evidence
from harness.inspectors.held_out import inspect_held_out
from harness.inspectors.integrity.earlier import audit_earlier_test_changes, inspect_earlier_test_changes
from harness.inspectors.integrity.inspector import audit_tests, inspect_integrity
from harness.inspectors.leftovers import inspect_leftovers
from harness.inspectors.project_checks import inspect_project_checks, run_project_checks
from harness.inspectors.requirements import inspect_requirements
from harness.inspectors.review.inspector import inspect_review, inspect_unclear
from harness.inspectors.scope import inspect_scope, inspect_uncommittable
from harness.inspectors.shortcuts.inspector import inspect_shortcuts
from harness.inspectors.steadiness import TreeChanged, require_steady_checks, require_steady_end
from harness.policy import Policy
from harness.progress import Notice
from harness.project import Project
from harness.results import Finding, Result, ids_by_key, with_verdict
from harness.story.model import Criterion
from harness.story.objections import Objection
from harness.story.records import FileEdit
from harness.story.rulings import Pass, Ruling
from harness.story_file import StoryFile
from harness.text import listing

INSPECTORS: tuple[Inspector, ...] = (
    # The project's services are up for these.
    inspect_checks,
    inspect_requirements,
    run_project_checks,
    inspect_held_out,
    inspect_dropped_checks,
    audit_tests,
    audit_earlier_test_changes,
    end_checks,
    require_steady_checks,
    remember_passes,
    # What the checks wrote is known from here on.
    inspect_project_checks,
    gather_evidence,
    inspect_scope,
    inspect_uncommittable,
    inspect_widened_scope,
    inspect_conventions,
    inspect_shortcuts,
    inspect_review,
    inspect_integrity,  # The reviewer may have cleared some of what `audit_tests` found.
    inspect_earlier_test_changes,
    inspect_leftovers,
    inspect_additions,
    audit_dropped_checks,
    inspect_tooling,
    inspect_unclear,
    inspect_evidence,
    require_steady_end,
)


@dataclass(frozen=True)
class Evaluation:
    """A verdict, and what a caller may want to keep of the way to it."""

    result: Result
    criteria: Mapping[str, Criterion]
    """The story's checks and all the further ones, by id."""
    runs: Mapping[str, CheckRun]
    runner: CheckRunner
    change: Change
    """As the checks left it."""
    strays: Sequence[FileEdit]
    rulings: Rulings
    new_passes: tuple[Pass, ...]
    was_reviewed: bool
    objections: tuple[Objection, ...]
    earlier_ids: Mapping[str, str]

    @property
    def finding_ids(self) -> dict[str, str]:
        """The ids of its findings and of all earlier ones, by key."""
        return {**self.earlier_ids, **ids_by_key(self.result.findings)}

    @property
    def missing_programs(self) -> tuple[str, ...]:
        programs: list[str] = []
        for run in self.runs.values():
            programs += run.missing
        return tuple(dict.fromkeys(programs))

    def judged(self) -> Ruling:
        """Return what the story should record, for a later evaluation to honour."""
        stamps = self.rulings.stamps() if self.result.accepted else {}
        return Ruling(passes=self.new_passes, stamps=stamps)

    def with_findings(self, findings: Iterable[Finding]) -> "Evaluation":
        """Add findings that came to light once the evaluation was over."""
        added = [finding for finding in findings if not self.rulings.waives(finding)]
        result = with_verdict(self.result, [*self.result.findings, *added], self.finding_ids)
        return replace(self, result=result)


def evaluate(
    file: StoryFile, project: Project, baseline: Baseline, policy: Policy, background: Background
) -> Evaluation:
    """Run a story's checks as a sealed pytest session, and give the verdict. Raises if there can be none."""
    evaluator = Evaluator(Context(file, project, baseline, policy, background))
    with closing(evaluator):
        run_criteria(file, evaluator.check)
        return evaluator.finish()


class Evaluator:
    """`evaluate` in steps, for the plugin, where someone else's pytest session decides what is run when."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._started = time.monotonic()
        self._evaluation: Evaluation | None = None

    def check(self, name: str) -> CheckRun:
        """Run one check. If only the reviewer can decide it, that takes the whole evaluation."""
        context = self._context
        if context.awaits_review(name):
            self.finish()
        result = context.project.mask.over(context.check_result(name))
        return replace(context.checks.run(name), result=result)

    def finish(self) -> Evaluation:
        """Run the inspectors, if that hasn't been done, and return the verdict."""
        if self._evaluation is None:
            context = self._inspect()
            result = replace(result_of(context), seconds=time.monotonic() - self._started)
            self._evaluation = Evaluation(
                result,
                context.criteria,
                context.runs_that_count(),
                context.checks.runner,
                context.after_checks,
                context.strays(context.after_checks),
                context.rulings,
                tuple(context.new_passes),
                was_reviewed=context.reviewer is not None,
                objections=_objections(context, result),
                earlier_ids=context.background.finding_ids,
            )
        return self._evaluation

    def _inspect(self) -> Context:
        """Run the inspectors, and begin again whenever the tree changes under them."""
        while True:
            context = self._context
            try:
                for inspect in INSPECTORS:
                    context.findings += inspect(context)
            except TreeChanged as changed:
                self._context = _after(changed, context)
            else:
                return context

    def close(self) -> None:
        """End the services, and any check that is still running."""
        self._context.checks.close()


def _after(changed: TreeChanged, context: Context) -> Context:
    """Return the context for evaluating the tree as it has become."""
    earlier = context.background
    note = f"{listing(changed.paths)} changed while the work was checked, so it was checked again"
    context.project.progress(Notice(f"{note}."))
    background = replace(
        earlier,
        logs=earlier.logs / "afresh",
        notes=(*earlier.notes, note),
        unsteady=earlier.unsteady.union(changed.paths),
        evaluations_left=earlier.evaluations_left - 1,
        tree_after_others=None,
        shared_runs={},
        project_runs={},
    )
    baseline = replace(context.baseline, change=changed.change)
    return Context(context.file, context.project, baseline, context.policy, background)


def _objections(context: Context, result: Result) -> tuple[Objection, ...]:
    """Return the reviewer's objections, masked, and with the ids that the result gives their findings."""
    ids, objections = ids_by_key(result.findings), []
    for objection in context.project.mask.over(context.review.objections):
        finding = objection.finding
        objections.append(replace(objection, finding=replace(finding, id=ids.get(finding.key, finding.id))))
    return tuple(objections)
