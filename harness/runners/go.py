"""`go test`. Its outcomes are read from what it prints, plain or as JSON, which a shim makes verbose."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness.runners.outcomes import LONGEST_MESSAGE, Case, State, Suite, unnamed
from harness.runners.runner import Observation, Runner
from harness.runners.shims import with_shims
from harness.shell.programs import Words, program_of
from harness.shell.running import Shell

_PACKAGE_RESULT = r"(?m)^(ok|FAIL) *\t(\S+)(.*)\n?"
_TEST_RESULT = r"(?m)--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$"  # It may follow what a test printed.
_LOGGED_LINES = r"((?:(?: +(?!-| )|panic: ).*\n)*)"
_STATES = {"PASS": State.PASSED, "FAIL": State.FAILED, "SKIP": State.SKIPPED}


class Go(Runner):
    name = "go"
    named_by = r"\bgo\W+test"

    test_files = r"_test\.go$"
    test_folders = r"(?:^|/)testdata/"
    source_suffixes = (".go",)
    test_definition = r"\bfunc NAME\b"

    def runs_tests(self, words: Words) -> bool:
        only_compiles = "-c" in words
        return program_of(words) == "go" and "test" in words[1:3] and not only_compiles

    def empty_test_file(self, content: bytes) -> bytes:
        clause = re.search(rb"(?m)^package \w+", content)
        if clause:
            return clause[0]
        return b""

    def prepare(self, shell: Shell, folder: Path, lenient: bool) -> Shell:
        return with_shims(shell, "go", ["go"], folder)

    def read(self, observation: Observation) -> Iterable[Suite]:
        is_verbose = bool(observation.report)  # The shim keeps the whole of a verbose run there.
        text = observation.report or observation.output
        if text.startswith("{"):
            text = _plain_output(text)
        cases = []
        start = 0
        for result in re.finditer(_PACKAGE_RESULT, text):  # A package's line comes after those of its tests.
            cases += _package_cases(result, text[start : result.start()], is_verbose)
            start = result.end()
        if is_verbose or cases:
            return [Suite("go", tuple(cases))]
        return ()


def _package_cases(result: re.Match[str], output: str, is_verbose: bool) -> list[Case]:
    """Return a package's cases, with one for the package itself where they don't explain its result."""
    verdict, package, remark = result.groups()
    cases = _test_cases(output, package)
    if verdict == "FAIL":
        if not any(case.state is State.FAILED for case in cases):
            message = output[-LONGEST_MESSAGE:] or remark
            cases.append(Case(package, State.FAILED, message=message, is_group=True))
        return cases
    if cases:
        return cases
    if not is_verbose and "[no tests" not in remark:
        return [Case(unnamed("go"), State.PASSED)]
    if is_verbose and not re.search(r"(?m)PASS$", output):  # It exited before its tests.
        return [Case(package, State.SKIPPED, is_group=True)]
    return []


def _test_cases(output: str, package: str) -> list[Case]:
    """Return a case for each test and subtest, but not for a test whose subtests account for its result."""
    results = re.findall(_TEST_RESULT, output)
    accounted_for = set()
    for word, name in results:
        parent = name.rpartition("/")[0]
        accounted_for |= {(word, parent), ("PASS", parent)}
    cases = []
    for word, name in results:
        if (word, name) in accounted_for:
            continue
        test, is_subtest, _ = name.partition("/")
        case_id = f"{package}::{name}" if is_subtest else ""
        message = _logged_by(name, output) if word == "FAIL" else ""
        cases.append(Case(f"{package}::{test}", _STATES[word], case_id, message=message))
    return cases


def _logged_by(name: str, output: str) -> str:
    """Return what one test logged, or its panic."""
    heading = rf"(?m)^(?:=== \w+ +| *--- FAIL: ){re.escape(name)}(?: \(.*\))?\n"
    return "".join(re.findall(heading + _LOGGED_LINES, output))[:LONGEST_MESSAGE]


def _plain_output(events: str) -> str:
    """Return the text in the output of `go test -json`, one package after another."""
    by_package: dict[str, list[str]] = {}
    for line in events.split("\n"):
        with suppress(ValueError, KeyError, TypeError):
            event = json.loads(line)
            by_package.setdefault(event["Package"], []).append(event["Output"])
    return "".join(map("".join, by_package.values()))


RUNNER = Go()
