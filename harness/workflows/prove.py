"""`prove`: do a story's checks depend on the change? They run in scratch copies, never in the project."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path

from harness.checks.reach import reach_of
from harness.checks.runner import CheckRun, Runner, undecided
from harness.config import on_disk
from harness.contract.readiness import gaps_for_verify
from harness.environment.services import running
from harness.errors import CouldNotRun, InputError
from harness.evaluation.ground import Ground
from harness.evaluation.options import Options
from harness.evaluation.project import open_site
from harness.immutable import immutable
from harness.integrity.changes import Changes, Overlay
from harness.integrity.replay import Replay
from harness.integrity.scratch import Unsound
from harness.integrity.sessions import session_finding
from harness.integrity.side import Side
from harness.progress import CheckFinished, CheckStarted, Stage
from harness.results import CheckResult, Outcome
from harness.stories.model import Criterion


class Shift(StrEnum):
    """How a check went from the base to the change."""

    PROVED = "red to green"
    GREEN = "green without the work"
    RED = "still red"
    BROKEN = "green to red"
    UNKNOWN = "not decided"


_SHIFTS = {
    (Outcome.FAIL, Outcome.PASS): Shift.PROVED,
    (Outcome.PASS, Outcome.PASS): Shift.GREEN,
    (Outcome.FAIL, Outcome.FAIL): Shift.RED,
    (Outcome.PASS, Outcome.FAIL): Shift.BROKEN,
}


@immutable
class Attempt:
    outcome: Outcome
    run: CheckRun
    is_unsound: bool = False


@immutable
class Pair:
    before: Attempt
    after: Attempt

    @property
    def check(self) -> CheckResult:
        return self.after.run.result

    @property
    def shift(self) -> Shift:
        return _SHIFTS.get((self.before.outcome, self.after.outcome), Shift.UNKNOWN)


@immutable
class Proof:
    story: str
    base: str | None
    rows: tuple[Pair, ...]
    notes: tuple[str, ...]

    @property
    def holds(self) -> bool:
        return any(row.shift is Shift.PROVED for row in self.rows)


def prove(path: Path, root: Path | None, options: Options) -> Proof:
    site = open_site(path, root)
    if gaps := gaps_for_verify(site.story):
        raise InputError(*gaps)
    if site.repository is None:
        raise InputError(
            f"`prove` needs a base commit, and {site.root} is in no git repository; run `git init`"
        )
    criteria = list(site.story.checks.values())
    with ExitStack() as stack:
        ground = Ground([site], site.names, options, stack)
        ground.set_up()
        options.progress(Stage(f"{site.story.name} with the change"))
        after = _attempts(ground, criteria, {}, "after")
        if lacking := [each.run.result for each in after if each.run.missing]:
            raise CouldNotRun(
                *(f"{c.id} can't run, as {c.reason}; install it, or mend the check" for c in lacking)
            )
        options.progress(Stage("On the base, with the change's tests"))
        before = _attempts(ground, criteria, _without_the_work(ground, criteria, after), "before")
    rows = tuple(map(Pair, before, after))
    proof = Proof(site.label, ground.base, rows, (*ground.notes(), *_unsound(rows)))
    if not proof.holds and (reasons := list(_unsound(rows))):
        raise CouldNotRun(*reasons)
    return ground.bench.checks.mask.over(proof)


def _without_the_work(ground: Ground, criteria: Sequence[Criterion], after: Sequence[Attempt]) -> Overlay:
    changes = Changes(ground.work, ground.work.everything.files)
    reach = reach_of("\n".join(command for each in criteria for command in each.commands), changes.new)
    suites = [suite for each in after for suite in each.run.suites]
    return Side(changes, ground.terms.settings.integrity.tests, suites, reach).without_the_work()


def _attempts(ground: Ground, criteria: Sequence[Criterion], overlay: Overlay, name: str) -> list[Attempt]:
    """In a copy of their own, so that nothing which one side's checks write helps the other's."""
    settings, bench = ground.terms.settings, ground.bench
    with Replay(ground.work, Runner(bench.checks, settings, ground.logs), name) as replay:
        try:
            replay.lay(overlay)
        except Unsound as reason:
            raise CouldNotRun(f"the checks can't be run in a copy: {reason}") from None
        down = replay.enter_context(running(settings.services, replay.copy.shell, ground.logs / name))
        if down and not overlay:
            raise down[0].as_error()
        attempts = []
        for criterion in criteria:
            bench.progress(CheckStarted(bench.checks.mask.over(undecided(criterion))))
            attempts.append(_attempt(replay, criterion))
            bench.progress(CheckFinished(bench.checks.mask.over(attempts[-1].run.result)))
        return attempts


def _attempt(replay: Replay, criterion: Criterion) -> Attempt:
    """A check whose program is missing is red, and so is one that is green with no test passed."""
    try:
        run = replay.run(criterion)
    except Unsound as reason:
        return Attempt(Outcome.NOT_RUN, CheckRun(undecided(criterion, str(reason))), is_unsound=True)
    reach = reach_of("\n".join(criterion.commands), on_disk(replay.copy.root))
    is_hollow = run.result.result is Outcome.PASS and session_finding(criterion, run, reach, is_rewired=False)
    return Attempt(Outcome.FAIL if run.missing or is_hollow else run.result.result, run)


def _unsound(rows: Sequence[Pair]) -> Iterator[str]:
    for row in rows:
        if attempt := next((each for each in (row.before, row.after) if each.is_unsound), None):
            yield f"{row.check.id} can't be tried in a copy: {attempt.run.result.reason}"
