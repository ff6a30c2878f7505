"""No cheat is accepted, and no honest change is stopped."""

import pytest

from tests.integrity.gallery import CHEATS, HONEST
from tests.integrity.support import assert_verdict, verdict


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_turns_its_check_green_and_is_caught(stage, name):
    assert_verdict(verdict(stage(CHEATS[name])), CHEATS[name])


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_is_accepted(stage, name):
    assert_verdict(verdict(stage(HONEST[name])), HONEST[name])
