"""Tell a program that isn't on PATH from a check that failed: no generator's turn would mend the first."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from harness.config import on_disk
from harness.files import read_if_present
from harness.shell.programs import SHELLS
from harness.shell.reach import Reach, reach_of
from harness.shell.running import CommandRun, Shell
from harness.story.model import Criterion, Expect, Step

_NOT_FOUND_CODE = 127
# Bash 4 calls this, however the command hides its errors.
_NOT_FOUND_HANDLER = (
    "command_not_found_handle() {{ printf '%s\\n' \"$1\" >>{file}; "
    "printf 'bash: %s: command not found\\n' \"$1\" >&2; return 127; }}; "
)
# Bash 3, which macOS has, doesn't. There, a name is looked up just before it runs.
_BEFORE_EACH_COMMAND = (
    "if ((BASH_VERSINFO[0] < 4)); then set -T; trap 'case ${{BASH_COMMAND%% *}} in {names}) "
    'type -t "${{BASH_COMMAND%% *}}" >/dev/null || echo "${{BASH_COMMAND%% *}}" >>"$enso_missing";; '
    "esac' DEBUG; "
    "enso_missing={file}; fi; "
)
_COMMON_BUILTINS = {"cd", "echo", "exit", "export", "set", "source", "test"}
# "bash: line 1: cargo: command not found"
_BASH_MESSAGE = re.compile(r"^(?:\S*/)?bash: (?:line \d+: )?(\S+): command not found$", re.MULTILINE)
# "make: cargo: No such file or directory", "sh: 1: cargo: not found"
_LAUNCHER_MESSAGE = (
    r"(?m)^[\w./\[\]-]+: (?:line \d+: |\d+: |failed to run command )?['‘]?([\w.+-]+)['’]?: "
    r"(?:(?:command )?not found|No such file or directory)$"
)
# A file that defines tasks for make, npm or just.
_TASK_FILE = r"(?i)(?:.*/)?(?:(?:gnu)?makefile|.*\.mk|package\.json|\.?justfile)"


def prelude_for(step: Step, log: Path, shell: Shell) -> str:
    """Return shell to run before a command, which notes each missing program in a file beside the log."""
    file = shlex.quote(str(_notes_path(log)))
    prelude = _NOT_FOUND_HANDLER.format(file=file)
    programs = {words[0] for words in step.words if re.fullmatch(r"\w[\w.+-]*", words[0])} - _COMMON_BUILTINS
    doubtful = sorted(name for name in programs if not shell.has_program(name))
    if doubtful:
        prelude += _BEFORE_EACH_COMMAND.format(file=file, names="|".join(doubtful))
    return prelude


def missing_programs(
    step: Step, ran: CommandRun, log: Path, shell: Shell, may_write: Callable[[str], bool]
) -> tuple[str, ...]:
    """Return the programs that a step tried to start, and that aren't on PATH."""
    names = []
    notes = read_if_present(_notes_path(log))
    if notes:
        names = os.fsdecode(notes).splitlines()
    exited_not_found = ran.exit.code == _NOT_FOUND_CODE
    if not names and exited_not_found:
        names = _BASH_MESSAGE.findall(ran.shown)
    # make exits with a code of its own, and prints that of its recipe.
    if not names and (exited_not_found or (ran.exit.code and "] Error 127" in ran.shown)):
        for name in re.findall(_LAUNCHER_MESSAGE, ran.shown[-5000:]):
            if _step_starts(name, step, shell, may_write) and not shell.has_program(name):
                names.append(name)
    return tuple(dict.fromkeys(names))


def may_lack_a_program(criterion: Criterion, step: Step) -> bool:
    """Return whether a step can pass honestly although a program is missing.

    `gmake test || make test` can without gmake, but `! nosuch` can't.
    """
    is_negated = re.search(r"(?:^|\s)!\s", step.command)
    return criterion.expect is Expect.EXIT0 and "||" in step.command and not is_negated


def _notes_path(log: Path) -> Path:
    return Path(f"{log}.missing")


def _step_starts(program: str, step: Step, shell: Shell, may_write: Callable[[str], bool]) -> bool:
    """Return whether the step starts the program through `env`, `timeout` or a task that the work can't edit.

    Scripts don't count, because there the name may be a function's.
    """
    tasks = {}
    for path, text in reach_of(step.command, on_disk(shell.root)).launchers.items():
        if re.fullmatch(_TASK_FILE, path) and not may_write(path):
            tasks[path] = text
    for words in Reach(step.command, tasks).commands:
        started = words[0]
        if started in SHELLS and len(words) > 2 and words[1] == "-c":
            started = words[2]
        if started == program:
            return True
    return False
