"""The one parser of frontmatter. It gives a tree of text values with line numbers.

Nothing is converted: `true` and `010` stay text. `read_frontmatter` is for a format that needs all of it.
`top_level_fields` is for the others: there, a mistake in one field doesn't keep the rest from being read.
PyYAML is slow to import, so that waits until a value is asked for.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NoReturn

from harness.errors import InputError, Problem
from harness.story.document import Document, Span

if TYPE_CHECKING:
    from harness.story.loose_yaml import WrittenValue

MAX_DEPTH = 20
MAX_ALIASED = 100_000
"""How many characters all aliases together may stand for."""
MAX_LINES = 20_000
MAX_VALUES = 50_000

_TOO_DEEP = f"the frontmatter nests more than {MAX_DEPTH} deep; flatten it"
_TOP_LEVEL_KEY = r"""["']?([A-Za-z][\w -]{0,40})["']?\s{0,9}:(?:\s(.*))?"""
_COMMENT = r"(?:^|\s)#"
# PyYAML's words for something that was opened and never finished.
_UNFINISHED = "could not find|end of stream|expected ','"


@dataclass(frozen=True)
class Node:
    """A value in the tree. A key that is missing gives an empty node, so `root["a"]["b"].text` is safe."""

    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    """Counted from 1. It is where its key is, if it has one."""
    size: int = 1
    """About how many characters an alias of it stands for."""
    written: "WrittenValue | None" = None
    """How it stands in the file, if it is a `key: value` that has a line of its own."""
    duplicate: Problem | None = None
    """The problem, if its key is given again."""

    @property
    def text(self) -> str:
        """Its text, or nothing if it is a list or a mapping."""
        if isinstance(self.value, str):
            return self.value.strip()
        return ""

    @property
    def items(self) -> "list[Node]":
        """Its items. One value alone is a list of one."""
        if isinstance(self.value, list):
            return self.value
        if self.value:
            return [self]
        return []

    @property
    def fields(self) -> "dict[str, Node]":
        if isinstance(self.value, dict):
            return self.value
        return {}

    def __getitem__(self, key: str) -> "Node":
        return self.fields.get(key) or Node(None, self.line)


@dataclass(frozen=True)
class Frontmatter:
    """The tree, and a problem for each key that is given twice in it. The first value is the one kept."""

    root: Node
    problems: tuple[Problem, ...]


class TopLevelField:
    """A top-level key and all the lines below it, which can be read even when others can't."""

    def __init__(self, document: Document, key: str, span: Span) -> None:
        self._document = document
        self.key = key
        """As `field_name` gives it. It is empty for any lines above the first key."""
        self.span = span

    def nodes(self) -> list[Node]:
        """Return the values in its lines. Raise InputError if they can't be read."""
        nodes = []
        whole = _read_if_valid(self._document)
        if whole:
            for node in whole.root.fields.values():
                if node.line - 1 in self.span:
                    nodes.append(node)
        if nodes:
            return nodes
        return list(_parse(self._document, self.span).root.fields.values())

    @property
    def text(self) -> str:
        """Its value on one line. What isn't text, or can't be read, is taken `as_listed`."""
        try:
            text = self.nodes()[0].text
        except InputError:
            return self.as_listed
        return " ".join(text.splitlines()) or self.as_listed

    @property
    def as_listed(self) -> str:
        """Its lines without the key, dashes, quotes and comments, joined by commas."""
        first, *further = self._document.lines[self.span.start : self.span.end]
        if self.key:
            first = first.partition(":")[2]
        lines = [first]
        for line in further:
            lines.append(line.strip().removeprefix("- "))
        texts = [re.split(_COMMENT, line)[0].strip().strip("\"'") for line in lines]
        return ", ".join(filter(None, texts))


@lru_cache(maxsize=8)
def read_frontmatter(document: Document) -> Frontmatter:
    """Return all of the frontmatter. Raise InputError if there is none, or it can't be parsed."""
    if document.frontmatter is None:
        message = "a v1 story begins with frontmatter between two `---` lines; add the missing one"
        raise InputError(Problem(message, document.name, 1))
    return _parse(document, document.frontmatter)


def top_level_fields(document: Document) -> list[TopLevelField]:
    """Cut the frontmatter, if there is any, into its top-level fields. None of them is parsed yet."""
    span = document.frontmatter
    if span is None or span.start == span.end:
        return []
    keys = {span.start: ""}
    for index in range(span.start, span.end):
        found = re.fullmatch(_TOP_LEVEL_KEY, document.lines[index].rstrip())
        if found:
            keys[index] = field_name(found[1])
    bounds = pairwise([*keys, span.end])
    return [TopLevelField(document, keys[start], Span(start, end)) for start, end in bounds]


def fields_by_name(document: Document) -> dict[str, TopLevelField]:
    """Return the first top-level field of each name."""
    fields: dict[str, TopLevelField] = {}
    for field in top_level_fields(document):
        if field.key:
            fields.setdefault(field.key, field)
    return fields


def field_name(key: str) -> str:
    """Return a key in lower case, with underscores: `Depends on` is `depends_on`."""
    return re.sub(r"[ -]", "_", key.strip().lower())


@lru_cache(maxsize=8)
def _read_if_valid(document: Document) -> Frontmatter | None:
    try:
        return read_frontmatter(document)
    except InputError:
        return None


def _parse(document: Document, span: Span) -> Frontmatter:
    """Parse some lines of the frontmatter as a mapping."""
    from harness.story import loose_yaml  # Its patterns are slow to compile.

    if span.end - span.start > MAX_LINES:
        message = f"the frontmatter is longer than the limit of {MAX_LINES:,} lines; split the story"
        raise InputError(Problem(message, document.name, span.start + MAX_LINES))
    lines = document.bare_lines[span.start : span.end]
    values = list(loose_yaml.written_values(lines))
    lines = loose_yaml.as_yaml(lines, values)
    for number, line in enumerate(lines, span.start + 1):
        unreadable = loose_yaml.UNREADABLE.search(line)
        if unreadable:
            message = f"the character U+{ord(unreadable[0]):04X} can't be in frontmatter; remove it"
            raise InputError(Problem(message, document.name, number))
    return _TreeBuilder(document.name, span.start + 1, values).build(lines)


class _TreeBuilder:
    """Builds the tree from YAML's events, so that it can stop at a limit before anything is expanded."""

    def __init__(self, name: str, first_line: int, values: "list[WrittenValue]") -> None:
        self._name = name
        self._first_line = first_line
        self._written_by_line: dict[int, WrittenValue] = {}
        for value in values:
            span = Span(value.span.start + first_line - 1, value.span.end + first_line - 1)
            self._written_by_line[span.start + 1] = replace(value, span=span)
        self._anchors: dict[str, Node] = {}
        self._aliased_characters = 0
        self._value_count = 0
        self._problems: list[Problem] = []

    def build(self, lines: Sequence[str]) -> Frontmatter:
        """Parse lines of valid YAML, or raise InputError at the line that isn't."""
        import yaml

        events = yaml.parse("\n".join(lines) + "\n", getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        roots = []
        try:
            for event in events:
                if isinstance(event, yaml.NodeEvent):
                    roots.append(self._node(event, events, 0))
        except yaml.MarkedYAMLError as error:
            self._refuse_syntax(error, len(lines))
        if len(roots) != 1 or not roots[0].fields:
            self._refuse("the frontmatter isn't a list of `key: value` lines; make it one", self._first_line)
        return Frontmatter(replace(roots[0], line=self._first_line - 1), tuple(self._problems))

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> Node:
        """Return the node that begins with `event`, taking the rest of it from `events`."""
        line = event.start_mark.line + self._first_line
        if depth > MAX_DEPTH:
            self._refuse(_TOO_DEEP, line)
        self._value_count += 1
        if self._value_count > MAX_VALUES:
            self._refuse(f"the frontmatter has more than {MAX_VALUES:,} values; split the story", line)

        kind = type(event).__name__
        if kind == "AliasEvent":
            return self._alias(event.anchor, line)
        if kind == "ScalarEvent":
            node = self._scalar(event, line)
        else:
            children = self._children(events, depth + 1)
            size = 1 + sum(child.size for child in children)
            if kind == "SequenceStartEvent":
                node = Node(children, line, size)
            else:
                node = Node(self._mapping(children), line, size)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, events: Iterator[Any], depth: int) -> list[Node]:
        children = []
        for event in events:
            if type(event).__name__.endswith("EndEvent"):
                break
            children.append(self._node(event, events, depth))
        return children

    def _scalar(self, event: Any, line: int) -> Node:
        text = event.value
        # Only inside `{...}` does a `!` still reach YAML, which takes it for a tag.
        if event.tag and event.tag.startswith("!"):
            text = f"{event.tag} {text}"
        if "\0" in text:
            self._refuse("a value holds a NUL character; remove it", line)
        if not event.style and text in ("", "~", "null"):
            return Node(None, line, 1 + len(text))
        return Node(text, line, 1 + len(text))

    def _alias(self, name: str, line: int) -> Node:
        if name not in self._anchors:
            self._refuse(f"`*{name}` names no earlier `&{name}`; put the value in quotes", line)
        self._aliased_characters += self._anchors[name].size
        if self._aliased_characters > MAX_ALIASED:
            message = f"aliases stand for more than {MAX_ALIASED:,} characters; write the values out"
            self._refuse(message, line)
        return replace(self._anchors[name], line=line)

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        """Pair keys with their values, and add what a `<<` key merges in."""
        fields: dict[str, Node] = {}
        for key, node in zip(children[::2], children[1::2], strict=True):
            first = fields.get(key.text)
            if first:
                message = f"`{key.text}` is given twice, here and on line {first.line}; keep one"
                problem = Problem(message, self._name, key.line)
                self._problems.append(problem)
                fields[key.text] = replace(first, duplicate=problem)
                continue
            written = self._written_by_line.get(key.line)
            if written and written.key != key.text:
                written = None
            fields[key.text] = Node(node.value, key.line, node.size, written)
        if "<<" not in fields:
            return fields
        merged: dict[str, Node] = {}
        for source in reversed(fields.pop("<<").items):
            merged.update(source.fields)
        return merged | fields

    def _refuse_syntax(self, error: Any, line_count: int) -> NoReturn:
        mark = error.problem_mark
        if error.context_mark and re.search(_UNFINISHED, error.problem):
            mark = error.context_mark  # What is left unfinished is only noticed further down.
        line = min(mark.line, line_count - 1) + self._first_line
        if "depth" in error.problem:
            self._refuse(_TOO_DEEP, line)
        advice = "line it up with its neighbours, and write `key: value` or `- item`"
        self._refuse(f"the frontmatter can't be read here ({error.problem}); {advice}", line)

    def _refuse(self, message: str, line: int) -> NoReturn:
        raise InputError(Problem(message, self._name, line)) from None
