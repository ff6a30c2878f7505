"""What the work tells its caller as it goes. Nothing depends on its being shown."""

from collections.abc import Callable

from harness.immutable import immutable
from harness.results import CheckResult, Finding


@immutable
class Stage:
    """A new part of the work begins, such as `Iteration 2 of 3`."""

    title: str


@immutable
class Notice:
    text: str


@immutable
class AgentLine:
    role: str
    text: str


@immutable
class CheckStarted:
    check: CheckResult


@immutable
class CheckFinished:
    check: CheckResult


@immutable
class Rejected:
    """An iteration fell short, and the loop goes on."""

    findings: tuple[Finding, ...]


Update = Stage | Notice | AgentLine | CheckStarted | CheckFinished | Rejected
Progress = Callable[[Update], None]


def no_progress(update: Update) -> None:
    """The progress callback for a caller that shows none."""
