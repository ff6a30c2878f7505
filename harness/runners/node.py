"""`node --test`. Its outcomes are read from what it prints: TAP, or the spec reporter's tree."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from harness.files import read_if_present, relative_name
from harness.runners.javascript import JavaScriptRunner
from harness.runners.outcomes import LONGEST_MESSAGE, Case, State, Suite
from harness.runners.runner import Observation
from harness.runners.summaries import suite_from_counts
from harness.runners.wrappers import is_wrapped, unlabelled
from harness.shell.programs import Words, program_of

# A line that opens a suite or gives a result. The groups of both: the indent, the title of a suite that
# opens, a result's mark, its title, its SKIP or TODO directive, and the block of details under it.
_TAP_LINE = r"(?m)^( *)(?:# Subtest: (.*)|(ok|not ok) \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?$((?:\n\1  .*)*))"
_SPEC_LINE = r"(?m)^( *)(?:▶ (.*?)(?<!ms\))$|([✔✖﹣⚠▶]) (.*?) \([\d.]+ms\)( # .*)?$())"
_LIST_OF_FAILURES = r"(?ms)^✖ failing tests:.*?(?=^> |\Z)"  # npm opens the next package with `> `.
_TOTAL = r"(?m)^[#ℹ] (pass|skipped|todo) (\d+)$"
_TAP_ERROR = r"(?ms)^( *)error: (?:\|-\n)?(.*?)(?=^\1\S)"
_LINES_BEFORE_THE_STACK = r"((?:(?! +at )(?: .*)?\n)*)"
_SCRIPT_NAME = r"\.[cm]?[jt]sx?$"
_CHECKS_SOMETHING = rb"\b(?:assert|throw|expect|exit)"
_DEFINES_A_TEST = rb"\b(?:test|it|describe|suite)\s*[.(]"
_LONGEST_FILE_NAME = 250


class Node(JavaScriptRunner):
    name = "node"
    named_by = r"--test\b"

    support_files = r"(?:^|/)node\.config\.json$"

    preload = "node_preload.cjs"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) in ("node", "tsx") and "--test" in words

    def read(self, observation: Observation) -> Iterable[Suite]:
        output = observation.output
        if is_wrapped(observation.reach):
            output = unlabelled(output)
        elif not observation.reach.mentions(r"\b(?:node|tsx)\b"):
            return ()
        suite = _read_suite(output, observation.root)
        if suite is None:
            return ()
        # The preload writes to its report only when a test file ends itself.
        return [replace(suite, may_be_cut_short=bool(observation.report))]


def _read_suite(output: str, root: Path) -> Suite | None:
    """Return the tests that the output names, or else its counts, or None if it is no reporter's output."""
    totals = re.findall(_TOTAL, output)
    if "TAP version" in output:
        line_pattern = _TAP_LINE
    elif totals:
        line_pattern = _SPEC_LINE
    else:
        return None
    tree = re.sub(_LIST_OF_FAILURES, "", output)
    failures = "".join(re.findall(_LIST_OF_FAILURES, output))
    cases = []
    for titles, state, details in _results(line_pattern, tree):
        case = Case(" > ".join(titles), state)
        if state is State.FAILED:
            case = replace(case, message=_message(titles[-1], details, failures)[:LONGEST_MESSAGE])
        if len(titles) == 1:
            case = _as_file_if_it_is_one(case, root)
        cases.append(case)
    if cases:
        return Suite("node", tuple(cases), finished=bool(totals))
    passed = sum(int(number) for word, number in totals if word == "pass")
    skipped = sum(int(number) for word, number in totals if word != "pass")
    return suite_from_counts("node", passed, skipped, {})


def _results(line_pattern: str, text: str) -> Iterator[tuple[list[str], State, str]]:
    """Yield each test's titles from its outermost suite down, its state, and its block of details.

    A suite counts as a test only if it fails or is skipped with none of its tests to show for that.
    """
    open_suites: dict[int, str] = {}
    earlier: list[tuple[int, State]] = []
    for indent, opened, mark, title, directive, details in re.findall(line_pattern, text):
        depth = len(indent)
        open_suites = {level: name for level, name in open_suites.items() if level < depth}
        if not mark:
            open_suites[depth] = opened
            continue
        state = _state(mark, directive)
        # A suite's result follows those of its tests, which are indented further.
        states_inside = set()
        while earlier and earlier[-1][0] > depth:
            states_inside.add(earlier.pop()[1])
        earlier.append((depth, state))
        is_suite = bool(states_inside) or "type: 'suite'" in details
        if not is_suite or (state is not State.PASSED and state not in states_inside):
            yield [*open_suites.values(), title], state, details


def _state(mark: str, directive: str) -> State:
    if directive:
        return State.SKIPPED
    if mark in ("not ok", "✖"):
        return State.FAILED
    return State.PASSED


def _message(title: str, details: str, failures: str) -> str:
    """Return a failure's message, from TAP's details or from the spec reporter's closing list."""
    error = re.search(_TAP_ERROR, details)
    if error:
        return error[2]
    listed = re.search(rf"(?m)^✖ {re.escape(title)} .*\n{_LINES_BEFORE_THE_STACK}", failures)
    if listed:
        return listed[1]
    return ""


def _as_file_if_it_is_one(case: Case, root: Path) -> Case:
    """Return the case as that of a whole file, if a file of the project has its name.

    Node passes a file that reports no test and exits 0. That is a pass only if it tests in that way.
    """
    if not re.search(_SCRIPT_NAME, case.test) or len(case.test) >= _LONGEST_FILE_NAME:
        return case
    source = read_if_present(root / case.test)
    if source is None:
        return case
    file = relative_name(root / case.test, root)
    case = replace(case, test=file, file=file)
    if case.state is State.FAILED:
        return replace(case, is_group=True)
    if b"node:test" not in source and re.search(_CHECKS_SOMETHING, source):
        return case
    is_helper = not re.search(_DEFINES_A_TEST, source)
    return replace(case, state=State.SKIPPED, is_group=True, always_skipped=is_helper)


RUNNER = Node()
