"""Read a plan as a Story, from its `<verify>` elements, the criteria in its frontmatter, and its Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from harness.errors import InputError, Problem
from harness.shell.command_detection import Likeness, bare_command, first_command, likeness
from harness.story.assembly import assemble
from harness.story.criteria.entries import entries_in
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.fences import calls_in
from harness.story.criteria.steps import Call
from harness.story.document import Document, Span
from harness.story.formats.classic import scope_spans
from harness.story.formats.command_field import command_problems
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.labelled import with_goal, with_requirements
from harness.story.formats.plan.markdown import IN_A_PLAN, Part, markdown_parts
from harness.story.frontmatter import Node, top_level_fields
from harness.story.inline import unwrapped
from harness.story.model import Story
from harness.story.outline import Outline, unindented
from harness.story.requirements import listed_requirements, numbered
from harness.story.scope import read_scope

_XML_ESCAPES = {
    "&lt;": "<",
    "&gt;": ">",
    "&quot;": '"',
    "&apos;": "'",
    "&amp;": "&",
    "<![CDATA[": "",
    "]]>": "",
}
_INNER_TAG = r"<(automated|manual|human-check|human|sampling_rate)>"
_LINE_OF_MARKDOWN = r"(?m)^ {0,8}(?:[-*+] |\d+[.)] |`|~~~|\| |(?:Run|Expected):)"
_ENGLISH_AFTER_COMMAND = r"\s+(?:[—–→(]|pass|succ|return|exit|show|should)"
_GOAL_LABEL = r"\*\*Goal(?::\*\*|\*\*:)"
_PASS_WHEN_KEY = r"""pass_when["']?[ \t]*:"""
_COMMENT_LINE = r"(?m)^[ \t]*#.*"
_START_OF_BODY = r"(?m)^(?:#+ |```|~~~)"
# A criterion that YAML takes for text: it is indented under a `|`, or has no spaces after its colons.
_CRITERION_AS_TEXT = r"(?m)^[ -]*+(?:pass_when:|command:\S)|\A\w+:\S.* pass_when:"
_CRITERION_ID = r"[\w.-]{1,40}"


@dataclass(frozen=True)
class _Element:
    """A part of a plan that a tag such as `<verify>`, or a label, names."""

    name: str
    text: str
    span: Span


class Plan(StoryFormat):
    """Another tool's plan: any Markdown with checks in it, but not enso's sections."""

    name = "plan"

    def read(self, document: Document) -> Story:
        outline = Outline(document)
        return with_goal(read_plan(outline, self.name), outline, "user story")


FORMAT = Plan()


def read_plan(outline: Outline, dialect: str) -> Story:
    """Return the plan as a story. Raise InputError if criteria in its frontmatter can't be read."""
    tagged = []
    for element in _elements(outline, "verify|verification|how-to-verify"):
        tagged.append(Part(element.span, _element_entries(outline, element)))
    marked = markdown_parts(outline, [part.span for part in tagged])
    parts = [*_frontmatter_parts(outline.document), *tagged, *marked]
    parts.sort(key=lambda part: part.span.start)

    scopes = scope_spans(outline)
    goal = next(_elements(outline, "objective"), None) or _labelled_goal(outline)
    success = next(_elements(outline, "success_criteria"), None)
    spans = [*scopes, *(part.span for part in parts)]
    spans += [element.span for element in (goal, success) if element]
    entries = chain.from_iterable(part.entries for part in parts)
    story = assemble(outline, dialect, read_scope(outline, scopes), entries, spans)
    if goal and not story.goal:
        story = replace(story, goal=goal.text.strip())
    if success and not story.requirements:
        listed = listed_requirements(success.text, success.span.start + 1)
        story = replace(story, requirements=numbered(listed, story.checks))
    if not story.requirements:  # They may stand under a label, which is no section.
        story = with_requirements(story, outline, "acceptance(?: criteria| scenarios)?")
    return story


def _labelled_goal(outline: Outline) -> _Element | None:
    """Return the `**Goal:**` line near the top, if there is one."""
    for index, line in enumerate(outline.lines[:40]):
        label = re.match(_GOAL_LABEL, line)
        if label:
            return _Element("goal", line[label.end() :], Span(index, index + 1))
    return None


def _elements(outline: Outline, names: str) -> Iterator[_Element]:
    """Yield each closed element with one of these names that opens a line or follows another tag."""
    if "<" not in outline.document.text:
        return
    opening_tag = re.compile(rf"(?:^\s*+|>\s?)<({names})(?: [^<>]{{0,200}})?>")
    start, name, column = None, "", 0
    for index, line in enumerate(outline.lines):
        if "<" not in line:
            continue
        opening = opening_tag.search(line)
        if opening and index not in outline.fenced:
            start, name, column = index, opening[1], opening.end()
        if start is not None and f"</{name}>" in line:
            text = "\n".join(outline.lines[start : index + 1])[column:]
            yield _Element(name, text.rpartition(f"</{name}>")[0], Span(start, index + 1))
            start = None


def _element_entries(outline: Outline, element: _Element) -> Iterator[Entry]:
    """Yield the entries of an element such as `<verify>`, and of those such as `<automated>` inside it."""
    any_escape = "|".join(map(re.escape, _XML_ESCAPES))
    text = re.sub(any_escape, lambda found: _XML_ESCAPES[found[0]], element.text)
    pieces = re.split(_INNER_TAG, text)  # The tags are at the odd indexes, each before its own text.
    start = element.span.start
    for tag, piece in zip([element.name, *pieces[1::2]], pieces[::2], strict=True):
        if tag != "sampling_rate":
            is_manual = tag not in ("verify", "verification", "automated")
            around = replace(IN_A_PLAN, manual=is_manual, trusted=tag == "automated")
            yield from _text_entries(outline, piece.replace(f"</{tag}>", ""), start, around)
        start += piece.count("\n")


def _text_entries(outline: Outline, text: str, start: int, around: Surroundings) -> Iterator[Entry]:
    """Yield the entries of an element's text: shell, Markdown, or plain lines that each stand for an item."""
    text = unindented(text)
    if _opens_as_shell(text, around):
        for offset, call in calls_in(text):
            yield _shell_entry(start + offset + 1, call, around)
        return
    if not re.search(_LINE_OF_MARKDOWN, text):
        lines = "\n".join(map(str.strip, text.split("\n")))
        text = re.sub(r"(?m)^(?=.)", "- ", lines)
    yield from entries_in(outline.fragment(text, start), outline, around)


def _opens_as_shell(text: str, around: Surroundings) -> bool:
    """Return whether an element's text is shell, by its first command, and not Markdown or prose."""
    opening = first_command(text)
    if around.trusted and likeness(opening) >= Likeness.WORDS:
        return True
    is_command = bare_command(opening, trusted=True) or likeness(opening) is Likeness.CERTAIN
    return bool(is_command) and not re.search(_LINE_OF_MARKDOWN, text)


def _shell_entry(line: int, call: Call, around: Surroundings) -> Entry:
    """Return the entry for a line of shell, which may go on in English: `npm test passes`."""
    command = bare_command(call.command, trusted=True)
    goes_on = command and re.match(_ENGLISH_AFTER_COMMAND, call.command[len(command) :])
    if command == call.command or "\n" in call.command or (around.trusted and not goes_on):
        return Entry(line, "", around, (call,))
    return Entry(line, call.command, replace(around, trusted=bool(command)), expected=call.expected)


def _frontmatter_parts(document: Document) -> list[Part]:
    """Return a part for each top-level field that holds criteria, which are known by their `pass_when`."""
    if "pass_when" not in document.text:
        return []
    if document.frontmatter is None:
        _refuse_unclosed_frontmatter(document)
    parts: list[Part] = []
    problems: list[Problem] = []
    for field in top_level_fields(document):
        if field.key == "pass_when" and parts:
            message = "this `pass_when` belongs to no criterion; indent it under one"
            problems.append(Problem(message, document.name, field.span.start + 1))
        text = re.sub(_COMMENT_LINE, "", document.source(field.span))
        if not re.search(_PASS_WHEN_KEY, text.removeprefix("pass_when")):
            continue
        criteria: list[Node] = []
        for node in field.nodes():
            criteria += _criteria_in(node)
        for criterion in criteria:
            problems += _criterion_problems(criterion, document.name)
        parts.append(Part(field.span, map(_criterion_entry, criteria)))
    if problems:
        raise InputError(*problems)
    return parts


def _refuse_unclosed_frontmatter(document: Document) -> None:
    """Raise InputError if criteria follow an opening `---`, and would be passed over as Markdown."""
    if not document.text.lstrip().startswith("---"):
        return
    opening = re.split(_START_OF_BODY, document.source(Span(0, len(document.lines))), maxsplit=1)[0]
    if re.search(rf"""(?m)(?:^[ \t-]*+|[{{,] ?)["']?{_PASS_WHEN_KEY}""", opening):
        message = "the frontmatter's criteria can't be read; write `key: value` lines between two `---` lines"
        raise InputError(Problem(message, document.name, 1))


def _criteria_in(node: Node, is_in_list: bool = False) -> Iterator[Node]:
    """Yield the criteria: whatever has a `pass_when`, and the outermost list items with a `command`."""
    if "pass_when" in node.fields or re.search(_CRITERION_AS_TEXT, node.text):
        yield node
    for key, child in node.fields.items():
        if key not in ("command", "pass_when"):
            yield from _criteria_in(child, is_in_list)
    if isinstance(node.value, list):
        for item in node.value:
            if not is_in_list and "command" in item.fields and "pass_when" not in item.fields:
                yield item
            yield from _criteria_in(item, is_in_list=True)


def _criterion_problems(criterion: Node, name: str) -> Iterator[Problem]:
    """Yield what is wrong with how a criterion in the frontmatter is written. `name` is the story's."""
    if not criterion.fields:
        message = "this criterion is only text; line up its keys, and put a space after each colon"
        yield Problem(message, name, criterion.line)
        return
    yield from command_problems(criterion, name)
    for key in ("command", "pass_when"):
        node = criterion[key]
        if node.duplicate:
            yield node.duplicate
        if not all(isinstance(item.value, str) for item in node.items):
            yield Problem(f"`{key}` holds more than text; put its value in quotes", name, node.line)
    if not criterion["command"].items and not criterion["pass_when"].items:
        message = "this criterion has no `command` and an empty `pass_when`; fill one in"
        yield Problem(message, name, criterion.line)


def _criterion_entry(criterion: Node) -> Entry:
    """Return the entry for a criterion. Its command is one script, also when it is a list of commands."""
    id = None
    if re.fullmatch(_CRITERION_ID, criterion["id"].text):
        id = criterion["id"].text
    pass_when = criterion["pass_when"]
    expected = unwrapped(pass_when.text)
    if isinstance(pass_when.value, list):
        expected = " ".join(f"- {item.text}".strip() for item in pass_when.value)
    script = "\n".join(item.text for item in criterion["command"].items)
    if script:
        return Entry(criterion.line, "", IN_A_PLAN, (Call(script),), expected, id=id)
    return Entry(criterion.line, expected, IN_A_PLAN, id=id)
