"""Run one command so that the test runners which it starts report each test, and gather their reports."""

import itertools
import json
import re
import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config import on_disk
from harness.runners import possible_runners
from harness.runners.outcomes import Suite
from harness.runners.recognition import unread_runner
from harness.runners.runner import Runner
from harness.runners.shims import PROBE, with_python_probe, with_python_shims
from harness.runners.wrappers import with_wrapper_variables
from harness.shell.programs import program_of
from harness.shell.reach import INSPECTING_PROGRAMS, Reach, reach_of
from harness.shell.running import CommandRun, Shell
from harness.story.conditions import SUCCEEDS, parts_of, reads_more_than_status
from harness.story.model import Step

if TYPE_CHECKING:
    from harness.runners.junit_files import ReportWatch

_LATE_OUTPUT_SECONDS = 2
"""A filter such as `exec > >(tee log)` prints after its script has ended. A server never ends."""

# Shell text that may go on to succeed after a failure: `!`, `if`, `|| ...`, `$?`, `| grep` or `x=$(...)`.
_INSPECTS_A_FAILURE = r'(?:^|[\s;(])(?:!|if)\s|\|\|(?!\s*(?:exit [1-9]|false))|\$\?|\|\s*e?grep|["=]\$\('
_PATH_OF_A_PYTHON_PROGRAM = r"[\w./-]+/py[\w.]+"

_serial = itertools.count()


@dataclass(frozen=True)
class Departures:
    """How a runner is to depart from its usual ways. Probes get these fields as JSON."""

    known: tuple[str, ...] = ()
    """Tests whose failures are expected."""
    lenient: bool = False
    """Run all that can be run, whatever fails or is missing."""
    only: tuple[str, ...] = ()
    """The tests or files that must run. A runner may leave the others out. With none, all must run."""


@dataclass(frozen=True)
class Tested(CommandRun):
    """How a command ended that may have started a test runner."""

    suites: tuple[Suite, ...]


def stands_for_success(step: Step) -> bool:
    """Return whether a step passes only if its tests do, unlike one that is negated or piped to grep."""
    demands = parts_of(step.condition or SUCCEEDS)
    return SUCCEEDS in demands and not step.masked and not re.search(_INSPECTS_A_FAILURE, step.command)


class Probe:
    """Runs the steps of checks in one shell."""

    def __init__(self, shell: Shell, junit_globs: Sequence[str] = ()) -> None:
        self._junit_globs = junit_globs
        self._shell = shell
        self._probed_shell = with_python_probe(shell)

    def run(self, step: Step, prelude: str, log: Path, timeout: float, departures: Departures) -> CommandRun:
        """Run `prelude` and then the step. The result is a `Tested` if it may have started a test runner."""
        reach = reach_of(step.command, on_disk(self._shell.root))
        runners = possible_runners(reach.text)
        report = Path(f"{log}.{next(_serial)}.tests")

        shell = self._probed_shell
        if "PYTHONPATH" in reach.text:
            # A command that sets it drops the probe, and one that gives it a default mustn't find it set.
            shell = with_python_shims(self._shell, log.parent)
        if runners:
            shell = with_wrapper_variables(shell, reach)
        for runner in runners:
            shell = runner.prepare(shell, log.parent, departures.lenient)

        script = prelude + self._exports(report, departures) + _probe_functions(step) + step.script
        linger = 0
        if step.condition is None or reads_more_than_status(step.condition):
            linger = _LATE_OUTPUT_SECONDS
        watch = self._report_watch(reach, runners)
        with watch or nullcontext():
            ran = shell.writing_to(log.parent).run(script, log, timeout, linger)
        from_junit = watch.suites() if watch else []
        if not (runners or from_junit or report.exists()):
            return ran
        from harness.runners.probe_reports import collect_suites

        suites = collect_suites(report, runners, ran.shown, reach, self._shell, from_junit)
        return Tested(**vars(ran), suites=suites)

    def _report_watch(self, reach: Reach, runners: Sequence[Runner]) -> "ReportWatch | None":
        """Return a watch for JUnit reports, if the step may run tests whose outcomes are only there."""
        is_only_looking = all(program_of(words) in INSPECTING_PROGRAMS for words in reach.commands)
        if is_only_looking:
            return None
        if not (self._junit_globs or any(runner.writes_junit for runner in runners) or unread_runner(reach)):
            return None
        from harness.runners.junit_files import ReportWatch

        return ReportWatch(self._shell.root, self._junit_globs)

    def _exports(self, report: Path, departures: Departures) -> str:
        """Return the shell text that tells the probes where to report, and how to depart."""
        told = json.dumps({"root": str(self._shell.root), **vars(departures)})
        return (
            f"export ENSO_PROBE_REPORT={shlex.quote(str(report))} ENSO_PROBE_DEPARTURES={shlex.quote(told)}; "
        )


def _probe_functions(step: Step) -> str:
    """Return shell functions that put the probe back on PYTHONPATH, where the step sets that.

    They are for the programs that are named by a path, which no shim on PATH can stand before.
    """
    if "PYTHONPATH" not in step.command:
        return ""
    assignment = f"PYTHONPATH={shlex.quote(str(PROBE))}${{PYTHONPATH:+:$PYTHONPATH}}"
    functions = {}
    for words in step.words:
        program = words[0]
        if re.fullmatch(_PATH_OF_A_PYTHON_PROGRAM, program):
            functions[program] = f'{program}() {{ {assignment} command {program} "$@"; }}; '
    return "".join(functions.values())
