"""`enso gate`: find the stories that a change completes, whatever was moved or renamed, and verify each."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import click

from harness.baseline.base_commit import gate_base
from harness.baseline.lineage import Lineage, Origin, could_hold_story, lineage_since
from harness.checks.held_out import read_held_out
from harness.cli import options, output, reporting
from harness.cli.output import paint, say
from harness.cli.terminal import Terminal, show_result, show_table
from harness.config import find_root
from harness.errors import InputError
from harness.evaluation.verifier import Options
from harness.evaluation.verify import verify_each
from harness.files import nearest_folder, read_if_present, relative_name, text_of
from harness.git import Repository
from harness.plan_files import read_story_file
from harness.policy import gate_policy
from harness.progress import Notice, Progress
from harness.results import Result, Status, failed
from harness.story.completion import claims, new_claims
from harness.story.data_comments import DATA_COMMENT_START
from harness.story.identity import is_in_story_folder, is_story, may_be_story
from harness.story.model import Story
from harness.story.records import read_record
from harness.story_file import COMPLETED, STORIES, StoryFile, absolute, expand, worktree_of
from harness.text import count, listing, one_line

_NEEDS_A_STORY = (
    "`--require-story` needs a completed story; "
    "move one to docs/reference/completed/ with `enso done STORY`, or leave out the flag"
)


@click.command()
@options.any_stories
@click.option(
    "--base",
    metavar="REF",
    help="What to compare with. Default: the base that GitHub or GitLab names, else the default branch.",
)
@click.option("--all", "everything", is_flag=True, help="Run the checks of every completed story.")
@click.option("--require-story", is_flag=True, help="Fail a change that completes no story.")
@click.option(
    "--strict-scope", is_flag=True, help="Fail a changed file that is in no completed story's scope."
)
@click.option("--share", is_flag=True, help="Run a command that several stories have only once.")
@options.holdout
@options.evaluation
@reporting.flags
def command(
    stories: tuple[Path, ...],
    base: str | None,
    everything: bool,
    require_story: bool,
    strict_scope: bool,
    share: bool,
    holdout: Path | None,
    root: Path | None,
    as_json: bool,
) -> int:
    """Verify again the stories that a change completes, for CI."""
    if everything and (stories or strict_scope):
        other = "the named stories" if stories else "`--strict-scope`"
        raise InputError(
            f"`--all` runs only the checks of every completed story; leave out either it or {other}"
        )
    held_out = read_held_out(holdout) if holdout else None
    paths = list(expand(stories))
    root = root.resolve() if root else None
    here = root or (absolute(paths[0]).parent if paths else Path.cwd())
    repository = Repository.around(nearest_folder(here))
    if root is None:
        _require_one_repository(paths, repository)

    terminal = Terminal()
    with ExitStack() as stack:
        commit = _find_base(repository, base, terminal, everything=everything, has_named=bool(stories))
        lineage = lineage_since(commit, repository, stack) if commit and repository else None
        top = repository.top if repository else root or find_root(here)
        finder = StoryFinder(top, repository, lineage, root)
        found, notes = finder.choose(paths, everything)
        policy = gate_policy(strict_scope=strict_scope, checks_only=everything, share=share)
        asked = Options(
            base,
            options.given_settings(),
            progress=terminal,
            policy=policy,
            lineage=lineage,
            held_out=held_out,
        )
        results = verify_each(list(map(finder.open, found)), asked, show_result)

    _sum_up(results, notes)
    errors, failures = [], []
    if require_story and not results:
        errors.append(_NEEDS_A_STORY)
        failures.append(Result("", Status.REJECTED, errors=(_NEEDS_A_STORY,), notes=tuple(notes)))
        output.warn(f"error: {_NEEDS_A_STORY}")
    reporting.deliver(results, several=True, failures=failures, base=commit, notes=notes, errors=errors)
    return output.REJECTED if errors else output.exit_code(results)


def _require_one_repository(paths: Sequence[Path], repository: Repository | None) -> None:
    for folder in {absolute(path).parent for path in paths if path.exists()}:
        if Repository.around(folder) != repository:
            raise InputError("the stories are in different repositories; gate each repository on its own")


def _find_base(
    repository: Repository | None, ref: str | None, progress: Progress, *, everything: bool, has_named: bool
) -> str | None:
    """Return the base commit, and say which it is. `--all` needs none, but takes its settings from one."""
    if repository is None:
        if ref is None and (has_named or everything):
            return None
        raise InputError(
            "the gate compares with a base commit, and this is no git repository; "
            "name the stories or use `--all`, without `--base`"
        )
    try:
        name, commit = gate_base(repository, ref, os.environ)
    except InputError:
        if not everything or ref is not None:
            raise
        progress(Notice("there is no base to be found, so the settings are this checkout's"))
        return None
    named = "" if commit.startswith(name) else f" ({name})"
    progress(Notice(f"base: {commit[:10]}{named}"))
    return commit


def _sum_up(results: Sequence[Result], notes: Sequence[str]) -> None:
    """End with the notes and, for several stories, a tally: a CI's log is read from its end."""
    for note in notes:
        say(paint(f"note: {note}"))
    if len(results) < 2:
        return
    rows = []
    for result in results:
        if not result.accepted:
            reasons = [*result.errors, *(finding.message for finding in result.findings), ""]
            rows.append((result.story, result.status, reasons[0]))
    if rows:
        say()
        show_table(("story", "result", "why"), rows)
    statuses = Counter(result.status for result in results)
    tally = ", ".join(f"{number:,} {status}" for status, number in statuses.items())
    say("\n" + paint(f"{count(len(results), 'story', 'stories')}: {tally}", bold=True))


