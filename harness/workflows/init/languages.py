"""Which of the languages that have starter docs a project is written in."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness.globs import matches
from harness.workspace.byproducts import is_byproduct
from harness.workspace.git import Git
from harness.workspace.repository import Repository

LANGUAGES = {
    "Python": "**/*.py",
    "TypeScript": "**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}",
    "Go": "**/*.go",
    "Rust": "**/*.rs",
    "shell": "**/*.{sh,bash}",
    "Markdown": "**/*.md",
}
_MANIFESTS = {"pyproject.toml": "Python", "tsconfig.json": "TypeScript", "go.mod": "Go", "Cargo.toml": "Rust"}
_VENDORED = {"vendor", "third_party", "site-packages"}


def languages_in(root: Path) -> tuple[str, ...]:
    """Markdown if there is no other, since stories are written in it."""
    paths = [path for path in _paths(root) if _is_own(path)]
    samples = {f"file{Path(path).suffix}" for path in paths}
    found = {name for name, pattern in LANGUAGES.items() if any(matches(each, pattern) for each in samples)}
    found |= {name for manifest, name in _MANIFESTS.items() if manifest in paths}
    return tuple(name for name in LANGUAGES if name in found) or ("Markdown",)


def _is_own(path: str) -> bool:
    return not is_byproduct(path, ignored=False) and _VENDORED.isdisjoint(path.split("/"))


def _paths(root: Path) -> Iterator[str]:
    if Repository.around(root):
        yield from Git(root).fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not name.startswith(".") and _is_own(name)]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
