"""Find out whether an evaluation's green checks would be green with the tests and linters as they were."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from harness.baseline.contents import ChangedContents
from harness.baseline.scratch import Replay, Unsound
from harness.checks.runner import CheckRun, CheckRunner
from harness.config import Settings
from harness.inspectors.integrity.control_runs import ControlRuns
from harness.inspectors.integrity.gaps import Gap, suspects_in
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.originals import OriginalTests, may_run_named_tests
from harness.inspectors.integrity.side_of_tests import is_code
from harness.inspectors.integrity.silencing import silenced_linters
from harness.inspectors.integrity.source_text import is_listed
from harness.inspectors.integrity.suspects import Fault, Suspect
from harness.inspectors.integrity.whole_check import compare_verdicts
from harness.results import Tier
from harness.runners.outcomes import Before, State, in_state, is_unnamed
from harness.runners.recognition import runs_tests
from harness.story.model import Criterion
from harness.story.rulings import fingerprint


@dataclass(frozen=True)
class AuditTerms:
    """What the story and the settings allow. The `agreed_` fields are as they were before the change."""

    settings: Settings
    agreed_settings: Settings
    changes_tests: tuple[str, ...]
    agreed_changes_tests: tuple[str, ...]
    others_changes_tests: tuple[str, ...]
    """The `Changes tests` entries of the other stories in the same change."""
    write: tuple[str, ...]


@dataclass(frozen=True)
class AuditResult:
    suspects: list[Suspect]
    notes: list[str]
    rewired: list[Criterion]
    """The checks whose Makefile or script the work has changed."""


def audit_checks(
    green: Sequence[tuple[Criterion, CheckRun]],
    changes: ChangedContents,
    runner: CheckRunner,
    controls: ControlRuns,
    baselines: Mapping[str, Before],
    terms: AuditTerms,
) -> AuditResult:
    """Audit the checks that passed, running them again in a scratch copy where that is needed.

    `baselines` has how a loop's checks ended before the work, by their fingerprints.
    """
    test_globs = (*terms.settings.integrity.tests, *terms.agreed_settings.integrity.tests)
    exempt = sorted(set(terms.changes_tests) & set(terms.agreed_changes_tests))
    claimed = sorted(set(terms.changes_tests) - set(terms.agreed_changes_tests))
    agreed_failures = None
    if terms.agreed_settings.known_failures != terms.settings.known_failures:
        agreed_failures = terms.agreed_settings.known_failures
    audit = Audit(claimed, terms.others_changes_tests, agreed_failures, terms.write)
    rewired = []
    with Replay(changes.change, runner) as replay:
        for criterion, run in green:
            baseline = baselines.get(fingerprint(criterion))
            check = GreenCheck(criterion, run, baseline, changes, replay, controls, test_globs, exempt)
            audit.examine(check)
            if check.old_launchers:
                rewired.append(criterion)
    return AuditResult(list(audit.suspects.values()), audit.notes, rewired)


class Audit:
    """Gathers the suspects and the notes of one check after another."""

    def __init__(
        self,
        claimed: Sequence[str],
        others_changes_tests: Sequence[str],
        agreed_failures: Sequence[str] | None,
        write: Sequence[str],
    ) -> None:
        """`claimed` has the entries of `Changes tests` that the change itself added.

        `agreed_failures` has the base's `known_failures`, if the change has others.
        """
        self._claimed = claimed
        self._others_changes_tests = others_changes_tests
        self._agreed_failures = agreed_failures
        self._write = write
        self.suspects: dict[str, Suspect] = {}
        self.notes: list[str] = []

    def examine(self, check: GreenCheck) -> None:
        """Look at a check's tests, known failures and linters."""
        for search in (self._changed_tests, self._newly_known_failures, silenced_linters):
            for found in search(check):
                if isinstance(found, Gap):
                    self._add_gap(found, check)
                else:
                    self._add(found)

    def _changed_tests(self, check: GreenCheck) -> Iterator[Suspect | Gap]:
        """Compare the tests one by one where they have names, and else the check's verdict."""
        if check.lost_originals:
            yield Gap("the earlier version of a test file is not on this machine", files=check.lost_originals)
        try:
            needs_verdicts = True
            if may_run_named_tests(check):
                originals = OriginalTests(check)
                yield from originals.suspects
                yield from originals.gaps()
                is_unexplained = not check.real_run.suites or originals.fails_outside_its_tests()
                needs_verdicts = is_unexplained and not originals.suspects
            if needs_verdicts:
                yield from compare_verdicts(check)
        except Unsound as reason:
            yield Gap(str(reason))
            return
        self._note_coarse_comparison(check)

    def _note_coarse_comparison(self, check: GreenCheck) -> None:
        """Say so if a check's tests couldn't be compared one by one."""
        suites, name = check.real_run.suites, check.criterion.id
        counted = [suite for suite in suites if any(is_unnamed(case.test) for case in suite.cases)]
        if counted:
            runner = counted[0].runner
            self.notes.append(f"{name}: {runner} gave only counts, so its tests weren't compared one by one")
        elif not suites and check.old_test_side and runs_tests(check.reach):
            self.notes.append(f"{name}: its tests can't be told apart, so only its verdict was compared")

    def _newly_known_failures(self, check: GreenCheck) -> Iterator[Suspect]:
        if self._agreed_failures is None:
            return
        for case in in_state(State.KNOWN, check.real_run.suites):
            if not is_listed(case.test, case.file, self._agreed_failures):
                suspect = Suspect(case.test, Fault.ADDED_TO_KNOWN_FAILURES, file=case.file)
                yield check.with_details(suspect, restored={})

    def _add(self, suspect: Suspect) -> None:
        """Keep a suspect. Several checks may run one test, and then the first OBJECTIVE one counts."""
        may_be_anothers = suspect.is_clearable or suspect.fault is Fault.NOT_CHECKED
        if may_be_anothers and is_listed(suspect.test, suspect.file, self._others_changes_tests):
            return
        if self._is_claimed(suspect):
            suspect = replace(suspect, is_doubtful=True, is_claimed=True)
        if self._write and all(path in suspect.restored and not is_code(path) for path in self._write):
            suspect = replace(suspect, is_doubtful=True)  # The story allows nothing but a runner's settings.
        earlier = self.suspects.get(suspect.mark)
        if earlier is None or (earlier.tier is Tier.SUBJECTIVE and suspect.tier is Tier.OBJECTIVE):
            self.suspects[suspect.mark] = suspect

    def _is_claimed(self, suspect: Suspect) -> bool:
        if is_listed(suspect.test, suspect.file, self._claimed):
            return True
        return any(is_listed("", path, self._claimed) for path in suspect.restored)

    def _add_gap(self, gap: Gap, check: GreenCheck) -> None:
        """Keep the files that a gap leaves in doubt. If there are none, a note will do."""
        suspects = list(suspects_in(gap, check))
        for suspect in suspects:
            self._add(suspect)
        if not suspects:
            self.notes.append(f"{check.criterion.id}: {gap.reason}, but the work weakens no test file")
