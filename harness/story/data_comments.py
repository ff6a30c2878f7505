"""Data that a story carries for the tool: one line of JSON in a comment, which no text in it can end."""

import json
import re
from typing import TypeVar

from harness import stored
from harness.errors import InputError, Problem
from harness.story.document import Document, Span, Splice

Record = TypeVar("Record")

DATA_COMMENT_START = "<!-- enso:"
_LINE = re.compile(rf"{DATA_COMMENT_START}(\w+) (\{{.*\}}) -->")
_MEANINGFUL_IN_MARKDOWN = re.compile(r"[<>#|]|-(?=-)")


def hidden(kind: str, record: object) -> str:
    """Return the comment line for a record of a stored type."""
    data = json.dumps({"format": stored.STORY_FORMAT, **stored.as_json(record)})
    escaped = _MEANINGFUL_IN_MARKDOWN.sub(lambda found: f"\\u{ord(found[0]):04x}", data)
    return f"{DATA_COMMENT_START}{kind} {escaped} -->\n"


def find_hidden(document: Document, kind: str, within: Span | None = None) -> list[tuple[int, str]]:
    """Return the index and JSON of each line that `hidden` made. One in a fence or a quote is only text."""
    if f"{DATA_COMMENT_START}{kind} " not in document.text:
        return []
    lines = []
    for token in document.tokens:
        if token.type != "html_block" or token.level != 0 or not token.map:
            continue
        index = token.map[0]
        found = _LINE.fullmatch(token.content.strip())
        if found and found[1] == kind and (within is None or index in within):
            lines.append((index, found[2]))
    return lines


def read_hidden(
    document: Document, kind: str, layout: type[object], live: type[Record]
) -> list[tuple[int, Record]]:
    """Return each record of a kind with the index of its line. `layout` is its stored type."""
    records = []
    for index, text in find_hidden(document, kind):
        try:
            data = json.loads(text)
            if data.get("format") != stored.STORY_FORMAT:
                message = f"this record has format {data.get('format')}, which this enso can't read"
                raise InputError(Problem(f"{message}; upgrade enso", document.name, index + 1))
            records.append((index, stored.convert(stored.convert(data, layout), live)))
        except (ValueError, RecursionError) as error:
            message = f"this record is damaged ({error}); restore the line from git, or delete it"
            raise InputError(Problem(message, document.name, index + 1)) from None
    return records


def with_section(document: Document, key: str, kind: str, block: str) -> Document:
    """Put a section in place of its last version, or at the end of the story if there is none.

    The last version runs from its heading to its hidden line. What a person wrote below that is kept.
    """
    for section in document.sections:
        if section.key != key:
            continue
        lines = find_hidden(document, kind, section.span)
        if lines:
            last_index, _ = lines[-1]
            return document.edited([Splice(Span(section.span.start, last_index + 1), block)])
    return document.edited([document.appending(block)])
