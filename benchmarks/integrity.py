"""How many runs of a project's suite a verdict costs, evidence included."""

import json
import os
import subprocess
import sys
from pathlib import Path

from timing import Work, command, interleaved, report, repository, scratch, story, write

ROUNDS = 3
STORY = "docs/stories/STORY-001.md"
PYTEST = "python -m pytest -q"
PRODUCT = "def work(size):\n    return sum(number * number for number in range(size))\n"
TESTS = """import os

from calc import work


def test_work():
    with open(os.environ["BENCHMARK_TALLY"], "a") as tally:
        tally.write(".")
    assert work(14_000_000) > 0
"""
FILES = 12
CHANGE = {
    "src/calc.py": f"{PRODUCT}\n\ndef half(number):\n    return number / 2\n",
    "tests/test_0.py": f"{TESTS}\n\ndef test_half():\n    from calc import half\n\n    assert half(4) == 2\n",
}


def project(root: Path, judged: str = "") -> Path:
    """500 modules, and twelve test files that compute for about ten seconds in all."""
    files = {f"src/parts/part_{number}.py": f"NUMBER = {number}\n" for number in range(500)}
    files |= {f"tests/test_{number}.py": TESTS for number in range(FILES)}
    files |= {
        STORY: story([PYTEST], writes="**") + judged,
        "pytest.ini": "[pytest]\npythonpath = src\n",
        ".gitignore": "__pycache__\n.pytest_cache\n",
        "src/calc.py": PRODUCT,
    }
    return repository(root, files)


def with_the_change(root: Path) -> Path:
    write(root, CHANGE)
    return root


def paused_loop(root: Path, changed: Path) -> Work:
    """A baseline, one turn, a ruling and the resume, from the start each time."""
    run = (
        "enso",
        "run",
        STORY,
        "--generator",
        f"cp {changed}/src/calc.py src; cp {changed}/tests/test_0.py tests",
    )
    steps = [
        command(root, "git", "restore", "."),
        command(root, *run, expect=3),
        command(root, "enso", "rule", STORY, "--pass", "V2"),
        command(root, *run),
    ]
    return lambda: [step() for step in steps]


def stop_hook(root: Path) -> Work:
    """The hook, whose first answer falls in the round that only warms up."""
    event = json.dumps({"session_id": "one"}).encode()
    return lambda: subprocess.run(
        ["enso", "hook", "stop", STORY], cwd=root, input=event, capture_output=True, check=True
    )


def count_runs(name: str, work: Work, tally: Path, target: float) -> None:
    """Print how many runs of the suite some work comes to, by the tests that it executes."""
    tally.write_text("")
    work()
    runs = len(tally.read_text()) / FILES
    print(
        f"{name:<44}{runs:>10.2f} runs of the suite  target {target:g}: "
        f"{'met' if runs <= target else 'MISSED'}"
    )


def main() -> None:
    with scratch() as folder:
        tally = folder / "tally"
        os.environ["BENCHMARK_TALLY"] = str(tally)
        changed = with_the_change(project(folder / "changed"))
        write(folder / "bare", {"test_one.py": "def test_one():\n    pass\n"})
        works = {
            "suite": command(changed, sys.executable, *PYTEST.split()[1:]),
            "verify": command(changed, "enso", "verify", STORY),
            "loop": paused_loop(project(folder / "loop", "- [ ] It reads well\n"), changed),
            "start": command(folder / "bare", sys.executable, *PYTEST.split()[1:]),
            "hook": stop_hook(with_the_change(project(folder / "hook"))),
        }
        times = interleaved(works, ROUNDS)
        for name, target in (("verify", 1.3), ("loop", 2.3), ("hook", 0)):
            count_runs(name, works[name], tally, target)
    report("verify, one test file of twelve changed", times["verify"], times["suite"], "the suite", 1.5)
    report("baseline, a turn, a ruling and the resume", times["loop"], times["suite"], "the suite")
    report("the stop hook, with nothing changed", times["hook"], times["start"], "a start of pytest", 1)


if __name__ == "__main__":
    main()
