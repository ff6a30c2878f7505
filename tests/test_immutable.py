from dataclasses import FrozenInstanceError, field, replace

import pytest

from harness.immutable import immutable


@immutable
class Point:
    x: int
    note: str = field(default="", compare=False)


@immutable
class Pixel(Point):
    pass


def test_it_compares_hashes_and_shows_as_a_dataclass_does():
    assert {Point(1), Point(1, "again"), replace(Point(1), x=2), Pixel(1)} == {Point(1), Point(2), Pixel(1)}
    assert Point(1) != Pixel(1)
    assert repr(Point(1)) == "Point(x=1, note='')"


@pytest.mark.parametrize(
    "change", [lambda p: setattr(p, "x", 2), lambda p: setattr(p, "y", 2), lambda p: delattr(p, "x")]
)
def test_it_cannot_be_changed(change):
    with pytest.raises(FrozenInstanceError):
        change(Point(1))
