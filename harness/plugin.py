"""The pytest plugin: stories as items of someone else's session. Collecting runs nothing of the project's.

pytest_enso.py registers it, once a story has been asked for.
"""

import glob
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from harness.checks.runner import CheckRun
from harness.config import find_root, load_settings, on_disk
from harness.errors import EnsoError, InputError
from harness.evaluation.evaluate import Evaluator
from harness.evaluation.items import StoryCollector, StoryItem, set_off
from harness.evaluation.verifier import Options, Verifier
from harness.files import read_if_present, relative_name
from harness.globs import is_glob
from harness.inspectors.context import Context
from harness.own_files import remember_own
from harness.plan_files import read_story_file
from harness.policy import Policy
from harness.results import Finding, Outcome, Result, Source, Tier, of_tier
from harness.story.identity import SUFFIXES, has_story_name, is_story
from harness.story_file import StoryFile, expand, gaps_for_verify, open_story, stories_in
from harness.terms import load_terms
from harness.text import listing, one_line, printable

_FINDING_ITEMS = {
    "scope": (Source.SCOPE, Source.CONTRACT),
    "conventions": (Source.CONVENTION, Source.DESIGN),
    "integrity": (),
}
"""The items that follow a story's criteria, and the findings that fail each.

The last takes all the others.
"""

_NOTE = "enso_note"
"""The name of the report property for each of a story's notes."""


class StoryEvaluation:
    """One story's evaluation, which begins with the first of its items that is run."""

    def __init__(self, file: StoryFile, verifier: Callable[[], Verifier]) -> None:
        self._file = file
        self._verifier = verifier
        self._evaluator: Evaluator | None = None
        self._result: Result | None = None
        self._error: Exception | None = None
        self.shown_as_passed: set[str] = set()

    def check(self, name: str) -> CheckRun:
        with self._begun() as evaluator:
            run = evaluator.check(name)
        if run.result.result is Outcome.PASS:
            self.shown_as_passed.add(name)
        return run

    def result(self) -> Result:
        if self._result is None:
            with self._begun() as evaluator:
                evaluation = evaluator.finish()
                self._verifier().record(self._file, evaluation)
                self._result = evaluation.result
        return self._result

    def close(self) -> None:
        if self._evaluator:
            self._evaluator.close()

    @contextmanager
    def _begun(self) -> Iterator[Evaluator]:
        """Yield the evaluator.

        Once it has raised, it is never asked again: a reviewer would be paid twice.
        """
        if self._error:
            raise self._error
        try:
            if self._evaluator is None:
                project, baseline, background = self._verifier().prepare(self._file)
                self._evaluator = Evaluator(Context(self._file, project, baseline, Policy(), background))
            yield self._evaluator
        except Exception as error:
            self._error = error
            raise


class WholeStory(StoryCollector):
    """A story's criteria, and then an item for each group of findings."""

    def __init__(self, *, evaluation: StoryEvaluation, **node: Any) -> None:
        super().__init__(run_check=evaluation.check, **node)
        self.evaluation = evaluation

    def collect(self) -> Iterator[pytest.Item]:
        yield from super().collect()
        for name in _FINDING_ITEMS:
            yield FindingsItem.from_parent(self, name=name, line=self.story.scope.line or 1)

    def teardown(self) -> None:
        self.evaluation.close()


class FindingsItem(StoryItem):
    parent: WholeStory

    def runtest(self) -> None:
        result = self.parent.evaluation.result()
        if self.name == "scope":
            self.user_properties += [(_NOTE, note) for note in result.notes]
            self.user_properties += [(_NOTE, f"honoured: {ruling}") for ruling in result.honoured]
        unmet = {check.id for check in result.checks if check.result is not Outcome.PASS}
        unmet &= self.parent.story.checks.keys() - self.parent.evaluation.shown_as_passed
        findings = []
        for finding in result.findings:
            has_own_item = finding.source is Source.CHECK and finding.criterion in unmet
            if not has_own_item and _item_for(finding) == self.name:
                findings.append(finding)
        if findings:
            self.fail_or_skip(_describe(findings), is_undecided=not of_tier(Tier.OBJECTIVE, findings))


