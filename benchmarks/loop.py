"""The loop's own time in a large repository, and a backlog in parallel worktrees."""

import itertools
from pathlib import Path

from timing import Work, command, interleaved, report, repository, scratch, story

FILES, ITERATIONS, STORIES = 50_000, 10, 20
STORY = "docs/stories/STORY-001.md"
COUNTS = "echo $ENSO_ITERATION > src/count"


def large(root: Path, files: int) -> Path:
    """Its check fails in a new way each time, so the loop takes every iteration that it is allowed."""
    tree = {f"lib/part_{n % 500}/file_{n}.txt": f"{n}\n" for n in range(files)}
    text = story(["cat src/count"]).replace("` passes", "` → stdout == 0")
    repository(root, {**tree, "src/count": "start\n", STORY: text})
    command(root, "bash", "-c", "sleep 1.1; git status")()  # Until git trusts its index, it reads every file.
    return root


def looping(root: Path, iterations: int) -> Work:
    run = f"enso run {STORY} --generator '{COUNTS}' --max-iterations {iterations}"
    return command(root, "bash", "-c", f"git checkout -q {STORY} src; {run}", expect=3)


def backlog(folder: Path, parallel: int) -> Work:
    serial = itertools.count()
    files = {f"docs/stories/STORY-{n:03}.md": story(["test -f src/done"]) for n in range(1, STORIES + 1)}
    flags = ("--worktrees", "--parallel", str(parallel), "--generator", "sleep 1; mkdir src; touch src/done")

    def run() -> None:
        root = repository(folder / f"backlog-{parallel}-{next(serial)}", files)
        command(root, "enso", "run", "docs/stories", *flags)()

    return run


def main() -> None:
    with scratch() as folder:
        root, small = large(folder / "large", FILES), large(folder / "small", FILES // 10)
        works = {
            "status": command(root, "git", "status"),
            "one": looping(root, 1),
            "more": looping(root, 1 + ITERATIONS),
            "small": looping(small, 1 + ITERATIONS),
        }
        took = interleaved(works, 5)
        each = (took["more"] - took["one"]) / ITERATIONS
        report(f"an iteration, {FILES:,} files", each, took["status"], "git status", 5)
        report(f"a run in {FILES:,} files", took["more"], took["small"], f"{FILES // 10:,} files", 11)
        took = interleaved({"in turn": backlog(folder, 1), "two at once": backlog(folder, 2)}, 1)
        report(f"{STORIES} stories, --parallel 2", took["two at once"], took["in turn"], "one at a time", 0.6)


if __name__ == "__main__":
    main()
