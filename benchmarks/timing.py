"""What the benchmarks share: a scratch project, interleaved runs, and ratios held against targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

Work = Callable[[], object]


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder, and an environment like a user's: this Python's tools on PATH, and bytecode cached."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="enso-benchmark-") as folder:
        for name in [name for name in os.environ if name.startswith(("PYTHON", "PYTEST_", "GIT_", "ENSO_"))]:
            del os.environ[name]
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ["ENSO_STATE_DIR"] = f"{folder}/state"
        for role in ("AUTHOR", "COMMITTER"):
            os.environ |= {f"GIT_{role}_NAME": "benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"}
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(saved)


def write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def repository(root: Path, files: Mapping[str, str]) -> Path:
    """A repository with these files committed on `main`."""
    write(root, files)
    command(root, "bash", "-c", "git init -q -b main && git add -A && git -c gc.auto=0 commit -q -m start")()
    return root


def story(checks: Sequence[str], writes: str = "src/") -> str:
    boxes = "".join(f"- [ ] `{check}` passes\n" for check in checks)
    scope = f"## Context Scope\n\n**Write:**\n- `{writes}`\n"
    return f"# A story\n\n## Goal\n\nIt works.\n\n{scope}\n## Plan\n\n### Verification\n\n{boxes}"


def command(cwd: Path, *argv: str, expect: int = 0) -> Work:
    """Work that fails loudly, since a command that gives up early would look fast."""

    def run() -> None:
        done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode != expect:
            sys.exit(f"{' '.join(argv)} gave {done.returncode}, not {expect}:\n{done.stdout}{done.stderr}")

    return run


def interleaved(works: Mapping[str, Work], rounds: int) -> dict[str, float]:
    """Median seconds of each, taking turns so that all meet the same load. A first round only warms up."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            started = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def report(work: str, ours: float, theirs: float, peer: str, target: float | None = None) -> None:
    ratio = ours / theirs
    verdict = "" if target is None else f"  target {target:g}x: {'met' if ratio <= target else 'MISSED'}"
    print(
        f"{work:<44}{ours * 1000:>10.1f} ms {ratio:>6.2f}x {peer} ({theirs * 1000:.1f} ms){verdict}",
        flush=True,
    )
