"""Divide verification blocks into entries, each of which becomes one criterion."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.stories.inline import MARKER
from harness.stories.outline import Block, descendants


@dataclass(frozen=True)
class Entry:
    line: int
    text: str
    box: int | None = None


def entries_in(blocks: Iterable[Block]) -> Iterator[Entry]:
    for block in descendants(blocks):
        if block.kind == "paragraph" and (text := MARKER.sub("", block.text, count=1)):
            yield Entry(block.line, text, block.line if block.text.startswith("[") else None)
