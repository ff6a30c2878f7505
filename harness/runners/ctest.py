"""CMake's ctest, which writes a JUnit report if it is given `--output-junit`."""

import os
import re
from pathlib import Path

from harness.runners.build_tools import BuildTool
from harness.shell.programs import Words, program_of

_CACHE = "CMakeCache.txt"
_DEEPEST_BUILD_FOLDER = 4
# The files that CMake generates, which name the project's folder.
_GENERATED = r"\.(?:cmake|make|ninja|txt|tcl|d|rsp|internal)$|^Makefile2?$"


class CTest(BuildTool):
    name = "ctest"
    named_by = r"\bctest\b"

    test_files = r"(?:^|/)(?:test_[^/]*|[^/]*_(?:unit)?test)\.(?:c|cc|cpp|cxx)$"
    source_suffixes = (".c", ".cc", ".cpp", ".cxx")

    build_files = r"(?:^|/)(?:CMakeLists\.txt|CMakePresets\.json)$|\.cmake$"
    did_not_compile = r"make\S*: \*\*\* |ninja: build stopped"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) == "ctest" and "--output-junit" in words

    def adapt_copy(self, real_top: Path, copy_top: Path) -> None:
        """Point each build folder at the copy. As it was copied, it would build and test the real tree."""
        if not any(real_top.glob("CMakeLists.txt")) and not any(real_top.glob("*/CMakeLists.txt")):
            return
        for folder, subfolders, names in os.walk(copy_top):
            for name in subfolders:
                subfolder = Path(folder, name)
                if subfolder.is_symlink() and not subfolder.resolve().is_relative_to(copy_top):
                    _unlink_if_build_folder(subfolder)
            is_build_folder = _CACHE in names
            if is_build_folder:
                _relocate(Path(folder), real_top, copy_top)
            depth = len(Path(folder).relative_to(copy_top).parts)
            if is_build_folder or depth >= _DEEPEST_BUILD_FOLDER:
                subfolders.clear()


def _unlink_if_build_folder(link: Path) -> None:
    if (link / _CACHE).exists():
        link.unlink()


def _relocate(build_folder: Path, real_top: Path, copy_top: Path) -> None:
    """Replace the real tree's path with the copy's in the files that CMake generated."""
    real_path = re.compile(re.escape(os.fsencode(real_top)) + rb"(?![\w.-])")
    for folder, _, names in os.walk(build_folder):
        for name in names:
            file = Path(folder, name)
            if not re.search(_GENERATED, name) or file.is_symlink():
                continue
            text, replaced = real_path.subn(lambda _: os.fsencode(copy_top), file.read_bytes())
            if replaced:
                file.write_bytes(text)


RUNNER = CTest()
