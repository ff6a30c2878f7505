"""Take a person's answers to what is open on a story, and record them as one ruling."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness.baseline.base_commit import usual_base
from harness.baseline.change import Change
from harness.baseline.rulings import Rulings, is_fixable, is_waivable
from harness.baseline.since_commit import change_since
from harness.baseline.workspace import Workspace
from harness.checks.project import all_criteria
from harness.cli.asking import ask_line, ask_yes_or_no
from harness.cli.terminal import show_findings
from harness.config import load_settings
from harness.errors import InputError, Problem
from harness.files import relative_name
from harness.last_verified import last_verified
from harness.loop.state import state_of
from harness.masking import Mask
from harness.own_files import remember_ruling
from harness.results import Decider, Finding, FindingKind, Source, Tier
from harness.store import now
from harness.story.formats import format_of
from harness.story.model import Criterion
from harness.story.records import read_record
from harness.story.rulings import Ruling, Waiver, fingerprint
from harness.story.size_limit import require_fit
from harness.story_file import StoryFile
from harness.text import listing, printable


@dataclass(frozen=True)
class Answers:
    """What the person said, by flags or at the terminal."""

    text: str = ""
    passes: tuple[str, ...] = ()
    waivers: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    pass_all: bool = False
    fixes: tuple[str, ...] = ()


class OpenQuestions:
    """What is open on a story, and the means to rule on it."""

    def __init__(self, named: StoryFile, file: StoryFile) -> None:
        """`named` is the story as the person named it, and `file` is where its loop is."""
        self._named = named
        self._file = file
        self._record = read_record(file.story.document)
        self._pause = self._record if self._record and self._record.is_paused else None

    @cached_property
    def findings(self) -> Sequence[Finding]:
        """The findings that stand, with the ids that the person last saw: at the pause, or from `verify`."""
        if self._pause:
            return self._pause.findings
        file = self._file
        result = last_verified(file)
        if result is None:
            # pytest is slow to import, and seldom needed here.
            from harness.evaluation.verifier import Options
            from harness.evaluation.verify import verify_paths

            result = verify_paths([file.path], file.home, file.write, Options())[0]
        if result.errors:
            raise InputError(*result.errors)
        return result.findings

    @cached_property
    def _criteria(self) -> dict[str, Criterion]:
        """The story's checks, its requirements and the project's checks, by id."""
        return all_criteria(self._file.story, load_settings(self._file.read).checks)

    def can_pass(self, finding: Finding) -> bool:
        """Return whether `--pass` settles a finding: it is about a criterion that the tool didn't decide."""
        criterion = self._criteria.get(finding.criterion or "")
        if finding.kind is FindingKind.FAILED_CHALLENGE:
            return False
        if criterion is None or finding.source not in (Source.CHECK, Source.REQUIREMENT, Source.EVIDENCE):
            return False
        return criterion.needs_judging or finding.tier is Tier.SUBJECTIVE

    @property
    def is_paused(self) -> bool:
        return self._pause is not None

    def next_command(self) -> str:
        """Return the command that acts on a ruling: the one that the pause suggested, if there was one."""
        story = self._named.typed
        state = state_of(self._file)
        if state and state.result:
            for suggested in state.result.next_commands:
                if suggested.startswith(f"enso run {story} "):
                    return suggested
        command = f"enso run {story}" if self._record else f"enso verify {story}"
        if self._file.path != self._named.path:
            command += " --worktrees"
        return command

    def record(self, answers: Answers) -> Ruling:
        """Write the answers into the story as one ruling, tied to the files as they stand."""
        file = self._file
        criteria = self._criteria_to_pass(answers)
        ruling = Ruling(
            Mask.of(os.environ)(printable(answers.text).strip()),
            waivers=tuple(map(self._waiver, dict.fromkeys(answers.waivers))),
            allowed=tuple(map(self._allowed_path, answers.allowed)),
            time=now(),
        )
        with self._change() as change:
            rulings = Rulings(file.story, file.scope, change)
            passes = [rulings.new_pass(name, fingerprint(criteria[name]), Decider.HUMAN) for name in criteria]
            fixes = [rulings.new_fix(self._finding_to_fix(name)) for name in dict.fromkeys(answers.fixes)]
            ruling = replace(ruling, passes=tuple(passes), stamps=rulings.stamps(ruling), fixes=tuple(fixes))
        if not ruling.in_words():
            raise self._refusal(
                "the ruling is empty; give its text, `--pass`, `--waive`, `--fix` or `--allow`"
            )
        file.save(require_fit(format_of(file.story).with_ruling(file.story.document, ruling)))
        remember_ruling(file.path, ruling.as_markdown())
        return ruling

    def _criteria_to_pass(self, answers: Answers) -> dict[str, Criterion]:
        """Return the criteria that `--pass-all` and `--pass` settle, by id."""
        names = []
        if answers.pass_all:
            names = self._judgements()
            if not names:
                raise self._refusal("no criterion is a judgement, so `--pass-all` has nothing to pass")
        names += map(self._passable_id, answers.passes)
        return {name: self._criteria[name] for name in names}

    def _passable_id(self, typed: str) -> str:
        """Return a criterion's id as the story spells it, or raise if a person can't pass that criterion."""
        for name, criterion in self._criteria.items():
            if name.casefold() != typed.casefold():
                continue
            if criterion.needs_judging or self._has_passable_finding(name):
                return name
            advice = "mend the work, or amend the check"
            raise self._refusal(
                f"{name} is decided by the tool, so it can't be passed; {advice}", criterion.line
            )
        raise self._refusal(f"there is no criterion {typed}; the story has {listing(self._criteria, 20)}")

    def _judgements(self) -> list[str]:
        """Return the ids of the judged checks and of all else that a person was asked to decide.

        If there are none, return the ids of the requirements that are in prose.
        """
        story = self._file.story
        prose = [requirement.id for requirement in story.requirements if requirement.criterion.needs_judging]
        names = [name for name, check in story.checks.items() if check.needs_judging]
        if not format_of(story).is_native:
            names += prose
        result = self._pause or last_verified(self._file)
        for finding in result.findings if result else ():
            if finding.source is not Source.EVIDENCE and self.can_pass(finding):
                names.append(finding.criterion or "")
        return names or prose

    def _has_passable_finding(self, name: str) -> bool:
        return any(finding.criterion == name and self.can_pass(finding) for finding in self.findings)

    def _finding(self, name: str) -> Finding:
        """Return the finding that is named by its id, or by its criterion's."""
        found = [finding for finding in self.findings if finding.id.casefold() == name.casefold()]
        found += [finding for finding in self.findings if finding.criterion == name]
        if not found:
            known = listing((finding.id for finding in self.findings), 20) or "none"
            raise self._refusal(f"there is no finding {name}; those that stand are: {known}")
        return found[0]

    def _finding_to_fix(self, name: str) -> Finding:
        """Return the finding that `--fix` names, or raise if it can't be sent to the generator."""
        finding = self._finding(name)
        if finding.tier is Tier.OBJECTIVE:
            raise self._refusal(f"{name} is OBJECTIVE, so it goes to the generator as it is")
        if not is_fixable(finding):
            raise self._refusal(
                f"{name} is nothing that the generator can fix; answer it in words, or waive it"
            )
        return finding

    def _waiver(self, name: str) -> Waiver:
        """Return a waiver for the finding that `--waive` names, or raise if it can't be waived."""
        finding = self._finding(name)
        if not is_waivable(finding):
            advice = "mend the work, or amend the contract"
            if self.can_pass(finding):
                advice = f"use `--pass {finding.criterion}`"
            raise self._refusal(f"{name} is about a check, and a check can't be waived; {advice}")
        return Waiver(finding.key, finding.message, finding.file)

    def _allowed_path(self, path: str) -> str:
        """Return the path that `--allow` names, relative to the project root.

        It is taken to start at the root, unless it exists only in the working folder.
        """
        if not path.strip():
            raise self._refusal("`--allow` needs a path")
        root = start = self._named.root
        if os.path.lexists(path) and not os.path.lexists(root / path):
            start = Path.cwd()
        return relative_name(start / path, root)

    @contextmanager
    def _change(self) -> Iterator[Change]:
        """Yield the change since the usual base, without the files that the loop's checks made."""
        file, repository = self._file, self._file.repository
        with (
            tempfile.TemporaryDirectory() as folder,
            Workspace.open(file.root, repository, Path(folder)) as workspace,
        ):
            change = Change(workspace, stories=file.names)
            if repository:
                change = change_since(usual_base(repository), workspace, file.names)
            state = state_of(file)
            if state:
                change = replace(change, ledger=change.ledger.with_outputs(state.ledger.outputs))
            yield change

    def _refusal(self, message: str, line: int | None = None) -> InputError:
        return InputError(Problem(message, self._named.story.name, line))


def ask_for_answers(questions: OpenQuestions) -> Answers:
    """Ask yes or no for each finding that a ruling can settle, and then for any instruction."""
    passes, waivers, allowed, fixes = [], [], [], []
    for finding in questions.findings:
        show_findings([finding])
        stray = finding.file if finding.kind in (FindingKind.STRAY_WRITE, FindingKind.SCOPE_REQUEST) else None
        if questions.can_pass(finding) and finding.kind is not FindingKind.NO_EVIDENCE:
            if ask_yes_or_no(f"Does {finding.criterion} hold?"):
                passes.append(finding.criterion or "")
        elif stray and ask_yes_or_no(f"Allow the change to {stray}?"):
            allowed.append(stray)
        elif not stray and is_waivable(finding) and ask_yes_or_no(f"Waive {finding.id}?"):
            waivers.append(finding.id)
        elif is_fixable(finding) and ask_yes_or_no(f"Have the generator fix {finding.id}?"):
            fixes.append(finding.id)
    text = ask_line("\nAn instruction for the generator (Enter for none): ")
    return Answers(text, tuple(passes), tuple(waivers), tuple(allowed), fixes=tuple(fixes))
