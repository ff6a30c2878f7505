"""Catch an agent that was only meant to read, and changed something."""

from collections.abc import Callable, Sequence
from pathlib import Path

from harness.errors import CouldNotRun
from harness.files import read_if_present
from harness.text import listing
from harness.workspace.workspace import Workspace


def stillness(workspace: Workspace, role: str, also: Sequence[Path] = ()) -> Callable[[], None]:
    """A check that the tree, and these files wherever they are, are still as they are now."""
    before = workspace.snapshot()
    contents = {path: read_if_present(path) for path in also}

    def check() -> None:
        changed = workspace.compare(before, workspace.snapshot()).paths
        changed = changed or [str(path) for path, data in contents.items() if read_if_present(path) != data]
        if changed:
            raise CouldNotRun(
                f"the {role} may only read, and it changed {listing(changed)}, so its reply is void; "
                "look at those changes, and use a command that leaves files alone"
            )

    return check
