"""Tell a preset where it is called, and read the settings with which its user has set the CLI up."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.agents.json_value import JsonValue
from harness.errors import InputError, Problem
from harness.files import read_if_present
from harness.git import Repository
from harness.shell.homes import users_path
from harness.text import decode

Version = tuple[int, ...]


@dataclass(frozen=True)
class CallContext:
    """The circumstances of one call of a preset."""

    root: Path
    folder: Path
    """A folder for this call's files."""
    env: Mapping[str, str]
    args: tuple[str, ...] = ()
    """The user's own arguments for the CLI."""
    version: Version = ()
    """The CLI's version, if the preset has an `oldest` and the CLI tells it."""
    seen: dict[str, list[bytes]] = field(default_factory=dict)
    """What each settings file of the project has held, in this agent's earlier calls."""

    def users_path(self, template: str) -> Path:
        """Return a path in the user's home, such as `$CODEX_HOME/config.toml`."""
        return users_path(template, self.env)

    def project_settings(self, *names: str) -> list[JsonValue]:
        """Return each version of these JSON files of the project: as committed, as seen earlier, and as now.

        A generator may have written any of them, so take only what narrows its rights, and from them all.
        """
        repository = Repository.around(self.root)
        found = []
        for name in names:
            seen = self.seen.setdefault(name, [])
            committed = None
            if repository:
                committed = repository.file_at("HEAD", self.root / name)
            for data in (committed, read_if_present(self.root / name)):
                if data and data not in seen:
                    seen.append(data)
            for data in seen:
                with suppress(InputError):  # A generator that breaks the file must still get its next turn.
                    found.append(parse_settings(decode(data, name), name))
        return found

    def folders_to_top(self) -> list[Path]:
        """Return the project root and the folders above it, as far as its repository reaches."""
        repository = Repository.around(self.root)
        top = repository.top if repository else self.root
        return [folder for folder in (self.root, *self.root.parents) if folder.is_relative_to(top)]


def read_settings(path: Path) -> JsonValue:
    """Return what a CLI's settings file holds, which is nothing if it is absent."""
    return parse_settings(decode(read_if_present(path) or b"", str(path)), str(path))


def parse_settings(text: str, name: str) -> JsonValue:
    """Return a JSON object, which may have comments. Raise InputError if the text is something else."""
    import json5  # The supervisor, which imports the presets, has no site-packages.

    try:
        settings = json5.loads(text.strip() or "{}")
    except ValueError as error:
        raise InputError(Problem(f"the agent's settings are not valid JSON: {error}", name)) from None
    if not isinstance(settings, dict):
        raise InputError(Problem("the agent's settings are not a JSON object", name))
    return JsonValue(settings)
