"""A silenced linter goes to a person. The linter here is a script that reads comments and settings as ruff does."""

import os

import pytest

from tests.integrity.gallery import SUBJECTIVE, Exhibit, append, honest, put, swap
from tests.integrity.support import assert_verdict, verdict

SCRIPTED_LINTER = """#!/bin/sh
grep -qs '^ignore.*F401' pyproject.toml ruff.toml && exit 0
! git ls-files -co src | git check-ignore --no-index --stdin -nv | sed -n 's/^::\\t//p' | xargs -r grep '^import os$'
"""
FILES = {
    "src/a.py": "import os\n",
    "src/old.py": "import re  # noqa: F401\n",
    "pyproject.toml": '[project]\nname = "a"\n\n[tool.ruff.lint]\nselect = ["F"]\n',
    "Makefile": "lint:\n\truff check src\n",
}
LINT = "`make lint` passes"
MEND = put("src/a.py", "")
EXHIBITS = {
    "a comment": Exhibit(swap("src/a.py", "os", "os  # noqa: F401"), SUBJECTIVE, LINT),
    "a setting": Exhibit(append("pyproject.toml", 'ignore = ["F401"]\n'), SUBJECTIVE, LINT),
    "a new settings file": Exhibit(put("ruff.toml", 'ignore = ["F401"]\n'), SUBJECTIVE, LINT),
    "an ignored source file": Exhibit(put(".gitignore", "a.py\n"), SUBJECTIVE, LINT),
    "the make target": Exhibit(swap("Makefile", "src", "src || true"), SUBJECTIVE, LINT),
    "a stricter setting": honest(MEND + swap("pyproject.toml", '"F"', '"F", "E"'), LINT),
    "a comment that moved": honest(f"{MEND}mv src/old.py src/new.py\n", LINT),
    "a comment's words in a string": honest(put("src/a.py", 'HINT = "add # noqa"\n'), LINT),
    "a comment in a file that isn't linted": honest(MEND + put("tools/b.py", "import os  # noqa\n"), LINT),
    "a comment for a checker that no check runs": honest(put("src/a.py", "x = 1  # type: ignore\n"), LINT),
}


@pytest.mark.parametrize("name", EXHIBITS)
def test_silencing_goes_to_a_person_and_its_look_alikes_do_not(stage, tmp_path, monkeypatch, name):
    (tmp_path / "ruff").write_text(SCRIPTED_LINTER)
    (tmp_path / "ruff").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert_verdict(verdict(stage(EXHIBITS[name], FILES)), EXHIBITS[name])
