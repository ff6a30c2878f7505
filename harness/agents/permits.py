"""Spell out the commands that an agent may run. CLIs ask leave for each part of a compound one."""

from collections.abc import Iterable, Iterator


def permitted(commands: Iterable[str]) -> list[str]:
    """Each command, and each simple command in it, with and without its redirections."""
    every = (part.strip() for command in commands for part in (command, *_parts(command)))
    return [part for part in dict.fromkeys(every) if part]


def _parts(command: str) -> Iterator[str]:
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    nodes = [parser.parse(command.encode()).root_node]
    while nodes:
        node = nodes.pop()
        nodes += reversed(node.children)
        if node.text and node.type in (
            "command",
            "redirected_statement",
            "test_command",
            "declaration_command",
        ):
            yield node.text.decode()
