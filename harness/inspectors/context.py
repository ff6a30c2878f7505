"""What inspectors are given: the story, the project and the baseline, and what earlier ones have found."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness.baseline.baseline import Baseline, CheckHistory
from harness.baseline.change import UNPROVEN, Author, Change, CheckWatcher
from harness.baseline.new_tests import NewTests
from harness.baseline.rulings import Rulings
from harness.baseline.snapshots import Snapshot
from harness.baseline.work import Work, find_work
from harness.baseline.workspace import FileChange
from harness.checks.bytecode import drop_doubtful_bytecode
from harness.checks.check_set import CheckSet
from harness.checks.held_out import HeldOut
from harness.checks.memo import Memo
from harness.checks.project import all_criteria, with_free_ids
from harness.checks.runner import CheckRun, CheckRunner, Execution, SharedRuns
from harness.config import SETTINGS_FILES, on_disk
from harness.conventions.model import Doc
from harness.files import modified_at
from harness.globs import matches_any
from harness.inspectors.integrity.side_of_tests import is_test_path
from harness.inspectors.integrity.suspects import Suspect
from harness.inspectors.review.outcome import Review
from harness.policy import Policy
from harness.project import Project
from harness.results import CheckResult, Decider, Evidence, Finding, Outcome, Tier
from harness.shell.reach import Reach, reach_of
from harness.story.contract import contract_digest
from harness.story.formats import format_of
from harness.story.model import Criterion, Kind, Scope, Story, WorkKind
from harness.story.objections import Objection
from harness.story.permissions import Permissions, is_writable, scope_key
from harness.story.records import FileEdit
from harness.story.rulings import Pass, fingerprint
from harness.story_file import StoryFile
from harness.text import digest

if TYPE_CHECKING:
    from harness.agents.agent import Agent


@dataclass(frozen=True)
class Background:
    """What the caller knows, and an evaluation can't find out for itself."""

    logs: Path
    notes: tuple[str, ...] = ()
    standing: tuple[Finding, ...] = ()
    """Findings that stand although no inspector can raise them again, such as a dispute."""

    # From a loop.
    objections: tuple[Objection, ...] = ()
    """What its reviewer has found, and that may still stand."""
    finding_ids: Mapping[str, str] = field(default_factory=dict)
    unproven_strays: frozenset[str] = frozenset()
    """The keys of its findings for stray writes that it couldn't show to be the generator's."""
    iteration: int = 0
    generator_notes: str = ""

    held_out: HeldOut | None = None
    memos: Path | None = None
    """The folder in which a loop or a session keeps what has passed on its latest tree."""

    # From an evaluation that had to begin again.
    unsteady: frozenset[str] = frozenset()
    """The files that changed under it."""
    evaluations_left: int = 2

    # From other stories in the same call.
    other_scopes: tuple[Scope, ...] = ()
    """What they answer for."""
    tree_after_others: Snapshot | None = None
    """The tree as their checks left it."""
    shared_runs: dict[tuple[Path, str], Execution] = field(default_factory=dict)
    project_runs: dict[tuple[Path, str], Execution] = field(default_factory=dict)


