"""Say how a story was read. Nothing is executed."""

from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.evaluation.project import read_story_file
from harness.stories.model import Criterion, Story


def explain(path: Path) -> Story:
    story = read_story_file(path)
    if story.problems:
        raise InputError(*story.problems)
    return story


def to_json(story: Story) -> dict[str, Any]:
    scope = story.scope
    return {
        "schema": "enso.explain/1",
        "story": story.name,
        "id": story.id,
        "title": story.title,
        "dialect": story.dialect,
        "branch": story.branch and story.branch.value,
        "worktree": story.worktree and story.worktree.value,
        "depends_on": story.depends_on,
        "scope": {
            "write": scope.write,
            "read": scope.read,
            "exclude": scope.exclude,
            "changes_tests": scope.changes_tests,
        },
        "checks": list(map(_check, story.criteria)),
    }


def _check(criterion: Criterion) -> dict[str, Any]:
    return {
        "id": criterion.id,
        "line": criterion.line,
        "text": criterion.text,
        "kind": criterion.kind,
        "commands": criterion.commands,
        "expect": criterion.expect,
        "why": criterion.why,
        "steps": [
            {"script": step.script, "condition": step.condition and str(step.condition)}
            for step in criterion.steps
        ],
    }
