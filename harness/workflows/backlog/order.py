"""Which stories of a backlog wait for which."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from harness.errors import InputError, Problem
from harness.evaluation.project import Site
from harness.evaluation.relations import stories_named
from harness.stories.model import Story


def dependencies(sites: Sequence[Site]) -> dict[Path, list[Site]]:
    """For each story, those of the backlog that it depends on. A cycle is refused."""
    needs = {site.path: [each for each in sites if _is_named(each, site.story)] for site in sites}
    try:
        TopologicalSorter({path: [each.path for each in found] for path, found in needs.items()}).prepare()
    except CycleError as error:
        by_path = {site.path: site.story for site in sites}
        cycle = [by_path[path] for path in reversed(error.args[1])]
        message = (
            f"the stories depend on each other in a cycle ({' → '.join(each.id for each in cycle)}); break it"
        )
        raise InputError(Problem(message, cycle[0].name)) from None
    return needs


def outside_dependencies(site: Site, sites: Sequence[Site]) -> list[tuple[Path, Story]]:
    """The project's other stories that it depends on, and that this call doesn't run."""
    inside = {name for each in sites for name in _names(each)}
    others = (name for name in site.story.depends_on if name.casefold() not in inside)
    return [found for name in others for found in stories_named(site, name)]


def _is_named(site: Site, dependent: Story) -> bool:
    return any(name.casefold() in _names(site) for name in dependent.depends_on)


def _names(site: Site) -> set[str]:
    return {name.casefold() for name in (site.story.id, site.path.stem, site.path.name, site.label)}
