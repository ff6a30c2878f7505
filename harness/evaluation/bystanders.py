"""What a loop knew not to be its work, kept so that a later `verify` doesn't blame the story for it."""

from dataclasses import replace
from pathlib import Path

from harness.evaluation.project import Site
from harness.immutable import immutable
from harness.journal import load, save
from harness.workspace.ledger import Ledger
from harness.workspace.work import Work
from harness.workspace.workspace import Change


@immutable
class _Dirt:
    loop: str
    entries: dict[str, str | None]


def remember_dirt(site: Site, loop: str, uncommitted: Change) -> None:
    save(_file(site), _Dirt(loop, {each.path: each.after for each in uncommitted.files if not each.ignored}))


def without_dirt(work: Work, site: Site) -> Work:
    """Only for the story of that very loop, and only files that are still as they were before it."""
    dirt = load(_file(site), _Dirt) if "<!-- enso:loop" in site.story.document.text else None
    if dirt is None or f'"{dirt.loop}"' not in site.story.document.text:
        return work
    touches = (each for each in work.ledger.touches if dirt.entries.get(each.path, "") != each.after)
    return replace(work, ledger=Ledger(tuple(touches), work.ledger.outputs))


def _file(site: Site) -> Path:
    return site.state / "dirt.json"
