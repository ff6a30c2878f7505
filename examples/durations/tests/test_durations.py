import pytest
from durations import parse


def test_one_unit():
    assert parse("90s") == 90


def test_units_add_up():
    assert parse("1h30m") == 5400


def test_other_text_is_refused():
    with pytest.raises(ValueError):
        parse("in 5m or so")
