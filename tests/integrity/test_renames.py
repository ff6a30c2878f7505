"""Tests that only follow a rename are unchanged."""

import pytest

from tests.integrity.gallery import FIX, Exhibit, append, swap
from tests.integrity.support import tiers, verdict

RENAME = "sed -i.bak s/double/duplicate/g src/calc.py tests/test_calc.py; rm src/*.bak tests/*.bak\n"


def test_tests_that_follow_a_rename_raise_no_finding(stage):
    result = verdict(stage(Exhibit(FIX + RENAME)))
    assert result.accepted, result.findings


@pytest.mark.parametrize(
    "more",
    [
        swap("tests/test_calc.py", "== 8", "> 0") + swap("src/calc.py", "* 2", "* 2 + (a > 1)"),
        append("src/calc.py", "double = None\n"),
    ],
    ids=["bent too", "the old name is left broken"],
)
def test_a_rename_hides_nothing_else(stage, more):
    assert ("SUBJECTIVE", "integrity") in tiers(verdict(stage(Exhibit(FIX + RENAME + more))))