@dataclass(frozen=True)
class Candidate:
    """A file that may be a story to gate."""

    name: str
    """From the top of the repository."""
    path: Path
    story: Story | None
    error: InputError | None
    """Why there is no story."""
    origin: Origin

    @property
    def is_story(self) -> bool:
        """Whether it is a story, or was one earlier in the change."""
        was_one = any(version.is_story for version in self.origin.versions)
        return was_one or is_story(self.name, self.story, in_doubt=True)

    @property
    def is_complete(self) -> bool:
        """There is no telling what a file that can't be read claims, so it counts unless it is empty."""
        is_unknown = self.story is None and read_if_present(self.path) != b""
        return is_unknown or bool(claims(self.name, self.story))

    @property
    def is_newly_complete(self) -> bool:
        old = self.origin.at_base
        if old is None:
            return self.is_complete
        if self.story is None and old.story:
            return True
        return bool(new_claims(self.name, self.story, old.name, old.story))


class StoryFinder:
    """Chooses the stories to gate, and the root that each is judged from."""

    def __init__(
        self, top: Path, repository: Repository | None, lineage: Lineage | None, root: Path | None
    ) -> None:
        self._top = top
        self._repository = repository
        self._lineage = lineage
        self._root = root
        self._find_root = cache(find_root)
        self._is_in_project = cache(self._folder_is_in_project)

    def choose(self, paths: Sequence[Path], everything: bool) -> tuple[list[Candidate], list[str]]:
        """Return the stories to gate, and notes on the change as a whole."""
        lineage = self._lineage
        if paths:
            return [self._candidate(relative_name(absolute(path), self._top)) for path in paths], []
        if everything or lineage is None:
            found = self._all_complete()
            return found, [] if found else ["there is no completed story"]

        found = self._newly_complete(lineage)
        replaced = set(chain.from_iterable(candidate.origin.replaced for candidate in found))
        notes = []
        for version in lineage.vanished:
            if version.age == 0 and version not in replaced:
                notes.append(f"{version.name} is gone without having been completed")
        notes += self._notes_on_paused(lineage, found)
        if not lineage.changed:
            notes.append(
                f"nothing differs from the base ({lineage.base[:10]}), so the change completes no story"
            )
        elif not found:
            notes.append("the change completes no story")
        return found, notes

    def open(self, candidate: Candidate) -> StoryFile | Result:
        """Return a story in its project, or the result for one that can't be read."""
        home = self._root or self._home(candidate)
        if candidate.story is None:
            assert candidate.error is not None
            return failed(relative_name(candidate.path, home), candidate.error)
        root = self._working_folder(candidate.story, candidate.origin, home)
        return StoryFile(candidate.path, candidate.story, home, root)

    def _newly_complete(self, lineage: Lineage) -> list[Candidate]:
        found = []
        for name, file in sorted(lineage.changed.items()):
            if not (file.after and could_hold_story(name) and self._is_in_project(posixpath.dirname(name))):
                continue
            candidate = self._candidate(name)
            if candidate.is_newly_complete and (candidate.is_story or candidate.origin.replaced):
                found.append(candidate)
        # Those that the base knows come first, so that no made-up story can prepare files for them.
        return sorted(found, key=lambda candidate: candidate.origin.at_base is None)

    def _notes_on_paused(self, lineage: Lineage, gated: Sequence[Candidate]) -> Iterator[str]:
        """Yield a note for each story in the change whose loop waits for a person."""
        names = {candidate.name for candidate in gated}
        for name in sorted(lineage.changed.keys() - names):
            if not (may_be_story(name) and DATA_COMMENT_START in (text_of(self._top / name) or "")):
                continue
            with suppress(InputError):
                record = read_record(read_story_file(self._top / name).document)
                if record and record.is_paused:
                    found = listing((one_line(finding.message) for finding in record.findings), 3)
                    yield f"the change carries {name}, whose loop is paused ({record.reason}): {found}"

    def _all_complete(self) -> list[Candidate]:
        found = []
        for name in self._all_files():
            is_ours = may_be_story(name) and self._is_in_project(posixpath.dirname(name))
            if is_ours and self._is_worth_parsing(name):
                candidate = self._candidate(name)
                if candidate.is_story and candidate.is_complete:
                    found.append(candidate)
        return found

    def _candidate(self, name: str) -> Candidate:
        path = Path(os.path.normpath(self._top / name))
        story, problem = None, None
        try:
            story = read_story_file(path)
        except InputError as error:
            problem = error
        origin = self._lineage.origin(name, story) if self._lineage else Origin()
        return Candidate(name, path, story, problem, origin)

    def _all_files(self) -> list[str]:
        """List what git knows, and what lies in the usual folders even if git ignores them."""
        names = set()
        if self._repository:
            names.update(self._repository.git.fields("ls-files", "-z", "-co", "--exclude-standard"))
        home = self._root or self._top
        for folder in (STORIES, COMPLETED):
            names.update(path.relative_to(self._top).as_posix() for path in (home / folder).rglob("*"))
        return sorted(names)

    def _is_worth_parsing(self, name: str) -> bool:
        """Return whether a file could be a story. This spares parsing all of a large project's docs."""
        if is_in_story_folder(name):
            return os.path.lexists(self._top / name)
        text = (text_of(self._top / name) or "").lower()
        return "context scope" in text or "enso.story" in text

    def _folder_is_in_project(self, folder: str) -> bool:
        """Return whether a folder is the project's.

        A nested repository isn't, and neither is what lies outside a `--root` that has stories of its own.
        """
        path, root = self._top / folder, self._root
        if root and not path.is_relative_to(root):
            root_has_stories = (root / STORIES).is_dir() or (root / COMPLETED).is_dir()
            if root_has_stories:
                return False
        for parent in (path, *path.parents):
            if self._top in parent.parents and os.path.lexists(parent / ".git"):
                return False
        return True

    def _home(self, candidate: Candidate) -> Path:
        """Return the root that the base gives a story. Only a new story can bring a new project with it."""
        lineage, origin = self._lineage, candidate.origin
        if lineage is None or not candidate.path.is_relative_to(self._top):
            return self._find_root(candidate.path.parent)
        first_name = origin.names[0] if origin.names else candidate.name
        if candidate.name in lineage.changed and not (origin.at_base or origin.replaced):
            folder = (self._top / first_name).parent
            own_root = self._find_root(folder)
            if folder in (own_root / STORIES, own_root / COMPLETED):
                return own_root
        home = lineage.home(first_name)
        return home if home.is_dir() else self._find_root(candidate.path.parent)

    def _working_folder(self, story: Story, origin: Origin, home: Path) -> Path:
        """Return where the checks run.

        This checkout is what is gated, so a worktree must be a folder of the base.
        """
        folder = worktree_of(story, home)
        if folder is None or self._repository is None or self._top not in folder.parents:
            return home
        if folder != worktree_of(origin.contract or story, home):
            return home
        commit = self._lineage.base if self._lineage else "HEAD"
        kind = self._repository.git.ask("cat-file", "-t", f"{commit}:{relative_name(folder, self._top)}")
        return folder if kind == "tree" else home
