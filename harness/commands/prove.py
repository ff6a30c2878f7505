"""`enso prove`: show the evidence of a story's work check by check, without running one in the project."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import click

from harness import stored
from harness.baseline.scratch import Replay, Unsound
from harness.checks.runner import CheckRun, undecided
from harness.cli import options, output
from harness.cli.output import paint, say
from harness.cli.terminal import Terminal, show_evidence, show_table
from harness.errors import CouldNotRun, InputError
from harness.evaluation.verifier import Options, Verifier
from harness.inspectors.context import Context
from harness.inspectors.evidence.red_to_green import Trial
from harness.inspectors.evidence.search import Search
from harness.inspectors.integrity.hollow_runs import is_hollow
from harness.policy import Policy
from harness.progress import CheckFinished, CheckStarted, Stage
from harness.project import Project
from harness.results import CheckResult, Evidence, Outcome
from harness.shell.services import running
from harness.story.model import Criterion
from harness.story_file import gaps_for_verify, open_story
from harness.text import count, one_line


class Trend(StrEnum):
    """How a check went from the base to the change."""

    PROVED = "red to green"
    UNPROVED = "red, but by no test that passes now"
    GREEN = "green without the work"
    RED = "still red"
    BROKEN = "green to red"
    UNKNOWN = "not decided"


_TRENDS = {
    (Outcome.FAIL, Outcome.PASS): Trend.PROVED,
    (Outcome.PASS, Outcome.PASS): Trend.GREEN,
    (Outcome.FAIL, Outcome.FAIL): Trend.RED,
    (Outcome.PASS, Outcome.FAIL): Trend.BROKEN,
}


@dataclass(frozen=True)
class Comparison:
    """One check, as it ran with the change and on the base."""

    check: CheckResult
    before: Trial

    @property
    def trend(self) -> Trend:
        trend = _TRENDS.get((self.before.outcome, self.check.result), Trend.UNKNOWN)
        if trend is Trend.PROVED and not self.before.is_evidence:
            return Trend.UNPROVED
        return trend


@click.command()
@options.story
@options.base
@options.timeout
@options.root
@options.as_json
def command(story: Path, base: str | None, root: Path | None, as_json: bool) -> int:
    """Show whether the checks depend on the change.

    They run in scratch copies: with the change, and on the base with only the change's tests.
    Exit 1 when there is no evidence of the work.
    """
    file = open_story(story, root)
    gaps = gaps_for_verify(file.story)
    if gaps:
        raise InputError(*gaps)
    if file.repository is None:
        raise InputError(
            f"`prove` needs a base commit, and {file.root} is in no git repository; run `git init`"
        )

    with ExitStack() as stack:
        asked = Options(base, options.given_settings(), progress=Terminal())
        project, baseline, background = Verifier([file], asked, stack).prepare(file)
        context = Context(file, project, baseline, Policy(asks_reviewer=False), background)
        runs = _run_with_the_change(context)
        project.progress(Stage("On the base, with the change's tests"))
        search = Search(context, runs, tries_all=True)
        evidence = search.evidence()
    if search.faults and not evidence:
        raise CouldNotRun(*(f"the checks can't be tried in a copy: {fault}" for fault in search.faults))

    comparisons = []
    for name, run in runs.items():
        comparisons.append(Comparison(run.result, search.trials.get(name, Trial(Outcome.NOT_RUN))))
    notes = [*project.notes, *background.notes, *search.faults]
    comparisons, evidence, notes = project.mask.over((comparisons, evidence, notes))
    _show(file.label, comparisons, evidence, notes)
    if as_json:
        output.emit(
            {
                "schema": "enso.prove/1",
                "story": file.label,
                "base": baseline.commit,
                "proved": bool(evidence),
                "checks": [_as_json(comparison) for comparison in comparisons],
                "evidence": [stored.as_json(stored.convert(piece, stored.Evidence)) for piece in evidence],
                "notes": notes,
            }
        )
    return output.FINE if evidence else output.REJECTED


def _run_with_the_change(context: Context) -> dict[str, CheckRun]:
    """Run the checks in a copy of their own, so that nothing which they write helps the old code."""
    project = context.project
    project.progress(Stage(f"{context.story.name} with the change"))
    runs = {}
    with Replay(context.change, context.checks.runner, "after") as replay:
        try:
            shell, logs = replay.copy.shell, context.logs / "after"
            down = replay.enter_context(running(project.settings.services, shell, logs))
            if down:
                raise down[0].as_error()
            for name, criterion in context.criteria.items():
                if name in context.story.checks or not (criterion.needs_judging or context.twin_of(name)):
                    runs[name] = _run(replay, criterion, project)
        except Unsound as reason:
            raise CouldNotRun(f"the checks can't be tried in a copy: {reason}") from None
    for name, run in runs.items():
        if run.missing and name not in context.requirements:
            raise CouldNotRun(f"{name} can't run, as {run.result.reason}; install it, or mend the check")
    return runs


def _run(replay: Replay, criterion: Criterion, project: Project) -> CheckRun:
    """Run one check. A test run that exits 0 although no test passed counts as failed."""
    project.progress(CheckStarted(project.mask.over(undecided(criterion))))
    run = replay.run(criterion)
    if is_hollow(criterion, run, replay.copy.root):
        run = replace(run, result=replace(run.result, result=Outcome.FAIL))
    project.progress(CheckFinished(project.mask.over(run.result)))
    return run


def _show(
    story: str, comparisons: Sequence[Comparison], evidence: Sequence[Evidence], notes: Sequence[str]
) -> None:
    rows = []
    for comparison in comparisons:
        check, before = comparison.check, comparison.before.outcome
        rows.append((check.id, before, check.result, comparison.trend, one_line(check.text, 60)))
    say()
    show_table(("check", "base", "change", "so", "criterion"), rows)
    show_evidence(evidence)
    say()
    output.say_notes(notes)
    verdict = paint("PROVED", "green", bold=True) if evidence else paint("NOT PROVED", "red", bold=True)
    summary = _summary([comparison.trend for comparison in comparisons], evidence)
    say(f"{verdict}  {paint(f'{story}: {summary}')}")


def _summary(trends: Sequence[Trend], evidence: Sequence[Evidence]) -> str:
    if Trend.PROVED in trends:
        return f"{trends.count(Trend.PROVED)} of {count(len(trends), 'check')} went from red to green"
    if evidence:
        return "the new tests notice when the code is spoiled"
    if Trend.UNPROVED in trends:
        return "no test that passes with the change fails without it"
    if Trend.RED in trends or Trend.BROKEN in trends:
        return "no check went from red to green, and not all of them pass with the change"
    if Trend.GREEN in trends:
        return "no check went from red to green, so the checks would have passed without the work"
    return "no check went from red to green, as only a reviewer or a person can decide them"


def _as_json(comparison: Comparison) -> dict[str, Any]:
    check = comparison.check
    return {
        "id": check.id,
        "line": check.line,
        "text": check.text,
        "before": comparison.before.outcome,
        "after": check.result,
        "proved": comparison.trend is Trend.PROVED,
        "before_log": comparison.before.log,
        "after_log": check.log,
    }
