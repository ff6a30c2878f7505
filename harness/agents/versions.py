"""Ask an agent's CLI for its version, and say so when it is older than enso needs or was tested with."""

import re
from dataclasses import replace
from pathlib import Path

from harness.agents.presets.base import Preset
from harness.agents.presets.call_context import Version
from harness.errors import CouldNotRun
from harness.shell.running import Shell

_TIMEOUT_SECONDS = 30


def version_of(program: str, shell: Shell, folder: Path) -> Version:
    """Return the version that a program prints, which is empty if it prints none."""
    ran = replace(shell, root=folder).run(f"{program} --version", folder / "version.log", _TIMEOUT_SECONDS)
    return _parse(ran.stdout.text()) if ran.exit.code == 0 else ()


def require_supported(program: str, preset: Preset, version: Version) -> None:
    """Raise CouldNotRun if a CLI is too old to be held to enso's limits."""
    if version and version < _parse(preset.oldest):
        raise CouldNotRun(
            f"{program} {_dotted(version)} is too old: enso needs {preset.oldest} or later, "
            f"and is tested with {preset.tested}; update it"
        )


def advice_on(program: str, preset: Preset, version: Version) -> str:
    """Return what to add to an error, if the CLI's version may be its cause."""
    tested = _parse(preset.tested)
    if not version or (version >= tested and version[0] == tested[0]):
        return ""
    return f"; this is {program} {_dotted(version)}, and enso is tested with {preset.tested}"


def _parse(text: str) -> Version:
    """Return the first `X.Y.Z` on the first line, unless that line is JSON. Return () if there is none."""
    found = re.match(r"[^\d{\n]*(\d+)\.(\d+)\.(\d+)", text.strip())
    return tuple(map(int, found.groups())) if found else ()


def _dotted(version: Version) -> str:
    return ".".join(map(str, version))
