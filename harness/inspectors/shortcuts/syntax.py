"""One view of the syntax trees of Python, JavaScript, TypeScript, Go and Rust.

The grammars' names for nodes don't clash, so each set below has those of all five.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any

from tree_sitter import Language, Node, Parser

from harness.data_files import read_table
from harness.text import names

COMMENTS = names("comment line_comment block_comment")
NUMBERS = names("integer float number int_literal integer_literal float_literal")
STRINGS = names(
    "string template_string interpreted_string_literal raw_string_literal string_literal "
    "char_literal rune_literal"
)
CALLS = names("call call_expression new_expression macro_invocation")

_BLOCKS = names("block statement_block statement_list")
_DEFINITIONS = names(
    "function_definition function_declaration generator_function_declaration method_definition "
    "method_declaration function_item"
)
_ANONYMOUS = names("lambda arrow_function function_expression")
_BINDINGS = names(
    "assignment assignment_expression variable_declarator field_definition public_field_definition"
)
_OWNERS = names(
    "class_definition class_declaration abstract_class_declaration class impl_item trait_item object"
)
_TYPES = names("type type_annotation")
_PLAIN_DECORATOR = r"@(?:static|class)method|#\[(?:allow|inline|must_use)"
_MARKS_A_TEST = r"#\[(?:cfg\(test\)|(?:\w+::)?test\b)"


def patterns() -> dict[str, Any]:
    return read_table(__file__, "patterns.toml")


def can_parse(path: str) -> bool:
    return PurePosixPath(path).suffix in patterns()["grammars"]


def text_in(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, *field_names: str) -> Node | None:
    """Return the child in the first of these fields that the node has."""
    for name in field_names:
        child = node.child_by_field_name(name)
        if child:
            return child
    return None


def parts_of(node: Node) -> list[Node]:
    """Return a node's children, without punctuation and comments."""
    return [child for child in node.named_children if child.type not in COMMENTS]


def walk(node: Node, not_into: Collection[str] = ()) -> Iterator[Node]:
    """Yield a node and all the named ones below it, in the order of the text."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        yield current
        if current.type not in not_into:
            waiting += reversed(current.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def statements_in(body: Node) -> list[Node]:
    """Return the statements of a block, without its docstring. Any other node is its own one statement."""
    if body.type not in _BLOCKS:
        return [body]
    statements = []
    for part in parts_of(body):
        if not is_docstring(part):
            statements += statements_in(part)
    return statements


def is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.named_children[0].type == "string"


@dataclass(frozen=True)
class Function:
    """A function or a method that has a name."""

    name: str
    node: Node
    definition: Node
    """The same as `node`, unless it is anonymous and `node` gives it its name."""
    body: Node

    @cached_property
    def statements(self) -> list[Node]:
        return statements_in(self.body)

    @cached_property
    def owner(self) -> Node | None:
        """The class, `impl` or trait that it is a method of. In Go, its receiver."""
        for above in ancestors(self.node):
            if above.type in _OWNERS:
                return above
            if above.type in _DEFINITIONS | _ANONYMOUS:
                return None
        return field(self.node, "receiver")

    @property
    def owner_name(self) -> str:
        return text_in(field(self.owner, "name", "type")) if self.owner else ""

    @property
    def owner_header(self) -> str:
        """What stands before the body of its class."""
        if self.owner is None:
            return ""
        return text_in(self.owner).removesuffix(text_in(field(self.owner, "body")))

    @property
    def may_override(self) -> bool:
        """Whether its class has a base or an interface, which may be what calls it."""
        is_in_go_or_an_object = self.owner is not None and self.owner.type in ("parameter_list", "object")
        has_base = re.search(r"\(\s*\w| (?:extends|implements|for) |\btrait ", self.owner_header)
        return is_in_go_or_an_object or has_base is not None

    @property
    def is_decorated(self) -> bool:
        """Whether a decorator or an attribute may register it, or give it another meaning."""
        marks = [text_in(child) for child in self.node.children if child.type == "decorator"]
        above = self.node.prev_named_sibling
        while above and above.type in ("decorator", "attribute_item"):
            marks.append(text_in(above))
            above = above.prev_named_sibling
        return not all(re.match(_PLAIN_DECORATOR, mark) for mark in marks)

    @property
    def is_nested(self) -> bool:
        """Whether it lies in another function, or under a condition."""
        inner = _DEFINITIONS | _ANONYMOUS | {"if_statement", "try_statement"}
        return any(above.type in inner for above in ancestors(self.node))

    @cached_property
    def parameters(self) -> list[str]:
        """The names of its parameters, with Python's `self`."""
        listed = field(self.definition, "parameters", "parameter")
        found = walk(listed, not_into=_TYPES) if listed else ()
        return [text_in(node) for node in found if node.type == "identifier"]

    def uses(self, name: str) -> bool:
        return any(text_in(node) == name for node in walk(self.body) if not node.named_children)

    @property
    def ignores_its_arguments(self) -> bool:
        """Whether it takes arguments, uses none, and doesn't name them as unused."""
        taken = [name for name in self.parameters if name not in ("self", "cls") and name[0] != "_"]
        return bool(taken) and not any(map(self.uses, self.parameters))


class Source:
    """A file, parsed."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        package, function = patterns()["grammars"][PurePosixPath(path).suffix]
        self.root = _parser(package, function).parse(text.encode()).root_node

    @cached_property
    def inline_tests(self) -> list[Node]:
        """Rust's test modules and functions, and the block that vitest runs in a source file."""
        tests: list[Node] = []
        for node in walk(self.root):
            if node.type == "attribute_item" and re.match(_MARKS_A_TEST, text_in(node)):
                marked = node.next_named_sibling
                while marked and marked.type in COMMENTS | {"attribute_item"}:
                    marked = marked.next_named_sibling
                tests += filter(None, [marked])
            elif node.type == "if_statement" and "import.meta.vitest" in text_in(field(node, "condition")):
                tests.append(node)
        return tests

    @cached_property
    def nodes(self) -> list[Node]:
        """All its nodes but those of inline tests."""
        in_tests: set[Node] = set()
        for test in self.inline_tests:
            in_tests.update(walk(test))
        return [node for node in walk(self.root) if node not in in_tests]

    @cached_property
    def functions(self) -> list[Function]:
        functions = []
        for node in self.nodes:
            definition = field(node, "value", "right") if node.type in _BINDINGS else node
            kinds = _DEFINITIONS if definition == node else _ANONYMOUS
            if definition is None or definition.type not in kinds:
                continue
            name, body = text_in(field(node, "name", "left", "property")), field(definition, "body")
            if name and body:
                functions.append(Function(name.rpartition(".")[2], node, definition, body))
        return functions

    def line_at(self, offset: int) -> int:
        """Return the number of the line at an offset into `code`."""
        return self.code.count("\n", 0, offset) + 1

    def function_around(self, node: Node) -> Function | None:
        """Return the innermost function that holds a node."""
        above = set(ancestors(node))
        return next((function for function in reversed(self.functions) if function.node in above), None)

    @cached_property
    def code(self) -> str:
        """Its text with comments, docstrings and inline tests blanked, and with double quotes for single."""
        data = bytearray(self.text.encode())
        remarks = [node for node in self.nodes if node.type in COMMENTS or is_docstring(node)]
        for node in (*remarks, *self.inline_tests):
            data[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", node.text or b"")
        return data.decode(errors="replace").replace("'", '"')


@cache
def _parser(package: str, function: str) -> Parser:
    return Parser(Language(getattr(import_module(package), function)()))
