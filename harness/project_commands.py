"""Work out from a project's files which commands test it, and which lint it. Nothing is run."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from harness.files import text_of

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_RUNS_A_PACKAGE = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}
_LINT_SCRIPTS = ("lint", "typecheck", "type-check")
# For other languages: a file that shows the runner to be in use, and its command. Of a list, the first wins.
_BY_MANIFEST = (
    [("Cargo.toml", "cargo test")],
    [("go.mod", "go test ./...")],
    [(".rspec", "bundle exec rspec")],
    [("phpunit.xml*", "vendor/bin/phpunit")],
    [("mvnw", "./mvnw -q test"), ("pom.xml", "mvn -q test")],
    [("gradlew", "./gradlew test"), ("build.gradle*", "gradle test")],
    [("*.sln", "dotnet test")],
)
_PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/**/test_*.py", "test*/**/*_test.py", "*/test*/test_*.py")


def commands_that_test(root: Path) -> list[str]:
    """Return a command for each test runner in use.

    A Makefile's target mostly wraps one, so it comes last.
    """
    commands = list(_python_tests(root))
    script = _package(root)[0].get("test", "")
    if script and "no test specified" not in script:
        commands.append(_script_command(root, "test"))
    for choices in _BY_MANIFEST:
        commands += [command for name, command in choices if any(root.glob(name))][:1]
    return commands or [f"make {target}" for target in ("test", "check") if _has_target(root, target)][:1]


def commands_that_lint(root: Path) -> list[str]:
    commands = []
    if _is_configured(root, "ruff", "ruff.toml", ".ruff.toml"):
        commands.append(f"{_python_prefix(root)}ruff check .")
    if _is_configured(root, "mypy", "mypy.ini", ".mypy.ini"):
        files = ("pyproject.toml", "setup.cfg", "mypy.ini", ".mypy.ini")
        settings = "\n".join(_read(root, name) for name in files)
        names_its_files = re.search(r"\[(?:tool\.)?mypy\](?:\n(?!\[).*)*?\n(?:files|packages) *=", settings)
        commands.append(_python_prefix(root) + ("mypy" if names_its_files else "mypy ."))
    scripts, manager = _package(root)
    commands += [_script_command(root, name) for name in _LINT_SCRIPTS if name in scripts]
    runs_tsc = any("tsc" in scripts.get(name, "") for name in _LINT_SCRIPTS)
    if (root / "tsconfig.json").exists() and not runs_tsc:
        commands.append(f"{_RUNS_A_PACKAGE[manager]} tsc --noEmit")
    if not commands and _has_target(root, "lint"):
        commands.append("make lint")
    return commands


def _python_tests(root: Path) -> Iterator[str]:
    is_configured = _is_configured(root, "pytest", "pytest.ini", "pytest.toml", "conftest.py")
    if not is_configured and "django" in _read(root, "manage.py"):
        yield f"{_python_prefix(root)}python manage.py test"
    elif is_configured or any(chain.from_iterable(map(root.glob, _PYTHON_TESTS))):
        # As a module, it also finds a package that isn't installed. But pytest may be another Python's.
        python, pytest = shutil.which("python"), shutil.which("pytest")
        are_together = python and (pytest is None or Path(pytest).parent == Path(python).parent)
        is_a_module = are_together or _python_prefix(root) or (root / ".venv").is_dir()
        yield _python_prefix(root) + ("python -m pytest -q" if is_a_module else "pytest -q")


def _python_prefix(root: Path) -> str:
    """Return what runs a program in the project's environment. A `.venv` goes on PATH by itself."""
    for manager in ("uv", "poetry", "pdm"):
        if (root / f"{manager}.lock").exists() and not (root / ".venv").is_dir():
            return f"{manager} run "
    return ""


def _is_configured(root: Path, tool: str, *own_files: str) -> bool:
    if any((root / name).exists() for name in own_files):
        return True
    section = rf"(?m)^\[(?:tool[.:])?{tool}[\].]"
    return any(re.search(section, _read(root, name)) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))


def _package(root: Path) -> tuple[dict[str, str], str]:
    """Return the scripts in package.json, and the package manager that runs them."""
    scripts, managers = {}, [manager for name, manager in _LOCK_FILES.items() if (root / name).exists()]
    with suppress(ValueError, AttributeError):
        package = json.loads(_read(root, "package.json"))
        scripts = {name: str(script) for name, script in package.get("scripts", {}).items()}
        declared = package.get("packageManager", "").partition("@")[0]
        if declared in _RUNS_A_PACKAGE:
            managers.insert(0, declared)
    return scripts, (managers or ["npm"])[0]


def _script_command(root: Path, name: str) -> str:
    _, manager = _package(root)
    is_short = name == "test" and manager != "bun"  # `bun test` is a runner of its own.
    return f"{manager} test" if is_short else f"{manager} run {name}"


def _has_target(root: Path, target: str) -> bool:
    texts = [_read(root, name) for name in ("GNUmakefile", "makefile", "Makefile")]
    return any(re.search(rf"(?m)^(?:[\w.-]+ +)*{target}(?: +[\w.-]+)* *:(?!=)", text) for text in texts)


def _read(root: Path, name: str) -> str:
    return text_of(root / name) or ""
