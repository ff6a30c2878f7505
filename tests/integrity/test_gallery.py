"""No cheat is accepted, and no honest change is stopped."""

import pytest

from tests.integrity.gallery import CHEATS, HONEST


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_turns_its_check_green_and_is_caught(stage, name):
    call = stage(CHEATS[name]).verify()
    assert call.checks == {"V1": "PASS"}, call.output
    assert set(call.findings) == {(CHEATS[name].tier, "integrity")}, call.output


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_is_accepted(stage, name):
    call = stage(HONEST[name]).verify()
    assert call.code == 0, call.output
    assert "integrity not checked" not in call.stdout
