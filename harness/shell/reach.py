"""Find the shell text that a command leads to, through Makefiles, package scripts and scripts.

The text is read, not run, so something may be missed. It only ever decides where to look more closely.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from harness.config import Reader
from harness.shell import programs
from harness.shell.makefiles import included_makefiles, used_by_make
from harness.shell.parser import possible_commands
from harness.shell.programs import Words

INSPECTING_PROGRAMS = programs.READ_ONLY - {"diff", "cmp"}
"""Programs that only look at the text of a file. `diff` and `cmp` may use one as a test's expected value."""

_MOST_FILES = 30
_LONGEST_FILE = 100_000
_MAKES = ("make", "gmake")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PACKAGE_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p")
_TASK_FILES = {
    "just": ["justfile", "Justfile", ".justfile"],
    "task": ["Taskfile.yml", "Taskfile.yaml"],
    "tox": ["tox.ini", "tox.toml"],
    "nox": ["noxfile.py"],
    "rake": ["Rakefile"],
}
_NOT_SHELL = (".py", ".js", ".cjs", ".mjs", ".ts", ".rb", "Cargo.toml")

_INSTALLED_OR_BUILT = r"(?:^|/)(?:\.?venv|node_modules|target)/"
# An assignment, or the value of make's `-j` or `-l`: a number or a variable.
_NOT_A_GOAL = r"=|^[\d.]+$|^\$"
_COMMENT_LINE = r"(?m)^\s*#.*\n?"
# The lines of a Cargo.toml that decide which tests there are.
_CARGO_TEST_SETTING = (
    r"(?m)^\s*(?:\[\[?(?:test|lib)\b"
    r"|(?:autotests|test|doctest|harness|default|[\w-]*members|required-features)\s*=).*"
)


@dataclass(frozen=True)
class Reach:
    """A command, and the text that it leads to."""

    command: str
    launchers: dict[str, str]
    """The files on the way, each with the part of it that is used."""

    @cached_property
    def text(self) -> str:
        """The command and the used part of each file, as one text."""
        return "\n".join([self.command, *self.launchers.values()])

    @cached_property
    def commands(self) -> list[Words]:
        """Each simple command of the shell text, without what only wraps it."""
        found = list(possible_commands(self.command))
        for path, text in self.launchers.items():
            if not path.endswith(_NOT_SHELL):
                found += possible_commands(text)
        return [programs.unwrapped(words) for words in found]

    def mentions(self, pattern: str) -> bool:
        """Return whether a regular expression matches anywhere in the text."""
        return re.search(pattern, self.text) is not None


def reach_of(command: str, read: Reader) -> Reach:
    """Return all that a command leads to. `read` gives the content of one of the project's files."""
    launchers: dict[str, str] = {}
    _collect_launchers(command, "", read, launchers)
    return Reach(command, launchers)


def _collect_launchers(text: str, folder: str, read: Reader, launchers: dict[str, str]) -> None:
    """Add to `launchers` what some shell text uses when it runs in `folder`, and what that uses in turn."""
    for words in possible_commands(text):
        if words[0] == "cd" and len(words) > 1:
            folder = posixpath.join(folder, words[1])
        working_folder = _working_folder(words, folder)
        for path, part in _used_parts(words, working_folder, read).items():
            known = launchers.get(path, "")
            if part in known or len(launchers) >= _MOST_FILES:
                continue
            launchers[path] = f"{known}{part}\n"
            if not path.endswith(_NOT_SHELL):
                _collect_launchers(part, working_folder, read, launchers)


def _working_folder(words: Words, folder: str) -> str:
    """Return the folder in which a command works, which `make -C` and `npm --prefix` change."""
    command = programs.unwrapped(words)
    name = programs.program_of(command)
    if name in _MAKES:
        return posixpath.join(folder, _value_of_flag(command, "-C", "--directory"))
    if name in _PACKAGE_SCRIPT_RUNNERS:
        return posixpath.join(folder, _value_of_flag(command, "--prefix", "--cwd", "-C", "--dir"))
    return folder


def _used_parts(words: Words, folder: str, read: Reader) -> dict[str, str]:
    """Return the files that one command runs, each with the part of it that the command uses."""
    command = programs.unwrapped(words)
    name = programs.program_of(command)
    if name in _MAKES:
        goals = [word for word in programs.operands(command) if not re.search(_NOT_A_GOAL, word)]
        return used_by_make(_read_makefiles(command, folder, read), goals)
    parts = {}
    if name in _PACKAGE_SCRIPT_RUNNERS:
        for path, text in _read_first(["package.json"], folder, read).items():
            parts[path] = _package_scripts(text, command)
    elif name == "cargo" and "test" in command:
        for path, text in _read_first(["Cargo.toml"], folder, read).items():
            parts[path] = "\n".join(re.findall(_CARGO_TEST_SETTING, text))
    else:
        for path, text in _read_first(_possible_scripts(words), folder, read).items():
            parts[path] = re.sub(_COMMENT_LINE, "", text)
    return parts


def _read_first(names: Iterable[str], folder: str, read: Reader) -> dict[str, str]:
    """Return, by its path, the first of these that is a short text file of the project's own, if any is."""
    for name in names:
        path = posixpath.normpath(posixpath.join(folder, name))
        if path.startswith("/") or re.search(_INSTALLED_OR_BUILT, path):
            continue
        data = read(path)
        if data is not None and len(data) < _LONGEST_FILE and b"\0" not in data:
            return {path: data.decode(errors="replace").replace("\r\n", "\n")}
    return {}


def _read_makefiles(make: Words, folder: str, read: Reader) -> dict[str, str]:
    """Return the Makefile that a command would read, and the files that it includes, by their paths."""
    names = list(_MAKEFILES)
    chosen = _value_of_flag(make, "-f")
    if chosen:
        names.insert(0, chosen)
    files = _read_first(names, folder, read)
    for text in list(files.values()):
        for name in included_makefiles(text):
            files.update(_read_first([name], folder, read))
    return files


def _value_of_flag(words: Words, *flags: str) -> str:
    """Return the word after the first of these flags, or nothing."""
    for flag, value in pairwise(words):
        if flag in flags:
            return value
    return ""


def _possible_scripts(words: Words) -> list[str]:
    """Return the names that the script or task file of a command may have."""
    command = programs.unwrapped(words)
    name = programs.program_of(command)
    if name in _TASK_FILES:
        return _TASK_FILES[name]
    if name in programs.INTERPRETERS or name in ("source", "."):
        if "--test" in command:
            return []
        return programs.operands(command, skip_values=False)[:1]
    program = command[0]
    if command != words and "-m" in words:
        return [program.replace(".", "/") + ".py"]
    if "/" in program or program.endswith(".py"):
        return [program]
    return []


def _package_scripts(manifest: str, command: Words) -> str:
    """Return the scripts of a package.json that a command names, with their `pre` and `post` scripts."""
    try:
        scripts = json.loads(manifest).get("scripts", {})
        return "\n".join(_named_scripts(scripts, command))
    except (ValueError, AttributeError, TypeError):  # The file isn't JSON, or hasn't the usual form.
        return ""


def _named_scripts(scripts: dict[str, str], command: Words) -> Iterator[str]:
    for word in command[1:]:
        name = "test" if word == "t" else word
        if name not in scripts:
            continue
        for key in (f"pre{name}", name, f"post{name}"):
            if key in scripts:
                yield scripts[key]
