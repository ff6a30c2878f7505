"""The base's settings and convention docs, so that a change can't edit what it is held to."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from harness.baseline.lineage import Lineage
from harness.config import SETTINGS_FILES, Reader, Settings, load_settings, on_disk
from harness.conventions.load import MAP_PATHS, Conventions
from harness.errors import InputError
from harness.files import read_if_present, relative_name
from harness.terms import Terms, load_terms
from harness.text import listing


def base_terms(
    home: Path, lineage: Lineage | None, flags: Mapping[str, Any], *, settings_only: bool
) -> tuple[Terms, list[str]]:
    """Return the base's terms, and a note if those on the disk differ. With no base, they are the disk's."""
    if lineage is None:
        return _load(on_disk(home), flags, settings_only), []
    try:
        terms = _load(partial(_read_at_base, home, lineage), flags, settings_only)
    except InputError as error:
        where = " (as the base has it, so mend that in a change of its own)"
        problems = [replace(problem, message=problem.message + where) for problem in error.problems]
        raise InputError(*problems) from None

    edited = []
    for name in terms.files:
        is_changed = relative_name(home / name, lineage.repository.top) in lineage.changed
        if is_changed and name not in SETTINGS_FILES:
            edited.append(name)
    if not terms.conventions.docs and set(edited) & set(MAP_PATHS):  # No one should be told to write a map.
        terms = replace(terms, conventions=Conventions())
    if settings_if_valid(on_disk(home), flags) != terms.settings:
        edited.append("the settings")
    if not edited:
        return terms, []
    return terms, [f"the gate used the base's, not this change's, version of {listing(edited)}"]


def settings_if_valid(read: Reader, flags: Mapping[str, Any]) -> Settings | None:
    try:
        return load_settings(read, flags)
    except InputError:
        return None


def _load(read: Reader, flags: Mapping[str, Any], settings_only: bool) -> Terms:
    if settings_only:
        return Terms(load_settings(read, flags))
    return load_terms(read, flags)


def _read_at_base(home: Path, lineage: Lineage, name: str) -> bytes | None:
    """Read a file from the base commit.

    No commit has a doc in a submodule or outside the repository. That is read from the disk, unless the
    change chose it, by editing it or a link on the way to it.
    """
    path, top = home / name, lineage.repository.top
    data = lineage.repository.file_at(lineage.base, path)
    if data is not None:
        return data
    link = PurePosixPath(relative_name(path, top))
    target = PurePosixPath(relative_name(Path(os.path.realpath(path)), top))
    if any(str(part) in lineage.changed for part in (link, *link.parents, target, *target.parents)):
        return None
    is_outside = target.parts[:1] == ("..",)
    is_in_submodule = any((top / folder / ".git").exists() for folder in target.parents[:-1])
    if is_outside or is_in_submodule:
        return read_if_present(path)
    return None
