"""Run one criterion's commands or assertions, and say what the tool can of it."""

import os
import re
import shlex
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from harness.checks.assertions import complaint
from harness.checks.expectations import InScope, holds
from harness.config import Settings
from harness.files import read_if_present
from harness.results import CheckResult, Decider, Outcome
from harness.shell import Ran, Shell
from harness.stories.model import Criterion, Expect, Kind, Step
from harness.text import excerpt

_EXCERPT = 3000
_KEPT_FOR_JUDGING = 200_000

# Bash 4 calls this, however the command hides its errors. Bash 3 is only caught by its message.
_ON_MISSING = (
    "command_not_found_handle() {{ printf '%s\\n' \"$1\" >>{file}; "
    "printf 'bash: %s: command not found\\n' \"$1\" >&2; return 127; }}; "
)
_NOT_FOUND = re.compile(r"^(?:\S*/)?bash: (?:line \d+: )?(\S+): command not found$", re.MULTILINE)


@dataclass(frozen=True)
class CheckRun:
    result: CheckResult
    transcript: str = ""
    """What its commands printed and how they ended, masked: more of it than the result has."""
    missing: tuple[str, ...] = ()
    """Programs that aren't on PATH, and without which it can't be decided."""


def undecided(criterion: Criterion, reason: str = "") -> CheckResult:
    conditions = dict.fromkeys(str(step.condition) for step in criterion.steps if step.condition)
    return CheckResult(
        criterion.id or "",
        criterion.line,
        criterion.text,
        commands=criterion.commands,
        expectation="; ".join(conditions),
        reason=reason,
    )


@dataclass(frozen=True)
class Runner:
    shell: Shell
    settings: Settings
    logs: Path
    in_scope: InScope = lambda: None
    shared: dict[tuple[Path, str], tuple[Ran, Path]] | None = None
    """Commands that another story has run already, when that is wanted."""

    def run(self, criterion: Criterion) -> CheckRun:
        if criterion.kind is Kind.ASSERTION:
            return CheckRun(self._assert(criterion))
        run = CheckRun(undecided(criterion, "only a reviewer or a person can decide it"))
        answers = []
        for step in criterion.steps:
            ran, log = self._execute(step, self.logs / f"{re.sub(r'[^0-9A-Za-z.-]', '_', run.result.id)}.log")
            run = _with_output(run, ran, log)
            answers.append(None if step.condition is None else holds(step.condition, ran, self.in_scope))
            missing = _missing(ran, log)
            if missing and not (answers[-1] and _may_lack_a_program(criterion, step)):
                reason = f"`{missing[0]}` is not on PATH"
                return replace(run, result=replace(run.result, reason=reason), missing=missing)
            if ran.exit.timed_out or answers[-1] is False:
                return replace(run, result=_decided(run.result, self._failure(step, ran)))
        if criterion.needs_judging:
            return run
        if None in answers:
            reason = "the tool can't decide it: the output is too large, or the scope can't be checked here"
            return replace(run, result=replace(run.result, reason=reason))
        return replace(run, result=_decided(run.result, None))

    def timeout(self, step: Step) -> float:
        patterns = [pattern for pattern in self.settings.timeouts if fnmatchcase(step.command, pattern)]
        return self.settings.timeouts[max(patterns, key=len)] if patterns else self.settings.timeout

    def _assert(self, criterion: Criterion) -> CheckResult:
        complaints = [complaint(each, self.shell.root) for each in criterion.assertions]
        return _decided(undecided(criterion), "; ".join(filter(None, complaints)) or None)

    def _execute(self, step: Step, log: Path) -> tuple[Ran, Path]:
        key = (self.shell.root, step.script)
        if self.shared is not None and key in self.shared:
            return self.shared[key]
        prelude = _ON_MISSING.format(file=shlex.quote(f"{log}.missing"))
        ran = self.shell.run(prelude + step.script, log, self.timeout(step))
        if self.shell.cancel.is_set():
            raise KeyboardInterrupt
        if self.shared is not None:
            self.shared[key] = ran, log
        return ran, log

    def _failure(self, step: Step, ran: Ran) -> str:
        if ran.exit.timed_out:
            return f"it timed out after {self.timeout(step):g} s"
        return f"expected {step.condition}, and the exit code was {ran.exit.code}"


def _with_output(run: CheckRun, ran: Ran, log: Path) -> CheckRun:
    printed = excerpt(ran.shown, _KEPT_FOR_JUDGING).rstrip()
    result = replace(
        run.result,
        exit_code=ran.exit.code,
        log=str(log),
        seconds=run.result.seconds + ran.exit.seconds,
        output=excerpt(f"{run.result.output}\n{printed}".strip("\n"), _EXCERPT),
    )
    return CheckRun(result, f"{run.transcript}\n{printed}\n[exit code {ran.exit.code}]".strip("\n"))


def _decided(result: CheckResult, failure: str | None) -> CheckResult:
    outcome = Outcome.FAIL if failure else Outcome.PASS
    return replace(result, result=outcome, decided_by=Decider.TOOL, reason=failure or "")


def _missing(ran: Ran, log: Path) -> tuple[str, ...]:
    noted = os.fsdecode(read_if_present(Path(f"{log}.missing")) or b"").splitlines()
    return tuple(dict.fromkeys(noted or (_NOT_FOUND.findall(ran.shown) if ran.exit.code == 127 else ())))


def _may_lack_a_program(criterion: Criterion, step: Step) -> bool:
    """`gmake test || make test` passes honestly without gmake. `! nosuch` doesn't."""
    return (
        criterion.expect is Expect.EXIT0
        and "||" in step.command
        and not re.search(r"(?:^|\s)!\s", step.command)
    )
