"""Find each story's project and baseline outside a loop, where the baseline is a commit."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from harness.baseline.base_commit import verify_base
from harness.baseline.baseline import Baseline
from harness.baseline.change import Change
from harness.baseline.lineage import Lineage, Origin, Version, lineage_since
from harness.baseline.sharpened import with_sharpened
from harness.baseline.since_commit import change_since, remember_outputs, without_other_peoples_files
from harness.baseline.snapshots import Snapshot
from harness.baseline.workspace import Workspace
from harness.checks.conditions import asks_about_scope
from harness.checks.held_out import HeldOut
from harness.checks.runner import Execution
from harness.config import SETTINGS_FILES, AgentSettings, Reader, Settings
from harness.errors import CouldNotRun, EnsoError, InputError
from harness.evaluation.base_terms import base_terms, settings_if_valid
from harness.evaluation.evaluate import Evaluation, evaluate
from harness.evaluation.shared_scope import SharedScope
from harness.evaluation.unfinished_loop import with_unfinished_loop
from harness.files import relative_name
from harness.git import Repository
from harness.inspectors.context import Background
from harness.plan_files import plan_path
from harness.policy import Policy
from harness.progress import Progress, Stage, no_progress
from harness.project import Project, open_project
from harness.store import new_folder, state_folder
from harness.story.contract import contract_digest
from harness.story.data_comments import DATA_COMMENT_START
from harness.story.document import Document
from harness.story.model import Story
from harness.story_file import StoryFile, gaps_for_verify, misplacement
from harness.terms import load_terms
from harness.text import listing


@dataclass(frozen=True)
class Options:
    """What the caller asks for."""

    base: str | None = None
    """From `--base`."""
    flags: Mapping[str, Any] = field(default_factory=dict)
    """The settings that flags override."""
    env: Mapping[str, str] | None = None
    progress: Progress = no_progress
    policy: Policy = field(default_factory=Policy)
    lineage: Lineage | None = None
    """From the gate, which has found its base already."""
    read_terms: Reader | None = None
    """From the stop hook, which has frozen them."""
    held_out: HeldOut | None = None


class ProjectRoot:
    """What the stories under one root share: the project, one snapshot before any check, and one set-up.

    Making one runs nothing of the project's. Closing the stack runs its `teardown`.
    """

    def __init__(
        self, files: Sequence[StoryFile], stories: Collection[str], options: Options, stack: ExitStack
    ) -> None:
        """`stories` has the paths of all the stories in this call that lie in the same working tree."""
        self._file = file = files[0]
        self._options = options
        self._stack = stack
        self.base = _base_commit(file, options)
        self.project = _open_project(file, options)
        self.logs = new_folder(state_folder(file.root), "verify")

        workspace = stack.enter_context(Workspace.open(file.root, file.repository, self.logs))
        if file.repository and not options.policy.checks_only:
            self.change = change_since(self.base, workspace, stories)
            if options.policy.uses_local_records and options.base is None:
                self.change = without_other_peoples_files(self.change, files)
        else:
            has_records = any(DATA_COMMENT_START in other.story.document.text for other in files)
            taken = workspace.snapshot() if file.repository or has_records else None
            self.change = Change(workspace, taken=taken, stories=stories)

        self.tree_after_checks: Snapshot | None = None
        self._is_set_up = False
        self._setup_error: EnsoError | None = None

    def set_up(self) -> None:
        """Run `setup`, once. If it fails, it has failed for every story."""
        if self._setup_error:
            raise self._setup_error
        if self._is_set_up:
            return
        try:
            self.project = self._stack.enter_context(self.project.set_up(self.logs))
        except EnsoError as error:
            self._setup_error = error
            raise
        self._is_set_up = True
        if self.project.settings.setup and self.change.start:
            # What `setup` made is no more the work than what the checks make.
            change, after = self.change, self.change.workspace.snapshot()
            made = change.workspace.compare(change.now, after).only(lambda file: not file.before).paths
            self.change = replace(change, taken=after, ledger=change.ledger.with_outputs(made))
            remember_outputs(self.change)

    def notes(self) -> list[str]:
        """Return a note if there is no change to inspect."""
        if self._options.policy.checks_only:
            return []
        if self.change.start is None:
            return ["this is not a git repository, so scope, convention rules and integrity went unchecked"]
        if not self.change.work:
            base = (self.base or "no commit")[:10]
            return [f"nothing differs from the base ({base})"]
        return []

    @cached_property
    def old_settings(self) -> Settings | None:
        """The base's settings, if the change has edited the ones that are in use."""
        if self._options.policy.terms_from_base or self.change.start is None:
            return None
        if set(SETTINGS_FILES).isdisjoint(self.change.diff.paths):
            return None
        return settings_if_valid(self._file.reader_at(self.base), {}) or Settings()


