"""Evaluate stories outside a loop, against a base commit. Stories under one root share its set-up and snapshot."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.config import SETTINGS_FILES, Reader, load_settings
from harness.contract.readiness import gaps_for_verify, place_gaps
from harness.contract.terms import Terms, load_terms
from harness.errors import CouldNotRun, EnsoError, InputError
from harness.evaluation.assignment import Assignment
from harness.evaluation.bench import Bench, bench_for, ready
from harness.evaluation.evaluation import Evaluation
from harness.evaluation.project import Site
from harness.evaluation.session import Job, run_sealed
from harness.evaluation.verdict import question_about, subject_of
from harness.journal import load, new_folder, save, state_folder
from harness.results import Progress, Result, Stage, Status, no_progress
from harness.stories.model import Story
from harness.workspace.ledger import Ledger
from harness.workspace.work import Work
from harness.workspace.workspace import Workspace


@dataclass(frozen=True)
class Options:
    base: str | None = None
    flags: Mapping[str, Any] = field(default_factory=dict)
    env: Mapping[str, str] | None = None
    progress: Progress = no_progress


@dataclass(frozen=True)
class _Ground:
    """What the stories under one root share."""

    terms: Terms
    bench: Bench
    work: Work
    logs: Path
    notes: tuple[str, ...]


class Verifier(ExitStack):
    """Leaving the `with` block runs each project's `teardown`."""

    def __init__(self, sites: Sequence[Site], options: Options) -> None:
        super().__init__()
        self._sites, self._options = sites, options
        self._grounds: dict[tuple[Path, Path], _Ground | EnsoError] = {}
        self._begun = 0

    def begin(self, site: Site) -> Evaluation:
        if gaps := gaps_for_verify(site.story):
            load_terms(site.read, self._options.flags, gaps)
        ground = self._ground(site)
        self._options.progress(Stage(site.story.name))
        self._begun += 1
        base_story, notes = self._base_story(site, ground.work)
        strays = (
            f"{gap.message.partition(';')[0]}; the checks ran in {site.root}"
            for gap in place_gaps(site.story, site.home)
        )
        return Evaluation(
            Assignment(
                site,
                ground.terms,
                ground.bench.checks,
                ground.work,
                ground.logs / f"{self._begun}-{site.path.stem[:60]}",
                self._options.progress,
                ground.bench.agent(ground.terms.settings.reviewer),
                (*ground.bench.notes, *ground.notes, *strays, *notes),
                base_story=base_story,
                other_scopes=tuple(each.scope for each in self._beside(site) if each is not site),
            )
        )

    def run(self, deliver: Callable[[Site, Result, Evaluation | None], None]) -> None:
        """Evaluate each story in a sealed session. One that can't be evaluated doesn't stop the others."""

        def job(site: Site) -> Job:
            def end(ended: Evaluation | Exception) -> None:
                if isinstance(ended, Evaluation):
                    deliver(site, self._finished(ended), ended)
                elif isinstance(ended, EnsoError):
                    deliver(site, failed(site.label, ended), None)
                else:
                    raise ended

            return Job(site, lambda: self.begin(site), end)

        run_sealed([job(site) for site in self._sites])

    def _finished(self, evaluation: Evaluation) -> Result:
        result, given = evaluation.result, evaluation.given
        if evaluation.scoping.ledger.outputs != given.work.ledger.outputs:
            save(_outputs_file(given.site), Ledger(outputs=evaluation.scoping.ledger.outputs))
        result = replace(result, usage=given.reviewer.usage) if given.reviewer else result
        if result.status is not Status.ESCALATED or not (subject := subject_of(result.findings)):
            return result
        question, commands = question_about(subject, result.findings, given.site.typed)
        return replace(result, question=question, next_commands=tuple(c for c in commands if "--" in c))

    def _beside(self, site: Site) -> list[Site]:
        return [each for each in self._sites if each.root == site.root]

    def _ground(self, site: Site) -> _Ground:
        key = (site.home, site.root)
        if key not in self._grounds:
            try:
                self._grounds[key] = self._prepare(site)
            except EnsoError as error:
                self._grounds[key] = error
        ground = self._grounds[key]
        if isinstance(ground, EnsoError):
            raise ground
        return ground

    def _prepare(self, site: Site) -> _Ground:
        options, repository = self._options, site.repository
        if options.base and repository is None:
            raise InputError(f"`--base` needs git, and {site.root} is in no repository; leave it out")
        terms = load_terms(site.read, options.flags)
        base = repository and repository.base(options.base)
        bench = bench_for(site, terms.settings, options.progress, env=options.env)
        bench.agent(terms.settings.reviewer)
        logs = new_folder(state_folder(site.root), "verify")
        workspace = self.enter_context(Workspace.open(site.root, repository, logs))
        stories = frozenset(name for each in self._beside(site) for name in each.names)
        work = work_since(base, site, workspace, stories) if repository else Work(workspace, stories=stories)
        bench = self.enter_context(ready(bench, terms.settings, logs))
        if terms.settings.setup and work.start:
            work = _after_setup(work)
        return _Ground(_without_own_exemption(terms, site, base, work), bench, work, logs, _notes(work, base))

    def _base_story(self, site: Site, work: Work) -> tuple[Story | None, list[str]]:
        if not (site.repository and work.start and site.names & set(work.everything.paths)):
            return None, []
        from harness.contract.drift import drift_notes, story_at_base

        found = story_at_base(site.story, site.path, site.repository, work.start.tree, work.everything)
        return found, drift_notes(found, site.story) if found else []


