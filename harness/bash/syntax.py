"""Build a Shape from tree-sitter's parse.

Its trees group `a && b 2>&1 | c` wrongly, so they are flattened and grouped again as the shell does.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from harness.bash.shape import Body, Pipeline, Role, Shape, Stage, Statement, unquoted
from harness.text import names

_MAX_DEPTH = 20
_FLAT = frozenset({"list", "pipeline", "redirected_statement", "negated_command", "heredoc_redirect"})
_REDIRECTS = frozenset(
    {"file_redirect", "herestring_redirect", "file_descriptor", "<<", "<<-", "heredoc_start"}
)
_BLOCKS = names(
    """command_substitution process_substitution subshell compound_statement do_group if_statement
    elif_clause else_clause while_statement case_item"""
)
_ROLE_AFTER: dict[str, Role] = {
    **dict.fromkeys(("$(", "`", "<(", ">("), "substitution"),
    **dict.fromkeys(("if", "elif", "while", "until"), "condition"),
    **dict.fromkeys(("(", ")", "{", "then", "else"), "group"),
    "do": "loop",
}
_CLAUSES = frozenset({"elif_clause", "else_clause", "do_group"})


class _Unreadable(Exception):
    pass


def parse(source: bytes) -> Shape | None:
    if re.search(rb"[\r\f\v]", source):
        return None  # The grammar takes them for spaces, and bash for letters.
    parser = Parser(_language())
    for _ in range(4):
        root = parser.parse(source).root_node
        joins = sorted(_joined_lines(root, source), reverse=True) if b"\n" in source else []
        if not joins:
            break
        for offset in joins:
            source = source[:offset] + b" ;" + source[offset:]
    if root.has_error or joins:
        return None
    try:
        top = _body("top", root.children, 0)
    except _Unreadable:
        return None
    shape = Shape.of(source, top)
    return shape if top.statements and not _skips_a_word(shape) else None


def _skips_a_word(shape: Shape) -> bool:
    """The grammar passes over an escaped space beside a command, where bash finds a word."""
    return b"\\ " in shape.source and any(
        shape.source[: stage.start].rstrip(b" ").endswith(b"\\")
        or shape.source[stage.end :].lstrip(b" ").startswith(b"\\ ")
        for stage in shape.stages
    )


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def _joined_lines(root: Node, source: bytes) -> Iterator[int]:
    """After `a | b | c`, the grammar may take the next line for more arguments. A `;` there stops it."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        children = node.children
        waiting += children
        if node.type in ("command", "file_redirect"):
            words = [child for child in children if child.type != "comment"]
            for left, right in pairwise(words):
                if re.search(rb"(?<!\\)\n|\s#", source[left.end_byte : right.start_byte + 1]):
                    yield left.end_byte


def _flattened(nodes: Iterable[Node]) -> Iterator[Node]:
    waiting = list(nodes)[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in _FLAT:
            waiting += reversed(node.children)
        elif node.type not in ("comment", "heredoc_end"):
            yield node


def _body(role: Role, nodes: Iterable[Node], depth: int) -> Body:
    if depth > _MAX_DEPTH:
        raise _Unreadable
    body, joint, bang = Body(role), "", None
    for node in _flattened(nodes):
        kind = node.type
        if kind in ("&&", "||", "|", "|&"):
            joint = kind
        elif kind == "!":
            bang = node.start_byte
        elif kind in _REDIRECTS or kind == "heredoc_body":
            _redirect(_last(body, joint).last, node, depth)
        elif kind in (";", "&"):
            _last(body, joint).ending = kind
        elif node.is_named:
            _pipeline(body, joint, bang).stages.append(_stage(node, depth))
            joint, bang = "", None
    return body


def _last(body: Body, joint: str) -> Statement:
    if joint or not body.statements:
        raise _Unreadable
    return body.statements[-1]


def _pipeline(body: Body, joint: str, bang: int | None) -> Pipeline:
    """The one that the next stage belongs to."""
    if not joint:
        body.statements.append(Statement())
    pipelines = _last(body, "").pipelines
    if joint not in ("|", "|&"):
        pipelines.append(Pipeline(joint, bang=bang))
    return pipelines[-1]


def _stage(node: Node, depth: int) -> Stage:
    stage = Stage(node.start_byte, node.end_byte, bodies=_bodies(node, depth))
    if node.type in ("command", "declaration_command", "unset_command"):
        parts = node.children
        skipped = ("variable_assignment", "subshell") if node.type == "command" else ()
        stage.words = tuple(_word(part) for part in parts if part.type not in (*skipped, *_REDIRECTS))
        stage.writes = tuple(target for part in parts for target in _written(part))
    elif node.type == "test_command":
        stage.words = tuple(map(unquoted, re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", _text(node))))
    is_bare_time = stage.words[:1] == ("time",) and stage.words[1:2] in ((), ("time",), ("!",))
    if is_bare_time or stage.words[:1] == ("!",):
        raise _Unreadable  # To bash it is a keyword, and nothing can be added around it.
    stage.assigns = node.type.startswith("variable_assignment")
    return stage


def _redirect(stage: Stage, node: Node, depth: int) -> None:
    stage.bodies += _bodies(node, depth)
    stage.writes += _written(node)
    if node.type != "heredoc_body":
        stage.end = node.end_byte
    if node.type == "file_redirect" and stage.words:
        stage.words += tuple(map(_word, node.children_by_field_name("destination")[1:]))


def _written(node: Node) -> tuple[str, ...]:
    if node.type == "file_redirect" and any(
        part.type in (">", ">>", "&>", "&>>", ">|") for part in node.children
    ):
        return tuple(map(_word, node.children_by_field_name("destination")[:1]))
    return ()


def _bodies(root: Node, depth: int) -> list[Body]:
    """The lists of statements directly within a command: its substitutions, or a compound's parts."""
    found: list[Body] = []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type not in _BLOCKS:
            waiting += reversed(node.children)
            continue
        waiting += reversed([child for child in node.children if child.type in _CLAUSES])
        bodies = (_body(role, nodes, depth + 1) for role, nodes in _parts(node))
        found += [body for body in bodies if body.statements]
    return found


def _parts(block: Node) -> list[tuple[Role, list[Node]]]:
    parts: list[tuple[Role, list[Node]]] = []
    for child in block.children:
        if child.type in _ROLE_AFTER and not child.is_named:
            # A case's pattern may open with a bracket, and is no command.
            if not (block.type == "case_item" and child.type == "("):
                parts.append((_ROLE_AFTER[child.type], []))
        elif parts and child.type not in _CLAUSES:
            parts[-1][1].append(child)
    return parts


def _word(node: Node) -> str:
    return unquoted(_text(node))


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
