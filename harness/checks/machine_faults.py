"""Tell a failure of the machine from one of the work: no generator's turn would mend it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from harness.config import on_disk
from harness.runners.tools import known_tools
from harness.shell.reach import reach_of
from harness.shell.running import CommandRun, Shell
from harness.story.model import Step


@dataclass(frozen=True)
class Unusable:
    """Programs that a step needed, and that are missing or can't work on this machine."""

    programs: tuple[str, ...]
    reason: str


def machine_fault(
    step: Step, ran: CommandRun, shell: Shell, may_write: Callable[[str], bool]
) -> Unusable | None:
    """Return the program that a failed step couldn't use, if tools.toml lists that fault."""
    if ran.exit.code == 0:
        return None
    for fault in known_tools()["machine_faults"]:
        said = re.search(fault["output"], ran.shown[-5000:])
        if not said:
            continue
        reach = reach_of(step.command, on_disk(shell.root))
        own_text = [text for path, text in reach.launchers.items() if not may_write(path)]
        program = said.groupdict().get("program") or fault.get("program", "")
        starts_it = fault["command"].replace("PROGRAM", re.escape(program))
        if re.search(starts_it, "\n".join([step.command, *own_text])):
            return Unusable((program,), fault["reason"].replace("PROGRAM", program))
    return None
