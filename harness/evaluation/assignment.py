"""Everything that one evaluation is given."""

from dataclasses import field
from pathlib import Path

from harness.agents.agent import Agent
from harness.checks.suites import Before
from harness.contract.terms import Terms
from harness.evaluation.project import Site
from harness.immutable import immutable
from harness.progress import Progress
from harness.results import Finding
from harness.shell import Ran, Shell
from harness.stories.model import Scope, Story
from harness.workspace.work import Work


@immutable
class Past:
    """What a loop knows from earlier on. Checks are named by their `fingerprint`."""

    baseline: dict[str, Before] = field(default_factory=dict)
    passed: tuple[str, ...] = ()
    """The checks that have passed at some time in this run."""
    checked_at: float | None = None
    """When the checks last ended. Bytecode from after that isn't theirs."""


@immutable
class Assignment:
    site: Site
    terms: Terms
    shell: Shell
    """For checks: the user's, with `env_file`."""
    work: Work
    logs: Path
    progress: Progress
    reviewer: Agent | None = None
    notes: tuple[str, ...] = ()

    # From a loop.
    is_baseline: bool = False
    """Before any work: only the checks' own results are wanted."""
    past: Past | None = None
    iteration: int = 0
    generator_notes: str = ""
    carried: tuple[Finding, ...] = ()
    """Findings that stand although this evaluation can't raise them itself, such as a dispute."""

    # From `verify` and `gate`.
    base_story: Story | None = None
    other_scopes: tuple[Scope, ...] = ()
    unclaimed_is_note: bool = False
    """For a change that holds more than these stories: a file outside their Write is only a note."""
    only_stamped: bool = False
    shared: dict[tuple[Path, str], tuple[Ran, Path]] | None = None
