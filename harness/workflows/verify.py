"""`verify`: one evaluation of each story. It never writes a story."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from harness.errors import EnsoError
from harness.evaluation.evaluation import Evaluation
from harness.evaluation.project import Site, expand, open_site
from harness.evaluation.verifier import Options, Verifier, failed
from harness.journal import load, save
from harness.results import Result, Status


def verify(
    paths: Sequence[Path],
    root: Path | None,
    write: Sequence[str],
    options: Options,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """A result for each story, in the order given."""
    results: dict[Path, Result | None] = {}
    sites = []
    for path in expand(paths):
        try:
            sites.append(open_site(path, root, write))
            results[sites[-1].path] = None
        except EnsoError as error:
            results[path] = unreadable = failed(str(path), error)
            on_result(unreadable)

    def deliver(site: Site, result: Result, evaluation: Evaluation | None) -> None:
        if result.status is Status.REJECTED:
            result = replace(result, next_commands=(f"enso run {site.typed} --generator CMD",))
        if evaluation:
            save(_last_file(site), result)
        results[site.path] = result
        on_result(result)

    with Verifier(sites, options) as verifier:
        verifier.run(deliver)
    return [result for result in results.values() if result]


def last_verified(site: Site) -> Result | None:
    """What `verify` last showed, which is what a finding's id means to the person who saw it."""
    return load(_last_file(site), Result)


def _last_file(site: Site) -> Path:
    return site.state / "verified.json"
