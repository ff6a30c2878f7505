"""Decide what a story asserts of a file, without running anything."""

import os
from pathlib import Path

from harness.files import text_of
from harness.globs import is_glob
from harness.stories.model import Assertion


def complaint(assertion: Assertion, root: Path) -> str | None:
    """Why the assertion is false, or None if it is true."""
    found = _paths(assertion.path, root)
    if assertion.text is None:
        if assertion.negated:
            return f"{assertion.path} exists" if found else None
        return None if any(path.exists() for path in found) else f"{assertion.path} doesn't exist"
    texts = [text for text in map(text_of, found) if text is not None]
    if not texts:
        return f"{assertion.path} {'is not a readable file' if found else 'does not exist'}"
    contained = [assertion.text in text for text in texts]
    if assertion.negated:
        return f'{assertion.path} contains "{assertion.text}"' if any(contained) else None
    return None if all(contained) else f'{assertion.path} doesn\'t contain "{assertion.text}"'


def _paths(name: str, root: Path) -> list[Path]:
    path = root / (Path.home() / name[2:] if name.startswith("~/") else name)
    if os.path.lexists(path):
        return [path] if path.is_dir() or not name.endswith("/") else []
    if not is_glob(name):
        return []
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.GLOBTILDE
    return [root / each for each in glob.glob(name, root_dir=root, flags=flags)]
