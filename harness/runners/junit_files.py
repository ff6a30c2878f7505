"""Find the JUnit reports that one command writes. A report that was there already says nothing of it."""

import os
import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness.files import read_if_present
from harness.globs import matches_any
from harness.runners.junit import cases_in_report
from harness.runners.outcomes import Case, Suite
from harness.runners.tools import known_tools

_LOCKS: dict[Path, threading.Lock] = defaultdict(threading.Lock)


class ReportWatch:
    """Notes which reports are written in a project during a `with` block.

    The blocks for one project run one at a time, so that each report belongs to the command that wrote it.
    """

    def __init__(self, root: Path, globs: Sequence[str]) -> None:
        """Watch the files under `root` whose names end in `.xml`, or whose paths fit one of the `globs`."""
        self._root = root
        self._globs = globs
        self._before: dict[str, tuple[int, ...]] = {}
        self._files: list[str] = []
        self._written: dict[str, bytes] = {}

    def __enter__(self) -> None:
        _LOCKS[self._root].acquire()
        try:
            self._before = self._versions(list(files_in(self._root)))
        except BaseException:
            _LOCKS[self._root].release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            self._files = sorted(files_in(self._root))
            for path, version in self._versions(self._files).items():
                if version != self._before.get(path):
                    self._written[path] = read_if_present(self._root / path) or b""
        finally:
            _LOCKS[self._root].release()

    def suites(self) -> list[Suite]:
        """Return one suite for all the reports that were written, if any was."""
        has_report = False
        cases = []
        for data in self._written.values():
            reported = cases_in_report(data, self._root)
            if reported is not None:
                has_report = True
                cases += reported
        if not has_report:
            return []
        sources = _class_sources(self._files)
        return [Suite("junit", tuple(_with_its_file(case, sources) for case in cases))]

    def _versions(self, files: Sequence[str]) -> dict[str, tuple[int, ...]]:
        """Return, for each report among these files, what changes whenever it is written."""
        versions: dict[str, tuple[int, ...]] = {}
        for path in files:
            if path.endswith(".xml") or matches_any(path, self._globs):
                try:
                    status = (self._root / path).stat()
                except OSError:
                    continue
                versions[path] = (status.st_ctime_ns, status.st_ino, status.st_size)
        return versions


def files_in(root: Path) -> Iterator[str]:
    """Yield the paths of a project's files, ignored ones too, but for installed packages."""
    left_out = known_tools()["junit"]["folders_without_reports"]
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in left_out]
        prefix = f"{folder}/".removeprefix(f"{root}/")
        for name in names:
            yield prefix + name


def _class_sources(files: Sequence[str]) -> dict[str, list[str]]:
    """Return the source files that are named after a class, by that name."""
    sources: dict[str, list[str]] = {}
    for path in files:
        stem, suffix = posixpath.splitext(posixpath.basename(path))
        if suffix in known_tools()["junit"]["class_suffixes"]:
            sources.setdefault(stem, []).append(path)
    return sources


def _with_its_file(case: Case, sources: dict[str, list[str]]) -> Case:
    """Return the case with the file of its class, if its report names none and only one file can be it."""
    outer_class = re.split(r"::|[$+]", case.test)[0]
    candidates = sources.get(outer_class.rpartition(".")[2], [])
    if len(candidates) > 1:
        class_path = outer_class.replace(".", "/")
        candidates = [path for path in candidates if f"/{class_path}." in path]
    if case.file or len(candidates) != 1:
        return case
    return replace(case, file=candidates[0])
