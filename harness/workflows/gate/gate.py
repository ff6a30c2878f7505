"""Put the gate together: its base, its stories, and one evaluation of each."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from harness.config import find_root
from harness.contract.lineage import Lineage
from harness.errors import InputError
from harness.evaluation.checkout import lineage_since
from harness.evaluation.options import Gating, Options
from harness.evaluation.project import absolute, expand
from harness.immutable import immutable
from harness.progress import Notice
from harness.results import Result
from harness.workflows.gate.base import find_base
from harness.workflows.gate.stories import Finder, unfinished
from harness.workflows.verify import evaluate_each
from harness.workspace.repository import Repository


@immutable
class GateOrders:
    stories: Sequence[Path] = ()
    root: Path | None = None
    everything: bool = False
    strict_scope: bool = False
    share: bool = False


@immutable
class Gated:
    results: Sequence[Result]
    base: str | None
    notes: Sequence[str]
    """About the change as a whole."""


def gate(orders: GateOrders, options: Options, on_result: Callable[[Result], None]) -> Gated:
    if orders.everything and (orders.stories or orders.strict_scope):
        other = "the named stories" if orders.stories else "`--strict-scope`"
        raise InputError(
            f"`--all` runs only the checks of every completed story; leave out either it or {other}"
        )
    paths = list(expand(orders.stories))
    root = orders.root.resolve() if orders.root else None
    here = root or (absolute(paths[0]).parent if paths else Path.cwd())
    repository = Repository.around(next(each for each in (here, *here.parents) if each.is_dir()))
    _refuse_strangers(paths if root is None else (), repository)
    with ExitStack() as stack:
        lineage = _lineage(orders, repository, options, stack)
        finder = Finder(repository.top if repository else root or find_root(here), repository, lineage, root)
        if paths or orders.everything or lineage is None:
            found, notes = finder.named(paths) if paths else finder.all_complete(), []
        else:
            found = finder.newly_complete(lineage)
            notes = list(unfinished(lineage, found))
        notes += [] if found else [_nothing_to_gate(orders, lineage)]
        gating = Gating(lineage, orders.everything, orders.strict_scope, orders.share)
        results = evaluate_each(list(map(finder.opened, found)), replace(options, gating=gating), on_result)
    return Gated(results, lineage.base if lineage else None, notes)


def _lineage(
    orders: GateOrders, repository: Repository | None, options: Options, stack: ExitStack
) -> Lineage | None:
    """`--all` needs no base, but takes its settings from one if it can."""
    if repository is None:
        if options.base is None and (orders.stories or orders.everything):
            return None
        raise InputError(
            "the gate compares with a base commit, and this is no git repository; "
            "name the stories or use `--all`, without `--base`"
        )
    try:
        name, base = find_base(repository, options.base, os.environ)
    except InputError:
        if orders.everything and options.base is None:
            options.progress(Notice("there is no base to be found, so the settings are this checkout's"))
            return None
        raise
    options.progress(Notice(f"base: {base[:10]}" + ("" if base.startswith(name) else f" ({name})")))
    return lineage_since(base, repository, stack)


def _refuse_strangers(paths: Sequence[Path], repository: Repository | None) -> None:
    """One base is of one repository."""
    for folder in {absolute(path).parent for path in paths if path.exists()}:
        if Repository.around(folder) != repository:
            raise InputError("the stories are in different repositories; gate each repository on its own")


def _nothing_to_gate(orders: GateOrders, lineage: Lineage | None) -> str:
    if orders.everything or lineage is None:
        return "there is no completed story"
    if not lineage.changed:
        return f"nothing differs from the base ({lineage.base[:10]}), so the change completes no story"
    return "the change completes no story"
