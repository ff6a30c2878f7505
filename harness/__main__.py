"""The entry point of `enso` and of `python -m harness`."""

import os
import sys


def main() -> None:
    # With `-m` or `PYTHONPATH=.` the working folder comes first, and a project's `pytest.py` would be pytest.
    here = os.path.realpath(os.curdir)
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]

    from harness.cli import main as command_line

    command_line.main()


if __name__ == "__main__":
    main()
