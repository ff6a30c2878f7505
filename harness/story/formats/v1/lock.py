"""Hold a story to the contract that a person approved, by digests kept in its Transition Log.

The digests are of what the contract says, so reformatting it or ticking a box changes none of them.
"""

import json
import re
from dataclasses import dataclass

from harness.errors import Problem
from harness.story.data_comments import data_comment, find_data_comments
from harness.story.document import Document
from harness.story.formats.v1.lifecycle import UNFROZEN, Lock, State, moves_from
from harness.story.formats.v1.position import read_position
from harness.story.formats.v1.sections import INTENT, find_section, last_table, require_section
from harness.story.frontmatter import Node, read_frontmatter
from harness.story.model import Story
from harness.text import digest, listing

_COMMENT_KIND = "contract"
_CONTRACT_KEYS = ("acceptance_criteria", "verification", "scope", "kind")
_BULLET_AND_BOX = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\])?", re.MULTILINE)


@dataclass(frozen=True)
class _ContractRecord:
    """What is stored in the story. The names of its fields are part of the format."""

    version: int
    parts: dict[str, str]
    """The digest of each part of the contract."""


def contract_problem(story: Story) -> Problem | None:
    """Return the problem if the contract changed after its approval.

    There is none when no contract was ever recorded, or when the story's state can't be read.
    """
    root = read_frontmatter(story.document).root
    state = root["state"].text
    if state not in list(State) or state in UNFROZEN:
        return None
    return changed_contract_problem(story.document, root, State(state))


def seal(document: Document) -> Document:
    """Return the story with its contract recorded, unless one is already."""
    if is_sealed(document):
        return document
    position = read_position(document)
    return record_contract(document, position.root, position.contract_version, position.state)


def is_sealed(document: Document) -> bool:
    """Return whether the story has a record of an approved contract."""
    return bool(_recorded_digests(document))


def changed_parts(document: Document, root: Node) -> list[str]:
    """Return the names of the parts of the contract that differ from the recorded one, if there is one."""
    recorded = _recorded_digests(document)
    if not recorded:
        return []
    present = _digests(document, root)
    recorded.setdefault("kind", present["kind"])  # The records of 0.1.0 lack it.
    return [part for part, now in present.items() if recorded.get(part) != now]


def changed_contract_problem(document: Document, root: Node, state: State) -> Problem | None:
    """Return a problem that names the changed parts, if any, and how to reopen the contract in this state."""
    parts = changed_parts(document, root)
    if not parts:
        return None
    line = root[parts[0]].line
    if parts[0] in INTENT:
        section = find_section(document, parts[0])
        if section:
            line = section.span.start + 1
    names = listing(f"`{part}`" for part in parts)
    message = f"{names} changed after the contract was approved; undo the change{_way_to_reopen(state)}"
    return Problem(message, document.name, line)


def record_contract(document: Document, root: Node, version: int, state: State) -> Document:
    """Return the story with a new record: of its contract or, back in planning, of there being none."""
    parts = {}
    if state not in UNFROZEN:
        parts = _digests(document, root)
    log = require_section(document, "Transition Log")
    table = last_table(document, log)
    place = log.span.end
    # It goes above the table, so that the log ends with its newest row, but never above an older record.
    older = find_data_comments(document, _COMMENT_KIND)
    if table and all(comment.index <= table.start for comment in older):
        place = table.start
    comment = data_comment(_COMMENT_KIND, _ContractRecord(version, parts))
    return document.edited([document.inserting(place, comment)])


def _way_to_reopen(state: State) -> str:
    """Return the end of a message that says how a person reopens the contract in this state, if they can."""
    first_step = ""
    if state is State.EVALUATION_REVIEW:
        first_step = "`enso decide STORY escalate` and then "
        state = State.ESCALATED
    events = [move.event for move in moves_from(state) if move.lock in (Lock.APPROVES, Lock.REOPENS)]
    if not events:
        return ""
    return f", or reopen the contract with {first_step}`enso decide STORY {'|'.join(events)}`"


def _recorded_digests(document: Document) -> dict[str, object]:
    """Return the digests of the newest record in the Transition Log."""
    log = find_section(document, "Transition Log")
    if log is None:
        return {}
    records = find_data_comments(document, _COMMENT_KIND, log.body)
    if not records:
        return {}
    try:
        return dict(json.loads(records[-1].json)["parts"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return {"damaged": True}  # It matches no contract, so a person has to approve this one.


def _digests(document: Document, root: Node) -> dict[str, str]:
    """Return the digest of each part of the contract as it stands."""
    document = document.closed  # The text must be the same after a record is appended to it.
    digests = {}
    for title in INTENT:
        section = find_section(document, title)
        text = document.source(section.body) if section else ""
        digests[title] = digest(" ".join(_BULLET_AND_BOX.sub("", text).split()))
    for key in _CONTRACT_KEYS:
        digests[key] = digest(json.dumps(_as_json_value(root[key]), sort_keys=True))
    return digests


def _as_json_value(node: Node) -> object:
    """Return what a node says, without its lines. An empty list says the same as no value."""
    if node.fields:
        return {key: _as_json_value(child) for key, child in node.fields.items()}
    if node.value and isinstance(node.value, list):
        return list(map(_as_json_value, node.value))
    return node.text
