"""Plans in neighbouring formats: those parts of them that present themselves as verification."""

from dataclasses import replace

from harness.stories.classic import read_classic
from harness.stories.model import Dialect, Story
from harness.stories.outline import Outline


def read_plan(outline: Outline) -> Story:
    return replace(read_classic(outline), dialect=Dialect.PLAN)
