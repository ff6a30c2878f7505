"""What a reader sees of a document: its lines and blocks, without comments and without the loop's records."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from markdown_it.token import Token

from harness.story.document import Document, Section, Span
from harness.story.inline import without_comments

BlockKind = Literal["heading", "paragraph", "item", "table", "row", "cell", "fence", "indented", "html"]

_KIND_BY_TOKEN_TYPE: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "list_item_open": "item",
    "table_open": "table",
    "tr_open": "row",
    "th_open": "cell",
    "td_open": "cell",
    "fence": "fence",
    "code_block": "indented",
    "html_block": "html",
}


@dataclass
class Block:
    """A block of Markdown. Lists and quotes have no block of their own: their content takes their place."""

    kind: BlockKind
    span: Span
    text: str = ""
    info: str = ""
    """What follows a fence's opening backticks, in lower case. It begins with the language."""
    level: int = 0
    """A heading's level, from 1 to 6."""
    children: list["Block"] = field(default_factory=list)

    @property
    def line(self) -> int:
        """Its first line, counted from 1."""
        return self.span.start + 1

    @property
    def is_code(self) -> bool:
        return self.kind in ("fence", "indented")

    @property
    def text_line(self) -> int:
        """The line on which its text begins, which for a fence is below its opening backticks."""
        return self.line + 1 if self.kind == "fence" else self.line


class Outline:
    """The visible part of a document. Its lines keep their indexes, since what is hidden is made blank."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @cached_property
    def lines(self) -> Sequence[str]:
        """The document's lines without their ends. Frontmatter, comments and records are blank."""
        document = self.document
        lines = list(document.bare_lines)
        if "<!--" in document.text:
            _remove_comments(lines, document.tokens)
        hidden = [section.span for section in document.records]
        hidden.append(Span(0, document.body_start))
        for span in hidden:
            lines[span.start : span.end] = [""] * (span.end - span.start)
        return lines

    @cached_property
    def fenced(self) -> frozenset[int]:
        """The indexes of all lines in code fences."""
        indexes: set[int] = set()
        for token in self.document.tokens:
            if token.type == "fence" and token.map:
                indexes.update(range(*token.map))
        return frozenset(indexes)

    @cached_property
    def sections(self) -> Sequence[Section]:
        """The document's sections, but for the records and those inside them."""
        return [section for section in self.document.sections if self.lines[section.span.start].strip()]

    @cached_property
    def blocks(self) -> Sequence[Block]:
        """The top-level blocks, in order."""
        return [block for block in _block_tree(self.document.tokens, 0) if self._is_visible(block)]

    def blocks_in(self, span: Span) -> Sequence[Block]:
        """Return the top-level blocks that begin in a span."""
        start = bisect_left(self.blocks, span.start, key=_first_index)
        end = bisect_left(self.blocks, span.end, key=_first_index)
        return self.blocks[start:end]

    def fragment(self, text: str, start: int) -> list[Block]:
        """Return the blocks of Markdown that was found inside something else, beginning on line `start`."""
        return _block_tree(self.document.parse(unindented(text), start), start)

    def text(self, span: Span) -> str:
        """Return the visible text of some lines."""
        return "\n".join(self.lines[span.start : span.end]).strip()

    def outermost(self, key: re.Pattern[str]) -> list[Section]:
        """Return the sections whose key matches, except those inside another of them."""
        found: list[Section] = []
        for section in self.sections:
            if found and section.span.start in found[-1].span:
                continue
            if key.fullmatch(section.key):
                found.append(section)
        return found

    def _is_visible(self, block: Block) -> bool:
        return any(map(str.strip, self.lines[block.span.start : block.span.end]))


def unindented(text: str) -> str:
    """Remove the indentation of a tag's text, whose first line stands beside the tag and the rest below."""
    first, _, rest = text.partition("\n")
    return f"{first.strip()}\n{textwrap.dedent(rest)}"


def descendants(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks and all blocks inside them, in the order of the file."""
    stack = list(blocks)[::-1]
    while stack:
        block = stack.pop()
        yield block
        stack += reversed(block.children)


def span_of(blocks: Sequence[Block]) -> Span:
    """Return the lines from the first of these blocks to the last."""
    return Span(blocks[0].span.start, blocks[-1].span.end)


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Return the spans in order, with those that overlap made one."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return tuple(merged)


def _first_index(block: Block) -> int:
    return block.span.start


def _remove_comments(lines: list[str], tokens: Sequence[Token]) -> None:
    """Remove HTML comments from the lines in place, except from code."""
    places = set()  # The cells of a table's row all have the same lines.
    for token in tokens:
        if token.map and token.type in ("inline", "html_block"):
            places.add((token.map[0], token.map[1], token.type))
    for start, end, token_type in sorted(places):
        text = without_comments("\n".join(lines[start:end]), raw_html=token_type == "html_block")
        lines[start:end] = text.split("\n")


def _block_tree(tokens: Sequence[Token], offset: int) -> list[Block]:
    """Nest markdown-it's flat tokens as blocks. `offset` is added to their line indexes."""
    root = Block("item", Span(offset, offset))  # It only collects the top-level blocks.
    parents = [root]
    for token in tokens:
        parent = parents[-1]
        if token.nesting < 0:
            parents.pop()
        elif token.type == "inline":
            parent.text = without_comments(token.content)
        elif token.type in _KIND_BY_TOKEN_TYPE:
            block = _new_block(token, parent, offset)
            parent.children.append(block)
            if token.nesting:
                parents.append(block)
        elif token.nesting:
            parents.append(parent)
    return root.children


def _new_block(token: Token, parent: Block, offset: int) -> Block:
    kind = _KIND_BY_TOKEN_TYPE[token.type]
    span = parent.span
    if token.map:
        span = Span(token.map[0] + offset, token.map[1] + offset)
    if kind == "heading":
        return Block(kind, span, token.content, level=int(token.tag[1]))
    if kind == "html":
        return Block(kind, span, without_comments(token.content, raw_html=True))
    return Block(kind, span, token.content, token.info.strip().lower())
