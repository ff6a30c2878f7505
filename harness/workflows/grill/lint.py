"""What `enso lint` finds in a draft of a story, read as if it stood in the story's place."""

from pathlib import Path

from harness.contract.readiness import place_gaps, worktree_of
from harness.errors import InputError
from harness.evaluation.project import Site
from harness.loops.grill.loop import LintItems
from harness.stories.document import Document
from harness.stories.reader import read_story
from harness.workflows.lint.lint import linted_site


def lint_draft(path: Path, root: Path, draft: str) -> LintItems:
    """Only what a draft can mend blocks: not the settings, nor a branch or worktree yet to be made."""
    try:
        story = read_story(Document(draft.encode(), path.name))
        linted = linted_site(Site(path, story, root, worktree_of(story, root) or root))
    except InputError as error:
        return LintItems(tuple(map(str, error.problems)))
    elsewhere = place_gaps(story, root)
    blocking = [each for each in linted.errors if each.path == story.name and each not in elsewhere]
    others = [
        *(each for each in linted.errors if each not in blocking),
        *(each for _, each in linted.weaknesses),
    ]
    return LintItems(tuple(map(str, blocking)), tuple(map(str, others)))
