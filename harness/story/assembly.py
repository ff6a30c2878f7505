"""Build the Story of a classic story or a plan. Both read their header, goal and requirements alike."""

from collections.abc import Iterable

from harness.story.criteria.entry import Entry
from harness.story.criteria.reading import read_criteria
from harness.story.document import Span
from harness.story.header import read_header
from harness.story.headings import key_pattern
from harness.story.model import Requirement, Scope, Story
from harness.story.outline import Outline, merge_spans
from harness.story.requirements import numbered, requirements_in

ACCEPTANCE = key_pattern("acceptance criteria(?: .*)?")
_GOAL = key_pattern("goals?|objective")


def assemble(
    outline: Outline, dialect: str, scope: Scope, entries: Iterable[Entry], spans: Iterable[Span]
) -> Story:
    """Return the story with this scope and these entries. `spans` are where those were read."""
    header = read_header(outline)
    contract = [*header.spans, *spans]
    goals = []
    for section in outline.outermost(_GOAL):
        goals.append(outline.text(section.body))
        contract.append(section.span)
    requirements: list[Requirement] = []
    for section in outline.outermost(ACCEPTANCE):
        requirements += requirements_in(outline.blocks_in(section.body), outline)
        contract.append(section.span)
    criteria, problems = read_criteria(entries, outline.document.name)
    return Story(
        document=outline.document,
        dialect=dialect,
        id=header.id,
        title=header.title,
        goal="\n\n".join(goals),
        requirements=numbered(requirements, (criterion.id for criterion in criteria)),
        scope=scope,
        criteria=criteria,
        contract=merge_spans(contract),
        branch=header.branch,
        worktree=header.worktree,
        depends_on=header.depends_on,
        kind=header.kind,
        problems=problems,
    )