def _base_commit(file: StoryFile, options: Options) -> str | None:
    if options.lineage:
        return options.lineage.base
    if file.repository is None:
        if options.base is not None:
            raise InputError(f"`--base` needs git, and {file.root} is in no repository; leave it out")
        return None
    if options.policy.terms_from_base:  # The gate has looked, and found none.
        return None
    return verify_base(file.repository, options.base)


def _open_project(file: StoryFile, options: Options) -> Project:
    policy, notes = options.policy, list[str]()
    if policy.terms_from_base:
        terms, notes = base_terms(file.home, options.lineage, options.flags, settings_only=policy.checks_only)
    else:
        terms = load_terms(options.read_terms or file.read, options.flags)
    project = replace(open_project(file, terms, options.progress, env=options.env), notes=tuple(notes))
    if options.held_out:
        project = project.with_hidden(*options.held_out.places)
    try:
        project.reviewer()
    except CouldNotRun:
        if not policy.terms_from_base or options.flags.get("reviewer.command"):
            raise
        # CI seldom has the agent that people use. Without it, what it would judge goes to a person.
        name = terms.settings.reviewer.command
        note = f"the settings' reviewer, {name}, isn't installed here, so none was asked"
        return project.with_note(note).with_settings(reviewer=AgentSettings())
    return project


class Verifier:
    """Prepares the stories of one call for `evaluate`.

    Making one takes the snapshot of every project, so that no story's checks are taken for another's work.
    Closing the stack runs each project's `teardown`.
    """

    def __init__(self, files: Sequence[StoryFile], options: Options, stack: ExitStack) -> None:
        # It is copied now, since a pytest session adds variables of its own, and ours removes the user's.
        env = dict(os.environ if options.env is None else options.env)
        self._options = replace(options, env=env)
        self._stack = stack
        self._roots: dict[tuple[Path, Path], ProjectRoot | EnsoError] = {}
        self._lineages: dict[Path, Lineage | None] = {}
        self._old_contracts: dict[Path, Story | None] = {}
        self._shared_scopes: dict[Path, SharedScope] = {}
        self._shared_runs: dict[tuple[Path, str], Execution] = {}
        self._project_runs: dict[tuple[Path, str], Execution] = {}
        self._at_base: dict[Path, Version | None] = {}
        self._prepared = 0

        by_root: dict[tuple[Path, Path], list[StoryFile]] = {}
        for file in files:
            by_root.setdefault((file.home, file.root), []).append(file)
        by_tree: dict[Path, list[list[StoryFile]]] = {}
        for group in by_root.values():
            by_tree.setdefault(group[0].top, []).append(group)
        for top, groups in by_tree.items():
            self._open_tree(top, groups)

    def evaluate(self, file: StoryFile) -> Evaluation:
        project, baseline, background = self.prepare(file)
        evaluation = evaluate(file, project, baseline, self._options.policy, background)
        self.record(file, evaluation)
        return evaluation

    def prepare(self, file: StoryFile) -> tuple[Project, Baseline, Background]:
        """Set a story's project up, and return what its evaluation needs. Raises if it can't have one."""
        options = self._options
        gaps = gaps_for_verify(file.story)
        if gaps:  # This raises, and names the faults in the settings as well.
            load_terms(options.read_terms or file.read, options.flags, gaps)
        root = self.root_of(file)
        root.set_up()
        options.progress(Stage(file.story.name))
        self._prepared += 1

        change = root.change
        notes = root.notes()
        about_scope = _criteria_about_scope(file.story) if options.policy.checks_only else []
        if about_scope:  # They get an empty change, as they do on a clean tree.
            change = replace(change, start=change.taken)
            notes.append(
                f"`--all` looks at no change, so {listing(about_scope)} had none to hold to the scope"
            )
        notes += _notes_on_place(file, options.policy)

        contract = self._old_contracts.get(file.path)
        if contract and options.policy.uses_local_records:
            contract, sharpened = with_sharpened(file.home, contract, file.story)
            if sharpened:
                notes.append(
                    f"a person had `enso sharpen` give {listing(sharpened)} a command; "
                    "`enso gate` asks about that unless its base has the sharpened story"
                )

        shared_scope = self._shared_scopes.get(file.path)
        background = Background(
            root.logs / f"{self._prepared}-{file.path.stem[:60]}",
            tuple(notes),
            held_out=options.held_out,
            other_scopes=shared_scope.beside(file) if shared_scope else (),
            tree_after_others=root.tree_after_checks,
            shared_runs=self._shared_runs,
            project_runs=self._project_runs,
        )
        if not options.policy.checks_only:
            background = with_unfinished_loop(background, file, change)
        at_base = self._at_base.get(file.path)
        baseline = Baseline(change, contract, root.old_settings, commit=root.base, story_at_base=at_base)
        return root.project, baseline, background

    def record(self, file: StoryFile, evaluation: Evaluation) -> None:
        """Note what a story's checks wrote, for the next story and the next call."""
        if evaluation.change.start and not self._options.policy.checks_only:
            self.root_of(file).tree_after_checks = evaluation.change.now
            remember_outputs(evaluation.change)

    def root_of(self, file: StoryFile) -> ProjectRoot:
        """Return a story's project root, or raise what went wrong in opening it."""
        root = self._roots[file.home, file.root]
        if isinstance(root, EnsoError):
            raise root
        return root

    def _open_tree(self, top: Path, groups: Sequence[Sequence[StoryFile]]) -> None:
        """Open each project root in one working tree, and work out what its stories share."""
        files = list(chain.from_iterable(groups))
        roots = []
        for group in groups:
            place = (group[0].home, group[0].root)
            try:
                root = ProjectRoot(group, _story_names(files, group[0].root), self._options, self._stack)
            except EnsoError as error:
                self._roots[place] = error
                continue
            self._roots[place] = root
            if root.change.start:
                roots.append((root, group))

        old_places = []
        for root, group in roots:
            for file in group:
                origin = self._origin(file, root, top)
                self._old_contracts[file.path] = _old_contract(file, origin, root.base)
                self._at_base[file.path] = origin.at_base or _if_unchanged(file, root.change)
                old_places += [top / name for name in origin.names if not (top / name).exists()]
        for root, _ in roots:
            if old_places:
                folder = root.change.workspace.root
                root.change = root.change.with_stories(relative_name(path, folder) for path in old_places)

        if roots and len(files) > 1:
            change = roots[0][0].change
            shared = SharedScope(top, [change.workspace.from_top(edit.path) for edit in change.work])
            for file in files:
                shared.add(file, self._old_contracts.get(file.path))
                self._shared_scopes[file.path] = shared

    def _origin(self, file: StoryFile, root: ProjectRoot, top: Path) -> Origin:
        """Return where a story came from, if the change has touched it or the file that it links to."""
        lineage = self._lineage(file, root, top)
        if lineage is None:
            return Origin()
        for path in (file.path, Path(os.path.realpath(file.path))):
            name = relative_name(path, lineage.repository.top)
            if name in lineage.changed:
                return lineage.origin(name, file.story)
        return Origin()

    def _lineage(self, file: StoryFile, root: ProjectRoot, top: Path) -> Lineage | None:
        if self._options.policy.terms_from_base:
            return self._options.lineage
        if not file.path.is_relative_to(top):
            if file.home not in self._lineages:
                self._lineages[file.home] = self._lineage_at_home(file)
            return self._lineages[file.home]
        if file.repository is None or root.base is None or file.names.isdisjoint(root.change.diff.paths):
            return None
        if top not in self._lineages:
            self._lineages[top] = Lineage(file.repository, root.base, root.change.diff)
        return self._lineages[top]

    def _lineage_at_home(self, file: StoryFile) -> Lineage | None:
        """Return the lineage of the checkout that has the story, when its work is in a worktree elsewhere."""
        repository = Repository.around(file.path.parent)
        if repository is None:
            return None
        try:
            base = verify_base(repository, self._options.base)
        except InputError:  # The base may be of another repository.
            return None
        return lineage_since(base, repository, self._stack) if base else None


