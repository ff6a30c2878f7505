"""Say what stops a story's run, and what weakens it. Nothing in the story is executed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness.config import load_settings
from harness.errors import InputError, Problem
from harness.evaluation.project import Site, expand, open_site
from harness.immutable import immutable
from harness.machine.lifecycle import RUNNABLE
from harness.stories.model import Dialect
from harness.stories.records import read_record
from harness.workflows.lint.weaknesses import RULES, prose_note


@immutable
class Linted:
    story: str
    errors: tuple[Problem, ...]
    """What `run` would refuse it for."""
    weaknesses: tuple[tuple[str, Problem], ...] = ()
    """Each with the name of its rule."""
    notes: tuple[str, ...] = ()


def lint(paths: Iterable[Path], root: Path | None, write: Sequence[str]) -> Iterator[Linted]:
    for path in expand(paths):
        try:
            yield linted_site(open_site(path, root, write))
        except InputError as error:
            yield Linted(str(path), error.problems)


def linted_site(site: Site) -> Linted:
    errors, notes = [*site.gaps_for_run(), *_unreadable(site)], [prose_note(site.story)]
    if site.story.dialect is Dialect.V1:
        from harness.evaluation.relations import parent_problems  # classic stories don't need YAML

        errors += parent_problems(site)
        notes += _waits(site)
    weaknesses = [
        (name, Problem(each.message, site.story.name, each.line))
        for name, rule in RULES.items()
        for each in rule(site)
    ]
    return Linted(
        site.story.name,
        tuple(sorted(dict.fromkeys(errors), key=lambda problem: problem.line or 0)),
        tuple(sorted(weaknesses, key=lambda pair: pair[1].line or 0)),
        tuple(filter(None, notes)),
    )


def _unreadable(site: Site) -> Iterator[Problem]:
    """What is wrong with the settings, and with the record of an earlier loop."""
    for read in (lambda: load_settings(site.read), lambda: read_record(site.story.document)):
        try:
            read()
        except InputError as error:
            yield from error.problems


def _waits(site: Site) -> Iterator[str]:
    """A story that waits for a person, or for another story, has nothing wrong with it."""
    from harness.evaluation.relations import unfinished_dependencies
    from harness.stories.v1.position import read_position

    if not site.story.problems and (state := read_position(site.story.document).state) not in RUNNABLE:
        yield f"its state is {state}, and `enso run` starts only from {', '.join(RUNNABLE)}"
    yield from (problem.message for problem in unfinished_dependencies(site))
