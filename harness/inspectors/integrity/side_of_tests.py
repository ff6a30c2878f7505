"""The test side of a change: the files that decide whether tests pass, and that are not the product."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from harness.baseline.contents import ChangedContents, Content, Overlay
from harness.baseline.workspace import FileChange
from harness.globs import matches_any
from harness.runners import all_runners
from harness.runners.combined import any_runner
from harness.runners.grafts import graft_sections
from harness.runners.outcomes import Suite
from harness.runners.runner import Runner
from harness.runners.tools import known_tools
from harness.shell.exit_status import cannot_fail
from harness.shell.parser import parse_command
from harness.shell.reach import Reach
from harness.text import as_text

_TEST_SCRIPT = r"(?:^|[/_-])tests?(?:[_-][^/]*)?\.(?:ba)?sh$"
_NAMED_LIKE_A_TEST = r"(?i)(?:test|check|spec|should)[^/]*$"


def is_test_path(path: str) -> bool:
    """Return whether a path looks like part of the test side, going by its name alone."""
    return _is_in_test_folder(path) or _may_be_test_file(path) or is_support_file(path)


def is_code(path: str) -> bool:
    """Return whether a runner could run a file, as against data and settings."""
    return path.endswith(any_runner().source_suffixes)


def usually_has_inline_tests(path: str) -> bool:
    """Return whether a file is the product's, in a language that keeps tests beside the code."""
    return re.search(any_runner().inline_test_files, path) is not None


def has_shared_settings(path: str) -> bool:
    """Return whether a file holds the settings of runners and linters beside the product's."""
    return posixpath.basename(path) in known_tools()["settings"]["shared_files"]


def texts_of_tests(changes: ChangedContents) -> Iterator[str]:
    """Yield the present text of each source file that is named like part of the test side."""
    for path in {*changes.lasting, *changes.paths}:
        if is_code(path) and is_test_path(path):
            yield as_text(changes.new(path))


def _is_in_test_folder(path: str) -> bool:
    return re.search(any_runner().test_folders, path) is not None


def _is_test_file(path: str) -> bool:
    return re.search(any_runner().test_files, path) is not None


def _may_be_test_file(path: str) -> bool:
    return _is_test_file(path) or re.search(any_runner().possible_test_files, path) is not None


def is_support_file(path: str) -> bool:
    """Return whether a runner loads a file unasked."""
    return re.search(any_runner().support_files, path) is not None


