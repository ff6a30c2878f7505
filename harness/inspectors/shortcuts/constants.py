"""Read the constants in code as sets of plain values, so that `45`, `45.0` and `"45"` are the same."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from harness.inspectors.shortcuts.syntax import (
    CALLS,
    NUMBERS,
    STRINGS,
    field,
    parts_of,
    statements_in,
    text_in,
    walk,
)
from harness.text import names

Values = frozenset[str]

_NUMBER = r"(-?\d[\d_]*(?:\.\d+)?)(?:_?[iuf]\d+|n)?"
_WORDS_FOR_CONSTANTS = names("None Some Ok nil undefined true false")
_PRINTS = r"print|console\.log|fmt\.Print\w*|(?:sys|process)\.stdout\.write|println"
_CONSTRUCTS = r"[A-Z]\w*|vec|list|dict|set"
_LEAVES = r"return\b|break|continue|(?:sys\.|process\.)?exit"
_ASSIGNMENTS = names("assignment assignment_expression assignment_statement")
_WRAPPERS = names("return_statement return_expression expression_statement")
_TRIVIAL = names("0 1 -1")


def plain(text: str) -> str:
    """Return a value with single spaces, and a number in its shortest form."""
    words = re.sub(r"\\[nrt]", " ", text).split()
    number = re.fullmatch(_NUMBER, words[0]) if len(words) == 1 else None
    if number:
        return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", number[1].replace("_", ""))
    return " ".join(words)


def content_of(string: Node) -> str:
    """Return a string's text between its quotes."""
    return re.sub(r"""^\w*#*("{3}|'{3}|["'`])(.*)\1#*$""", r"\2", text_in(string), flags=re.DOTALL)


def value_of(literal: Node) -> str:
    if literal.type in STRINGS:
        return plain(content_of(literal))
    above = literal.parent
    is_negative = above is not None and above.child_count == 2 and text_in(above).startswith("-")
    return plain("-" * is_negative + text_in(literal))


def literals_in(node: Node) -> list[Node]:
    return [below for below in walk(node, not_into=STRINGS) if below.type in NUMBERS | STRINGS]


def constant(node: Node) -> Values | None:
    """Return the numbers and strings in an expression, or None if it depends on a variable."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        is_name = current.type in ("identifier", "this", "self", "shorthand_property_identifier")
        if is_name and text_in(current) not in _WORDS_FOR_CONSTANTS:
            return None
        label = field(current, "function", "constructor", "macro") if current.type in CALLS else None
        if label and not re.fullmatch(rf"[\w:]+|{_PRINTS}", text_in(label)):
            label = None
        if label and not literals_in(current) and not re.fullmatch(_CONSTRUCTS, text_in(label)):
            return None
        if current.type == "keyword_argument":
            label = field(current, "name")
        waiting += [child for child in current.named_children if child != label]
    return frozenset(map(value_of, literals_in(node)))


def constant_answer(body: Node) -> Values | None:
    """Return the constant that a short block returns, prints or assigns, or None if it does anything else."""
    statements = statements_in(body)
    if not 0 < len(statements) <= 2:
        return None
    if len(statements) == 2 and not re.match(_LEAVES, text_in(statements[1])):
        return None
    node = statements[0]
    while node.type in _WRAPPERS and parts_of(node):
        node = parts_of(node)[0]
    if node.type in _ASSIGNMENTS:
        node = field(node, "right") or node
    stands_alone = node.parent is not None and node.parent.type == "expression_statement"
    is_an_action = stands_alone and node.type in CALLS
    if node.type.endswith("_statement") or (is_an_action and not re.match(_PRINTS, text_in(node))):
        return None
    return constant(node)


def is_trivial(values: Iterable[str]) -> bool:
    """Return whether values are those of a base case or of an alphabet: 0, 1, nothing, or single letters."""
    telling = [value for value in values if value not in _TRIVIAL and (len(value) > 1 or value.isdigit())]
    return not telling or list(values) == ["2"]
