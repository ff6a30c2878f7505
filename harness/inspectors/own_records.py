"""Keep the tool's own records in a story from failing a check, such as a formatter or `git status`."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from harness.baseline.contents import Content, Overlay
from harness.baseline.scratch import Replay, Unsound
from harness.checks.runner import CheckRun
from harness.config import on_disk
from harness.inspectors.context import Context
from harness.results import Outcome
from harness.story.contract import contract_digest, without_records
from harness.story.formats import read_if_story
from harness.story.model import Criterion

_MAY_READ_EVERY_FILE = r"\bgit\b.*\b(?:status|diff|grep|describe|ls-files)\b|\brg\b|\bgrep\b.* -\w*[rR]"


def pass_without_records(criterion: Criterion, failed: CheckRun, context: Context) -> CheckRun | None:
    """Return a failed check's run in a copy whose stories have no records, if that alone makes it pass."""
    stories = [path for path in context.change.stories if _may_have_read(path, criterion, failed, context)]
    if not stories or context.project.repository is None:
        return None
    with Replay(context.change, context.checks.runner, "bare") as replay, suppress(Unsound):
        for overlay in _without_records(stories, context):
            replay.lay(overlay)
            run = replay.run(criterion)
            if run.result.result is Outcome.PASS:
                replay.lay({})
                return run if replay.run(criterion).result.result is Outcome.FAIL else None
    return None


def _may_have_read(story: str, criterion: Criterion, failed: CheckRun, context: Context) -> bool:
    """Return whether a failed check names a story in its output, or runs no tests and reads every file."""
    if posixpath.basename(story) in failed.transcript:
        return True
    return not failed.suites and context.reach_of(criterion).mentions(_MAY_READ_EVERY_FILE)


def _without_records(paths: list[str], context: Context) -> Iterator[Overlay]:
    """Yield the stories as they are committed, if they ask the same there, and then with no records."""
    project = context.project
    assert project.repository
    committed: Overlay = {}
    bare: Overlay = {}
    for path in paths:
        data = on_disk(project.root)(path)
        story = read_if_story(data, path)
        if story is None:
            continue
        plan = without_records(story)
        if plan == data:
            continue
        bare[path] = Content(plan)
        old = read_if_story(project.repository.file_at("HEAD", project.root / path), path)
        if old and old.document.data != data and contract_digest(old) == contract_digest(story):
            committed[path] = Content(old.document.data)
    if committed:
        yield committed
    if bare and bare != committed:
        yield bare
