"""Run one criterion's commands or assertions, and decide as much of it as the tool can."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

from harness.checks.conditions import InScope, assertion_failure, holds
from harness.checks.counts import IsNew, tests_in_words
from harness.checks.machine_faults import Unusable, machine_fault
from harness.checks.missing_programs import may_lack_a_program, missing_programs, prelude_for
from harness.config import Settings, on_disk
from harness.masking import Mask
from harness.results import CheckResult, Decider, Outcome
from harness.runners.outcomes import Before, State, Suite, in_state, tallies
from harness.runners.probing import Departures, Probe, Tested, stands_for_success
from harness.runners.symptoms import symptom_of
from harness.runners.wrappers import why_nothing_ran
from harness.shell.reach import reach_of
from harness.shell.running import CommandRun, Shell
from harness.story.conditions import counts_tests, reads_more_than_status
from harness.story.model import Criterion, Kind, Step
from harness.text import digest, excerpt, one_line, printable

_EXCERPT = 3000
_KEPT_FOR_JUDGING = 200_000

Execution = tuple[CommandRun, Path]
"""How a command ended, and its log."""


@dataclass(frozen=True)
class CheckRun:
    """A check's result, with what the inspectors need of its run."""

    result: CheckResult
    transcript: str = ""
    """What its commands printed and how they ended, masked: more of it than the result has."""
    transcript_by_stream: str = ""
    """The same with each stdout before its stderr, for comparing: how the two interleave is chance."""
    missing: tuple[str, ...] = ()
    """Programs that aren't on PATH, and without which it can't be decided."""
    suites: tuple[Suite, ...] = ()
    vouched: tuple[Suite, ...] = ()
    """The suites that its passing says have passed."""
    timed_out: bool = False


def undecided(criterion: Criterion, reason: str = "") -> CheckResult:
    """Return a criterion's result before anything has decided it."""
    return CheckResult(
        criterion.id or "",
        criterion.line,
        criterion.text,
        commands=criterion.commands,
        expectation=criterion.why if criterion.steps else "",
        reason=reason,
    )


class SharedRuns:
    """One story's use of the commands that other stories have run, for `gate --share`.

    Another story's output is no answer once this story's own commands have changed something.
    """

    def __init__(self, pool: dict[tuple[Path, str], Execution], has_tree_changed: Callable[[], bool]) -> None:
        self._pool = pool
        self._has_tree_changed = has_tree_changed
        self._lock = threading.Lock()
        self._has_run_since_last_look = False
        self._is_stale = False

    def run(self, root: Path, script: str, execute: Callable[[], Execution]) -> Execution:
        """Return another story's execution of a script, or else execute it and offer that to later ones."""
        key = (root, script)
        if key in self._pool and self._may_reuse():
            return self._pool[key]
        execution = execute()
        with self._lock:
            self._pool.setdefault(key, execution)
            self._has_run_since_last_look = True
        return execution

    def _may_reuse(self) -> bool:
        with self._lock:
            if self._has_run_since_last_look and not self._is_stale:
                self._is_stale = self._has_tree_changed()
                self._has_run_since_last_look = False
            return not self._is_stale


