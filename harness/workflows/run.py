"""`run` for one story: its loop, and then the project's `on_accept` or `on_pause`."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

from harness.agents.budget import Budget
from harness.loops.story.loop import Stopped, run_story
from harness.loops.story.state import Orders
from harness.progress import Progress
from harness.results import Result

_HOOK_SECONDS = 600


def run(path: Path, orders: Orders, progress: Progress, budget: Budget | None = None) -> Result:
    return announced(run_story(path, orders, progress, budget))


def announced(stopped: Stopped) -> Result:
    """A hook hears of each verdict once, after the tree is unlocked. Its failure changes no verdict."""
    result, run = stopped.result, stopped.run
    name = "on_accept" if result.accepted else "on_pause"
    command = getattr(run.terms.settings, name)
    if not (command and stopped.is_news):
        return result
    given, log = run.journal.folder / "result.json", run.journal.folder / f"{name}.log"
    given.write_text(json.dumps(result.to_json()))
    ran = run.bench.agents.run(f"exec <{shlex.quote(str(given))}; {command}", log, _HOOK_SECONDS)
    failure = f"`{name}` failed with exit code {ran.exit.code}; its log is {log}"
    return replace(result, notes=(*result.notes, failure)) if ran.exit.code else result
