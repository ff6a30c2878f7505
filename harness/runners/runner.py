"""What the tool knows of a test runner: how it is recognised, its test side, and its outcomes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.config import Reader
from harness.runners.outcomes import Case, Suite
from harness.shell.programs import Words
from harness.shell.reach import Reach
from harness.shell.running import Shell

NOTHING = r"(?!)"
"""A regex that never matches."""


@dataclass(frozen=True)
class Observation:
    """What there is to read once a command has ended."""

    output: str
    """Both streams, masked."""
    report: str
    """What the runner's shim or probe wrote to the file `$ENSO_PROBE_REPORT.NAME`, if anything."""
    reach: Reach
    root: Path


class Runner:
    """One test runner. A subclass overrides what applies to it.

    Most need only `name`, `named_by`, `runs_tests`, `test_files`, `source_suffixes`, `test_definition` and
    `read`. Paths are from the project root, and a regex is searched for in them.
    """

    name: str
    """Its name in `Suite.runner` and in messages."""

    # How it is recognised.

    named_by = NOTHING
    """A regex that is found in a line of a script or Makefile that starts it."""

    always_prints = True
    """Whether it says something whenever it runs tests, so that silence means that it ran none."""

    def runs_tests(self, words: Words) -> bool:
        """Return whether one simple command, without its wrappers, has this runner run tests."""
        return False

    # Which files are its test side.

    test_files = NOTHING
    """A regex for the paths of its tests and snapshots."""
    test_folders = NOTHING
    """A regex for the paths in its own test folders. Those that any project may have are in tools.toml."""
    support_files = NOTHING
    """A regex for the paths of the settings and plugins that it loads unasked."""
    possible_test_files = NOTHING
    """A regex for paths that are named like its tests, but that a product may have too."""
    test_side_if_it_says: Mapping[str, bytes] = {}
    """Regexes for paths, each with a regex for the content that makes such a file part of the test side."""
    settings_sections: tuple[str, ...] = ()
    """Its sections in files that it shares with the product, such as pyproject.toml."""
    source_suffixes: tuple[str, ...] = ()
    """The suffixes of the code that it runs. Any other file of the test side is data."""
    test_definition = NOTHING
    """A regex for the place in a file where a test is defined, with NAME standing for the test's name."""

    def set_up_files(self, read_old: Reader, reach: Reach) -> Iterable[str]:
        """Return the files that its settings or its command line made it load before the work."""
        return ()

    def redirects_imports(self, path: str, project_files: Sequence[str]) -> bool:
        """Return whether a file in a test folder, though it is no test, changes what the tests import."""
        return False

    def empty_test_file(self, content: bytes) -> bytes:
        """Return what must be left of one of its test files for it to load without any test."""
        return b""

    # Where its tests may be inside the product's files.

    inline_test_files = NOTHING
    """A regex for the paths of product files in which its tests usually are."""

    def has_inline_tests(self, path: str, reach: Reach, gave_tests: bool) -> bool:
        """Return whether a product file may hold tests. `gave_tests` says that a test came from it."""
        return re.search(self.inline_test_files, path) is not None

    def graft_tests(self, host: bytes | None, donor: bytes | None) -> bytes | None:
        """Return one version of a product file, `host`, with the inline tests of another."""
        return host

    def may_lose_tests(self, path: str, read_old: Reader, read_new: Reader) -> bool:
        """Return whether the change to a product file may keep tests from running, beyond any graft."""
        return False

    def unchecked_changes(self, cases: Sequence[Case], read_old: Reader, read_new: Reader) -> dict[str, str]:
        """Return, by file, a note on each change to these tests that can't be undone apart from the code."""
        return {}

    # How its outcomes are read, in the project or in a scratch copy.

    module_suffix = ""
    """Set if its test ids are like `folder/module.SUFFIX::Class::test[parameters]`.

    A folder is then a group of tests, and a person may write an id without parameters, or with dots.
    """
    selects_tests = False
    """Whether its probe can leave out the files that have none of `Departures.only`."""
    fixture_files = NOTHING
    """A regex for the paths of files whose failure to load it reports, although they hold no test."""
    cache_folders: tuple[str, ...] = ()
    """Folders that a scratch copy leaves out: a name anywhere, or `node_modules/NAME`."""
    rebuilt_files = NOTHING
    """A regex for the paths of files that must look new in a scratch copy, so that they are built again."""

    writes_junit = False
    """Whether its outcomes are in the JUnit reports that it writes."""

    def adapt_copy(self, real_top: Path, copy_top: Path) -> None:
        """Alter what a new scratch copy holds of its own files, where they would lead to the real tree."""

    def prepare(self, shell: Shell, folder: Path, lenient: bool) -> Shell:
        """Return the shell in which it reports each test, and if `lenient`, goes on after a failure.

        `folder` is for any files that this takes.
        """
        return shell

    def variables_for_copy(self, env: Mapping[str, str], real_root: Path, copy_root: Path) -> dict[str, str]:
        """Return the environment variables that keep its run in a scratch copy apart from the real tree."""
        return {}

    def read(self, observation: Observation) -> Iterable[Suite]:
        """Return a suite for each of its runs that the command made.

        This isn't called if its probe has reported in the common format, which `probe_reports.py` reads.
        """
        return ()