@dataclass(frozen=True)
class CheckRunner:
    """Runs criteria in one shell, with their logs in one folder."""

    shell: Shell
    settings: Settings
    logs: Path
    in_scope: InScope = lambda: None
    shared: SharedRuns | None = None
    departures: Departures = field(default_factory=Departures)
    may_write: Callable[[str], bool] = lambda path: True
    is_new: IsNew | None = None
    limit: float | None = None
    """Seconds that no command may exceed, whatever the settings allow."""
    memo: dict[str, Execution | None] | None = None
    """The latest execution of each script that is a key here."""
    recalls: bool = False
    """Whether to take an execution from `memo` rather than run the script again."""

    def run(self, criterion: Criterion) -> CheckRun:
        """Run a criterion's steps in order, until one fails or lacks a program."""
        if criterion.kind is Kind.ASSERTION:
            complaints = [assertion_failure(assertion, self.shell.root) for assertion in criterion.assertions]
            return CheckRun(_decided(undecided(criterion), "; ".join(filter(None, complaints))))

        run = CheckRun(undecided(criterion, "only a reviewer or a person can decide it"))
        own_log = self.logs / f"{re.sub(r'[^0-9A-Za-z.-]', '_', run.result.id)}.log"
        is_decidable = True
        for step in criterion.steps:
            ran, log = self._execute_or_reuse(step, own_log)
            run = _with_suites(_with_output(run, ran, log, self.shell.mask), step, ran)
            met = None if step.condition is None else holds(step.condition, ran, self.in_scope, self.is_new)
            unusable = self._unusable_programs(criterion, step, (ran, log), met)
            if unusable:
                result = replace(run.result, reason=unusable.reason)
                return replace(run, result=result, missing=unusable.programs)
            idle = met and self._why_nothing_ran(step, ran)
            if idle:
                return replace(run, result=_decided(run.result, f"nothing ran: {idle}"))
            if ran.exit.timed_out or met is False:
                result = _decided(run.result, self._failure(criterion, step, ran))
                return replace(run, result=result, timed_out=ran.exit.timed_out)
            if met is None:
                is_decidable = False

        if criterion.needs_judging:
            return run
        if not is_decidable:
            reason = "the tool can't decide it: the output is too large, or the scope can't be checked here"
            if any(step.condition and counts_tests(step.condition) for step in criterion.steps):
                reason = "the tool can't tell from the output whether that many tests passed"
            return replace(run, result=replace(run.result, reason=reason))
        return replace(run, result=_decided(run.result, ""))

    def symptom(self, run: CheckRun, digest_of: Callable[[str], str] = symptom_of) -> str:
        """Return a digest of how a check failed, which is the same in any copy of the project.

        `digest_of` decides which differences in its output are only noise.
        """
        if run.result.result is not Outcome.FAIL:
            return ""
        failed = in_state(State.FAILED, run.suites)
        failures = sorted(f"{case.test} {digest_of(case.message)}" for case in failed)
        how = "\n".join(failures) or digest_of(run.transcript_by_stream.replace(str(self.shell.root), ""))
        return digest(run.result.reason + how)

    def as_before(self, run: CheckRun) -> Before:
        """Return what is kept of a run that was made before the work."""
        return Before(run.result.result, self.symptom(run), tallies(run.suites))

    def timeout(self, step: Step) -> float:
        """Return a step's time limit: that of the longest pattern in `timeouts` that fits, or `timeout`."""
        patterns = [pattern for pattern in self.settings.timeouts if fnmatchcase(step.command, pattern)]
        seconds = self.settings.timeout
        if patterns:
            seconds = self.settings.timeouts[max(patterns, key=len)]
        return min(seconds, self.limit or seconds)

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self.shell, self.settings.integrity.junit)

    def _execute_or_reuse(self, step: Step, log: Path) -> Execution:
        memo = self.memo or {}
        execution = memo.get(step.script) if self.recalls else None
        if execution:
            return execution
        if self.shared is None:
            execution = self._execute(step, log)
        else:
            execution = self.shared.run(self.shell.root, step.script, partial(self._execute, step, log))
        if step.script in memo:
            memo[step.script] = execution
        return execution

    def _execute(self, step: Step, log: Path) -> Execution:
        known = self.settings.known_failures if stands_for_success(step) else ()
        departures = replace(self.departures, known=known)
        ran = self._probe.run(step, prelude_for(step, log, self.shell), log, self.timeout(step), departures)
        if self.shell.cancel.is_set():
            raise KeyboardInterrupt
        return ran, log

    def _unusable_programs(
        self, criterion: Criterion, step: Step, execution: Execution, met: bool | None
    ) -> Unusable | None:
        """Return the programs that a step needed and couldn't use, if there are any."""
        ran, log = execution
        missing = missing_programs(step, ran, log, self.shell, self.may_write)
        if missing and not (met and may_lack_a_program(criterion, step)):
            return Unusable(missing, f"`{missing[0]}` is not on PATH")
        if met:
            return None
        return machine_fault(step, ran, self.shell, self.may_write)

    def _why_nothing_ran(self, step: Step, ran: CommandRun) -> str | None:
        """Return what a wrapper said, if it succeeded only because it found nothing to run."""
        is_quietened = re.search(r">|\||--silent|\s-s\b", step.command) and not ran.shown.strip()
        if not isinstance(ran, Tested) or ran.suites or is_quietened or not stands_for_success(step):
            return None
        return why_nothing_ran(reach_of(step.command, on_disk(self.shell.root)), ran.shown)

    def _failure(self, criterion: Criterion, step: Step, ran: CommandRun) -> str:
        """Say what was expected of a step, and how it ended."""
        if ran.exit.timed_out:
            return f"it timed out after {self.timeout(step):g} s"
        which = f"`{one_line(step.command, 80)}`" if len(criterion.steps) > 1 else "it"
        failure = f"{criterion.why}, and {which} exited with {ran.exit.code}"
        if step.condition and counts_tests(step.condition):
            return failure + tests_in_words(ran, step.condition, self.is_new)
        if ran.exit.code == 0 and step.condition and reads_more_than_status(step.condition):
            failure += " but its output didn't fit"
            if not ran.shown.strip():
                failure += ", printing nothing"
        return failure


def _with_output(run: CheckRun, ran: CommandRun, log: Path, mask: Mask) -> CheckRun:
    printed = excerpt(ran.shown, _KEPT_FOR_JUDGING).rstrip()
    result = replace(
        run.result,
        exit_code=ran.exit.code,
        log=str(log),
        seconds=run.result.seconds + ran.exit.seconds,
        output=excerpt(f"{run.result.output}\n{printed}".strip("\n"), _EXCERPT),
    )
    by_stream = printed
    if ran.stdout.size and ran.stderr.size:
        streams = [excerpt(stream.text(), _KEPT_FOR_JUDGING) for stream in (ran.stdout, ran.stderr)]
        by_stream = mask(printable("".join(streams))).rstrip()
    ending = f"[exit code {ran.exit.code}]"
    return replace(
        run,
        result=result,
        transcript=f"{run.transcript}\n{printed}\n{ending}".strip("\n"),
        transcript_by_stream=f"{run.transcript_by_stream}\n{by_stream}\n{ending}".strip("\n"),
    )


def _with_suites(run: CheckRun, step: Step, ran: CommandRun) -> CheckRun:
    if not isinstance(ran, Tested):
        return run
    run = replace(run, suites=(*run.suites, *ran.suites))
    if ran.exit.code == 0 and stands_for_success(step):
        run = replace(run, vouched=(*run.vouched, *ran.suites))
    return run


def _decided(result: CheckResult, failure: str) -> CheckResult:
    outcome = Outcome.FAIL if failure else Outcome.PASS
    return replace(result, result=outcome, decided_by=Decider.TOOL, reason=failure)
