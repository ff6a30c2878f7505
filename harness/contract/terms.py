"""The settings and convention docs that work is held to, and the frozen copies that they come from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any

from harness.config import Reader, Settings, load_settings
from harness.conventions.library import Conventions, load_conventions
from harness.errors import InputError, Problem
from harness.immutable import immutable
from harness.results import Finding, Source, Tier
from harness.text import digest


@immutable
class Terms:
    settings: Settings
    conventions: Conventions
    files: Mapping[str, bytes | None] = field(compare=False)
    """Every file that was looked for, and what it held."""

    @property
    def digests(self) -> dict[str, str]:
        return {name: digest(data) for name, data in self.files.items() if data is not None}


def load_terms(read: Reader, flags: Mapping[str, Any], gaps: Sequence[Problem] = ()) -> Terms:
    """Raises one InputError with `gaps` and every problem in the settings, the map and the docs."""
    files: dict[str, bytes | None] = {}
    problems = list(gaps)

    def remembering(name: str) -> bytes | None:
        return files[name] if name in files else files.setdefault(name, read(name))

    def attempt(load: Callable[[], Any]) -> Any:
        try:
            return load()
        except InputError as error:
            return problems.extend(error.problems)

    settings = attempt(lambda: load_settings(remembering, flags))
    conventions = attempt(lambda: load_conventions(remembering))
    if problems:
        raise InputError(*problems)
    return Terms(settings, conventions, files)


def thawed(
    digests: Mapping[str, str], sources: Sequence[Reader]
) -> tuple[dict[str, bytes | None], list[Finding]]:
    """Each frozen file from the first source that still has it. One that none has goes to a person."""
    files: dict[str, bytes | None] = {}
    lost = []
    for name, wanted in digests.items():
        copies = (read(name) for read in sources)
        files[name] = next((data for data in copies if data is not None and digest(data) == wanted), None)
        if files[name] is None:
            files[name] = next((data for read in sources if (data := read(name)) is not None), None)
            message = f"{name} can't be rebuilt as it was frozen: no copy here matches its digest"
            lost.append(Finding(Tier.SUBJECTIVE, Source.CONTRACT, message, f"frozen:{name}", name))
    return files, lost


def digests_on_disk(names: Iterable[str], read: Reader) -> dict[str, str]:
    """An absent file has an empty digest."""
    return {name: "" if (data := read(name)) is None else digest(data) for name in names}
