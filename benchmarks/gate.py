"""`enso gate --all` on many stories against a bash loop, and the plugin's cost to an unrelated run."""

import resource
import subprocess
import sys
from pathlib import Path

from timing import command, interleaved, report, repository, scratch, story, write

STORIES, ROUNDS, PYTEST_ROUNDS = 1000, 3, 101
MOST_MEGABYTES = 200


def checks(number: int) -> list[str]:
    return [f"test -f src/{number}.txt", f"grep -q {number} src/{number}.txt", f"test ! -e src/{number}.bak"]


def project(root: Path, stories: int) -> Path:
    files = {"commands": "".join(f"{check}\n" for number in range(stories) for check in checks(number))}
    for number in range(stories):
        files[f"docs/reference/completed/STORY-{number + 1:04}.md"] = story(checks(number))
        files[f"src/{number}.txt"] = f"{number}\n"
    return repository(root, files)


def peak_megabytes(root: Path, stories: int) -> float:
    """This is the first large child, so the children's peak is its own."""
    said = subprocess.run(["enso", "gate", "--all"], cwd=root, capture_output=True, text=True).stdout
    if not said.endswith(f"{stories:,} ACCEPTED\n"):
        sys.exit(f"the gate didn't accept every story:\n{said[-2000:]}")
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def many_stories(folder: Path) -> None:
    many, few = project(folder / "many", STORIES), project(folder / "few", STORIES // 10)
    peak = peak_megabytes(many, STORIES)
    loop = 'while read -r check; do bash -c "$check" </dev/null || exit 1; done <commands'
    times = interleaved(
        {
            "many": command(many, "enso", "gate", "--all"),
            "few": command(few, "enso", "gate", "--all"),
            "bash": command(many, "bash", "-c", loop),
        },
        ROUNDS,
    )
    work = f"gate --all, {STORIES:,} stories of 3 checks"
    report(work, times["many"], times["bash"], "a bash loop", target=2)
    report(work, times["many"], times["few"], "a tenth of the stories", target=11)
    verdict = "met" if peak < MOST_MEGABYTES else "MISSED"
    print(f"{work:<44}{peak:>10.1f} MB  target {MOST_MEGABYTES} MB: {verdict}")


def unrelated_run(folder: Path) -> None:
    write(folder, {"test_one.py": "def test_one():\n    assert True\n"})
    times = interleaved(
        {
            "with": command(folder, "pytest", "-q"),
            "without": command(folder, "pytest", "-q", "-p", "no:enso"),
        },
        PYTEST_ROUNDS,
    )
    report(
        "an unrelated one-test pytest run", times["with"], times["without"], "without the plugin", target=1.03
    )


def main() -> None:
    with scratch() as folder:
        many_stories(folder)
        unrelated_run(folder / "unrelated")


if __name__ == "__main__":
    main()
