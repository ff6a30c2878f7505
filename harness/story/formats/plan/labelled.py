"""Find the parts of a plan that a heading, or a label on a line of its own, names as its requirements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.story.criteria.labels import split_paragraphs
from harness.story.headings import english_key, key_pattern
from harness.story.model import Requirement, Story
from harness.story.outline import Block, Outline, merge_spans, span_of
from harness.story.requirements import numbered, requirements_in

# A whole paragraph of a few words: in bold, or before a colon.
_LABEL = r"(?:\*\*|__)([^*_\n]{2,60}?)(?::(?:\*\*|__)|(?:\*\*|__)[:：]?)|([^\n:：*]{2,40})[:：]"


def blocks_under(outline: Outline, titles: str, *, without: str = "") -> Iterator[Sequence[Block]]:
    """Yield the blocks under each heading or label whose key matches the regex `titles`.

    The sections whose key matches `without` are passed over.
    """
    wanted = key_pattern(titles)
    sections_by_start = {section.span.start: section for section in outline.outermost(wanted)}
    blocks = split_paragraphs(_blocks_outside(outline, without))

    position = 0
    while position < len(blocks):
        block, end = blocks[position], position + 1
        section = sections_by_start.get(block.span.start)
        if section:
            while end < len(blocks) and blocks[end].span.start in section.span:
                end += 1
        elif wanted.fullmatch(_key_of_label(block)):
            while end < len(blocks) and blocks[end].kind != "heading" and not _key_of_label(blocks[end]):
                end += 1
        if end > position + 1:
            yield blocks[position + 1 : end]
        position = end


def with_requirements(story: Story, outline: Outline, titles: str, *, without: str = "") -> Story:
    """Return a story whose requirements are those under these titles. A question is no requirement."""
    requirements: list[Requirement] = []
    spans = []
    for blocks in blocks_under(outline, titles, without=without):
        requirements += requirements_in(blocks, outline)
        spans.append(span_of(blocks))
    stated = [requirement for requirement in requirements if not requirement.text.endswith("?")]
    contract = merge_spans([*story.contract, *spans])
    return replace(story, requirements=numbered(stated, story.checks), contract=contract)


def with_goal(story: Story, outline: Outline, titles: str) -> Story:
    """Return a story that has the first section with one of these titles as its goal, unless it has one."""
    if story.goal:
        return story
    for section in outline.outermost(key_pattern(titles)):
        goal = outline.text(section.own_body)
        if goal:
            return replace(story, goal=goal, contract=merge_spans([*story.contract, section.own_body]))
    return story


def has_section(outline: Outline, titles: str) -> bool:
    """Return whether the key of any section matches the regex `titles`."""
    return bool(outline.outermost(key_pattern(titles)))


def _blocks_outside(outline: Outline, titles: str) -> Sequence[Block]:
    """Return the top-level blocks that are in no section with one of these titles."""
    if not titles:
        return outline.blocks
    skipped = outline.outermost(key_pattern(titles))
    blocks = []
    for block in outline.blocks:
        if not any(block.span.start in section.span for section in skipped):
            blocks.append(block)
    return blocks


def _key_of_label(block: Block) -> str:
    """Return the key of a paragraph that is only a label, or else ""."""
    label = re.fullmatch(_LABEL, block.text.strip())
    if block.kind != "paragraph" or not label:
        return ""
    return english_key(label[1] or label[2])
