"""What `verify` does when no story is named: take the branch's stories, or else verify the change itself."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.baseline.base_commit import verify_base
from harness.config import Reader, load_settings
from harness.errors import InputError
from harness.evaluation.verifier import Options
from harness.evaluation.verify import verify_each
from harness.git import Git, Repository
from harness.plan_files import read_story_file
from harness.progress import Notice
from harness.project_commands import commands_that_test
from harness.relations import Standing, standing_of
from harness.results import Result
from harness.story.identity import is_story, may_be_story
from harness.story.model import Story
from harness.story_file import STORIES, backlog_branch, stand_in_story, stories_in
from harness.text import listing


def stories_of_the_branch(root: Path, base: str | None) -> list[Path]:
    """Return the open stories that the branch adds, changes or is named by."""
    repository = Repository.around(root)
    if repository is None:
        raise InputError("this is no git repository, so there is no change to verify; name a story")
    git, commit = Git(root), verify_base(repository, base)
    changed = git.fields("ls-files", "-z", "--others", "--exclude-standard")
    if commit:
        changed += git.fields("diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--")
    else:
        changed += git.fields("ls-files", "-z", "--cached")
    paths = {root / name for name in changed if may_be_story(name) and (root / name).is_file()}

    found, branch = [], repository.branch() or ""
    for path in sorted({*paths, *stories_in(root / STORIES)}):
        story = None
        with suppress(InputError):
            story = read_story_file(path)
        if not is_story(path.relative_to(root).as_posix(), story, in_doubt=path in paths):
            continue
        is_ours = path in paths or (story is not None and _is_named_by(story, branch))
        if is_ours and not (story and standing_of(path, story) is Standing.FINISHED):
            found.append(path)
    return found


def _is_named_by(story: Story, branch: str) -> bool:
    if branch == backlog_branch(story) or (story.branch and story.branch.value == branch):
        return True
    whole_id = rf"(?i)(?<![a-z\d]){re.escape(story.id)}(?![a-z\d])"
    return "-" in story.id and re.search(whole_id, branch) is not None


def flags_without_a_story(root: Path, read: Reader) -> dict[str, Any]:
    """Return the project's test commands as its `checks`, unless it has that setting."""
    if load_settings(read).checks:
        return {}
    commands = commands_that_test(root)
    if not commands:
        line = 'checks = ["make test"]'
        raise InputError(f"no test command was found here; add a line such as this to enso.toml: {line}")
    return {"checks": tuple(commands)}


def verify_the_change(root: Path, write: Sequence[str], options: Options) -> Result:
    """Hold the change to the project's checks and rules. Evidence is shown, but nothing was claimed."""
    file = stand_in_story(root, write)
    flags, notes = flags_without_a_story(root, file.read), []
    if flags:
        chosen = listing(f"`{command}`" for command in flags["checks"])
        notes.append(f"there is no `checks` setting, so {chosen} was chosen")
        options.progress(Notice(f"With no story and no `checks` setting, the change is held to {chosen}."))
    options = replace(
        options, flags={**options.flags, **flags}, policy=replace(options.policy, has_story=False)
    )
    (result,) = verify_each([file], options, lambda result: None)
    if result.question:
        question = f"{result.question} If so, there is nothing to do; if not, mend the change."
        result = replace(result, question=question)
    return replace(result, story="", notes=(*notes, *result.notes), next_commands=())
