"""Reports, made from result records alone: nothing here reads a project, a log or the clock.

Text from stories, commands and agents stays text in each, and only an ACCEPTED result looks like a pass.
"""

from collections.abc import Sequence
from importlib import import_module

from harness.results import Result


def render(name: str, results: Sequence[Result]) -> str:
    """A report in the format of that name: junit, sarif, html or markdown."""
    report: str = import_module(f"{__name__}.{name}").render(results)
    return report
