"""What the rules are given: the product code that the work added, and the story that it was written for."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from harness.baseline.contents import ChangedContents
from harness.files import text_of
from harness.inspectors.context import Context
from harness.inspectors.integrity.side_of_tests import is_test_path
from harness.inspectors.shortcuts.syntax import Function, Source, patterns, text_in
from harness.results import Tier
from harness.story.contract import contract_text, is_reworded
from harness.story.model import Criterion, Story
from harness.text import as_text

_MOST_CHARACTERS = 1_000_000
_MOST_BYTES_OF_TEST_DATA = 5_000_000


@dataclass(frozen=True)
class Shortcut:
    tier: Tier
    path: str
    line: int
    message: str
    about: str
    """What it is, free of line numbers."""
    code: str


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


class AddedCode:
    """The product's changed files, parsed. Code that was only moved or reformatted isn't added."""

    def __init__(self, context: Context, contents: ChangedContents, paths: Collection[str]) -> None:
        """`paths` are the changed files of the product."""
        self._context = context
        contents.load(paths)
        self.sources: list[Source] = []
        self._old: list[Source] = []
        for path in paths:
            new, old = as_text(contents.new(path)), as_text(contents.old(path))
            if len(new) < _MOST_CHARACTERS and not re.search(patterns()["generated"], new[:500]):
                self.sources.append(Source(path, new))
                self._old.append(Source(path, old))

    def is_added(self, code: str) -> bool:
        """Return whether the changed files hold some code more often than they did."""
        old, new = self._squeezed_texts
        return new.count(_squeezed(code)) > old.count(_squeezed(code))

    def new_functions(self) -> Iterator[tuple[Source, Function]]:
        """Yield the functions that no changed file had under the same name."""
        for source in self.sources:
            for function in source.functions:
                is_new = (function.owner_name, function.name) not in self._old_functions
                if is_new and self.is_added(text_in(function.node)):
                    yield source, function

    def mentions(self, words: Iterable[str]) -> Counter[str]:
        """Return how often each word stands in the project's files, stories aside."""
        change, found = self._context.after_checks, Counter[str]()
        arguments: list[str] = []
        for word in words:
            arguments += ["-e", word]
        if not arguments:
            return found
        options = ("-I", "-o", "-w", "-F", "-z", "--no-color", "--no-line-number", "--no-column")
        listed = change.workspace.git.ask("grep", *options, *arguments, change.now.tree) or ""
        for name, word in re.findall(r"(?m)^\w+:([^\0]*)\0(.*)$", listed):
            if change.workspace.from_root(name) not in change.stories:
                found[word] += 1
        return found

    def is_anywhere(self, regex: str) -> bool:
        """Return whether a line in the project matches a POSIX regex."""
        change = self._context.after_checks
        return change.workspace.git.ask("grep", "-I", "-q", "-E", "-e", regex, change.now.tree) is not None

    # The story

    @cached_property
    def story(self) -> Story:
        """The story as the base has it, if the change has reworded it: no work may excuse itself."""
        old, new = self._context.baseline.contract, self._context.story
        return old if old and is_reworded(old, new) else new

    @cached_property
    def prose(self) -> str:
        """What the contract says in words, without the lines that are run."""
        story = self.story
        criteria = [*story.checks.values(), *(requirement.criterion for requirement in story.requirements)]
        return "\n".join([story.title, story.goal, *(line.text for line in criteria if not line.steps)])

    @property
    def sentences(self) -> list[str]:
        return re.split(r"(?<=[.!?;])\s+|\n\n|\n(?=[A-Z*-])", self.prose)

    def story_names(self, name: str) -> bool:
        """Return whether the contract has a name, as it is or as separate words."""
        words = re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])", name) or [re.escape(name)]
        text = f"{self.story.title}\n{contract_text(self.story)}"
        return re.search(rf"(?i)(?<![a-z]){'[ _-]?'.join(words)}(?:e?s)?(?![a-z])", text) is not None

    # The tests

    @property
    def checks(self) -> list[Criterion]:
        """The commands that the generator was shown. A held-out one must not be told from a finding."""
        context = self._context
        shown = [check for name, check in context.criteria.items() if name not in context.held_out_checks]
        return [check for check in shown if check.steps]

    @cached_property
    def test_paths(self) -> list[str]:
        """The files that may hold the tests' inputs and answers."""
        change, paths = self._context.after_checks, []
        product = {source.path for source in self.sources}
        for path in change.entries:
            may_be_a_test = is_test_path(path) or re.search(patterns()["test_data"], path)
            if may_be_a_test and path not in change.stories and path not in product:
                paths.append(path)
        return paths

    def test_text(self, path: str) -> str:
        file = self._context.project.root / path
        is_small = os.path.isfile(file) and file.stat().st_size < _MOST_BYTES_OF_TEST_DATA  # noqa: PTH113
        return (text_of(file) or "") if is_small else ""

    @cached_property
    def _squeezed_texts(self) -> tuple[str, str]:
        old = "\0".join(source.text for source in self._old)
        return _squeezed(old), _squeezed("\0".join(source.text for source in self.sources))

    @cached_property
    def _old_functions(self) -> set[tuple[str, str]]:
        functions: set[tuple[str, str]] = set()
        for source in self._old:
            functions.update((function.owner_name, function.name) for function in source.functions)
        return functions


def _squeezed(code: str) -> str:
    """Return code without what a formatter may add, drop or swap."""
    return re.sub(r"[\s,;()]+", "", code).replace("'", '"')
