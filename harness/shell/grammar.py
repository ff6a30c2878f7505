"""Read tree-sitter's syntax trees for `parser`, and work around the faults of its bash grammar."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from harness.text import names

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Role = Literal["top", "group", "loop", "condition", "substitution"]
"""What a list of statements is to the command around it."""

REDIRECTIONS = names("file_redirect herestring_redirect file_descriptor << <<- heredoc_start")
SIMPLE_COMMANDS = names("command declaration_command unset_command")

_MOST_PARSES = 4
_WRITING_OPERATORS = names("> >> &> &>> >|")
_GROUPINGS = names("list pipeline redirected_statement negated_command heredoc_redirect")
_CLAUSES = names("elif_clause else_clause do_group")
_BLOCKS = _CLAUSES | names(
    """command_substitution process_substitution subshell compound_statement if_statement while_statement
    case_item"""
)
_ROLE_AFTER: dict[str, Role] = {
    **dict.fromkeys(("$(", "`", "<(", ">("), "substitution"),
    **dict.fromkeys(("if", "elif", "while", "until"), "condition"),
    **dict.fromkeys(("(", ")", "{", "then", "else"), "group"),
    "do": "loop",
}
_LINE_END_OR_COMMENT = rb"(?<!\\)\n|\s#"


def parse_tree(source: bytes) -> "tuple[bytes, Node] | None":
    """Return the source and the root of its tree, or None if the grammar can't read it as bash does.

    After `a | b | c`, the grammar may take the next line for more arguments. A `;` there stops it, so the
    source that is returned may have gained some.
    """
    from tree_sitter import Parser  # It is slow to import, and most commands are plain words.

    if re.search(rb"[\r\f\v]", source):
        return None  # The grammar takes them for spaces, and bash for letters.
    parser = Parser(_language())
    for _ in range(_MOST_PARSES):
        root = parser.parse(source).root_node
        missed_ends = _missed_line_ends(root, source)
        if not missed_ends:
            return None if root.has_error else (source, root)
        for offset in sorted(missed_ends, reverse=True):
            source = source[:offset] + b" ;" + source[offset:]
    return None


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _missed_line_ends(root: "Node", source: bytes) -> list[int]:
    """Return the offsets at which a command ends for bash, and goes on for the grammar."""
    if b"\n" not in source:
        return []
    offsets = []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        children = node.children
        waiting += children
        if node.type not in ("command", "file_redirect"):
            continue
        words = [child for child in children if child.type != "comment"]
        for left, right in pairwise(words):
            if re.search(_LINE_END_OR_COMMENT, source[left.end_byte : right.start_byte + 1]):
                offsets.append(left.end_byte)
    return offsets


def flatten(nodes: Iterable["Node"]) -> Iterator["Node"]:
    """Yield the commands, operators and redirections of some statements, in the order of the text.

    The grammar groups `a && b 2>&1 | c` wrongly, so its grouping is thrown away.
    """
    waiting = list(nodes)[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in _GROUPINGS:
            waiting += reversed(node.children)
        elif node.type not in ("comment", "heredoc_end"):
            yield node


def inner_statements(command: "Node") -> list[tuple[Role, list["Node"]]]:
    """Return the lists of statements directly within a command: its substitutions, or a compound's parts."""
    found = []
    waiting = [command]
    while waiting:
        node = waiting.pop()
        if node.type in _BLOCKS:
            found += _parts_of_block(node)
            waiting += [child for child in reversed(node.children) if child.type in _CLAUSES]
        else:
            waiting += reversed(node.children)
    return found


def _parts_of_block(block: "Node") -> list[tuple[Role, list["Node"]]]:
    """Split a block at its keywords and brackets, leaving out its clauses, which are blocks themselves."""
    parts: list[tuple[Role, list[Node]]] = []
    for child in block.children:
        if block.type == "case_item" and child.type == "(":
            continue  # A case's pattern may open with a bracket, and is no command.
        if child.type in _ROLE_AFTER and not child.is_named:
            parts.append((_ROLE_AFTER[child.type], []))
        elif parts and child.type not in _CLAUSES:
            parts[-1][1].append(child)
    return parts


def words_of(command: "Node") -> list[str]:
    """Return the program and arguments of a simple command, with their quotes."""
    skipped = REDIRECTIONS
    if command.type == "command":
        skipped |= {"variable_assignment", "subshell"}
    return [text_of(child) for child in command.children if child.type not in skipped]


def files_written_by(node: "Node") -> list[str]:
    """Return the file that a redirection writes, with its quotes. For any other node the list is empty."""
    if node.type != "file_redirect":
        return []
    for child in node.children:
        if child.type in _WRITING_OPERATORS:
            return _destinations(node)[:1]
    return []


def words_after_target(node: "Node") -> list[str]:
    """Return the `b` of `echo a >file b`, which the grammar takes for part of the redirection."""
    if node.type != "file_redirect":
        return []
    return _destinations(node)[1:]


def _destinations(redirection: "Node") -> list[str]:
    """Return the words after a redirection's operator, of which only the first is really its file."""
    return [text_of(child) for child in redirection.children_by_field_name("destination")]


def text_of(node: "Node") -> str:
    if node.text is None:
        return ""
    return node.text.decode(errors="replace")
