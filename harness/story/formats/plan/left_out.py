"""List the sections and the tasks of a Markdown plan that gave no goal, requirement or check."""

from collections.abc import Iterator

from harness.story.criteria.labels import box_of, own_text
from harness.story.model import LeftOut, Story
from harness.story.outline import Outline, descendants
from harness.text import one_line


def left_out_of(story: Story, file: str = "") -> list[LeftOut]:
    """Return what a plan leaves out, in order. `file` names the plan if it is a source of another story."""
    return sorted(_left_out(story, file), key=lambda part: part.line)


def _left_out(story: Story, file: str) -> Iterator[LeftOut]:
    outline = Outline(story.document)
    used = {requirement.line - 1 for requirement in story.requirements}
    used.update(criterion.line - 1 for criterion in story.criteria)
    if story.scope.write and story.scope.line:
        used.add(story.scope.line - 1)
    for section in outline.sections:
        text = outline.text(section.own_body)
        if text and text not in story.goal and not any(line in section.own_span for line in used):
            yield LeftOut("section", section.span.start + 1, one_line(section.title), file)
    for block in descendants(outline.blocks):
        if block.kind == "item" and box_of(block) and not any(line in block.span for line in used):
            yield LeftOut("task", block.line, one_line(own_text(block)), file)
