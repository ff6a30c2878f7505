"""`done`: verify a story, and mark it complete only if it is accepted."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.contract.completion import is_in_completed
from harness.errors import InputError, Problem
from harness.evaluation.evaluation import Evaluation
from harness.evaluation.options import Options
from harness.evaluation.project import COMPLETED, Site, completed_path
from harness.files import relative_name, require_writable
from harness.journal import now
from harness.loops.story.books import fitting
from harness.loops.story.state import journal_of
from harness.results import Result
from harness.stories.loop_sections import with_ticks
from harness.stories.model import Dialect
from harness.stories.records import read_record
from harness.stories.rulings import with_judgements
from harness.workflows.after_its_loop import AfterItsLoop
from harness.workflows.backlog.worktrees import commit_completion
from harness.workflows.locate import locate_to_write
from harness.workflows.person import require_person
from harness.workflows.verify import remember_verified


def done(path: Path, root: Path | None, write: Sequence[str], options: Options) -> Result:
    require_person("done")
    given, site = locate_to_write(path, root, write)
    is_in_worktree = site is not given
    with site.lock():
        site = site.reread()
        _require_completable(site)
        ends: list[tuple[Result, Evaluation | None]] = []
        with AfterItsLoop([site], options) as verifier:
            verifier.run(lambda _, result, evaluation: ends.append((result, evaluation)))
            result, evaluation = ends[0]
            if not (evaluation and result.accepted):
                remember_verified(site, result)
                return result
            note = _complete(site, result, evaluation)
            if is_in_worktree and (branch := commit_completion(site, _outputs(site, evaluation))):
                note = f"the story is complete on the branch {branch}; merge that to bring it here"
            return replace(result, notes=(*result.notes, note))


def _outputs(site: Site, evaluation: Evaluation) -> list[str]:
    """What the checks made, now or in the loop, from the top of the repository."""
    _, state = journal_of(site, read_record(site.story.document))
    paths = (*evaluation.scoping.ledger.outputs, *(state.ledger.outputs if state else ()))
    return list(map(evaluation.given.work.workspace.from_top, paths))


def _require_completable(site: Site) -> None:
    require_writable(site.path, site.story.name)
    if site.story.dialect is Dialect.V1:
        from harness.stories.v1.position import read_position
        from harness.stories.v1.transitions import require_move

        require_move(site.story.document, read_position(site.story.document), "mark_done")
    elif is_in_completed(site.path):
        raise InputError(
            Problem("the story is complete already; `enso verify` checks it again", site.story.name)
        )
    elif os.path.lexists(completed_path(site.path, site.home)):
        message = f"{COMPLETED}/{site.path.name} exists, and would be overwritten; rename one of the two"
        raise InputError(Problem(message, site.story.name))


def _complete(site: Site, result: Result, evaluation: Evaluation) -> str:
    """Say what was done."""
    if site.reread().story.document.data != site.story.document.data:
        raise InputError(
            Problem("the story changed while it was checked; run `enso done` again", site.story.name)
        )
    if site.story.dialect is Dialect.V1:
        from harness.stories.v1.entries import add_decision
        from harness.stories.v1.transitions import transition

        document = add_decision(site.story.document, "mark_done", "Verified by enso done.", time=now())
        site.save(
            fitting(with_judgements(transition(document, "mark_done", time=now()), evaluation.judged()))
        )
        return "the story is now done"
    site.save(fitting(with_judgements(with_ticks(site.story, result), evaluation.judged())))
    destination = completed_path(site.path, site.home)
    destination.parent.mkdir(parents=True, exist_ok=True)
    if site.path.is_symlink():
        destination.symlink_to(relative_name(site.path.resolve(), destination.parent))
        site.path.unlink()
    else:
        shutil.move(site.path, destination)
    return f"the story has moved to {relative_name(destination, Path.cwd())}"
