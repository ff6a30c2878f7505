"""Look for evidence among the green checks, with as few further runs as will do."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from harness.baseline.contents import Overlay
from harness.baseline.scratch import Unsound
from harness.checks.runner import CheckRun
from harness.inspectors.context import Context
from harness.inspectors.evidence.old_code import OldCode
from harness.inspectors.evidence.red_to_green import Trial, Trials
from harness.progress import busy
from harness.results import Evidence, EvidenceKind, Outcome

_MOST_TESTS_LISTED = 20
_NEEDS_THE_WORK = "fails without the work, and passes with it"
_NOTICES = "fails when the functions that it calls are spoiled"


class Search:
    """After `evidence`, the attributes say how each check went on the old code."""

    def __init__(self, context: Context, runs: Mapping[str, CheckRun], *, tries_all: bool = False) -> None:
        """`runs` are those with the work. No suite is run whole for more evidence than there is already.

        `tries_all` runs every check whole. It is for runs that were made in a copy, and may have failed.
        """
        self._context = context
        self._runs = runs
        self._tries_all = tries_all
        self.trials: dict[str, Trial] = {}
        self.faults: list[str] = []
        """Why some checks couldn't be tried."""

    @property
    def red_tests(self) -> set[str]:
        tests: set[str] = set()
        for trial in self.trials.values():
            tests.update(trial.red_tests)
        return tests

    def evidence(self) -> list[Evidence]:
        """Try the checks on the old code or, where the work is only tests, on spoiled code."""
        criteria = [self._context.criteria[name] for name in self._runs]
        old_code = OldCode(self._context, criteria, list(self._runs.values()), "before")
        with busy(self._context.project.progress, "the checks on the old code"), old_code:
            trials = Trials(self._context, old_code)
            overlay = old_code.without_the_work
            changes_only_tests = set(self._context.work.paths) <= set(old_code.changed_tests)
            if self._tries_all or not changes_only_tests or self._has_product_in_tests(old_code):
                self.trials = self._try(trials, overlay, may_be_known=not self._tries_all)
            found = list(self._listed(self.trials, is_spoiled=False))
            if found or not old_code.changed_tests or self._changes_code(old_code):
                return found
            from harness.inspectors.evidence.spoiling import spoil_called_functions  # It is seldom needed.

            spoiled = spoil_called_functions(old_code.contents, old_code.changed_tests)
            if not spoiled:
                return []
            return list(self._listed(self._noticing(trials, spoiled), is_spoiled=True))

    def _has_product_in_tests(self, old_code: OldCode) -> bool:
        """Return whether a file with changed tests has changed code of the product's too."""
        return not old_code.without_the_work.keys().isdisjoint(old_code.changed_tests)

    def _changes_code(self, old_code: OldCode) -> bool:
        """Return whether the work is more than tests and documents."""
        product = set(self._context.work.paths) & old_code.without_the_work.keys()
        return not all(path.lower().endswith((".md", ".rst", ".txt")) for path in product)

    def _try(self, trials: Trials, overlay: Overlay, may_be_known: bool) -> dict[str, Trial]:
        """Try each check in order, and then make sure that no copy was red for being a copy."""
        known: dict[str, Trial] = {}
        tried: dict[str, Trial] = {}
        for name, green in self._runs.items():
            criterion = self._context.criteria[name]
            from_loop = trials.from_the_loop(criterion, green) if may_be_known else None
            if from_loop:
                known[name] = from_loop
                continue
            has_enough = not self._tries_all and any(trial.is_evidence for trial in (known | tried).values())
            try:
                trial = self._try_one(name, trials, overlay, has_enough)
            except Unsound as reason:
                self.faults.append(str(reason))
                continue
            if trial:
                tried[name] = trial
        if self._tries_all:
            for name, trial in tried.items():
                has_passed = self._runs[name].result.result is Outcome.PASS
                tried[name] = replace(trial, is_evidence=trial.is_evidence and has_passed)
            return tried
        return known | self._confirmed(tried, trials, overlay)

    def _try_one(self, name: str, trials: Trials, overlay: Overlay, has_enough: bool) -> Trial | None:
        context, green = self._context, self._runs[name]
        criterion = context.criteria[name]
        is_the_storys = name in context.story.checks or name in context.requirements
        if has_enough and not is_the_storys:
            return None
        trial = None if self._tries_all else trials.of_changed_tests(criterion, green, overlay)
        if trial or (has_enough and green.suites):
            return trial
        return trials.of_whole_check(criterion, green, overlay)

    def _confirmed(self, tried: Mapping[str, Trial], trials: Trials, overlay: Overlay) -> dict[str, Trial]:
        """Return the trials without those that were red only for being in a copy."""
        confirmed = {}
        needs_order = any(trial.is_evidence and not trial.red_tests for trial in tried.values())
        for number, (name, trial) in enumerate(tried.items(), 1):
            may_prepare_others = needs_order and not self._runs[name].suites and number < len(tried)
            try:
                sound = self._confirm(name, trial, trials, overlay, may_prepare_others)
            except Unsound as reason:
                self.faults.append(str(reason))
                continue
            if sound:
                confirmed[name] = sound
            else:
                self.faults.append(f"{name} fails even in an unaltered copy of the project")
        return confirmed

    def _confirm(
        self, name: str, trial: Trial, trials: Trials, overlay: Overlay, may_prepare_others: bool
    ) -> Trial | None:
        """Return the trial, or a whole one in place of a narrowed one. None if the copy made it red."""
        criterion, green = self._context.criteria[name], self._runs[name]
        if not trial.is_evidence or trials.passed_its_control_run(name, trial):
            if may_prepare_others:  # It is run for what it leaves in the copy, which later checks may need.
                trials.passes_in_a_copy(criterion, green, trial)
            return trial
        if trials.passes_in_a_copy(criterion, green, trial):
            return trial
        if not trial.is_narrowed:
            return None
        whole = trials.of_whole_check(criterion, green, overlay)  # Its tests may need another file's first.
        if not whole.is_evidence or trials.passes_in_a_copy(criterion, green, whole):
            return whole
        return None

    def _noticing(self, trials: Trials, spoiled: Overlay) -> dict[str, Trial]:
        """Return the trials in which a new or changed test notices that the code is spoiled."""
        noticing = {}
        for name, trial in self._try(trials, spoiled, may_be_known=False).items():
            green = self._runs[name]
            tests = tuple(test for test in trial.red_tests if trials.is_new_or_changed(test, green))
            if tests and self._tries_all:  # No audit follows, which would report a test that was bent.
                was_red = trials.red_at_the_start(self._context.criteria[name])
                tests = tuple(test for test in tests if test not in was_red)
            if tests or (trial.is_evidence and not green.suites):
                noticing[name] = Trial(trial.outcome, tests, is_evidence=True)
        return noticing

    def _listed(self, trials: Mapping[str, Trial], is_spoiled: bool) -> Iterator[Evidence]:
        """Yield each check that is evidence, and the first few of its tests. A held-out one names no test."""
        context, seen = self._context, set()
        summary = _NOTICES if is_spoiled else _NEEDS_THE_WORK
        for name, trial in trials.items():
            if not trial.is_evidence:
                continue
            requirement = context.requirement_behind(name)
            if not (is_spoiled and trial.red_tests):
                yield Evidence(EvidenceKind.CHECK, name, requirement, summary)
            if name in context.held_out_checks:
                continue
            for test in trial.red_tests[:_MOST_TESTS_LISTED]:
                if test not in seen:
                    seen.add(test)
                    yield Evidence(EvidenceKind.TEST, test, requirement, summary)
