"""`rule`: record a person's ruling in a story. It is recorded whole, or refused with the story untouched."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from harness.contract.rulings import Rulings, is_waivable
from harness.errors import InputError, Problem
from harness.evaluation.ground import work_since
from harness.evaluation.options import Options
from harness.evaluation.project import Site
from harness.files import relative_name, require_writable
from harness.immutable import immutable
from harness.journal import now
from harness.loops.story.books import book_for, fitting
from harness.loops.story.state import journal_of
from harness.masking import Mask
from harness.results import Decider, Finding, Source, Tier
from harness.stories.model import Criterion
from harness.stories.records import read_record
from harness.stories.rulings import Ruling, Waiver
from harness.text import listing, printable
from harness.workflows.locate import locate_to_write
from harness.workflows.person import require_person
from harness.workflows.verify import last_verified, verify
from harness.workspace.work import Work
from harness.workspace.workspace import Workspace


@immutable
class Answers:
    text: str = ""
    passes: tuple[str, ...] = ()
    waivers: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    pass_all: bool = False


class Docket:
    """What is open on a story, and the means to rule on it."""

    def __init__(self, given: Site, site: Site) -> None:
        self._given, self._site = given, site
        self._record = read_record(site.story.document)

    @classmethod
    @contextmanager
    def open(cls, path: Path, root: Path | None, write: Sequence[str]) -> Iterator["Docket"]:
        require_person("rule")
        given, site = locate_to_write(path, root, write)
        require_writable(site.path, site.story.name)
        with site.lock():
            yield cls(given, site.reread())

    @cached_property
    def findings(self) -> Sequence[Finding]:
        """With the ids that the person last saw: the pause's, else `verify`'s."""
        if self._record and self._record.is_paused:
            return self._record.findings
        site = self._site
        result = last_verified(site) or verify([site.path], site.home, site.write, Options())[0]
        if result.errors:
            raise InputError(*result.errors)
        return result.findings

    @property
    def next_command(self) -> str:
        _, state = journal_of(self._site, self._record)
        suggested = state.result.next_commands if state and state.result else ()
        flags = "" if self._site.path == self._given.path else " --worktrees"
        plain = f"enso {'run' if self._record else 'verify'} {self._given.typed}{flags}"
        return next((each for each in suggested if each.startswith(f"enso run {self._given.typed} ")), plain)

    def can_pass(self, finding: Finding) -> bool:
        criterion = self._site.story.checks.get(finding.criterion or "")
        return bool(
            criterion
            and finding.source is Source.CHECK
            and (criterion.needs_judging or finding.tier is Tier.SUBJECTIVE)
        )

    def record(self, answers: Answers) -> Ruling:
        site = self._site
        criteria = self._criteria(answers)
        ruling = Ruling(
            Mask.of(os.environ)(printable(answers.text).strip()),
            waivers=tuple(map(self._waiver, dict.fromkeys(answers.waivers))),
            allowed=tuple(map(self._allowed, answers.allowed)),
            time=now(),
        )
        with self._work() as work:
            rulings = Rulings(site.story, site.scope, work)
            passes = tuple(rulings.new_pass(each, Decider.HUMAN) for each in criteria)
            ruling = replace(ruling, passes=passes, stamps=rulings.stamps(ruling))
        if not ruling.in_words():
            raise self._refusal("the ruling is empty; give its text, or `--pass`, `--waive` or `--allow`")
        site.save(fitting(book_for(site.story).ruled(site.story.document, ruling)))
        return ruling

    def _criteria(self, answers: Answers) -> list[Criterion]:
        checks = self._site.story.checks
        names = [name for name, each in checks.items() if each.needs_judging and answers.pass_all]
        if answers.pass_all and not names:
            raise self._refusal("no criterion is a judgement, so `--pass-all` has nothing to pass")
        for given in answers.passes:
            name = next((name for name in checks if name.casefold() == given.casefold()), None)
            if name is None:
                raise self._refusal(f"there is no criterion {given}; the story has {listing(checks, 20)}")
            if not (
                checks[name].needs_judging
                or any(f.criterion == name and self.can_pass(f) for f in self.findings)
            ):
                message = (
                    f"{name} is decided by the tool, so it can't be passed; mend the work, or amend the check"
                )
                raise self._refusal(message, checks[name].line)
            names.append(name)
        return [checks[name] for name in dict.fromkeys(names)]

    def _waiver(self, name: str) -> Waiver:
        named = [each for each in self.findings if each.id.casefold() == name.casefold()]
        finding = next(iter(named or [each for each in self.findings if each.criterion == name]), None)
        if finding is None:
            known = listing((each.id for each in self.findings), 20) or "none"
            raise self._refusal(f"there is no finding {name}; those that stand are: {known}")
        if not is_waivable(finding):
            how = (
                f"use `--pass {finding.criterion}`"
                if self.can_pass(finding)
                else "mend the work, or amend the contract"
            )
            raise self._refusal(f"{name} is about a check, and a check can't be waived; {how}")
        return Waiver(finding.key, finding.message, finding.file)

    def _allowed(self, path: str) -> str:
        """From the project root, as scope paths are, unless it names a file only from here."""
        root = self._given.root
        if not path.strip():
            raise self._refusal("`--allow` needs a path")
        is_from_here = os.path.lexists(path) and not os.path.lexists(root / path)
        return relative_name(Path.cwd() / path if is_from_here else root / path, root)

    @contextmanager
    def _work(self) -> Iterator[Work]:
        site, repository = self._site, self._site.repository
        _, state = journal_of(site, self._record)
        with (
            tempfile.TemporaryDirectory() as folder,
            Workspace.open(site.root, repository, Path(folder)) as workspace,
        ):
            work = Work(workspace, stories=site.names)
            if repository:
                work = work_since(repository.base(None), site, workspace, site.names)
            yield replace(work, ledger=work.ledger.with_outputs(state.ledger.outputs)) if state else work

    def _refusal(self, message: str, line: int | None = None) -> InputError:
        return InputError(Problem(message, self._given.story.name, line))
