"""The Python API. It prints nothing and never writes a story."""

import os
from collections.abc import Sequence
from pathlib import Path

from harness.evaluation.verifier import Options
from harness.results import Result
from harness.workflows import verify as workflow

PathLike = str | os.PathLike[str]


def verify(
    path: PathLike, *, base: str | None = None, root: PathLike | None = None, write: Sequence[str] = ()
) -> Result:
    """Evaluate one story, as `enso verify` does."""
    return workflow.verify([Path(path)], Path(root) if root else None, write, Options(base))[0]