class TestSide:
    """The test side of some changed files, and the versions of the project in which it is swapped.

    `globs` are those of `integrity.tests`. `suites` and `reach` show what the checks in question loaded.
    """

    def __init__(
        self, changes: ChangedContents, globs: Sequence[str], suites: Sequence[Suite], reach: Reach
    ) -> None:
        self._changes = changes
        self._globs = globs
        self._suites = suites
        self._reach = reach

    def with_old_tests(self) -> Overlay:
        """Return the overlay that gives the new code the test side as it was."""
        changes = self._changes
        overlay = changes.undone(self._whole_files)
        for path in self._mixed_files(overlay):
            overlay |= changes.altered(path, self._graft(path, changes.new(path), changes.old(path)))
        return overlay

    def without_an_original(self) -> list[str]:
        """Return the files that `with_old_tests` can't put back."""
        restored = self._changes.undone(self._whole_files)
        return [path for path in self._whole_files if path not in restored]

    def without_the_work(self) -> Overlay:
        """Return the overlay that puts back everything but the test side."""
        changes, kept = self._changes, set(self._whole_files)
        product = []
        for file in changes.files:
            if file.path not in kept and not self._is_local(file):
                product.append(file.path)
        overlay = changes.undone(product)
        for path in self._mixed_files(kept):
            if overlay.get(path):
                overlay[path] = Content(self._graft(path, changes.old(path), changes.new(path)) or b"")
        return overlay

    def at_the_start(self) -> Overlay:
        """Return the overlay that puts back everything, but for local files outside the test side."""
        changes, test_side = self._changes, set(self._whole_files)
        paths = []
        for file in changes.files:
            if file.path in test_side or not self._is_local(file):
                paths.append(file.path)
        return changes.undone(paths)

    @cached_property
    def _whole_files(self) -> list[str]:
        """The changed files that belong to the test side altogether."""
        return [file.path for file in self._changes.files if self._belongs(file)]

    def _mixed_files(self, whole_files: Collection[str]) -> list[str]:
        """Return the other changed files that may hold tests or a runner's settings beside the product."""
        paths = []
        for file in self._changes.files:
            if file.path in whole_files:
                continue
            if has_shared_settings(file.path) or (not file.ignored and self._inline_runner(file.path)):
                paths.append(file.path)
        self._changes.load(paths)
        return paths

    def _inline_runner(self, path: str) -> Runner | None:
        """Return the runner whose tests a file of the product may hold."""
        for runner in all_runners():
            if runner.has_inline_tests(path, self._reach, gave_tests=path in self._files_with_tests):
                return runner
        return None

    def _graft(self, path: str, host: bytes | None, donor: bytes | None) -> bytes | None:
        """Return one version of a mixed file with the test side of another."""
        runner = self._inline_runner(path)
        if runner:
            return runner.graft_tests(host, donor)
        return graft_sections(posixpath.basename(path), host, donor, any_runner().settings_sections)

    @cached_property
    def _files_with_tests(self) -> set[str]:
        files = set()
        for suite in self._suites:
            for case in suite.cases:
                files.add(case.file)
        return files

    @cached_property
    def _loaded_files(self) -> set[str]:
        """The files that a runner took its plugins, its settings or its tests from."""
        files: set[str] = set()
        started = set()
        for suite in self._suites:
            files.update(suite.support_files)
            started.add(suite.runner)
        # A module with doctests is the product's, and so is one that a lint plugin makes a test of.
        for path in self._files_with_tests:
            if re.search(_NAMED_LIKE_A_TEST, path) and not usually_has_inline_tests(path):
                files.add(path)
        for runner in all_runners():
            if runner.name in started:
                files.update(runner.set_up_files(self._changes.old, self._reach))
        return files

    def _belongs(self, file: FileChange) -> bool:
        path = file.path
        if is_support_file(path):
            return True
        if path in self._loaded_files and not has_shared_settings(path):
            return True
        if self._is_local(file):
            return self._local_file_belongs(path)
        if _is_in_test_folder(path) or _is_test_file(path) or matches_any(path, self._globs):
            return True
        return self._is_disabled_script(file) or self._belongs_by_content(path)

    def _is_local(self, file: FileChange) -> bool:
        """Return whether a file is generated or downloaded, so that no commit says what it was before."""
        change = self._changes.change
        return (file.ignored and change.from_commit and not file.before) or file.path in change.ledger.outputs

    def _local_file_belongs(self, path: str) -> bool:
        """Return whether a local file is a test, or changes what tests import. Their local data stays."""
        if _may_be_test_file(path):
            return True
        if not _is_in_test_folder(path):
            return False
        return any(runner.redirects_imports(path, self._changes.lasting) for runner in all_runners())

    def _is_disabled_script(self, file: FileChange) -> bool:
        """Return whether a script is named as a test and can no longer fail. Any other may be the product."""
        if not (file.before and file.after and re.search(_TEST_SCRIPT, file.path)):
            return False
        text = as_text(self._changes.new(file.path))
        reachable = re.split(r"(?m)^exit 0$", text)[0]
        shape = parse_command(f"{reachable}\nexit 0")
        return shape is not None and cannot_fail(shape)

    def _belongs_by_content(self, path: str) -> bool:
        for runner in all_runners():
            for path_pattern, sign in runner.test_side_if_it_says.items():
                if not re.search(path_pattern, path):
                    continue
                for content in (self._changes.old(path), self._changes.new(path)):
                    if re.search(sign, content or b""):
                        return True
        return False


def with_stand_ins(overlay: Overlay, reach: Reach, changes: ChangedContents) -> Overlay:
    """Return the overlay without removing the new files that a check names, so that the command still runs.

    Such a test file is left empty, and such data stays as it is.
    """
    result = dict(overlay)
    for path, content in overlay.items():
        if content is not None or is_support_file(path):
            continue
        name = posixpath.basename(path)
        stem = posixpath.splitext(name)[0]
        if not (is_code(path) or path in reach.launchers):
            if _is_named(name, reach):
                del result[path]
        elif _is_named(stem, reach) or _is_in_a_named_new_folder(path, reach, changes):
            result[path] = Content(_without_tests(path, changes.new(path) or b""), "100755")
    return result


def _without_tests(path: str, content: bytes) -> bytes:
    for runner in all_runners():
        if path.endswith(runner.source_suffixes):
            return runner.empty_test_file(content)
    return b""


def _is_named(name: str, reach: Reach) -> bool:
    return name in reach.text and reach.mentions(rf"(?<![\w-]){re.escape(name)}(?![\w-])")


def _is_in_a_named_new_folder(path: str, reach: Reach, changes: ChangedContents) -> bool:
    folder = posixpath.dirname(path)
    if not folder or not _is_named(folder, reach):
        return False
    return not any(old_file.startswith(f"{folder}/") for old_file in changes.lasting)
