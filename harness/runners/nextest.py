"""`cargo nextest`. Its outcomes are read from what it prints, which names no test that it skips.

Its test side is Cargo's, and so is the reading of a build that fails.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from harness.runners.cargo import START_OF_NEXTEST
from harness.runners.outcomes import LONGEST_MESSAGE, Case, State, Suite
from harness.runners.runner import Observation, Runner
from harness.runners.summaries import suite_from_counts, total_of
from harness.shell.programs import Words, program_of

# As in `  TRY 2 PASS [   0.003s] (1/2) calc::sum adds`. The groups: the status, the binary and the test.
_STATUS_LINE = r"(?m)^ +(?:TRY \d+ )?([A-Z][A-Z+ -]*?)(?: \d+/\d+)? \[[ >\d.s]+\] (?:\(.*?\) )?(\S+) +(\S+)$"
_SUMMARY = r"(?m)^ +Summary \[.*\] (.*)"
_PANIC = r"(?ms)^ *thread 'NAME'[^\n]* panicked at (.*?)(?=^ *(?:note: |stack back)|^$)"
_PASSED = ("PASS", "LEAK", "FLAKY", "TIMEOUT-PASS", "TMPASS", "SLOW + PASS")
_NO_OUTCOME = ("START", "SLOW", "TERMINATING", "TRMNTG", "RETRY", "DELAY", "SETUP", "SETUP PASS")


class Nextest(Runner):
    name = "nextest"
    named_by = r"\bnextest\b"

    support_files = r"(?:^|/)\.config/nextest\.toml$"

    def runs_tests(self, words: Words) -> bool:
        is_cargo = program_of(words) in ("cargo", "cargo-nextest")
        return is_cargo and "nextest" in words[1:3] and not {"run", "r"}.isdisjoint(words)

    def read(self, observation: Observation) -> Iterator[Suite]:
        for run in re.split(START_OF_NEXTEST, observation.output)[1:]:
            yield _suite(run)


def _suite(run: str) -> Suite:
    """Return one run's tests, or its counts if its settings hide the tests that pass."""
    summary = re.search(_SUMMARY, run)
    cases = _cases(run)
    if summary is None:
        return Suite("nextest", tuple(cases), finished=False)
    passed = total_of(r"(\d+) passed", summary[1])
    if sum(case.state is State.PASSED for case in cases) >= passed:
        return Suite("nextest", tuple(cases))
    failures = {case.test: case.message for case in cases if case.state is State.FAILED}
    return suite_from_counts("nextest", passed, total_of(r"(\d+) skipped", summary[1]), failures)


def _cases(run: str) -> list[Case]:
    """Return a case for each test. Of several tries, the last counts."""
    cases = {}
    for status, binary, name in re.findall(_STATUS_LINE, run):
        if status in _NO_OUTCOME:
            continue
        case = Case(f"{binary}::{name}", State.PASSED, file=_file_of(binary))
        if status == "SKIP":
            case = replace(case, state=State.SKIPPED, always_skipped=True)
        elif status not in _PASSED:
            panic = re.search(_PANIC.replace("NAME", re.escape(name)), run)
            message = panic[1][:LONGEST_MESSAGE] if panic else status
            case = replace(case, state=State.FAILED, message=message)
        cases[case.test] = case
    return list(cases.values())


def _file_of(binary: str) -> str:
    """Return the usual source of a test binary in its package. Its id is `PACKAGE[::[KIND/]NAME]`."""
    _, _, target = binary.partition("::")
    if not target:
        return "src/lib.rs"
    if "/" in target:
        return "src/main.rs"
    return f"tests/{target}.rs"


RUNNER = Nextest()
