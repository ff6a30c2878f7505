"""What a story's recorded rulings and judgements mean for the files as they stand now."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from harness.baseline.change import Change
from harness.globs import matches_any
from harness.results import ABOUT_CRITERIA, Decider, Finding, FindingKind, Source, Tier
from harness.story.formats import read_rulings
from harness.story.model import Scope, Story
from harness.story.permissions import is_in_write, is_writable
from harness.story.rulings import Fix, Pass, Ruling, Waiver, read_judgements

_MOST_FILES_LISTED = 200
_NOT_THE_GENERATORS_TO_FIX = (
    FindingKind.DISPUTE,
    FindingKind.SCOPE_REQUEST,
    FindingKind.TAMPERING,
    FindingKind.LOST_WORK,
    FindingKind.LOST_FROZEN_FILE,
    FindingKind.EDIT_BY_OTHER_STORY,
)
_ABOUT_A_REQUIREMENT = (FindingKind.FAILED_REQUIREMENT, FindingKind.UNDECIDED_REQUIREMENT)


def is_waivable(finding: Finding) -> bool:
    """Return whether `--waive` can settle a finding. A criterion takes `--pass`, or an amended contract."""
    return finding.source is not Source.CHECK and finding.kind not in _ABOUT_A_REQUIREMENT


def is_fixable(finding: Finding) -> bool:
    """Return whether `--fix` can send a finding to the generator.

    What it said itself takes an instruction.
    """
    return finding.tier is Tier.SUBJECTIVE and finding.kind not in _NOT_THE_GENERATORS_TO_FIX


@dataclass(frozen=True)
class Rulings:
    """A story's rulings and recorded judgements, read against the present change."""

    story: Story
    scope: Scope
    change: Change
    need_same_files: bool = False
    """Honour a waiver or an allowed path only for a file that is as it was when agreed to."""
    other_scopes: tuple[Scope, ...] = ()
    """Of the stories that share the change. What they added isn't this story's to be judged on."""

    @cached_property
    def given(self) -> list[Ruling]:
        """People's rulings, in order."""
        return read_rulings(self.story)

    @cached_property
    def waivers(self) -> list[Waiver]:
        return _waivers_in(self.given)

    @cached_property
    def allowed(self) -> tuple[str, ...]:
        """The paths and globs that people have added to Write."""
        patterns = _allowed_in(self.given)
        if not self.need_same_files:
            return tuple(patterns)
        paths = []
        for ruling in self._recorded:
            for path in ruling.stamps:
                if matches_any(path, patterns) and self._is_as_agreed(path):
                    paths.append(path)
        return tuple(paths)

    def waives(self, finding: Finding) -> bool:
        return is_waivable(finding) and self.waives_key(finding.key, finding.file)

    def as_ruled(self, finding: Finding) -> Finding:
        """Return a finding as OBJECTIVE if a person has told the generator to fix it."""
        if finding.tier is Tier.OBJECTIVE:
            return finding
        for ruling in self.given:
            for fix in ruling.fixes:
                if fix.key == finding.key and fix.work in ("", self.change.digest_of_write(self.scope)):
                    message = f"{finding.message}. A person has ruled that this must be fixed"
                    return replace(finding, tier=Tier.OBJECTIVE, message=message)
        return finding

    def new_fix(self, finding: Finding) -> Fix:
        """Make a fix. One for what only a person can decide is spent once the work changes."""
        is_undecided = finding.source in ABOUT_CRITERIA
        work = self.change.digest_of_write(self.scope) if is_undecided else ""
        return Fix(finding.key, finding.message, work)

    def in_words(self) -> list[str]:
        """Return the rulings as agents are told them, without the passes that have lapsed."""
        texts = []
        for ruling in self.given:
            texts.append(replace(ruling, passes=tuple(filter(self._is_fresh, ruling.passes))).in_words())
        return list(filter(None, texts))

    def waives_key(self, key: str, file: str | None) -> bool:
        if not any(waiver.key == key for waiver in self.waivers):
            return False
        return not self.need_same_files or file is None or self._is_as_agreed(file)

    def passes(self, mark: str) -> list[Pass]:
        """Return every pass recorded for a criterion's fingerprint or a test's mark, people's first."""
        return self._passes_by_mark.get(mark, [])

    def fresh_pass(self, mark: str) -> Pass | None:
        """Return a recorded pass whose files are still the same."""
        for passed in self.passes(mark):
            if self._is_fresh(passed):
                return passed
        return None

    def new_pass(self, name: str, mark: str, by: Decider, evidence: Sequence[str] = ()) -> Pass:
        """Make a pass.

        It rests on its evidence and on all of the work or, without either, on all of Write.
        """
        in_write = self.change.files_in_write(self.scope)
        cited = {path for path in evidence if path in self.change.entries}
        files = tuple(sorted({*cited, *self._changed_in_write}) or in_write)
        if len(files) > _MOST_FILES_LISTED:
            files = ()
        return Pass(name, mark, by, files, self.change.digest(files), self.change.digest(in_write))

    def stamps(self, *further: Ruling) -> dict[str, str]:
        """Return the present digest of each file that a waiver or an allowed path is about."""
        rulings = [*self.given, *further]
        paths = {waiver.file for waiver in _waivers_in(rulings) if waiver.file}
        patterns = _allowed_in(rulings)
        if patterns:
            paths.update(path for path in self.change.diff.paths if matches_any(path, patterns))
        return {path: self.change.digest([path]) for path in sorted(paths)}

    def _is_fresh(self, passed: Pass) -> bool:
        if self.change.digest(passed.files) != passed.digest:
            return False
        if passed.write_digest is None:
            return True
        further = set(self._changed_in_write) - set(passed.files)
        if passed.files and all(map(self._is_another_storys, further)):
            return True
        # Its files weren't listed; or more has changed than those, perhaps only since the base is another.
        return passed.write_digest == self.change.digest_of_write(self.scope)

    def _is_another_storys(self, path: str) -> bool:
        return any(is_in_write(scope, path) for scope in self.other_scopes)

    def _is_as_agreed(self, path: str) -> bool:
        agreed = [ruling.stamps[path] for ruling in self._recorded if path in ruling.stamps]
        return bool(agreed) and self.change.digest([path]) in agreed

    @cached_property
    def _recorded(self) -> list[Ruling]:
        return [*self.given, read_judgements(self.story.document)]

    @cached_property
    def _passes_by_mark(self) -> dict[str, list[Pass]]:
        passes: dict[str, list[Pass]] = {}
        for ruling in self._recorded:
            for passed in ruling.passes:
                passes.setdefault(passed.criterion, []).append(passed)
        return passes

    @cached_property
    def _changed_in_write(self) -> list[str]:
        files = self.change.to_review(self.scope).files
        return [file.path for file in files if not file.ignored and is_writable(self.scope, file.path)]


def _waivers_in(rulings: Iterable[Ruling]) -> list[Waiver]:
    waivers: list[Waiver] = []
    for ruling in rulings:
        waivers += ruling.waivers
    return waivers


def _allowed_in(rulings: Iterable[Ruling]) -> list[str]:
    patterns: list[str] = []
    for ruling in rulings:
        patterns += ruling.allowed
    return patterns
