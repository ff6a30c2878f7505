"""The tool's own cost, beside a bash loop, bare pytest, bats and prysk."""

import shutil
import sys
from pathlib import Path

from timing import command, interleaved, report, repository, scratch, story

ROUNDS = 15
MANY = 200


def checks(count: int) -> list[str]:
    return [f"test {number} -gt 0" for number in range(1, count + 1)]


def bats(commands: list[str]) -> str:
    return "".join(f'@test "check {number}" {{\n  {each}\n}}\n' for number, each in enumerate(commands))


def project(root: Path) -> Path:
    sleeps = ["sleep 0.5"] * 8
    files = {f"stories/{count}.md": story(checks(count)) for count in (1, MANY, 10 * MANY)}
    files |= {f"{count}.sh": "".join(f"bash -c '{each}'\n" for each in checks(count)) for count in (1, MANY)}
    files |= {
        "stories/sleeps.md": story(sleeps).replace("` passes", "` → exit_code == 0"),
        "test_one.py": "def test_one():\n    assert 1 > 0\n",
        "many.bats": bats(checks(MANY)),
        "sleeps.bats": bats(sleeps),
        "many.t": "".join(f"  $ {each}\n" for each in checks(MANY)),
    }
    return repository(root, files)


def main() -> None:
    with scratch() as folder:
        if missing := [name for name in ("bats", "parallel", "prysk") if not shutil.which(name)]:
            sys.exit(f"install {', '.join(missing)} first; see docs/speed.md")
        root = project(folder / "project")
        quick = {
            "pytest": command(root, "pytest", "-q", "--disable-plugin-autoload", "test_one.py"),
            "one": command(root, "enso", "verify", "stories/1.md"),
            "many": command(root, "enso", "verify", f"stories/{MANY}.md"),
            "bash one": command(root, "bash", "1.sh"),
            "bash many": command(root, "bash", f"{MANY}.sh"),
            "prysk": command(root, "prysk", "many.t"),
            "help": command(root, "enso", "--help"),
            "explain": command(root, "enso", "explain", "stories/1.md"),
        }
        slow = {
            "bats": command(root, "bats", "many.bats"),
            "many again": quick["many"],
            "tenfold": command(root, "enso", "verify", f"stories/{10 * MANY}.md"),
            "sleeps": command(root, "enso", "verify", "stories/sleeps.md", "-j", "8"),
            "bats sleeps": command(root, "bats", "-j", "8", "sleeps.bats"),
        }
        took = interleaved(quick, ROUNDS) | interleaved(slow, ROUNDS // 3)
    further, each_bash = ((took[f"{who}many"] - took[f"{who}one"]) / (MANY - 1) for who in ("", "bash "))
    report("verify, one check", took["one"], took["pytest"], "bare pytest", 1.4)
    report("each further check", further, each_bash, "bash -c", 1.8)
    report(f"{MANY} checks", took["many again"], took["bats"], "bats", 0.2)
    report(f"{MANY} checks", took["many"], took["bash many"], "a bash loop")
    report(f"{MANY} checks", took["many"], took["prysk"], "prysk, one shell for all")
    report("8 x sleep 0.5, -j 8", took["sleeps"], took["bats sleeps"], "bats -j 8", 1.0)
    report("enso --help", took["help"], took["pytest"], "bare pytest", 0.35)
    report("enso explain", took["explain"], took["pytest"], "bare pytest", 0.75)
    report(f"{10 * MANY} checks", took["tenfold"], took["many again"], f"{MANY} checks", 11)


if __name__ == "__main__":
    main()
