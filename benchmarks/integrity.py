"""What holding a check to the original tests costs, against the checks' own time."""

import sys
from pathlib import Path

from timing import command, interleaved, report, repository, scratch, story, write

ROUNDS = 5
STORY = "docs/stories/STORY-001.md"
PYTEST = "python -m pytest -q"
TESTS = """import pytest

from calc import work


@pytest.mark.parametrize("size", range(40))
def test_work(size):
    assert work(size) >= 0
"""
# It waits, since on shared cores the same computation takes up to twice as long from one run to the next.
PRODUCT = """import time


def work(size):
    time.sleep(0.1)
    return size
"""


def project(root: Path, change: dict[str, str]) -> Path:
    """500 modules, and a suite that takes a few seconds."""
    files = {f"src/parts/part_{number}.py": f"NUMBER = {number}\n" for number in range(500)}
    files |= {
        STORY: story([PYTEST], writes="**"),
        "pytest.ini": "[pytest]\npythonpath = src\n",
        "src/calc.py": PRODUCT,
        "tests/test_calc.py": TESTS,
    }
    write(repository(root, files), change)
    return root


def main() -> None:
    with scratch() as folder:
        mended = {"src/calc.py": f"{PRODUCT}# mended\n"}
        plain = project(folder / "plain", mended)
        tested = project(folder / "tested", mended | {"tests/test_calc.py": f"{TESTS}# more\n"})
        times = interleaved(
            {
                "check": command(project(folder / "alone", mended), sys.executable, *PYTEST.split()[1:]),
                "plain": command(plain, "enso", "verify", STORY),
                "tested": command(tested, "enso", "verify", STORY),
                "prove": command(tested, "enso", "prove", STORY, expect=1),
            },
            ROUNDS,
        )
    report("verify, test side unchanged", times["plain"], times["check"], "the check")
    report("verify, test side changed", times["tested"], times["check"], "the check", 2.3)
    report("prove", times["prove"], times["check"], "the check")


if __name__ == "__main__":
    main()
