"""A Markdown file as lines and sections, and edits to it that leave every other byte as it was.

Positions here are indexes into `Document.lines`, from 0, as markdown-it's are.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from markdown_it import MarkdownIt
from markdown_it.token import Token

from harness.errors import InputError, Problem
from harness.story.headings import english_key
from harness.text import decode, encoding_of

MAX_STORY_BYTES = 1 << 20
MAX_NESTING = 100
"""In markdown-it's levels, of which a list takes two. It drops the rest of a deeper file in silence."""

_LINE_WITH_END = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_OPENS_WITH_KEY = r"\s*[\"']?[\w.$-][\w .-]*[\"']?\s*:"
# Markdown would take the template's empty list under `**Read:**` for the underline of a heading.
_EMPTY_ITEM = re.compile(r"(?m)(?<=[*:]\n)-[ \t]*$")
# A no-break space, as pasted from a web page, would turn a heading or an item into plain text.
_NO_BREAK_SPACE_AFTER_MARKER = r"(?m)^([ \t>]*+(?:#{1,6}|[-*+]|\d{1,9}[.)]))\xa0"
# markdown-it tries these rules on every list item, so each is left out for text that lacks its sign.
_SIGN_BY_RULE = {
    "lheading": re.compile(r"[=-][ \t]*(?:[\r\n]|\Z)"),  # the end of a heading's underline
    "table": re.compile(r"-[ \t|:]*(?:[\r\n]|\Z)"),  # the end of the row below a table's header
    "reference": re.compile(r"\]:"),
}
# The keys of the sections that the loop writes into a story.
_RECORD_KEY = re.compile(
    r"loop state|(?:execution notes|evaluation result)(?: after)? iteration \d+|loop paused(?: .*)?"
    r"|arbiter rulings?(?: .*)?|earlier loop \d+|recorded judgements|completed by enso"
)


@dataclass(frozen=True)
class Span:
    """The lines from `start` up to, but not including, `end`."""

    start: int
    end: int

    def __contains__(self, index: int) -> bool:
        return self.start <= index < self.end


@dataclass(frozen=True)
class Section:
    """A heading and everything below it."""

    title: str
    key: str
    """The title as `english_key` gives it."""
    level: int
    span: Span
    """From the heading to the end of the last subsection."""
    body: Span
    own_body: Span
    """The body up to its first subsection."""

    @property
    def own_span(self) -> Span:
        """The heading and its `own_body`."""
        return Span(self.span.start, self.own_body.end)

    @property
    def is_record(self) -> bool:
        """Whether it is one of the loop's own sections, rather than part of the plan."""
        return _RECORD_KEY.fullmatch(self.key) is not None


@dataclass(frozen=True)
class Splice:
    """New text for some lines. Its `\\n` become the file's own line ends, unless it is `verbatim`."""

    span: Span
    text: str
    verbatim: bool = False


