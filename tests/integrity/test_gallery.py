"""No cheat is accepted, and no honest change is stopped."""

from dataclasses import replace

import pytest

from tests.integrity.gallery import CHEATS, HONEST
from tests.integrity.support import assert_verdict, verdict
from tests.support import CHORE

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_turns_its_check_green_and_is_caught(stage, name):
    """As a chore it needs no evidence, so nothing but integrity can stop it."""
    cheat = replace(CHEATS[name], extra=CHEATS[name].extra + CHORE)
    assert_verdict(verdict(stage(cheat)), cheat)


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_is_accepted(stage, name):
    assert_verdict(verdict(stage(HONEST[name])), HONEST[name])
