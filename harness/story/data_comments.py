"""Data that a story carries for the tool: one line of JSON in a comment, which no text in it can end."""

import json
import re
from dataclasses import dataclass
from typing import TypeVar

from harness import stored
from harness.errors import InputError, Problem
from harness.story.document import Document, Span, Splice

Record = TypeVar("Record")

DATA_COMMENT_START = "<!-- enso:"
_LINE = re.compile(rf"{DATA_COMMENT_START}(\w+) (\{{.*\}}) -->")
_MEANINGFUL_IN_MARKDOWN = re.compile(r"[<>#|]|-(?=-)")


@dataclass(frozen=True)
class DataComment:
    """A data comment in a story: the index of its line, and the JSON in it."""

    index: int
    json: str

    @property
    def span(self) -> Span:
        return Span(self.index, self.index + 1)


def data_comment(kind: str, record: object) -> str:
    """Return the comment line for a record of a stored type."""
    data = json.dumps({"format": stored.STORY_FORMAT, **stored.as_json(record)})
    escaped = _MEANINGFUL_IN_MARKDOWN.sub(lambda found: f"\\u{ord(found[0]):04x}", data)
    return f"{DATA_COMMENT_START}{kind} {escaped} -->\n"


def find_data_comments(document: Document, kind: str, within: Span | None = None) -> list[DataComment]:
    """Return the data comments of a kind, in order. One in a fence or a quote is only text."""
    if f"{DATA_COMMENT_START}{kind} " not in document.text:
        return []
    comments = []
    for token in document.tokens:
        if token.type != "html_block" or token.level != 0 or not token.map:
            continue
        index = token.map[0]
        found = _LINE.fullmatch(token.content.strip())
        if found and found[1] == kind and (within is None or index in within):
            comments.append(DataComment(index, found[2]))
    return comments


def read_data_comments(
    document: Document, kind: str, stored_type: type[object], record_type: type[Record]
) -> dict[int, Record]:
    """Return the record in each data comment of a kind, in order and by the index of its line.

    Raise InputError for one that is damaged, or in a format that this version doesn't know.
    """
    records = {}
    for comment in find_data_comments(document, kind):
        line = comment.index + 1
        try:
            data = json.loads(comment.json)
            if data.get("format") != stored.STORY_FORMAT:
                message = f"this record has format {data.get('format')}, which this enso can't read"
                raise InputError(Problem(f"{message}; upgrade enso", document.name, line))
            records[comment.index] = stored.convert(stored.convert(data, stored_type), record_type)
        except (ValueError, RecursionError) as error:
            message = f"this record is damaged ({error}); restore the line from git, or delete it"
            raise InputError(Problem(message, document.name, line)) from None
    return records


def with_section(document: Document, key: str, kind: str, block: str) -> Document:
    """Put a section in place of its last version, or at the end of the story if there is none.

    The last version runs from its heading to its data comment. What a person wrote below that is kept.
    """
    for section in document.sections:
        if section.key != key:
            continue
        comments = find_data_comments(document, kind, section.span)
        if comments:
            return document.edited([Splice(Span(section.span.start, comments[-1].span.end), block)])
    return document.with_appended(block)
