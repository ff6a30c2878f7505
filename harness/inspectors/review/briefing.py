"""What the reviewer is told: the contract, the checks, what was found so far, and the change in parts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from harness.baseline.change import Author
from harness.baseline.workspace import Diff
from harness.data_files import read_table
from harness.globs import matches_any
from harness.inspectors.context import Context
from harness.inspectors.integrity.inspector import clearable_tests
from harness.inspectors.review.challenges import CHALLENGE_SECONDS, MOST_CHALLENGES
from harness.results import Decider, Finding, Outcome
from harness.story.contract import contract_text, is_reworded
from harness.text import excerpt

_PART_CHARACTERS = 100_000
_MOST_PARTS = 20
_OUTPUT_TO_JUDGE = 20_000
_OTHER_OUTPUT = 1500
_LONGEST_NOTES = 8000
_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_BINARY = re.compile(r"^Binary files .* differ$", re.MULTILINE)
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")
_WHO = {Decider.TOOL: "the tool", Decider.REVIEWER: "an earlier review", Decider.HUMAN: "a person"}


@dataclass
class Part:
    """As much of the change as fits one review."""

    patch: str = ""
    numbered: str = ""
    """The same, with the new files' line numbers in its margin."""


class Briefing:
    """The inputs of a review's prompts, and the names by which its reply refers to things."""

    def __init__(self, context: Context, shortcuts: Mapping[str, Finding]) -> None:
        """`shortcuts` are those that the reviewer may uphold or clear, by the ids that it is given."""
        self._context = context
        self.shortcuts = shortcuts
        self.contract = context.story
        if context.baseline.contract and is_reworded(context.baseline.contract, context.story):
            self.contract = context.baseline.contract
        self.tests = {f"T{number}": test for number, test in enumerate(clearable_tests(context), 1)}
        self.to_judge = [
            name for name in (*context.story.checks, *context.requirements) if context.awaits_review(name)
        ]
        self.diff = _work_and_outputs(context)

        self.parts = [Part()]
        self.unseen_source: list[str] = []
        self.unseen_data: list[str] = []
        self._split()

    def inputs(self, part: int) -> dict[str, Any]:
        """Return the inputs of the prompt for one part, from 1. Agents also get them as `ENSO_REQUEST`."""
        context, contract = self._context, self.contract
        checks = [self._check(name) for name in (*context.story.checks, *context.project_checks)]
        requirements = [self._check(name) for name in context.requirements]
        return {
            "story": context.file.for_agents,
            "contract": contract_text(contract),
            "acceptance_criteria": [requirement.text for requirement in contract.requirements],
            "scope": asdict(context.scope),
            "checks": checks,
            "requirements": requirements,
            "criteria": [row for row in (*checks, *requirements) if row["to_judge"]],
            "evidence": [
                asdict(piece) for piece in context.evidence if piece.id not in context.held_out_checks
            ],
            "shortcuts": [_described(replace(finding, id=id)) for id, finding in self.shortcuts.items()],
            "earlier_findings": [_described(finding) for finding in self._earlier_findings()],
            "tests": context.project.mask.over(list(self._old_tests())),
            "files": self.diff.paths,
            "notes": excerpt(context.background.generator_notes, _LONGEST_NOTES),
            "conventions": [
                {"doc": doc.path, "text": doc.text, "identity": doc.is_identity} for doc in context.docs
            ],
            "rulings": context.rulings.in_words(),
            "most_challenges": MOST_CHALLENGES,
            "challenge_seconds": CHALLENGE_SECONDS,
            "parts": len(self.parts),
            "part": part,
            "diff": self.parts[part - 1].patch,
            "numbered_diff": self.parts[part - 1].numbered,
            "unseen": [*self.unseen_source, *self.unseen_data],
            "follow_up": None,
        }

    def _check(self, name: str) -> dict[str, Any]:
        context = self._context
        run, result, to_judge = context.checks.run(name), context.check_result(name), name in self.to_judge
        standing = f"undecided, as {result.reason}"
        if result.decided_by:
            standing = f"{result.result}, decided by {_WHO[result.decided_by]}"
        before = context.work.baseline.before(context.criteria[name])
        outcome_before = context.on_old_code.get(name) or (before.outcome if before else Outcome.NOT_RUN)
        return {
            "id": name,
            "text": result.text,
            "result": result.result,
            "standing": standing,
            "baseline": None if outcome_before is Outcome.NOT_RUN else outcome_before,
            "to_judge": to_judge,
            "output": excerpt(run.transcript, _OUTPUT_TO_JUDGE if to_judge else _OTHER_OUTPUT),
        }

    def _earlier_findings(self) -> list[Finding]:
        findings = []
        for objection in self._context.background.objections:
            finding = objection.finding
            if finding.id and not (objection.challenge or self._context.rulings.waives(finding)):
                findings.append(finding)
        return findings

    def _old_tests(self) -> Iterator[dict[str, str]]:
        for id, test in self.tests.items():
            texts = {"test": test.test, "fate": test.fault, "failure": test.message}
            yield {"id": id, **texts, "old": test.old, "new": test.new}

    def _split(self) -> None:
        """Cut the diff into parts that each fit a review, with source first, and note what is left out."""
        patches: dict[str, str] = {}
        for patch in filter(None, _FILE_START.split(self.diff.as_text())):
            header, _, _ = patch.partition("\n")
            name = self.diff.workspace.from_root(re.split(r' "?b/', header)[-1].rstrip('"'))
            patches[name] = patches.get(name, "") + patch
        data = {name for name in patches if self._is_data(name) or _BINARY.search(patches[name])}
        for name in sorted(patches, key=data.__contains__):
            for piece, numbered in _pieces(patches[name]):
                so_far = self.parts[-1].patch
                if so_far and len(so_far) + len(piece) > _PART_CHARACTERS:
                    self.parts.append(Part())
                self.parts[-1].patch += piece
                self.parts[-1].numbered += numbered
            if name in data and (len(self.parts) > _MOST_PARTS or _BINARY.search(patches[name])):
                self.unseen_data.append(name)
            elif len(self.parts) > _MOST_PARTS:
                self.unseen_source.append(name)
        del self.parts[_MOST_PARTS:]

    def _is_data(self, path: str) -> bool:
        is_output = self._context.after_checks.author(path) is Author.CHECK
        return is_output or matches_any(path, read_table(__file__, "data_files.toml")["patterns"])


