"""The project's own checks, from the `checks` setting, and their place after a story's."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count

from harness.story.conditions import SUCCEEDS
from harness.story.criteria.reading import read_command_check
from harness.story.model import Criterion, Story


def all_criteria(story: Story, project_commands: Iterable[str]) -> dict[str, Criterion]:
    """Return a story's checks, its requirements and the project's checks, by id."""
    criteria = dict(story.checks)
    for requirement in story.requirements:
        criteria[requirement.id] = requirement.criterion
    project_checks = []
    for command in dict.fromkeys(project_commands):
        criterion = read_command_check("", 0, command, str(SUCCEEDS))
        project_checks.append(replace(criterion, text=f"`{command}` passes"))
    return criteria | with_free_ids("P", project_checks, criteria)


def with_free_ids(letter: str, criteria: Iterable[Criterion], taken: Collection[str]) -> dict[str, Criterion]:
    """Number some criteria after a letter, passing over the ids that are taken, and return them by id."""
    numbered = zip(criteria, free_ids(letter, taken), strict=False)
    return {id: replace(criterion, id=id) for criterion, id in numbered}


def free_ids(letter: str, taken: Collection[str]) -> Iterator[str]:
    """Yield ids such as P1 and P2 without end, passing over those that are taken."""
    for number in count(1):
        if f"{letter}{number}" not in taken:
            yield f"{letter}{number}"