def failed(story: str, error: EnsoError) -> Result:
    status = Status.ERROR if isinstance(error, CouldNotRun) else Status.INVALID
    return Result(story, status, errors=tuple(map(str, error.problems)))


def work_since(base: str | None, site: Site, workspace: Workspace, stories: frozenset[str]) -> Work:
    """All that differs from a commit is the work, but for ignored files, the checks' files and stories."""
    work = Work(workspace, workspace.snapshot_of(base), workspace.snapshot())
    names = {Path(name).name for name in stories}
    stories |= {
        each.path
        for each in work.everything.files
        if (each.after is None and Path(each.path).name in names)  # where the story was before it moved
        or (each.before is None and each.path.endswith(".md") and Path(each.path).parent.name == "stories")
    }
    known = load(_outputs_file(site), Ledger) or Ledger()
    new = {each.path for each in work.everything.files if each.before is None}
    outputs = Ledger(outputs=tuple(path for path in known.outputs if path in new))
    ledger = outputs.after_work(work.everything.only(lambda each: not each.ignored))
    return replace(work, ledger=ledger, stories=stories)


def reader_at(commit: str | None, site: Site) -> Reader:
    repository = site.repository
    return lambda name: repository.file_at(commit, site.root / name) if repository and commit else None


def _outputs_file(site: Site) -> Path:
    return state_folder(site.root) / "outputs.json"


def _after_setup(work: Work) -> Work:
    """What `setup` made is no more the work than what the checks make."""
    now = work.workspace.snapshot()
    made = [each.path for each in work.workspace.compare(work.now, now).files if each.before is None]
    return replace(work, taken=now, ledger=work.ledger.with_outputs(made))


def _without_own_exemption(terms: Terms, site: Site, base: str | None, work: Work) -> Terms:
    """A change can't put itself in scope by editing `scope.always` where it has no business."""
    edited = [each.path for each in work.ledger.touches if each.path in SETTINGS_FILES]
    if not terms.settings.scope.always or all(path in site.scope.write for path in edited):
        return terms
    try:
        scope = load_settings(reader_at(base, site)).scope
    except InputError:
        scope = type(terms.settings.scope)()
    return replace(terms, settings=replace(terms.settings, scope=scope))


def _notes(work: Work, base: str | None) -> tuple[str, ...]:
    if work.start is None:
        return ("this is not a git repository, so scope, convention rules and integrity went unchecked",)
    if not any(each.path not in work.stories for each in work.ledger.touches):
        return (
            f"nothing differs from the base ({(base or 'no commit')[:10]}), so there was no change to check",
        )
    return ()
