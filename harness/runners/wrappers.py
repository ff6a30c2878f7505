"""Programs that start test runners for several packages or environments, and may cache or hide their runs."""

import re
from typing import Any

from harness.runners.runner import NOTHING
from harness.runners.tools import known_tools
from harness.shell.reach import Reach
from harness.shell.running import Shell
from harness.text import one_line

# As in `@shop/cart:test: ` from turbo, or `packages/cart test: ` from pnpm.
_LABELLED_LINE = r"(?m)^([\w@./-]+[: ]test[\w:-]*): ?(.*)$"


def is_wrapped(reach: Reach) -> bool:
    """Return whether a check goes through a wrapper, so that more may run than its text shows."""
    return bool(_wrappers_in(reach))


def with_wrapper_variables(shell: Shell, reach: Reach) -> Shell:
    """Return a shell in which a check's wrappers replay no cached run, and let the probes through."""
    for wrapper in _wrappers_in(reach):
        shell = shell.with_env(wrapper.get("variables", {}))
    return shell


def why_nothing_ran(reach: Reach, output: str) -> str | None:
    """Return what a wrapper said, if that is that it found no package or no task."""
    for wrapper in _wrappers_in(reach):
        said = re.search(wrapper.get("ran_nothing", NOTHING), output)
        if said:
            return one_line(said[0], 120) or "it printed nothing"
    return None


def unlabelled(output: str) -> str:
    """Return output without the labels that a wrapper puts before each line, one package after another."""
    by_label: dict[str, list[str]] = {}
    for label, line in re.findall(_LABELLED_LINE, output):
        by_label.setdefault(label, []).append(f"{line}\n")
    return re.sub(_LABELLED_LINE, "", output) + "".join(map("".join, by_label.values()))


def _wrappers_in(reach: Reach) -> list[dict[str, Any]]:
    """Return the tables in tools.toml of the wrappers that a check names."""
    wrappers = known_tools()["wrappers"].values()
    return [wrapper for wrapper in wrappers if reach.mentions(wrapper["named_by"])]
