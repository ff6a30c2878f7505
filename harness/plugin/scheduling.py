"""Under xdist, keep a story's items on one worker and in order. Other tests are spread as the user chose."""

from functools import cache
from pathlib import Path
from typing import Any

import pytest
from xdist import scheduler as xdist  # type: ignore[import-untyped]

from harness.config import find_root, load_settings, on_disk
from harness.errors import EnsoError

_SPREADING = {"loadfile": xdist.LoadFileScheduling, "loadscope": xdist.LoadScopeScheduling}


def scheduler(config: pytest.Config, log: Any) -> Any:
    mode = config.getoption("dist")
    if mode == "each":
        return None
    spreading: Any = _SPREADING.get(mode, xdist.LoadGroupScheduling)
    exclusive_root = cache(_exclusive_root)

    class StoryScheduling(spreading):  # type: ignore[misc]
        def _split_scope(self, nodeid: str) -> str:
            file = nodeid.partition("::")[0]
            if file.endswith(".py"):
                return str(super()._split_scope(nodeid))
            return exclusive_root((config.rootpath / file).parent) or file

    return StoryScheduling(config, log)


def _exclusive_root(folder: Path) -> str | None:
    """Two workers would fight over a project's ports, and one's `teardown` would end the other's database."""
    root = find_root(folder)
    try:
        settings = load_settings(on_disk(root))
    except EnsoError:
        return None
    return str(root) if settings.setup or settings.teardown or settings.services else None
