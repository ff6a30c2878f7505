"""The shape of shell text: its statements, pipelines and simple commands. Offsets are into `Shape.source`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

LONGEST_COMMAND = 10_000

Role = Literal["top", "group", "loop", "condition", "substitution"]

_PLAIN_WORD = r"""(?:[\w./:=@%+,*~^-]++|'[^'\n]*+'|"(?:[^"$`\\\n]|\\.)*+")++"""
_PLAIN = re.compile(rf"(?=[\w./-]++(?: |$))(?:{_PLAIN_WORD} *+)++")
_QUOTED = r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)"""
_KEYWORD = re.compile(r"(?:if|then|el(?:if|se)|fi|for|while|until|do|done|case|esac|select|function)(?: |$)")


# Nothing compares or prints these, and each method that is left out shortens every start.
@dataclass(eq=False, repr=False)
class Stage:
    """One command of a pipeline, with its redirections. A compound or an assignment has no words."""

    start: int
    end: int
    words: tuple[str, ...] = ()
    assigns: bool = False
    writes: tuple[str, ...] = ()
    bodies: list["Body"] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Pipeline:
    joint: str
    """`&&` or `||`, or nothing for the first of a statement."""
    stages: list[Stage] = field(default_factory=list)
    bang: int | None = None
    """Where the `!` before it is."""


@dataclass(eq=False, repr=False)
class Statement:
    pipelines: list[Pipeline] = field(default_factory=list)
    ending: str = ""
    """`;` or `&`, or nothing at the end of a line."""

    @property
    def first(self) -> Stage:
        return self.pipelines[0].stages[0]

    @property
    def last(self) -> Stage:
        return self.pipelines[-1].stages[-1]


@dataclass(eq=False, repr=False)
class Body:
    role: Role
    statements: list[Statement] = field(default_factory=list)

    @property
    def pipelines(self) -> list[Pipeline]:
        return [pipeline for statement in self.statements for pipeline in statement.pipelines]

    @property
    def stages(self) -> list[Stage]:
        return [stage for pipeline in self.pipelines for stage in pipeline.stages]

    def with_inner(self) -> Iterator["Body"]:
        yield self
        for stage in self.stages:
            for body in stage.bodies:
                yield from body.with_inner()


@dataclass(eq=False, repr=False)
class Shape:
    source: bytes
    top: Body
    bodies: list[Body]
    stages: list[Stage]
    """All of them, at any depth, in the order of the text."""

    @classmethod
    def of(cls, source: bytes, top: Body) -> "Shape":
        bodies = list(top.with_inner())
        stages = sorted((stage for body in bodies for stage in body.stages), key=lambda stage: stage.start)
        return cls(source, top, bodies, stages)

    @property
    def ending(self) -> Pipeline:
        """The pipeline whose exit status the whole has."""
        return self.top.statements[-1].pipelines[-1]

    def text(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")


@lru_cache(maxsize=256)
def shape_of(command: str) -> Shape | None:
    """None for what isn't shell, or is too long or too deep. The result is shared: don't edit it."""
    if len(command) > LONGEST_COMMAND:
        return None
    source = command.encode(errors="replace")
    if _PLAIN.fullmatch(command) and not _KEYWORD.match(command):
        words = tuple(map(unquoted, re.findall(_PLAIN_WORD, command)))
        stages = [Stage(0, len(source), words)]
        top = Body("top", [Statement([Pipeline("", stages)])])
        return Shape(source, top, [top], stages)
    from harness.bash.syntax import parse  # slow to import, and most commands are plain words

    return parse(source)


def unquoted(word: str) -> str:
    return (
        re.sub(_QUOTED, _content, word, flags=re.DOTALL)
        if "'" in word or '"' in word or "\\" in word
        else word
    )


def outside_quotes(command: str) -> str:
    """The same length of text, with `_` for all that is quoted or escaped."""
    if "'" not in command and '"' not in command and "\\" not in command:
        return command
    return re.sub(_QUOTED + r"""|".*""", lambda found: "_" * len(found[0]), command, flags=re.DOTALL)


def _content(found: re.Match[str]) -> str:
    return found[1] or found[3] or re.sub(r'\\(["$`\\])', r"\1", found[2] or "")
