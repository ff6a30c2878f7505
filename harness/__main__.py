"""`python -m harness`."""

import sys
from pathlib import Path

# Python puts the working folder first, where a project's `pytest.py` would stand in for pytest.
if sys.path and Path(sys.path[0]) == Path.cwd():
    del sys.path[0]

from harness.cli.main import main

main()
