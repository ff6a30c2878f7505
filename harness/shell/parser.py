"""The one parser of shell text. Ask it where the quotes, words, commands and statements are.

`parse_command` parses a command that will be run. The other functions also accept text that may not be shell
at all, such as a sentence or a recipe from a Makefile, and never fail.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING

from harness.shell import grammar
from harness.text import names

if TYPE_CHECKING:
    from tree_sitter import Node

LONGEST_COMMAND = 10_000
_DEEPEST_NESTING = 20

# The shell's three ways to quote. The patterns below are built from these, and are used with `re.DOTALL`.
_SINGLE_QUOTED = r"'[^']*+'"
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_ESCAPED = r"\\."
_QUOTED = f"{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}|{_ESCAPED}"
# Within double quotes, `$` and a backtick start a substitution, and a backslash escapes four characters.
_DOUBLE_QUOTED_LITERAL = r'"(?:[^"$`\\]|\\.)*+"'
_DOUBLE_QUOTED_SUBSTITUTION = r'"(\$\([^()]*+\))"'
_ESCAPED_IN_DOUBLE_QUOTES = r'\\(["$`\\])'

_WORD = rf"(?:{_QUOTED}|\S)+"
# A word with no operator and no substitution in it, and a command of such words whose program is unquoted.
_PLAIN_WORD = rf"(?:[\w./:=@%+,*~^-]++|{_SINGLE_QUOTED}|{_DOUBLE_QUOTED_LITERAL})++"
_PLAIN_COMMAND = rf"(?=[\w./-]++(?: |$))(?:{_PLAIN_WORD} *+)++"
_REDIRECTION = r"(?:\s\d+|&)?[<>](?!\()"
_TOKEN = re.compile(
    rf"""  {_QUOTED}
    | (?<![^\s;]) \#[^\n]*                  # a comment
    | <<< | <<-?\ ? (["']?)[A-Za-z_]\w*\1   # a here-string, or the opening of a heredoc
    | && | \|\|? | [;()\n]                  # an operator
    | [^\s;()|&'"\\<]+                      # the unquoted part of a word
    | ['"].*                                # a quote that is never closed
    | \S
    """,
    re.DOTALL | re.VERBOSE,
)

_KEYWORDS = names("if then elif else fi for while until do done case esac select function")
_WORDS_BEFORE_A_PROGRAM = names("if then else elif do while until ! { } export")
# A flag whose value is a command's output, as in `make -j$(nproc) test`.
_COMPUTED_FLAG = r"""(?P<flag> -[\w-]+[= ]?"?)(?P<code>\$\([^()\n]*\)|`[^`\n]*`)"""


# Nothing compares or prints these, and each method that is left out shortens every start.
@dataclass(eq=False, repr=False)
class Stage:
    """One command of a pipeline, with its redirections. A compound command or an assignment has no words."""

    start: int
    end: int
    """Where it starts and ends in `ParsedCommand.source`."""
    words: tuple[str, ...] = ()
    """The program and its arguments, without their quotes."""
    assigns: bool = False
    writes: tuple[str, ...] = ()
    """The files that its output is redirected to."""
    bodies: list["Body"] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Pipeline:
    """Commands that are joined by `|`."""

    operator: str
    """The `&&` or `||` before it, or nothing for the first of a statement."""
    stages: list[Stage] = field(default_factory=list)
    bang: int | None = None
    """The offset of the `!` before it, if it is negated."""


@dataclass(eq=False, repr=False)
class Statement:
    """Pipelines that are joined by `&&` or `||`."""

    pipelines: list[Pipeline] = field(default_factory=list)
    terminator: str = ""
    """`;` or `&`, or nothing at the end of a line."""

    @property
    def first(self) -> Stage:
        return self.pipelines[0].stages[0]

    @property
    def last(self) -> Stage:
        return self.pipelines[-1].stages[-1]


@dataclass(eq=False, repr=False)
class Body:
    """A list of statements: the whole text, a substitution, or one part of a compound command."""

    role: grammar.Role
    statements: list[Statement] = field(default_factory=list)

    @property
    def pipelines(self) -> list[Pipeline]:
        pipelines = []
        for statement in self.statements:
            pipelines += statement.pipelines
        return pipelines

    @property
    def stages(self) -> list[Stage]:
        stages = []
        for pipeline in self.pipelines:
            stages += pipeline.stages
        return stages

    def walk(self) -> Iterator["Body"]:
        """Yield this body, and then every body within it."""
        yield self
        for stage in self.stages:
            for body in stage.bodies:
                yield from body.walk()


@dataclass(eq=False, repr=False)
class ParsedCommand:
    """Parsed shell text."""

    source: bytes
    top: Body
    bodies: list[Body]
    stages: list[Stage]
    """All the stages, at any depth, in the order of the text."""

    @property
    def last_pipeline(self) -> Pipeline:
        """The last pipeline, whose exit status the whole text has."""
        return self.top.statements[-1].pipelines[-1]

    def text(self, start: int, end: int) -> str:
        """Return the text between two offsets."""
        return self.source[start:end].decode(errors="replace")


@lru_cache(maxsize=256)
def parse_command(command: str) -> ParsedCommand | None:
    """Parse a command. Return None if it isn't shell, or is too long or too deeply nested.

    The result is shared between callers, so don't edit it.
    """
    if len(command) > LONGEST_COMMAND:
        return None
    source = command.encode(errors="replace")
    if not _is_plain(command):
        return _parse_with_grammar(source)
    stages = [Stage(0, len(source), _unquote_all(re.findall(_PLAIN_WORD, command)))]
    top = Body("top", [Statement([Pipeline("", stages)])])
    return ParsedCommand(source, top, [top], stages)


def outside_quotes(text: str) -> str:
    """Return text of the same length, with `_` in place of all that is quoted or escaped.

    A double quote that is never closed hides the rest. A lone single quote is taken for an apostrophe.
    """
    if not _has_quoting(text):
        return text
    return re.sub(f'{_QUOTED}|".*', lambda quoted: "_" * len(quoted[0]), text, flags=re.DOTALL)


def unquote_substitutions(text: str) -> str:
    """Turn `"$(cmd "a")"` into `$(cmd "a")`. In the first, `outside_quotes` sees the quotes inside out."""
    return re.sub(_DOUBLE_QUOTED_SUBSTITUTION, r"\1", text)


def before_redirections(command: str) -> str:
    """Return a simple command up to its first redirection."""
    redirection = re.search(_REDIRECTION, outside_quotes(command))
    if redirection is None:
        return command
    return command[: redirection.start()]


def next_token(text: str, position: int) -> tuple[str, int]:
    """Return the first token from this position on, and where it ends. After the last, the token is empty.

    A token is an operator, a line end, a comment, the opening of a heredoc, or a part of a word.
    """
    token = _TOKEN.search(text, position)
    if token is None:
        return "", len(text)
    return token[0], token.end()


def possible_commands(text: str) -> Iterator[tuple[str, ...]]:
    """Yield the words of everything in some text that may be a simple command.

    Quotes are ignored on purpose, so that the `b` of `sh -c "a && b"` is found, at the price of some things
    that are no commands. The `@`, `+` and `-` with which a Makefile's recipe may start are dropped.
    """
    text = _with_computed_flags_apart(text.replace("\\\n", " "))
    for piece in re.split(r"[\n;&|()`]", text):
        if piece.startswith("'"):
            continue  # It is a string in some inline program.
        words = [word.strip("\"'") for word in piece.strip().lstrip("@+-").split()]
        while words and (words[0] in _WORDS_BEFORE_A_PROGRAM or "=" in words[0]):
            del words[0]
        if words:
            yield tuple(words)


def _with_computed_flags_apart(text: str) -> str:
    """Move each command that computes a flag's value to a line of its own, and leave a variable there.

    `make -j$(nproc) test` becomes `make -j$_ test` and `$(nproc)`, so that `test` is still a word of make's.
    """
    commands = [found["code"] for found in re.finditer(_COMPUTED_FLAG, text)]
    return "\n".join([re.sub(_COMPUTED_FLAG, r"\g<flag>$_", text), *commands])


def _has_quoting(text: str) -> bool:
    return "'" in text or '"' in text or "\\" in text


def _unquote_all(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(_unquote, words))


def _unquote(word: str) -> str:
    if not _has_quoting(word):
        return word
    return re.sub(_QUOTED, _content_of_quotes, word, flags=re.DOTALL)


def _content_of_quotes(match: re.Match[str]) -> str:
    quoted = match[0]
    if quoted.startswith("\\"):
        return quoted[1:]
    if quoted.startswith("'"):
        return quoted[1:-1]
    return re.sub(_ESCAPED_IN_DOUBLE_QUOTES, r"\1", quoted[1:-1])


def _is_plain(command: str) -> bool:
    """Return whether it is only a program and its arguments, which can be read without the grammar."""
    if "\n" in command or command.partition(" ")[0] in _KEYWORDS:
        return False
    return re.fullmatch(_PLAIN_COMMAND, command) is not None


class _UnreadableError(Exception):
    """The grammar accepted the text, but no ParsedCommand can be made of it."""


def _parse_with_grammar(source: bytes) -> ParsedCommand | None:
    tree = grammar.parse_tree(source)
    if tree is None:
        return None
    source, root = tree
    try:
        top = _read_body("top", root.children, depth=0)
    except _UnreadableError:
        return None
    bodies = list(top.walk())
    stages = []
    for body in bodies:
        stages += body.stages
    if not stages or _misses_a_word(source, stages):
        return None
    return ParsedCommand(source, top, bodies, sorted(stages, key=attrgetter("start")))


def _misses_a_word(source: bytes, stages: list[Stage]) -> bool:
    """Return whether the grammar passed over an escaped space beside a command, where bash finds a word."""
    if b"\\ " not in source:
        return False
    for stage in stages:
        before, after = source[: stage.start].rstrip(b" "), source[stage.end :].lstrip(b" ")
        if before.endswith(b"\\") or after.startswith(b"\\ "):
            return True
    return False


def _read_body(role: grammar.Role, nodes: Iterable["Node"], depth: int) -> Body:
    """Group commands into pipelines and statements, as the shell does."""
    if depth > _DEEPEST_NESTING:
        raise _UnreadableError
    body = Body(role)
    operator, bang = "", None  # These wait for the next command.
    for node in grammar.flatten(nodes):
        kind = node.type
        if kind in ("&&", "||", "|", "|&"):
            operator = kind
        elif kind == "!":
            bang = node.start_byte
        elif kind in grammar.REDIRECTIONS or kind == "heredoc_body":
            _add_redirection(_last_statement(body, operator).last, node, depth)
        elif kind in (";", "&"):
            _last_statement(body, operator).terminator = kind
        elif node.is_named:
            _add_stage(body, _read_stage(node, depth), operator, bang)
            operator, bang = "", None
    return body


def _last_statement(body: Body, waiting_operator: str = "") -> Statement:
    """Return the statement that is being read. There must be one, and it must not end in an operator."""
    if waiting_operator or not body.statements:
        raise _UnreadableError
    return body.statements[-1]


def _add_stage(body: Body, stage: Stage, operator: str, bang: int | None) -> None:
    """Add a command to the body, in a new statement or pipeline if the operator before it calls for one."""
    if not operator:
        body.statements.append(Statement())
    pipelines = _last_statement(body).pipelines
    if operator not in ("|", "|&"):
        pipelines.append(Pipeline(operator, bang=bang))
    pipelines[-1].stages.append(stage)


def _read_stage(node: "Node", depth: int) -> Stage:
    stage = Stage(node.start_byte, node.end_byte, bodies=_read_inner_bodies(node, depth))
    stage.assigns = node.type.startswith("variable_assignment")
    if node.type in grammar.SIMPLE_COMMANDS:
        stage.words = _unquote_all(grammar.words_of(node))
        for child in node.children:
            stage.writes += _unquote_all(grammar.files_written_by(child))
    elif node.type == "test_command":
        stage.words = _unquote_all(re.findall(_WORD, grammar.text_of(node), re.DOTALL))
    if stage.words[:1] == ("!",) or stage.words[:2] in (("time",), ("time", "time"), ("time", "!")):
        raise _UnreadableError  # To bash these are keywords, so no script could wrap them as a command.
    return stage


def _add_redirection(stage: Stage, node: "Node", depth: int) -> None:
    """Extend a command with a redirection or a heredoc that follows it."""
    stage.bodies += _read_inner_bodies(node, depth)
    stage.writes += _unquote_all(grammar.files_written_by(node))
    if stage.words:
        stage.words += _unquote_all(grammar.words_after_target(node))
    if node.type != "heredoc_body":
        stage.end = node.end_byte


def _read_inner_bodies(node: "Node", depth: int) -> list[Body]:
    bodies = []
    for role, nodes in grammar.inner_statements(node):
        body = _read_body(role, nodes, depth + 1)
        if body.statements:
            bodies.append(body)
    return bodies
