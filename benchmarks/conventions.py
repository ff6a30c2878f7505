"""20 regex rules over a change to 1,000 files, against `git diff` plus one start of pytest."""

from pathlib import Path

from timing import command, interleaved, report, repository, scratch, write

FILES, ROUNDS = 1000, 7
FORBIDDEN = (
    r"\bprint\(",
    r"^\s*except\s*:",
    r"^\s*from\s+\S+\s+import\s+\*",
    r"\b(breakpoint|pdb\.set_trace)\(\)",
    r"#\s*(TODO|FIXME)\b",
    r"\beval\(",
    r"\bexec\(",
    r"shell\s*=\s*True",
    r"[ \t]+$",
    r"^.{121,}$",
    r"#\s*type:\s*ignore(?!\[)",
    r"\bos\.system\(",
    r"(?i)password\s*=\s*\"",
    r"==\s*None\b",
    r"\bdatetime\.utcnow\(",
    r"def \w+\(.*=\s*\[\]",
    r"^\s*global\s",
    r"\btime\.sleep\(",
    r"\byaml\.load\(",
    r"\bassert\s+False\b",
)


def module(number: int, functions: int) -> str:
    """Each has an old violation, so that both sides of the change have to be read."""
    body = "".join(
        f'\n\ndef step_{number}_{each}(values, scale):\n    """Scale and add up."""\n'
        f"    total = sum(value * scale for value in values)\n    return total + {each}\n"
        for each in range(functions)
    )
    return f'"""Module {number}."""\n\nprint("loading {number}")\n{body}'


def modules(functions: int) -> dict[str, str]:
    return {f"src/part_{n % 25}/module_{n}.py": module(n, functions) for n in range(FILES)}


def project(root: Path) -> Path:
    rules = "".join(
        f"## Rule {number}\n\n```yaml rule\nid: rule-{number}\nforbid: '{regex}'\n```\n\n"
        for number, regex in enumerate(FORBIDDEN)
    )
    files = {
        "CONVENTIONS_MAP.md": "| Pattern | Docs |\n|---|---|\n| `**/*.py` | `conventions/python.md` |\n",
        "conventions/python.md": rules,
    }
    repository(root, files | modules(15))
    write(root, modules(16) | {"src/new.py": "eval(text)\n"})
    return root


def main() -> None:
    with scratch() as folder:
        root = project(folder / "project")
        write(folder, {"bare/test_one.py": "def test_one():\n    assert True\n"})
        times = interleaved(
            {
                "enso": command(root, "enso", "conventions", expect=1),
                "diff": command(root, "git", "diff"),
                "pytest": command(folder / "bare", "pytest", "-q", "--disable-plugin-autoload"),
            },
            ROUNDS,
        )
    work = f"{len(FORBIDDEN)} regex rules, {FILES:,} changed files"
    report(work, times["enso"], times["diff"] + times["pytest"], "git diff + pytest", target=3)


if __name__ == "__main__":
    main()
