"""Read what `node --test` prints: TAP, or the spec reporter's tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness.checks.readers.summaries import counted
from harness.checks.suites import Case, State, Suite
from harness.files import read_if_present, relative_name

_TAP = r"(?m)^( *)(?:# Subtest: (.*)|(ok|not ok) \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?$((?:\n\1  .*)*))"
_SPEC = r"(?m)^( *)(?:▶ (.*?)(?<!ms\))$|([✔✖﹣⚠▶]) (.*?) \([\d.]+ms\)( # .*)?$())"


@dataclass(frozen=True)
class _Line:
    titles: tuple[str, ...]
    state: State
    block: str


def read(output: str, root: Path) -> Iterator[Suite]:
    totals = re.findall(r"(?m)^[#ℹ] (pass|skipped|todo) (\d+)$", output)
    is_tap = "TAP version" in output
    if not (totals or is_tap):
        return
    tree, _, failures = output.partition("✖ failing tests:")
    lines = list(_lines(_TAP if is_tap else _SPEC, tree))
    if not lines:
        passed = sum(int(number) for word, number in totals if word == "pass")
        yield counted("node", passed, sum(int(number) for _, number in totals) - passed, {})
        return
    cases = [_case(each, failures, root) for each in lines]
    kept = [each for each in cases if not _is_hollow(each, root)]
    yield Suite("node", tuple(kept), finished=bool(totals), doubt=len(kept) < len(cases))


def _lines(pattern: str, text: str) -> Iterator[_Line]:
    """A suite isn't a test, unless it fails or is skipped with none of its tests to show for that."""
    opened: dict[int, str] = {}
    inside: list[tuple[int, State]] = []
    for indent, opening, mark, title, directive, block in re.findall(pattern, text):
        depth = len(indent)
        opened = {at: name for at, name in opened.items() if at < depth}
        if not mark:
            opened[depth] = opening
            continue
        state = State.SKIPPED if directive else State.FAILED if mark in ("not ok", "✖") else State.PASSED
        states = {each for at, each in inside if at > depth}
        inside = [*(each for each in inside if each[0] <= depth), (depth, state)]
        is_suite = bool(states) or "type: 'suite'" in block
        if not is_suite or (state is not State.PASSED and state not in states):
            yield _Line((*opened.values(), title), state, block)


def _case(line: _Line, failures: str, root: Path) -> Case:
    name = " > ".join(line.titles)
    error = re.search(r"(?ms)^( *)error: (?:\|-\n)?(.*?)(?=^\1\S)", line.block)
    listed = re.search(rf"(?m)^✖ {re.escape(line.titles[-1])} .*\n((?:(?! +at )(?: .*)?\n)*)", failures)
    message = (error[2] if error else listed[1] if listed else "")[:2000]
    case = Case(name, line.state, message=message if line.state is State.FAILED else "")
    if re.search(r"\.[cm]?[jt]sx?$", name) and len(line.titles) == 1:  # A file that reported no test.
        file = relative_name(root / name, root)
        return replace(case, test=file, file=file, is_group=line.state is State.FAILED)
    return case


def _is_hollow(case: Case, root: Path) -> bool:
    """Node passes a file that exits 0. That is its way of testing only if it defines no tests."""
    if not case.file or case.state is not State.PASSED:
        return False
    text = (read_if_present(root / case.file) or b"").decode(errors="replace")
    return "node:test" in text or not re.search(r"\b(?:assert|throw|expect|exit)", text)
