"""Keep the paths of one machine out of a story, which is committed and read on others."""

import os
import re
from pathlib import Path

from harness.store import state_home

# Only these count, so that a route such as `/api/users` stays whole.
_TOP_FOLDERS = r"tmp|home|Users|usr|opt|var|private|root|nix|mnt|srv|work\w*|build\w*"
_ABSOLUTE_PATH = rf"(?<![\w.:/~$-])/(?:{_TOP_FOLDERS})(?:/[\w.@+=-]+)+"


def without_machine_paths(text: str) -> str:
    """Return text with each absolute path cut to its end. One in the state folder stays usable in a shell."""
    if "/" not in text:
        return text
    state = state_home()
    if os.environ.get("ENSO_STATE_DIR"):
        text = text.replace(f"{state}/", "$ENSO_STATE_DIR/")
    elif state.is_relative_to(Path.home()):
        text = text.replace(f"{state}/", f"~/{state.relative_to(Path.home())}/")
    return re.sub(_ABSOLUTE_PATH, _end_of_path, text)


def _end_of_path(path: re.Match[str]) -> str:
    """Return the last two names of an absolute path, but never its top folder."""
    _root, _top_folder, *names = path[0].split("/")
    return "/".join(["…", *names[-2:]])
