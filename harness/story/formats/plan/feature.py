"""What Kiro, spec-kit and OpenSpec share: a feature's folder, with a spec and a list of tasks."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from harness.story.assembly import assemble
from harness.story.document import Document
from harness.story.formats.format import StoryFormat
from harness.story.formats.plan.left_out import left_out_of
from harness.story.formats.plan.reader import read_plan
from harness.story.formats.plan.tasks import is_task_list, with_only_checks
from harness.story.model import LeftOut, Requirement, Scope, Story
from harness.story.outline import Outline
from harness.story.requirements import numbered


class FeatureFormat(StoryFormat):
    """A format whose story is spread over the files of a feature's folder.

    A subclass gives `name`, `is_spec` and `read_spec`. The document that is read may be a spec, the tasks,
    or a companion that holds only the records. The folder's other files are its sources.
    """

    def is_spec(self, document: Document) -> bool:
        """Return whether a file is a spec in this format."""
        raise NotImplementedError

    def read_spec(self, blank: Story, outline: Outline) -> Story:
        """Return `blank` with a file's goal and requirements. It is called for every file but the tasks."""
        raise NotImplementedError

    def read(self, document: Document) -> Story | None:
        if not any(map(self.is_spec, (document, *document.sources))):
            return None
        own = self._read_file(document)
        others = [self._read_file(source) for source in document.sources]
        if not others:
            return own
        return _combined(own, others)

    def left_out(self, story: Story) -> list[LeftOut]:
        parts = []
        if story.name.endswith(".md"):
            for part in left_out_of(self._read_file(story.document)):
                if part.text != "Records":
                    parts.append(part)
        for source in story.document.sources:
            parts += left_out_of(self._read_file(source), source.name)
        return parts

    def _read_file(self, document: Document) -> Story:
        """Read one file of the folder alone: the tasks for their checks, and any other as a spec."""
        outline = Outline(document)
        if is_task_list(document):
            return with_only_checks(read_plan(outline, self.name))
        return self.read_spec(assemble(outline, self.name, Scope(), [], []), outline)


def _combined(own: Story, others: list[Story]) -> Story:
    """Return a story with the requirements and checks of its sources added, named after its folder."""
    requirements = list(own.requirements)
    criteria = list(own.criteria)
    for other in others:
        requirements += [replace(requirement, file=other.name) for requirement in other.requirements]
        criteria += [replace(check, box=None) for check in other.criteria]  # A source is never ticked.
    goals = [other.goal for other in others if other.goal]
    path = PurePosixPath(own.name)
    feature = path.parent.name if path.suffix == ".md" else path.name
    return replace(
        own,
        id=feature or own.id,
        title=feature or own.title,
        goal=goals[0] if goals else own.goal,
        requirements=numbered(map(_unnumbered, requirements), (criterion.id for criterion in criteria)),
        criteria=tuple(criteria),
    )


def _unnumbered(requirement: Requirement) -> Requirement:
    """Drop an id such as `AC1`, since each file counts those from 1."""
    if re.fullmatch(r"AC\d+", requirement.id):
        return replace(requirement, id="")
    return requirement