def _old_contract(file: StoryFile, origin: Origin, base: str | None) -> Story | None:
    """Return a story as it was before the change, if that has edited it or its sources."""
    if not (file.source_paths and base):
        return origin.contract
    earlier = file
    if origin.contract:
        document = origin.contract.document
        earlier = file.holding(Document(document.data, file.story.name, file.story.document.sources))
    old = earlier.with_sources_at(base)
    is_another = old and old.requirements and contract_digest(old) != contract_digest(file.story)
    return old if is_another else None


def _if_unchanged(file: StoryFile, change: Change) -> Version | None:
    """Return a story as the base's version of it, if it is in the repository and the change left it alone."""
    if not file.path.is_relative_to(file.top) or not file.names.isdisjoint(change.diff.paths):
        return None
    return Version.of(relative_name(plan_path(file.path), file.top), file.story)


def _story_names(files: Iterable[StoryFile], root: Path) -> set[str]:
    """Return the stories' paths from a project root."""
    names: set[str] = set()
    for file in files:
        if file.root == root:
            names |= file.names
        else:
            names.update(relative_name(file.root / name, root) for name in file.names)
    return names


def _criteria_about_scope(story: Story) -> list[str]:
    return [name for name, criterion in story.checks.items() if asks_about_scope(criterion)]


def _notes_on_place(file: StoryFile, policy: Policy) -> Iterator[str]:
    """Yield a note if the checks don't run on the branch or in the worktree that the story names."""
    if policy.terms_from_base:
        if file.story.worktree and file.root == file.home:
            yield f"the checks ran in this checkout, not in the worktree `{file.story.worktree.value}`"
        return
    misplaced = misplacement(file.story, file.home)
    if misplaced:
        yield f"{misplaced.fault}; the checks ran in {file.root}"
