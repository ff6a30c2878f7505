"""A loop's memory, outside the project: each step's state, and the files that the states refer to.

A step is on disk before the next begins, so a killed loop goes on from its last whole step.
"""

import json
import os
import re
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from harness.files import read_if_present, write_atomically
from harness.text import digest

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record")
FORMAT = 1


def state_folder(owner: Path) -> Path:
    """Where the tool keeps what belongs to a story, a project or a run folder."""
    home = os.environ.get("ENSO_STATE_DIR")
    if not home:
        from platformdirs import user_state_dir

        home = user_state_dir("enso")
    name = re.sub(r"[^\w-]", "_", owner.stem, flags=re.ASCII)[:40]
    return Path(home).absolute() / f"{name}-{digest(os.path.realpath(owner))[:12]}"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def save(path: Path, record: "DataclassInstance") -> None:
    write_atomically(path, json.dumps({"format": FORMAT, "record": asdict(record)}).encode())


def load(path: Path, kind: type[Record]) -> Record | None:
    """What `save` wrote, or None if it is gone or damaged."""
    data = read_if_present(path)
    if data is None:
        return None
    import msgspec

    try:
        return msgspec.convert(json.loads(data)["record"], kind)
    except (ValueError, KeyError, TypeError):
        return None


@dataclass(frozen=True)
class Journal:
    folder: Path

    def append(self, event: str, state: "DataclassInstance") -> None:
        """`state.json` is what a loop resumes from; `journal.jsonl` tells a person how it got there."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        save(self.folder / "state.json", state)
        with (self.folder / "journal.jsonl").open("a") as steps:
            steps.write(json.dumps({"time": now(), "event": event}) + "\n")

    def latest(self, kind: type[Record]) -> Record | None:
        return load(self.folder / "state.json", kind)

    def keep(self, data: bytes) -> str:
        """Store bytes, and give the digest that fetches them."""
        name = digest(data)
        if self.fetch(name) is None:
            write_atomically(self.folder / "kept" / name, data)
        return name

    def fetch(self, name: str) -> bytes | None:
        data = read_if_present(self.folder / "kept" / name) if name.isalnum() else None
        return data if data is not None and digest(data) == name else None