class InvalidStory(pytest.File):
    def __init__(self, *, error: EnsoError, **node: Any) -> None:
        super().__init__(**node)
        self._error = error

    def collect(self) -> Iterator[pytest.Item]:
        raise self.CollectError(printable(str(self._error)))


class StoryPlugin:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._added = _added_stories(config)
        self._flags = {"reviewer.command": config.getoption("enso_reviewer") or None}
        self._files: dict[Path, StoryFile] = {}
        self._roots_with_valid_terms: set[tuple[Path, Path]] = set()
        self._verifier: Verifier | None = None
        self._stories_by_note: dict[str, list[str]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        """Collect a Markdown argument.

        One that another plugin takes, as for doctests, must look like a story.
        """
        others = yield
        is_named = file_path.suffix.lower() in SUFFIXES and parent.session.isinitpath(file_path)
        if is_named and (not others or _looks_like_story(file_path)):
            return [*others, self._collector(file_path, parent)]
        return others

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Add the stories of `--enso` and `enso_stories` to the session.

        As arguments they would be lost in a folder that pytest skips, and refused for a `[` in a name.
        """
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            paths = list(self._added)
            for path in dict.fromkeys(_arguments(self._config)):
                # pytest drops an argument that lies in a folder which is one too.
                was_dropped = path.suffix.lower() in SUFFIXES and not collector.isinitpath(path)
                if was_dropped and _looks_like_story(path):
                    paths.append(path)
            report.result += [self._collector(path, collector) for path in paths]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        session.items[:] = _in_story_order(session.items)
        has_stories = any(isinstance(item, StoryItem) for item in session.items)
        if has_stories and not self._config.getoption("collectonly"):
            self._open_verifier()  # It takes its snapshots before any test leaves a file behind.

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        return _scheduler(config, log)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Show a skip at the story's line, not at ours."""
        report = yield
        if isinstance(item, StoryItem) and isinstance(report.longrepr, tuple):
            report.longrepr = (str(item.path), item.line, report.longrepr[2])
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call":
            return
        for name, note in report.user_properties:
            if name == _NOTE:
                self._stories_by_note.setdefault(str(note), []).append(Path(report.fspath).name)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._stories_by_note:
            terminalreporter.section("enso notes")
        for note, stories in self._stories_by_note.items():
            terminalreporter.write_line(one_line(f"{listing(stories, 3)}: {note}", 1000))

    def pytest_unconfigure(self) -> None:
        """Remember a `--junitxml` report, or the next run would take it for a stray write."""
        name = self._config.getoption("xmlpath", None)
        if name:
            path = self._config.invocation_params.dir / name
            report = read_if_present(path)
            if report:
                remember_own(path, report)

    def _open_verifier(self) -> Verifier:
        if self._verifier is None:
            stack = ExitStack()
            self._config.add_cleanup(stack.close)
            options = Options(self._config.getoption("enso_base"), self._flags)
            self._verifier = Verifier(list(self._files.values()), options, stack)
        return self._verifier

    def _collector(self, path: Path, parent: pytest.Collector) -> pytest.File:
        node: dict[str, Any] = {"path": path, "nodeid": relative_name(path, self._config.rootpath)}
        try:
            file = self._files[path] = self._open(path)
        except EnsoError as error:
            return InvalidStory.from_parent(parent, error=error, **node)
        return WholeStory.from_parent(
            parent,
            story=file.story,
            evaluation=StoryEvaluation(file, self._open_verifier),
            skip_undecided=self._config.getoption("enso_undecided") == "skip",
            **node,
        )

    def _open(self, path: Path) -> StoryFile:
        """Open a story, and raise now what is wrong with it or with its project's terms."""
        file = open_story(path)
        gaps = gaps_for_verify(file.story)
        if gaps or (file.home, file.root) not in self._roots_with_valid_terms:
            load_terms(file.read, self._flags, gaps)
            self._roots_with_valid_terms.add((file.home, file.root))
        return file


def _item_for(finding: Finding) -> str:
    for name, sources in _FINDING_ITEMS.items():
        if finding.source in sources:
            return name
    return "integrity"


def _describe(findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings:
        place = "" if finding.place in finding.message else f"{finding.place}: "
        lines.append(f"{finding.tier}: {place}{finding.message}")
        if finding.citation:
            lines.append(f"  see {finding.citation}")
        if finding.detail:
            lines.append(set_off(finding.detail))
    return "\n".join(lines)


def _looks_like_story(path: Path) -> bool:
    try:
        return is_story(path.name, read_story_file(path))
    except EnsoError:
        return False


def _in_story_order(items: Sequence[pytest.Item]) -> list[pytest.Item]:
    """Keep each story's items together and in order, whatever `--ff` or shuffling did.

    One may build on another.
    """
    groups: dict[object, list[pytest.Item]] = {}
    for position, item in enumerate(items):
        groups.setdefault(item.parent if isinstance(item, StoryItem) else position, []).append(item)
    ordered = []
    for parent, group in groups.items():
        if isinstance(parent, WholeStory):
            ranks = {name: rank for rank, name in enumerate([*parent.story.checks, *_FINDING_ITEMS])}
            group.sort(key=lambda item: ranks[item.name])
        ordered += group
    return ordered


# Which stories were asked for


def _added_stories(config: pytest.Config) -> list[Path]:
    """Return the stories of `--enso` or `enso_stories`, but for arguments, which pytest collects itself."""
    here, arguments = config.invocation_params.dir, _arguments(config)
    paths: list[Path] = []
    if config.getoption("enso"):
        try:
            paths += expand(_resolve(here, name) for name in config.getoption("enso"))
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
    else:
        for entry in config.getini("enso_stories"):
            paths += _configured_stories(config.rootpath, entry)
        if config.args_source is not pytest.Config.ArgsSource.TESTPATHS:
            paths = [path for path in paths if _is_under(path, arguments)]
    ignored = [_resolve(here, name) for name in config.getoption("ignore") or ()]
    return [path for path in dict.fromkeys(paths) if path not in arguments and not _is_under(path, ignored)]


def _configured_stories(root: Path, entry: str) -> list[Path]:
    """Expand one of `enso_stories`.

    A folder or a glob may hold no story; a missing file is an error later.
    """
    path = _resolve(root, entry)
    if path.is_dir():
        return stories_in(path)
    if path.exists() or not is_glob(entry):
        return [path]
    matched = glob.glob(entry, root_dir=root, recursive=True)  # noqa: PTH207 (it may be absolute)
    stories = []
    for path in sorted(_resolve(root, name) for name in matched):
        if path.is_dir():
            stories += stories_in(path)
        elif has_story_name(path.name):
            stories.append(path)
    return stories


def _arguments(config: pytest.Config) -> list[Path]:
    return [_resolve(config.invocation_params.dir, argument.partition("::")[0]) for argument in config.args]


def _resolve(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))


def _is_under(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


# Under xdist


def _scheduler(config: pytest.Config, log: Any) -> Any:
    """Return a scheduler that keeps a story's items on one worker.

    Other tests are spread as the user chose.
    """
    from xdist import scheduler as xdist  # type: ignore[import-untyped]

    mode = config.getoption("dist")
    if mode == "each":
        return None
    schedulers = {"loadfile": xdist.LoadFileScheduling, "loadscope": xdist.LoadScopeScheduling}
    chosen: Any = schedulers.get(mode, xdist.LoadGroupScheduling)
    exclusive_root = cache(_exclusive_root)

    class StoryScheduler(chosen):  # type: ignore[misc]
        def _split_scope(self, nodeid: str) -> str:
            file = nodeid.partition("::")[0]
            if file.endswith(".py"):
                return str(super()._split_scope(nodeid))
            return exclusive_root((config.rootpath / file).parent) or file

    return StoryScheduler(config, log)


def _exclusive_root(folder: Path) -> str | None:
    """Return the project root if all its stories must share one worker.

    Two workers would fight over its services' ports, and one's `teardown` would end the other's database.
    """
    root = find_root(folder)
    try:
        settings = load_settings(on_disk(root))
    except EnsoError:
        return None
    if settings.setup or settings.teardown or settings.services:
        return str(root)
    return None
