"""What a story says, whatever its format. Every `line` here counts from 1."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from harness.errors import Problem
from harness.shell.programs import paths_in
from harness.story.conditions import Condition, reads_more_than_status
from harness.story.document import Document, Span


class Kind(StrEnum):
    """How a criterion is decided. Boilerplate is a line among the checks that isn't one."""

    COMMAND = "command"
    ASSERTION = "assertion"
    JUDGEMENT = "judgement"
    BOILERPLATE = "boilerplate"


class Expect(StrEnum):
    """What a criterion asks of its commands, in one word for `enso explain`."""

    EXIT0 = "exit0"
    NONZERO = "nonzero"
    OUTPUT = "output"
    NO_MATCH = "no-match"
    EMPTY = "empty"
    SCOPE = "scope"
    JUDGED = "judged"


@dataclass(frozen=True)
class Step:
    """One command of a check, and what must hold of it."""

    command: str
    """As the story's author would recognise it. Empty where a line only asks to stay in scope."""
    script: str
    """What `bash -c` gets: the command, with whatever makes its exit status honest."""
    condition: Condition | None
    """None when only a reviewer or a person can say."""
    words: tuple[tuple[str, ...], ...] = ()
    """Each simple command in it, as its words without their quotes or any leading `NAME=value`."""
    masked: bool = False
    """Whether a failure in it leaves no mark on its exit code, as in `cmd || true`."""
    cannot_fail: bool = False
    """Whether it exits 0 whatever the work did, as `git status` and `echo done` do."""

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The words that look like paths from the project root."""
        return paths_in(self.words)


@dataclass(frozen=True)
class Assertion:
    """That a path exists or, with `text`, that its file contains the text."""

    path: str
    text: str | None = None
    negated: bool = False


@dataclass(frozen=True)
class Criterion:
    """One thing that a story offers as verification."""

    id: str | None
    """None for boilerplate."""
    line: int
    text: str
    kind: Kind
    why: str
    """How the line was read, in words for its author."""
    expect: Expect | None = None
    steps: tuple[Step, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    box: int | None = None
    """The line of the check box to tick when it passes."""

    @property
    def commands(self) -> tuple[str, ...]:
        return tuple(step.command for step in self.steps if step.command)

    @property
    def programs(self) -> tuple[str, ...]:
        """The programs that its commands start, each once."""
        programs = []
        for step in self.steps:
            programs += [words[0] for words in step.words]
        return tuple(dict.fromkeys(programs))

    @property
    def paths(self) -> tuple[str, ...]:
        """The paths that its commands and assertions name."""
        paths: list[str] = []
        for step in self.steps:
            paths += step.paths
        for assertion in self.assertions:
            paths.append(assertion.path)
        return tuple(dict.fromkeys(paths))

    @property
    def masked(self) -> bool:
        """Whether a command hides its exit code, and nothing else that the tool checks makes up for it."""
        return any(step.masked for step in self._decided_by_status_alone())

    @property
    def cannot_fail(self) -> bool:
        """Whether it passes whatever the work did."""
        harmless = [step for step in self._decided_by_status_alone() if step.cannot_fail]
        return 0 < len(harmless) == len(self.steps)

    def _decided_by_status_alone(self) -> list[Step]:
        """Return the steps of which the tool checks nothing but the exit code and the time taken."""
        steps = []
        for step in self.steps:
            if step.condition is None or not reads_more_than_status(step.condition):
                steps.append(step)
        return steps

    @property
    def needs_judging(self) -> bool:
        """Whether only a reviewer or a person can decide it."""
        return self.kind is Kind.JUDGEMENT or self.expect is Expect.JUDGED


@dataclass(frozen=True)
class Requirement:
    """Something that must be true: an Acceptance Criterion, or another format's requirement or scenario."""

    id: str
    line: int
    text: str
    check: Criterion | None = None
    """Where the requirement is itself a command or an assertion. It has the same id."""
    file: str = ""
    """The file of a feature's folder that `line` is in, if it isn't the story's own."""

    @property
    def criterion(self) -> Criterion:
        """Its check or, for prose, a judgement."""
        why = "it is prose, for a reviewer or a person"
        return self.check or Criterion(self.id, self.line, self.text, Kind.JUDGEMENT, why)


@dataclass(frozen=True)
class LeftOut:
    """A section or a task that gave no goal, requirement or check."""

    kind: str
    line: int
    text: str
    file: str = ""


class WorkKind(StrEnum):
    """The kinds of work that keep behaviour as it is, so that no test need fail without them."""

    REFACTOR = "refactor"
    PERFORMANCE = "performance"
    DOCS = "docs"
    CHORE = "chore"

    @classmethod
    def named(cls, text: str) -> "WorkKind | None":
        """Return the kind that a text opens with. Any other word, such as `feature`, names none."""
        word = re.match(r"[\W_]*([a-z]+)", text.lower())
        if word and word[1] in list(cls):
            return cls(word[1])
        return None


@dataclass(frozen=True)
class Scope:
    """Paths and globs from the project root, as `harness.globs` reads them."""

    write: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    changes_tests: tuple[str, ...] = ()
    line: int | None = None
    """Where the Write list is, or belongs."""


@dataclass(frozen=True)
class Field:
    """A value in a story, and its line."""

    value: str
    line: int


@dataclass(frozen=True)
class Story:
    """The contract as it was read."""

    document: Document
    dialect: str
    """The name of its format."""
    id: str
    title: str
    goal: str
    requirements: tuple[Requirement, ...]
    scope: Scope
    criteria: tuple[Criterion, ...]
    contract: tuple[Span, ...]
    """The lines that a generator may not change, in order and apart. The loop's records aren't listed."""
    branch: Field | None = None
    worktree: Field | None = None
    depends_on: tuple[str, ...] = ()
    kind: WorkKind | None = None
    problems: tuple[Problem, ...] = ()
    """What was written wrongly. The rest of the story was read, but nothing may run."""

    @property
    def name(self) -> str:
        """The story's path, as it is shown."""
        return self.document.name

    @cached_property
    def checks(self) -> dict[str, Criterion]:
        """The criteria that count, by id."""
        return {criterion.id: criterion for criterion in self.criteria if criterion.id is not None}
