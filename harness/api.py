"""The Python API. It prints nothing, never writes a story, and gives a verdict as a value."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness.errors import EnsoError, InputError, Problem
from harness.evaluation.verifier import Options
from harness.evaluation.verify import verify_paths
from harness.results import Result, failed
from harness.story_file import holds_stories

# A pytest session writes to the process's environment, so two can't run side by side.
_one_at_a_time = threading.Lock()


def verify(
    path: str | os.PathLike[str],
    *,
    base: str | None = None,
    root: str | os.PathLike[str] | None = None,
    write: Sequence[str] = (),
    reviewer: str | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    fail_fast: bool | None = None,
    env: Mapping[str, str] | None = None,
) -> Result:
    """Evaluate one story, as `enso verify` does with the flags of the same names.

    A story that can't be read gives an INVALID result, and one that can't be run an ERROR: neither raises.
    `env` is the whole environment of the checks and the reviewer; by default it is this process's.
    """
    story = Path(path)
    home = None if root is None else Path(root)
    problems = list(_problems(story, home, reviewer, jobs, timeout))
    if problems:
        return failed(str(story), InputError(*problems))
    if isinstance(write, str):
        write = [write]
    flags = {"reviewer.command": reviewer, "jobs": jobs, "timeout": timeout, "fail_fast": fail_fast}
    with _one_at_a_time:
        try:
            return verify_paths([story], home, write, Options(base, flags, env))[0]
        except EnsoError as error:  # Such as a repository that git refuses to read.
            return failed(str(story), error)


def _problems(
    story: Path, root: Path | None, reviewer: str | None, jobs: int | None, timeout: float | None
) -> Iterator[Problem]:
    if holds_stories(story):
        yield Problem("this is a folder; name one story", str(story))
    if root is not None and not root.is_dir():
        yield Problem("`root` is not a folder; check the path", str(root))
    if reviewer is not None and not reviewer.strip():
        yield Problem("`reviewer` is empty; give a preset or a command")
    if jobs is not None and jobs < 1:
        yield Problem("`jobs` must be at least 1")
    if timeout is not None and timeout <= 0:
        yield Problem("`timeout` must be above 0")
