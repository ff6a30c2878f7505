"""A loop's memory, outside the project: each step's state, and the files that the states refer to.

A step is on disk before the next begins, so a killed loop goes on from its last whole step.
"""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from harness.files import read_if_present, write_atomically
from harness.immutable import immutable
from harness.store import Record, load, save
from harness.text import digest

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@immutable
class Journal:
    folder: Path

    def append(self, event: str, state: "DataclassInstance") -> None:
        """`state.json` is what a loop resumes from; `journal.jsonl` tells a person how it got there."""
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