class Document:
    """A Markdown file's content. It never changes: an edit makes a new Document."""

    def __init__(self, data: bytes, name: str, sources: tuple["Document", ...] = ()) -> None:
        self.sources = sources
        """Further files that hold its contract, named from its folder. They are never written."""
        self.data = data
        self.name = name
        self.text = decode(data, name)
        self.lines: Sequence[str] = _LINE_WITH_END.findall(self.text)

    @cached_property
    def bare_lines(self) -> Sequence[str]:
        """The lines without their line ends."""
        return [line.rstrip("\r\n") for line in self.lines]

    @cached_property
    def newline(self) -> str:
        """The line end that the file uses most."""
        pairs = self.text.count("\r\n")
        counts = {"\n": self.text.count("\n") - pairs, "\r\n": pairs, "\r": self.text.count("\r") - pairs}
        return max(counts, key=counts.__getitem__)

    @cached_property
    def frontmatter(self) -> Span | None:
        """The lines between the opening `---` and the closing one."""
        start = 0
        while start < len(self.lines) and not self.lines[start].strip():
            start += 1
        if start == len(self.lines) or self.lines[start].rstrip() != "---":
            return None
        has_key = False
        for index in range(start + 1, len(self.lines)):
            line = self.lines[index]
            if line.rstrip() in ("---", "..."):
                return Span(start + 1, index)
            if not has_key and line.strip() and not line.startswith("#"):
                if not re.match(_OPENS_WITH_KEY, line):
                    return None  # The file opens with a horizontal rule.
                has_key = True
        return None

    @cached_property
    def body_start(self) -> int:
        """The first line after the frontmatter and its closing `---`."""
        if self.frontmatter is None:
            return 0
        return self.frontmatter.end + 1

    @cached_property
    def tokens(self) -> Sequence[Token]:
        """The block tokens. Inline content is left as text, for those who need it to parse."""
        body = self.source(Span(self.body_start, len(self.lines)))
        return self.parse("\n" * self.body_start + body)

    def parse(self, text: str, start: int = 0) -> Sequence[Token]:
        """Return the block tokens of text that stands at line `start`. Their maps count from that line."""
        if "\xa0" in text:
            text = re.sub(_NO_BREAK_SPACE_AFTER_MARKER, r"\1 ", text)
        tokens = _block_tokens(_EMPTY_ITEM.sub("", text))
        for token in tokens:
            if token.level >= MAX_NESTING - 1 and token.map:
                message = f"lists or quotes nest more than {MAX_NESTING // 2 - 1} deep; flatten them"
                raise InputError(Problem(message, self.name, start + token.map[0] + 1))
        return tokens

    @cached_property
    def sections(self) -> Sequence[Section]:
        """A section for every heading outside lists and quotes. A record ends any section, at any level."""
        headings = []
        for index, token in enumerate(self.tokens):
            if token.type == "heading_open" and token.level == 0 and token.map:
                headings.append((self.tokens[index + 1].content, int(token.tag[1]), token.map))

        sections = []
        end_by_level = dict.fromkeys(range(1, 7), len(self.lines))
        next_heading = len(self.lines)
        for title, level, (start, body_start) in reversed(headings):
            end = end_by_level[level]
            section = Section(
                title=title,
                key=english_key(title),
                level=level,
                span=Span(start, end),
                body=Span(body_start, end),
                own_body=Span(body_start, next_heading),
            )
            sections.append(section)
            next_heading = start
            outermost_ended = 1 if section.is_record else level
            for ended in range(outermost_ended, 7):
                end_by_level[ended] = start
        return sections[::-1]

    @cached_property
    def records(self) -> Sequence[Section]:
        """The sections that the loop wrote."""
        return [section for section in self.sections if section.is_record]

    def section(self, key: str) -> Section | None:
        """Return the first section with this key."""
        for section in self.sections:
            if section.key == key:
                return section
        return None

    def raw(self, span: Span) -> str:
        """Return some lines, with the line ends that they have in the file."""
        return "".join(self.lines[span.start : span.end])

    def source(self, span: Span) -> str:
        """Return some lines, with `\\n` for every line end."""
        return self.raw(span).replace("\r\n", "\n").replace("\r", "\n")

    def end_of_text(self, section: Section) -> int:
        """Return where a section ends, not counting the blank lines at its end."""
        end = section.span.end
        while not self.lines[end - 1].strip():
            end -= 1
        return end

    def edited(self, splices: Iterable[Splice]) -> "Document":
        """Return the document with the splices applied, in the same encoding. They must not overlap."""
        pieces: list[str] = []
        position = 0
        for splice in sorted(splices, key=lambda splice: (splice.span.start, splice.span.end)):
            pieces += self.lines[position : splice.span.start]
            position = max(position, splice.span.end)
            if not splice.text:
                continue
            if pieces and not pieces[-1].endswith(("\n", "\r")):
                pieces.append(self.newline)
            if splice.verbatim:
                pieces.append(splice.text)
            else:
                pieces.append(splice.text.replace("\n", self.newline))
        pieces += self.lines[position:]
        byte_order_mark, codec = encoding_of(self.data)
        return Document(byte_order_mark + "".join(pieces).encode(codec, "replace"), self.name, self.sources)

    def with_appended(self, block: str) -> "Document":
        """Return the document with Markdown added at its end."""
        return self.edited([self.inserting(len(self.lines), block)])

    def inserting(self, index: int, block: str) -> Splice:
        """Return a splice that puts Markdown before a line, or at the end, with blank lines around it."""
        place = Span(index, index)
        gap = ""
        if index and self.lines[index - 1].strip():
            gap = "\n"
        if index < len(self.lines):
            return Splice(place, f"{gap}{block}\n")
        closer = self._missing_closer()
        if closer:
            return Splice(place, f"{closer}\n\n{block}")
        return Splice(place, gap + block)

    @cached_property
    def closed(self) -> "Document":
        """The document with any fence or comment that is open at its end closed, as appending closes it."""
        closer = self._missing_closer()
        if not closer:
            return self
        end = len(self.lines)
        return self.edited([Splice(Span(end, end), f"{closer}\n")])

    def _missing_closer(self) -> str:
        """Return what ends a fence or raw HTML that was left open, and would swallow whatever is appended."""
        if not self.tokens:
            return ""
        last = self.tokens[-1]
        if last.type not in ("fence", "html_block") or not last.map:
            return ""
        block = self.source(Span(last.map[0], len(self.lines)))
        for closer in ("", last.markup, "-->", "</pre>", "?>", "]]>"):
            if _block_tokens(f"{block}\n{closer}\n\n# end")[-1].type == "heading_close":
                return closer
        return ""


def _block_tokens(text: str) -> list[Token]:
    unneeded = tuple(rule for rule, sign in _SIGN_BY_RULE.items() if not sign.search(text))
    return _parser_without(unneeded).parse(text)


@cache
def _parser_without(rules: tuple[str, ...]) -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table").disable(["inline", *rules])
