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

# A line's `state` is a `State`, or one of these.
_BEGUN = "begun"
_AGAIN = "again"
"""The test is about to be tried again."""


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
    if from_junit and not any(map(_names_a_test, suites)):
        suites = [*filter(_has_a_group, suites), *from_junit]
    return tuple(_cleaned(suite, shell) for suite in suites)


def _names_a_test(suite: Suite) -> bool:
    """Return whether a suite tells any test apart, and doesn't only have counts or whole files."""
    return any(not case.is_group and not is_unnamed(case.test) for case in suite.cases)


def _has_a_group(suite: Suite) -> bool:
    """Return whether a suite tells of a whole file, as of one that didn't compile, which no report does."""
    return any(case.is_group for case in suite.cases)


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
    """Return the suites in the lines that the probes wrote."""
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
    """Return the suite that these lines are about. `from_root` makes a path relative to the project root."""
    about: _Line = {}
    test_lines = []
    for line in lines:
        if "state" in line:
            test_lines.append(line)
        else:
            about.update(line)
    cases = [_case(line, from_root) for line in _outcome_lines(test_lines)]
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


def _outcome_lines(test_lines: list[_Line]) -> list[_Line]:
    """Return the lines about each test's last try. One that says it began is kept only if it never ended."""
    last_tries = []
    tried_again = set()
    for line in reversed(test_lines):
        if line["state"] == _AGAIN:
            tried_again.add(_test_of(line))
        elif _test_of(line) not in tried_again:
            last_tries.append(line)
    last_tries.reverse()
    ended = {_test_of(line) for line in last_tries if line["state"] != _BEGUN}
    return [line for line in last_tries if line["state"] != _BEGUN or _test_of(line) not in ended]


def _test_of(line: _Line) -> tuple[str | None, str | None]:
    """Return what tells the test of one line from others: its file, and its name with any parameters."""
    return line.get("file"), line.get("case")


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