class Context:
    """The state of one evaluation, which the inspectors share. Making one runs nothing of the project's."""

    def __init__(
        self, file: StoryFile, project: Project, baseline: Baseline, policy: Policy, background: Background
    ) -> None:
        if baseline.contract and not file.scope.write:  # Dropping the list mustn't turn the scope check off.
            file = replace(file, write=baseline.contract.scope.write)
        self.file = file
        self.story = file.story
        self.scope = file.scope
        self.project = project
        self.baseline = baseline
        self.change = baseline.change
        self.policy = policy
        self.background = background
        self.logs = background.logs

        self.rulings = Rulings(
            self.story, self.scope, self.change, policy.rulings_need_same_files, background.other_scopes
        )
        self.permissions = Permissions(
            (self.scope, *background.other_scopes), self._always_in_scope(), self.rulings.allowed
        )

        # All that is decided in this evaluation, by id.
        self.requirements = {requirement.id: requirement.criterion for requirement in self.story.requirements}
        self.criteria = all_criteria(self.story, self._project_commands())
        own = {*self.story.checks, *self.requirements}
        self.project_checks = {name: check for name, check in self.criteria.items() if name not in own}
        held_out = background.held_out.criteria if background.held_out else ()
        self.held_out_checks = with_free_ids("H", held_out, self.criteria)
        self.criteria.update(self.held_out_checks)

        # These look at the files before any check can write to them.
        self.recorded_passes = self._fresh_passes()
        self.leftovers = self._leftovers()
        new_strays = [edit.path for edit in self.strays(self.change) if edit.before is None]
        self._watcher = CheckWatcher(self.change, new_strays, baseline.check_history is not None)
        self.checks = self._check_set()
        self.reviewer = self._reviewer()

        # Inspectors fill these in.
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.honoured: list[str] = []
        """The recorded passes and allowed paths that the verdict relies on."""
        self.new_passes: list[Pass] = []
        """What the story should record, for a later evaluation to honour."""
        self.after_checks = self.change
        """The change as the checks left it, once they have ended."""
        self.suspects: list[Suspect] = []
        """The tests that don't hold as they were."""
        self.audit_findings: list[Finding] = []
        """What else the audit of the tests found, which no reviewer can clear."""
        self.earlier_suspects: list[Suspect] = []
        """The tests that were made to pass outside a loop's turns."""
        self.second_runs: dict[str, CheckRun] = {}
        """Of the project checks that failed."""
        self.dropped_runs: dict[str, CheckRun] = {}
        """Of the baseline's checks that the story has dropped, and that pass."""
        self.control_runs: dict[str, CheckRun] = {}
        """Of green checks in an unaltered copy. Only a pass counts, as another copy was running too."""
        self.settled: dict[str, CheckResult] = {}
        """The results that differ from what a check's run alone says."""
        self.evidence: list[Evidence] = []
        self.red_on_old_code: set[str] = set()
        self.on_old_code: dict[str, Outcome] = {}
        """How the checks that were tried there ended."""
        self.held_out_files: set[str] = set()
        """What the held-out checks wrote, which no reviewer is shown."""
        self.copy_faults: list[str] = []
        """Why some checks couldn't be tried on the old code."""
        self.review = Review()

    @cached_property
    def work(self) -> Work:
        """What evidence, integrity and the review are about."""
        return find_work(self.file, self.baseline, self._counts_as_work)

    @property
    def kind(self) -> WorkKind | None:
        """The story's kind, unless the change itself gave it that."""
        old = self.baseline.contract
        return self.story.kind if old is None or old.kind else None

    @property
    def needs_evidence(self) -> bool:
        """Whether there must be work, and something that shows it."""
        return self.work.is_comparable and not (self.policy.is_before_work or self.policy.checks_only)

    @property
    def seeks_evidence(self) -> bool:
        """Whether to try the checks on the old code: there is work of no special kind, and no check fails."""
        has_failed = any(self.check_result(name).result is Outcome.FAIL for name in self.story.checks)
        return self.needs_evidence and bool(self.work.paths) and not (has_failed or self.kind)

    @property
    def must_decide_requirements(self) -> bool:
        """In enso's own formats Verification is the whole contract. No other format says so."""
        return not format_of(self.story).is_native

    @cached_property
    def tests_changed_by_others(self) -> list[FileChange]:
        """The test files that were changed during a loop's pauses."""
        if self.baseline.check_history is None:
            return []
        files = []
        for file in self.change.diff.files:
            is_a_persons = self.change.author(file.path) is Author.PERSON and not file.ignored
            if is_a_persons and file.path not in self.change.ledger.rewritten and is_test_path(file.path):
                files.append(file)
        return files

    def against(self, baseline: Baseline) -> "Context":
        """Return a context for auditing the same runs against another baseline."""
        other = copy(self)
        other.work = Work(baseline)
        other.suspects, other.audit_findings, other.notes, other.honoured = [], [], [], []
        return other

    def has_objective_finding(self) -> bool:
        """Return whether something stands already that the generator can mend."""
        for finding in map(self.rulings.as_ruled, (*self.background.standing, *self.findings)):
            if finding.tier is Tier.OBJECTIVE and not self.rulings.waives(finding):
                return True
        return False

    def undecided(self) -> list[str]:
        """Return the ids of what must be decided, and hasn't been."""
        names = [*self.story.checks, *self.project_checks, *self.held_out_checks]
        if self.must_decide_requirements:
            names += self.requirements
        return [name for name in names if self.check_result(name).result is Outcome.NOT_RUN]

    def reach_of(self, criterion: Criterion) -> Reach:
        """Return the shell text that a check leads to, in the project as it is now."""
        return reach_of("\n".join(criterion.commands), on_disk(self.project.root))

    def twin_of(self, name: str) -> str | None:
        """Return the id of the story's own check that does just what a further one does."""
        if name in self.story.checks or name in self.held_out_checks:
            return None
        return self._checks_by_action.get(_action_of(self.criteria[name]))

    def requirement_behind(self, name: str) -> str | None:
        """Return the id of the requirement that a check decides."""
        for requirement in self.requirements:
            if name in (requirement, self.twin_of(requirement)):
                return requirement
        return None

    def runs_to_audit(self) -> dict[str, CheckRun]:
        """Return the runs that may count as green, each once. A project check may have old failures."""
        runs = {}
        for name, run in self.checks.finished.items():
            if name in self.held_out_checks or self.twin_of(name) or run.missing or not run.result.log:
                continue
            if name in self.second_runs:
                runs[name] = replace(self.second_runs[name], vouched=())
            elif run.result.result is not Outcome.FAIL:
                runs[name] = run
        return runs

    def runs_that_count(self) -> dict[str, CheckRun]:
        """Return the runs so far. A requirement whose program is missing may be no command, and is prose."""
        runs = self.checks.finished
        return {name: run for name, run in runs.items() if not (run.missing and name in self.requirements)}

    @property
    def checks_scope(self) -> bool:
        """Whether there is both a change and a Write list to hold it to."""
        return self.change.start is not None and bool(self.scope.write)

    def strays(self, change: Change) -> list[FileEdit]:
        """Return the work's edits that nothing permits."""
        if not self.checks_scope:
            return []
        return [edit for edit in change.work if not self.permissions.permits(edit.path)]

    @cached_property
    def may_be_a_persons(self) -> set[str]:
        """The stray writes that wait for a person. No other finding may have an agent touch those files."""
        strays = [stray.path for stray in self.strays(self.change) if stray.doubt]
        return {path for path in strays if not self.rulings.waives_key(scope_key(path), path)}

    @cached_property
    def docs(self) -> Sequence[Doc]:
        """The convention docs that hold for Write and for the changed files."""
        changed = []
        if self.project.conventions.docs and self.change.start:
            changed = self.change.to_review(self.scope).paths
        return self.project.conventions.docs_for(self.scope.write, changed)

    def memo_of_passes(self, change: Change) -> Memo | None:
        """Return where the checks that pass on a change's tree are kept, if they may be."""
        folder, settings = self.background.memos, self.project.settings
        if folder is None or change.start is None or settings.services:
            return None
        files: list[object] = [change.now.tree]  # The tree that the first checks leave is a loop's start.
        if not self.policy.is_before_work:
            changed = change.diff.only(lambda file: file.path not in change.stories)
            files = [change.start.tree, *changed.files]
        set_up = (settings.known_failures, settings.sandbox, self.project.check_shell.env.get("PATH"))
        return Memo(folder / "passes", digest(repr((files, set_up))))

    def memo_of_copies(self, name: str, checks: Iterable[Criterion]) -> Memo | None:
        """Return where to keep what scratch copies show of some green checks, for this tree and this work."""
        passes, work = self.memo_of_passes(self.change), self.work
        if passes is None or work.change.start is None:
            return None
        terms = (contract_digest(self.story), self.project.settings.integrity, list(map(fingerprint, checks)))
        key = digest(repr((passes.key, terms, work.change.start.tree, work.change.to_audit)))
        return Memo(passes.path.with_name(name), key)

    def end_checks(self) -> None:
        """Stop the services, and enter what the checks wrote."""
        self.checks.close()
        self.after_checks = self._watcher.finish()

    def is_open(self, name: str) -> bool:
        """Return whether the tool has done its part of a check and not decided it.

        One that it skipped, or couldn't run, is open to no one.
        """
        run = self.checks.run(name)
        has_run = run.result.log is not None or self.criteria[name].kind is Kind.JUDGEMENT
        lacks_program = bool(run.missing) and name not in self.requirements
        return self.settled.get(name, run.result).result is Outcome.NOT_RUN and has_run and not lacks_program

    def awaits_review(self, name: str) -> bool:
        return self.reviewer is not None and self.is_open(name) and name not in self.recorded_passes

    def check_result(self, name: str) -> CheckResult:
        """Return a criterion's result: the tool's if it has one, else a recorded one, else the reviewer's."""
        result = self.settled.get(name) or self.checks.run(name).result
        if not self.is_open(name):
            return result
        if name in self.recorded_passes:
            reason = "recorded in the story, and its files are the same"
            return replace(
                result, result=Outcome.PASS, decided_by=self.recorded_passes[name].by, reason=reason
            )
        if name in self.review.judgements:
            judgement = self.review.judgements[name]
            decider = None if judgement.outcome is Outcome.NOT_RUN else Decider.REVIEWER
            return replace(result, result=judgement.outcome, decided_by=decider, reason=judgement.reason)
        if self.rulings.passes(fingerprint(self.criteria[name])):
            return replace(result, reason="its recorded pass is stale: the files have changed since")
        return result

    def _counts_as_work(self, path: str) -> bool:
        if is_writable(self.scope, path) or matches_any(path, self.rulings.allowed):
            return True
        return self.rulings.waives_key(scope_key(path), path)

    def _project_commands(self) -> tuple[str, ...]:
        """Return the `checks` setting. Work that edits the setting is held to both versions."""
        if self.policy.checks_only:
            return ()
        earlier = self.baseline.settings.checks if self.baseline.settings else ()
        return (*self.project.settings.checks, *earlier)

    @cached_property
    def _checks_by_action(self) -> dict[object, str]:
        checks = self.story.checks.items()
        return {_action_of(check): name for name, check in checks if not check.needs_judging}

    def _always_in_scope(self) -> tuple[str, ...]:
        """Return `scope.always`. Work that edits the settings unasked is held to the baseline's."""
        always = self.project.settings.scope.always
        if always and self.baseline.settings:
            for edit in self.change.work:
                if edit.path in SETTINGS_FILES and edit.path not in self.scope.write:
                    return self.baseline.settings.scope.always
        return always

    def _fresh_passes(self) -> dict[str, Pass]:
        passes = {}
        for name, criterion in self.criteria.items():
            passed = self.rulings.fresh_pass(fingerprint(criterion))
            if passed:
                passes[name] = passed
        return passes

    def _leftovers(self) -> dict[str, int | None]:
        """Return the files that these checks name and an earlier story's have written, with their mtimes."""
        tree = self.background.tree_after_others
        if tree is None or self.policy.shares_runs:
            return {}
        named = named_paths(self.story)
        leftovers = {}
        for file in self.change.workspace.compare(self.change.now, tree).files:
            is_named = matches_any(file.path, named) if file.before else file.path in named
            if is_named and not file.ignored:
                leftovers[file.path] = modified_at(self.file.root / file.path)
        return leftovers

    def _reviewer(self) -> "Agent | None":
        if not self.policy.asks_reviewer:
            return None
        to_judge = {name for name, criterion in self.story.checks.items() if criterion.needs_judging}
        if self.policy.checks_only and to_judge <= self.recorded_passes.keys():
            return None
        return self.project.reviewer()

    def _check_set(self) -> CheckSet:
        runner = CheckRunner(
            self.project.check_shell,
            self.project.settings,
            self.logs,
            in_scope=self._is_within_scope,
            shared=self._shared_runs(),
            may_write=partial(is_writable, self.scope),
            is_new=NewTests(self.change),
        )
        history = self.baseline.check_history or CheckHistory()
        return CheckSet(
            self.story.checks,
            runner,
            self.project.progress,
            further={name: check for name, check in self.criteria.items() if name not in self.story.checks},
            before_first=partial(self._drop_doubtful_bytecode, history.checked_at),
            passed_earlier=history.passed,
            passed_on_this_tree=self._passes_on_this_tree(),
            services_were_ready=self.background.iteration > 0,
        )

    def _passes_on_this_tree(self) -> Mapping[str, CheckRun]:
        memo = self.memo_of_passes(self.change)
        return (memo and memo.recall(dict[str, CheckRun])) or {}

    def _shared_runs(self) -> SharedRuns | None:
        if not self.policy.shares_runs:
            return None
        scripts = []
        for criterion in self.story.checks.values():
            scripts += [step.script for step in criterion.steps if step.command]
        if len(set(scripts)) < len(scripts):  # It runs a command again, to see what came between.
            return None
        workspace = self.change.workspace
        before = self.background.tree_after_others or self.change.taken
        return SharedRuns(
            self.background.shared_runs,
            lambda: before is not None and workspace.snapshot().tree != before.tree,
        )

    def _is_within_scope(self) -> bool | None:
        """Answer `changes within scope`, which is asked while the checks run. None if it can't be told."""
        if not self.checks_scope:
            return None
        strays = [stray for stray in self.strays(self._watcher.so_far()) if stray.doubt != UNPROVEN]
        return all(self.rulings.waives_key(scope_key(stray.path), stray.path) for stray in strays)

    def _drop_doubtful_bytecode(self, checked_at: float | None) -> None:
        has_snapshot = self.change.start or self.change.taken
        byproducts = self.change.now.byproducts if has_snapshot else None
        drop_doubtful_bytecode(self.change.workspace.top, byproducts, checked_at)


Inspector = Callable[[Context], Iterable[Finding]]


def _action_of(criterion: Criterion) -> object:
    """Return a value that two criteria share if they run and demand the same."""
    return tuple((step.script, step.condition) for step in criterion.steps), criterion.assertions


def named_paths(story: Story) -> list[str]:
    """Return the paths that a story's commands and assertions name."""
    paths: list[str] = []
    for criterion in story.checks.values():
        paths += criterion.paths
    return paths