def _work_and_outputs(context: Context) -> Diff:
    """Return the work as the checks left it, with the new files that they wrote.

    Git-ignored ones aren't shown.
    """
    diff = context.work.change.to_review(context.scope)
    files = {file.path: file for file in diff.files}
    after = context.after_checks
    for file in after.diff.files:
        if file.path in files:
            files[file.path] = replace(files[file.path], after=file.after)
        elif after.author(file.path) is Author.CHECK and file.path not in context.held_out_files:
            files[file.path] = file
    shown = [file for file in files.values() if not file.ignored and file.before != file.after]
    return replace(diff, files=tuple(shown)).only(lambda file: file.path not in context.may_be_a_persons)


def _described(finding: Finding) -> dict[str, str]:
    return {"id": finding.id, "place": finding.place, "message": finding.message, "detail": finding.detail}


def _pieces(patch: str) -> Iterator[tuple[str, str]]:
    """Cut one file's patch, between lines where it can be. Yield each piece plain, and with line numbers."""
    header, _, _ = patch.partition("\n")
    plain: list[str] = []
    numbered: list[str] = []
    size = 0
    for margin, line in _with_margins(patch):
        for start in range(0, len(line), _PART_CHARACTERS // 2):
            text = line[start : start + _PART_CHARACTERS // 2]
            if size + len(text) > _PART_CHARACTERS:
                yield "".join(plain), "".join(numbered)
                opening = f"{header}\n[continued]\n"
                plain, numbered, size = [opening], [opening], len(opening)
            plain.append(text)
            numbered.append(text if start else margin + text)
            size += len(text)
    yield "".join(plain), "".join(numbered)


def _with_margins(patch: str) -> Iterator[tuple[str, str]]:
    """Yield each line of a patch, with a margin that has its number in the new file if it is in that."""
    number = None
    for line in re.findall(r"[^\n]*\n|[^\n]+", patch):
        hunk = _HUNK.match(line)
        if hunk:
            number = int(hunk[1])
        if hunk or number is None:
            yield "", line
        elif line.startswith(("+", " ")):
            yield f"{number:5} ", line
            number += 1
        else:
            yield " " * 6, line
