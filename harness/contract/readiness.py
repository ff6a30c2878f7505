"""The gaps for which a story is refused. All of them are named at once, each with its line."""

import os
import re
from pathlib import Path

from harness.contract.completion import is_in_completed
from harness.errors import Problem
from harness.stories.model import Dialect, Scope, Story
from harness.workspace.repository import Repository

_HOW_TO_GIVE_WRITE = {
    Dialect.CLASSIC: "list its files under `**Write:**`",
    Dialect.V1: "list its files under `scope.write`",
    Dialect.PLAN: "pass `--write GLOB`",
}


def gaps_for_verify(story: Story) -> list[Problem]:
    if story.checks or (story.dialect is Dialect.V1 and story.problems):
        return list(story.problems)
    heading = next((each for each in story.document.sections if each.key.startswith("verification")), None)
    message = "there is no criterion; under `### Verification`, add a line such as: - [ ] `make test` passes"
    line = heading.span.start + 1 if heading else len(story.document.lines)
    return [*story.problems, Problem(message, story.name, line)]


def gaps_for_run(story: Story, scope: Scope, path: Path, home: Path) -> list[Problem]:
    """`scope` is the story's, or the one that `--write` gave it."""
    gaps = gaps_for_verify(story)
    if not any(not each.startswith(("~", "/")) for each in scope.write):
        how = _HOW_TO_GIVE_WRITE[story.dialect]
        gaps.append(Problem(f"no Write path lies in the project; {how}", story.name, scope.line or 1))
    if is_in_completed(path):
        message = (
            "the story is in `completed/`; move it back to docs/stories/ to run it, or use `enso verify`"
        )
        gaps.append(Problem(message, story.name, 1))
    if story.dialect is Dialect.V1 and not story.problems:
        from harness.stories.v1.lock import contract_problem

        gaps += filter(None, [contract_problem(story)])
    return [*gaps, *place_gaps(story, home)]


def worktree_of(story: Story, home: Path) -> Path | None:
    """The folder that the story names, if it is there."""
    path = story.worktree and home / os.path.expanduser(story.worktree.value)  # noqa: PTH111 (no error for ~unknown)
    return path.resolve() if path and os.path.isdir(path) else None  # noqa: PTH112 (no error for a long name)


def backlog_branch(story: Story) -> str:
    """The branch that `--worktrees` gives a story."""
    return "enso/" + (re.sub(r"[^\w-]+", "-", story.id).strip("-") or "story")


def is_own_branch(story: Story, branch: str | None) -> bool:
    return story.branch is None or branch in (story.branch.value, backlog_branch(story))


def place_gaps(story: Story, home: Path) -> list[Problem]:
    worktree = worktree_of(story, home)
    if story.worktree and worktree is None:
        message = f"the worktree `{story.worktree.value}` is not a folder; create it, and give its path"
        return [Problem(message, story.name, story.worktree.line)]
    if story.branch is None:
        return []
    repository = Repository.around(worktree or home)
    branch = repository.branch() if repository else None
    if is_own_branch(story, branch):
        return []
    found = f"`{branch}` is checked out" if branch else "no branch is checked out here"
    message = (
        f"the story is for the branch `{story.branch.value}`, and {found}; switch to it, or mend the line"
    )
    return [Problem(message, story.name, story.branch.line)]
