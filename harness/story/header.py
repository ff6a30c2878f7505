"""What names and places a story: its id, title, kind, branch, worktree and dependencies.

They come from the frontmatter or, failing that, from the title and from lines such as `**Branch:** name`.
"""

import re
from dataclasses import dataclass
from pathlib import PurePath

from harness.story.document import Document, Span
from harness.story.frontmatter import TopLevelField, field_name, fields_by_name
from harness.story.inline import plain, split_code_spans, without_marker
from harness.story.model import Field, WorkKind
from harness.story.outline import Outline

# An id such as `STORY-014` or `[APP-2.1b]`, at the start of a name.
_ID = re.compile(r"\[?([A-Za-z][A-Za-z0-9]{0,20}-\d+(?:\.\d+)*[a-z]?)(?![^\W_])")
_LABEL = re.compile(r"(?i)[*_]{0,2}(branch|worktree|kind|depends[ _-]on)(?::[*_]{0,2}|[*_]{0,2} ?:)")
# "None", "n/a" or a dash, perhaps with a remark after it.
_NOTHING = re.compile(r"(?:none|n/?a|null|nothing|no|[-–—~]*)\.?(?:\s+[-–—(].*)?", re.IGNORECASE)
# The key of a section that tells of the work. A "Branch:" in it is no demand.
_NOTES_SECTION = re.compile(
    r"(?:.* )?(?:notes?|progress|logs?|review|reflection|results?|summary|handoff|steps)(?: .*)?"
)
_NOT_CREATED = r"(?i)(?:^|[(—–-] ?)(?:not (?:yet )?created|to be created)"
_START_OF_REMARK = r"(?:^|\s)(?:\(|[-–—] )"
_BEFORE_BOLD_LABEL = r"\s(?=\*\*[A-Z])"
_ITEM_WITHOUT_LABEL = r"\s*[-*+] (?!\*\*)"


@dataclass(frozen=True)
class Header:
    id: str
    title: str
    branch: Field | None
    worktree: Field | None
    depends_on: tuple[str, ...]
    kind: WorkKind | None
    spans: tuple[Span, ...]
    """Where the branch, worktree, dependencies and kind were read."""


@dataclass(frozen=True)
class _Value:
    """The text that a label or a frontmatter field gives, and where it stands."""

    text: str
    span: Span


def read_header(outline: Outline) -> Header:
    """Return the header. A field of the frontmatter wins over a label of the same name."""
    fields = fields_by_name(outline.document)
    values = _labelled_values(outline)
    for name in ("branch", "worktree", "kind"):
        if name in fields:
            values[name] = _Value(fields[name].text, fields[name].span)
    if "depends_on" in fields:
        # Ids on lines of their own are a list even without dashes, where YAML would join them into one.
        values["depends_on"] = _Value(fields["depends_on"].as_listed, fields["depends_on"].span)

    kind = None
    if "kind" in values:
        kind = WorkKind.named(values["kind"].text)
        if kind is None:
            del values["kind"]  # It asks for nothing, so it is no part of the contract.
    depends_on: tuple[str, ...] = ()
    if "depends_on" in values:
        depends_on = _dependencies(values["depends_on"].text)
    title = _title(outline, fields)
    return Header(
        id=_id(outline.document, fields, title),
        title=title,
        branch=_place(values.get("branch")),
        worktree=_place(values.get("worktree")),
        depends_on=depends_on,
        kind=kind,
        spans=tuple(value.span for value in values.values()),
    )


def _title(outline: Outline, fields: dict[str, TopLevelField]) -> str:
    if "title" in fields:
        return fields["title"].text
    if outline.sections:
        return outline.sections[0].title
    return PurePath(outline.document.name).stem


def _id(document: Document, fields: dict[str, TopLevelField], title: str) -> str:
    if "id" in fields and fields["id"].text:
        return fields["id"].text
    stem = PurePath(document.name).stem
    found = _ID.match(stem) or _ID.match(plain(title))
    if found:
        return found[1]
    return stem


def _labelled_values(outline: Outline) -> dict[str, _Value]:
    """Return the value of the first label of each name, such as Branch, outside fences and notes."""
    skipped = set(outline.fenced)
    for section in outline.sections:
        if section.level > 1 and _NOTES_SECTION.fullmatch(section.key[:200]):
            skipped.update(range(section.span.start, section.span.end))

    values: dict[str, _Value] = {}
    for index, line in enumerate(outline.lines):
        if ":" not in line or index in skipped:
            continue
        text = without_marker(line)
        if not _LABEL.match(text) and not text.startswith("**"):
            continue
        # Several may share a line: `**Branch:** a | **Worktree:** b`.
        for part in re.split(_BEFORE_BOLD_LABEL, text):
            label = _LABEL.match(part)
            if label and field_name(label[1]) not in values:
                beside = part[label.end() :].strip(" \t|·\\")
                values[field_name(label[1])] = _label_value(outline, index, beside)
    return values


def _label_value(outline: Outline, index: int, beside: str) -> _Value:
    """Return the text beside a label or, if there is none, the list below it."""
    if beside:
        return _Value(beside, Span(index, index + 1))
    end = index + 1
    while end < len(outline.lines) and re.match(_ITEM_WITHOUT_LABEL, outline.lines[end]):
        end += 1
    return _Value(", ".join(map(without_marker, outline.lines[index + 1 : end])), Span(index, end))


def _place(value: _Value | None) -> Field | None:
    """Return the branch or the worktree that a value names, with its line."""
    if value is None:
        return None
    name = _place_name(value.text)
    if not name:
        return None
    return Field(name, value.span.start + 1)


def _place_name(text: str) -> str | None:
    """Return the name of a branch or a worktree without any remark, or None if the text names none."""
    if not text:
        return None
    parts = split_code_spans(text)
    if re.search(_NOT_CREATED, plain("".join(parts[::2]))):
        return "not yet created"
    name = plain(parts[0]).strip()
    if not name and len(parts) > 1:
        name = parts[1]
    name = re.split(_START_OF_REMARK, name, maxsplit=1)[0].strip()
    if _NOTHING.fullmatch(name):
        return None
    return name


def _dependencies(text: str) -> tuple[str, ...]:
    """Return the ids in a list of stories, which may name them by their files. Prose names none."""
    text = plain(text)
    if _NOTHING.fullmatch(text.strip("[]() ")):
        return ()
    ids = []
    without_remarks = re.sub(r"\([^()]*\)", "", text)
    for item in re.split(r"[,;]|\sand\s", without_remarks):
        name = item.strip(" \t`'\"[].")
        found = _ID.match(PurePath(name).name)
        if found:
            ids.append(found[1])
        elif name and " " not in name:
            ids.append(name)
    return tuple(dict.fromkeys(ids))
