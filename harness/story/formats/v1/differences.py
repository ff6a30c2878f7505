"""Where a v1 story's body says something other than its frontmatter. A section left empty says nothing."""

from collections.abc import Iterator, Sequence

from harness.errors import Problem
from harness.story.formats.v1.sections import BodyItem, body_items, find_section
from harness.story.frontmatter import Node, read_frontmatter
from harness.story.headings import key_of
from harness.story.inline import code_in
from harness.story.model import Story
from harness.story.outline import Outline
from harness.story.scope import read_scope
from harness.text import listing, one_line

_ADVICE = "the frontmatter wins, so bring the body in line with it"


def differences(story: Story) -> list[Problem]:
    """Return a problem for each place where the body disagrees with the frontmatter."""
    root = read_frontmatter(story.document).root
    outline = Outline(story.document)
    found = [
        *_entry_differences(root["acceptance_criteria"], "text", outline, "Acceptance Criteria"),
        *_entry_differences(root["verification"], "command", outline, "Verification Contract"),
        *_scope_differences(story, outline),
    ]
    return [Problem(f"{problem.message}; {_ADVICE}", story.name, problem.line) for problem in found]


def _entry_differences(listed: Node, key: str, outline: Outline, title: str) -> Iterator[Problem]:
    """Yield each difference between the entries' `key` and the items of the section with this title."""
    texts_by_id = {entry["id"].text: entry[key] for entry in listed.items if entry[key].text}
    items = body_items(outline, title)
    seen = set()
    for item in items:
        id = item.id or _id_by_text(item, texts_by_id, key)
        seen.add(id)
        if id in texts_by_id:
            if not _agrees(item, texts_by_id[id].text, key):
                message = f"{id}'s {key} differs from the frontmatter's on line {texts_by_id[id].line}"
                yield Problem(message, line=item.line)
        elif id or item.has_box:
            name = id or f"`{one_line(item.text, 50).replace('`', '')}`"
            message = f"{name} is in the body but not in the frontmatter, and is not checked"
            yield Problem(message, line=item.line)
    missing = [id for id in texts_by_id if id not in seen]
    if items and missing:
        yield Problem(f"the body's {title} leaves out {listing(missing)}", line=items[0].line)


def _id_by_text(item: BodyItem, texts_by_id: dict[str, Node], key: str) -> str | None:
    """Return the id of the first entry that says the same as an item with no id of its own."""
    for id, node in texts_by_id.items():
        if _agrees(item, node.text, key):
            return id
    return None


def _agrees(item: BodyItem, text: str, key: str) -> bool:
    """Return whether an item matches the frontmatter. It may remark on a command, or only describe it."""
    if key == "text":
        return key_of(item.text) in ("", key_of(text))
    forms = set(map(_comparable_command, [text, *text.splitlines()]))
    shown = code_in(item.text)
    if not shown:
        return bool(item.id) or " ".join(item.text.split()) in forms
    for code in map(_comparable_command, shown):
        if code in forms or code.removeprefix("bash ").removeprefix("sh ") in forms:
            return True
    return False


def _comparable_command(command: str) -> str:
    """Return a command with single spaces, and without the backslashes that a `|` needs in a table."""
    return " ".join(command.replace("\\|", "|").split())


def _scope_differences(story: Story, outline: Outline) -> Iterator[Problem]:
    """Yield each list of Context Scope that has other paths than the frontmatter's."""
    section = find_section(story.document, "Context Scope")
    if section is None:
        return
    body = read_scope(outline, [section.span])
    for name in ("write", "read", "exclude"):
        in_frontmatter, in_body = getattr(story.scope, name), getattr(body, name)
        changes = []
        added = _paths_missing_from(in_frontmatter, in_body)
        if added:
            changes.append(f"adds {added}")
        left_out = _paths_missing_from(in_body, in_frontmatter)
        if left_out:
            changes.append(f"leaves out {left_out}")
        if in_body and changes:
            how = " and ".join(changes)
            message = f"the body's {name.title()} list differs from `scope.{name}`: it {how}"
            yield Problem(message, line=body.line)


def _paths_missing_from(present: Sequence[str], paths: Sequence[str]) -> str:
    """List the `paths` that aren't among those `present`. A final slash makes no difference."""
    missing = {path.rstrip("/"): f"`{path}`" for path in paths}
    for path in present:
        missing.pop(path.rstrip("/"), None)
    return listing(missing.values())
