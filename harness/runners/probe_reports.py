"""Read what a command's test runners reported: through their probes where they could, else in the output.

A probe appends lines of JSON to the file `$ENSO_PROBE_REPORT`. Each has a `suite`, which is an id for one run
of a runner, and the first of a suite names its `runner`. A line with a `state` is about a test, and any other
is about the suite.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from harness.files import read_if_present, relative_name
from harness.runners.outcomes import Case, State, Suite, is_unnamed
from harness.runners.runner import Observation, Runner
from harness.shell.reach import Reach
from harness.shell.running import Shell
from harness.text import printable

_Line = dict[str, Any]
_BEGUN, _AGAIN = "begun", "again"


def collect_suites(
    report: Path,
    runners: Sequence[Runner],
    output: str,
    reach: Reach,
    shell: Shell,
    from_junit: Sequence[Suite],
) -> tuple[Suite, ...]:
    """Return the suites of a command that has ended, masked. `runners` are those that it may have started."""
    suites = _read_probe_report(_take(report), shell.root)
    reported = {suite.runner for suite in suites}
    for runner in runners:
        own_report = _take(Path(f"{report}.{runner.name}"))
        if runner.name not in reported:
            suites += runner.read(Observation(output, own_report, reach, shell.root))
    if all(case.is_group or is_unnamed(case.test) for suite in suites for case in suite.cases) and from_junit:
        suites = [*(suite for suite in suites if any(case.is_group for case in suite.cases)), *from_junit]
    return tuple(_cleaned(suite, shell) for suite in suites)


def _take(report: Path) -> str:
    """Return a report's text and remove the file, which isn't masked."""
    data = read_if_present(report)
    if data is None:
        return ""
    report.unlink()
    return data.decode(errors="replace")


def _cleaned(suite: Suite, shell: Shell) -> Suite:
    """Return the suite with text that may be shown, and messages that are the same in a scratch copy."""
    cases = []
    for case in suite.cases:
        message = printable(case.message).replace(f"{shell.root}/", "").replace(str(shell.root), ".")
        message = shell.mask(message.strip())
        cases.append(replace(case, test=shell.mask(case.test), id=shell.mask(case.id), message=message))
    return replace(suite, cases=tuple(cases))


def _read_probe_report(text: str, root: Path) -> list[Suite]:
    by_suite: dict[str, list[_Line]] = {}
    for raw_line in text.split("\n"):
        with suppress(ValueError, KeyError, TypeError):  # A killed runner leaves half a line.
            line = json.loads(raw_line)
            by_suite.setdefault(line["suite"], []).append(line)

    @cache
    def from_root(path: str) -> str:
        if not path:
            return ""
        return relative_name(Path(path), root)

    return [_suite(lines, from_root) for lines in by_suite.values() if "runner" in lines[0]]


def _suite(lines: list[_Line], from_root: Callable[[str], str]) -> Suite:
    lines = _last_tries(lines)
    about: _Line = {}
    ended = set()
    for line in lines:
        if "state" not in line:
            about.update(line)
        elif line["state"] != _BEGUN:
            ended.add((line["file"], line.get("case")))
    cases = []
    for line in lines:
        if "state" in line and (line["state"] != _BEGUN or (line["file"], line["case"]) not in ended):
            cases.append(_case(line, from_root))
    support_files = []
    for path in (*about.get("plugins", ()), about.get("settings", "")):
        if path and "-packages/" not in path:
            support_files.append(from_root(path))
    return Suite(
        about["runner"],
        tuple(cases),
        finished=about.get("finished", False) and not about.get("broken_off"),
        exit_code=about.get("exit_code"),
        only_lists=about.get("only_lists", False),
        support_files=tuple(support_files),
        files_from_real_tree=tuple(about.get("files_from_real_tree", ())),
    )


def _last_tries(lines: list[_Line]) -> list[_Line]:
    """Drop what was said of a test before it was tried again."""
    kept, tried_again = [], set()
    for line in reversed(lines):
        test = (line.get("file"), line.get("case"))
        if line.get("state") == _AGAIN:
            tried_again.add(test)
        elif "state" not in line or test not in tried_again:
            kept.append(line)
    return kept[::-1]


def _case(line: _Line, from_root: Callable[[str], str]) -> Case:
    file, name = from_root(line["file"]), line.get("name", "")
    if line["state"] == _BEGUN:
        state, message = State.FAILED, "it began, and never ended"
    else:
        state, message = State(line["state"]), line.get("message", "")
    has_parameters = line.get("case", name) != name
    return Case(
        test="::".join(filter(None, [file, name])),
        state=state,
        id=f"{file}::{line['case']}" if has_parameters else "",
        file=file,
        message=message,
        is_group=not name,
        forged=line.get("forged", False),
        always_skipped=line.get("always_skipped", False),
        passed_unexpectedly=line.get("passed_unexpectedly", False),
        origin=from_root(line.get("origin", "")),
    )
