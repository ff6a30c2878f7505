"""Read a pair: a command, on a line or in a fence, and the `Expected:` block that follows it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.labels import (
    EXPECTED,
    RUN,
    box_of,
    claim_of,
    ends_in_colon,
    is_title,
    own_text,
    without_box,
)
from harness.story.inline import unwrapped
from harness.story.outline import Block, descendants

# An expectation with no label, in the paragraph after a fence: "Both should pass", "No matches".
_AFTER_A_FENCE = (
    r"(?i)(?:(?:both|all|each|this|it|(?:the )?(?:output|result|count|command)) )?"
    r"(?:should|must|expect(?:ed|s)?|returns|prints|outputs|shows|exits)\b"
    r"|(?:the )?output (?:is|contains|includes)\b|no (?:match(?:es)?|results?|output|hits)\b"
)


def pair_at(blocks: Sequence[Block], start: int) -> int:
    """Return how many blocks from `start` on make a pair, or 0 if no pair starts there."""
    first = blocks[start]
    is_single = first.kind in ("fence", "paragraph") or (first.kind == "item" and len(first.children) == 1)
    middle = start + _command_length(blocks[start : start + 2])
    if middle >= len(blocks) or not is_single:
        return 0
    text = own_text(blocks[middle])
    follows_fence = blocks[middle - 1].kind == "fence" and blocks[middle].kind == "paragraph"
    if not (EXPECTED.match(text) or (follows_fence and re.match(_AFTER_A_FENCE, text))):
        return 0
    if EXPECTED.match(own_text(first)):
        return 0
    if is_title(text):
        return _end_of_details(blocks, middle) - start
    return middle + 1 - start


def read_pair(blocks: Sequence[Block], around: Surroundings) -> Entry:
    """Return the entry for the blocks that `pair_at` counted."""
    middle = _command_length(blocks)
    entry = replace(line_entry(blocks[0], around), expected=joined_text(blocks[middle:]))
    command = blocks[middle - 1]
    if command.kind != "fence":
        return entry
    from harness.story.criteria.fences import calls_in, is_shell  # most stories have no fence

    calls = []
    if is_shell(command.info, command.text):
        calls = [call for _, call in calls_in(command.text)]
    if not calls:
        return replace(entry, text=f"{entry.text} {fence_on_one_line(command)}".strip(), is_code=True)
    leading = [replace(call, prepares=True) for call in calls[:-1]]
    claim = claim_of(entry.text)
    if claim:
        around = replace(around, claim=claim)
    return replace(entry, text="", around=around, calls=(*leading, calls[-1]))


def line_entry(block: Block, around: Surroundings) -> Entry:
    """Return the entry for a paragraph, or for an item's first one."""
    text = unwrapped(own_text(block))
    label = RUN.match(text)
    if label:
        text = text[label.end() :]
        around = replace(around, trusted=True)
    return Entry(block.line, text, around, box=box_of(block))


def joined_text(blocks: Sequence[Block]) -> str:
    """Return what some blocks say, on one line and without their `Expected:` labels."""
    texts = []
    for block in descendants(blocks):
        if block.is_code:
            texts.append(f"output like this: {fence_on_one_line(block)}")
            continue
        text = unwrapped(without_box(block.text))
        label = EXPECTED.match(text)
        if label:
            text = text[label.end() :]
        if text:
            texts.append(text)
    return "; ".join(texts)


def fence_on_one_line(fence: Block) -> str:
    return unwrapped(fence.text, " / ")


def _command_length(blocks: Sequence[Block]) -> int:
    """Return how many of the first blocks give the command: two for a title and its fence, or else one."""
    if len(blocks) > 1 and blocks[1].kind == "fence" and ends_in_colon(own_text(blocks[0])):
        return 2
    return 1


def _end_of_details(blocks: Sequence[Block], label: int) -> int:
    """Return the index after the fence or plain list that belongs to the lone `Expected:` at `label`."""
    end = label + 1
    if end < len(blocks) and blocks[end].kind == "fence":
        return end + 1
    if blocks[label].kind == "paragraph":
        while end < len(blocks) and blocks[end].kind == "item" and not box_of(blocks[end]):
            end += 1
    return end
