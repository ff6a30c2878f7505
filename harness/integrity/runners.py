"""Which commands run tests."""

import re

from harness.checks.reach import Reach
from harness.integrity.linters import LINTERS
from harness.stories.criteria import programs
from harness.stories.criteria.programs import Words

_READ = programs.names("pytest py.test unittest jest vitest")
_UNREAD = programs.names("mocha ava tap bats rspec phpunit pest ctest playwright cypress karma nose2 tox nox")
_WITH_A_TEST_COMMAND = programs.names(
    "bun deno dotnet mix swift gradle gradlew mvn mvnw flutter dart zig bazel"
)
_RUNS_NONE = r"--?(?:h|help|version|V|c|list\w*|showConfig|no-run|bench\S*|fuzz\S*)(?:=.*)?|list|bench|.*\^\$"
_ONLY_LOOK = (programs.READERS | programs.INERT | programs.names("git make gmake cd mkdir rm for")) - {
    "diff",
    "cmp",
}


def is_read(words: Words) -> bool:
    """Whether it starts a runner whose tests can be told apart."""
    words = programs.unwrapped(words)
    name = programs.program_of(words)
    is_runner = (
        name in _READ
        or (name in ("go", "cargo") and "test" in words[1:3])
        or ("--test" in words[1:] and name in ("node", "tsx"))
    )
    options = (word for word in words[1:] if not (word == "-c" and name != "go"))
    return is_runner and not any(re.fullmatch(_RUNS_NONE, word) for word in options)


def unread_runner(reach: Reach) -> str | None:
    for words in reach.commands:
        name = programs.program_of(words)
        if name in _UNREAD or (name in _WITH_A_TEST_COMMAND and "test" in words) or "nextest" in words[1:2]:
            return name
    return None


def uses(words: Words) -> bool:
    """Whether it may depend on what its files do. `grep` and linters are about what they say."""
    name = programs.program_of(words)
    is_linter = any(re.match(each.command, " ".join([name, *words[1:]])) for each in LINTERS)
    return not is_linter and name not in _ONLY_LOOK and name not in ("py_compile", "compileall")
