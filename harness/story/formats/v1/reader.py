"""Read an enso.story/v1 story. Its frontmatter is the contract, and whatever can be read of it is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from harness.errors import InputError, Problem
from harness.story.criteria.reading import MAX_CHECKS, read_command_check, too_many_checks
from harness.story.document import Document
from harness.story.formats.command_field import command_problems
from harness.story.formats.v1.position import missing_text, position_problems
from harness.story.formats.v1.sections import (
    INTENT,
    MIRRORS,
    REQUIRED,
    body_items,
    find_section,
    missing_section,
)
from harness.story.frontmatter import Node, read_frontmatter
from harness.story.model import Criterion, Requirement, Scope, Story, WorkKind
from harness.story.outline import Outline, merge_spans
from harness.story.requirements import numbered, requirement_of
from harness.story.scope import scope_paths
from harness.text import one_line

SCHEMA = "enso.story/v1"

RESERVED_ID = "STORY-000"

_ENTRY_KEYS = {"acceptance_criteria": ("id", "text"), "verification": ("id", "command", "pass_when")}
_REQUIRED_SCOPE_LISTS = ("write", "read", "exclude")
_SCOPE_LISTS = (*_REQUIRED_SCOPE_LISTS, "changes_tests")
_ENTRY_ID = re.compile(r"\w[\w.-]{0,63}")
_PATH_WITH_SPACES = re.compile(r"[\w./][^`<>(),]* [^`<>(),]*(?:\.\w{1,5}|/)")


def read_v1(document: Document) -> Story:
    """Return the story, with a problem for each mistake in it. Raise InputError if its YAML can't be read."""
    frontmatter = read_frontmatter(document)
    root, name = frontmatter.root, document.name
    outline = Outline(document)
    criteria, malformed = _read_criteria(root["verification"], outline)
    problems = [
        *frontmatter.problems,
        *position_problems(root, name),
        *_identity_problems(root, name),
        *_scope_problems(root["scope"], name),
        *_list_problems(root, "acceptance_criteria", name),
        *_list_problems(root, "verification", name),
        *malformed,
    ]
    goal = ""
    contract = []
    for title in REQUIRED:
        section = find_section(document, title)
        if section is None:
            problems.append(missing_section(document, title))
        elif title in INTENT or title in MIRRORS:
            contract.append(section.span)
            if title == "Goal":
                goal = outline.text(section.body)
    return Story(
        document=document,
        dialect=SCHEMA,
        id=root["id"].text,
        title=root["title"].text,
        goal=goal,
        requirements=numbered(_requirements(root), (criterion.id for criterion in criteria)),
        scope=_read_scope_lists(root["scope"]),
        criteria=criteria,
        contract=merge_spans(contract),
        depends_on=tuple(item.text for item in root["depends_on"].items if item.text),
        kind=WorkKind.named(root["kind"].text),
        problems=tuple(sorted(problems, key=lambda problem: problem.line or 0)),
    )


def _read_criteria(verification: Node, outline: Outline) -> tuple[tuple[Criterion, ...], list[Problem]]:
    """Return the criteria of the entries with a command, and a problem for each malformed `pass_when`."""
    name = outline.document.name
    if len(verification.items) > MAX_CHECKS:
        raise too_many_checks(name, verification.items[MAX_CHECKS].line)
    box_lines = {item.id: item.line for item in body_items(outline, "Verification Contract") if item.has_box}
    criteria, problems = [], []
    for number, entry in enumerate(verification.items, 1):
        if not entry["command"].text:
            continue
        id = entry["id"].text or f"V{number}"
        try:
            criterion = read_command_check(id, entry.line, entry["command"].text, entry["pass_when"].text)
        except InputError as error:
            for problem in error.problems:
                problems.append(Problem(problem.message, name, entry["pass_when"].line))
        else:
            criteria.append(replace(criterion, box=box_lines.get(id)))
    return tuple(criteria), problems


def _requirements(root: Node) -> Iterator[Requirement]:
    for entry in root["acceptance_criteria"].items:
        text = entry["text"].text if entry.fields else entry.text
        if text:
            yield requirement_of(entry["id"].text, entry.line, text)


def _read_scope_lists(scope: Node) -> Scope:
    lists = {}
    for key in _SCOPE_LISTS:
        paths: list[str] = []
        for item in scope[key].items:
            paths += _item_paths(item.text)
        lists[key] = tuple(dict.fromkeys(paths))
    return Scope(**lists, line=scope["write"].line)


def _item_paths(item: str) -> tuple[str, ...]:
    """Return the paths that an item of a scope list names. YAML has no code spans to mark one with spaces."""
    paths = scope_paths(item)
    if not paths and _PATH_WITH_SPACES.fullmatch(item[:500]):
        return (item,)
    return paths


def _identity_problems(root: Node, name: str) -> Iterator[Problem]:
    yield from missing_text(root, ("schema", "id", "title", "created_at"), "the frontmatter", name)
    if root["id"].text.upper() == RESERVED_ID:
        message = f"the id `{RESERVED_ID}` is reserved for the format's own description; choose another"
        yield Problem(message, name, root["id"].line)


def _scope_problems(scope: Node, name: str) -> Iterator[Problem]:
    if not scope.fields:
        message = "the frontmatter has no `scope` with `write`, `read` and `exclude` lists; add them"
        yield Problem(message, name, scope.line)
        return
    for key in _REQUIRED_SCOPE_LISTS:
        if key not in scope.fields:
            message = f"`scope.{key}` is missing; add it, as `{key}: []` if it is empty"
            yield Problem(message, name, scope.line)
    for key in _SCOPE_LISTS:
        for item in scope[key].items:
            if item.fields or isinstance(item.value, list):
                message = f"`scope.{key}` holds more than paths; write each as `- path`"
                yield Problem(message, name, item.line)


def _list_problems(root: Node, key: str, name: str) -> Iterator[Problem]:
    """Yield what is wrong with `acceptance_criteria` or `verification`, and with each entry of it."""
    wanted = ", ".join(f"`{entry_key}`" for entry_key in _ENTRY_KEYS[key])
    if not root[key].items:
        wrong = f"`{key}` is empty" if key in root.fields else f"the frontmatter has no `{key}`"
        yield Problem(f"{wrong}; list at least one entry with {wanted}", name, root[key].line)
    lines_by_id: dict[str, int] = {}
    for entry in root[key].items:
        if not entry.fields:
            yield Problem(f"this entry of `{key}` is only text; give it {wanted}", name, entry.line)
            continue
        yield from missing_text(entry, _ENTRY_KEYS[key], f"this entry of `{key}`", name)
        yield from _id_problems(entry["id"], lines_by_id, name)
        yield from command_problems(entry, name)
        lines_by_id.setdefault(entry["id"].text, entry["id"].line)


def _id_problems(id: Node, earlier_lines: dict[str, int], name: str) -> Iterator[Problem]:
    if not id.text:
        return
    shown = one_line(id.text, 64)
    if id.text in earlier_lines:
        message = (
            f"the id `{shown}` is a duplicate of the one on line {earlier_lines[id.text]}; make it unique"
        )
        yield Problem(message, name, id.line)
    elif not _ENTRY_ID.fullmatch(id.text):
        yield Problem(f"`{shown}` can't be an id; use one short word, such as V1", name, id.line)
