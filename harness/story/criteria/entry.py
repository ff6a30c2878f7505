"""One thing that a story offers as verification, cut out of its blocks but not yet read."""

from dataclasses import dataclass

from harness.story.criteria.steps import Call


@dataclass(frozen=True)
class Surroundings:
    """What the titles and the format around some entries say of them."""

    claim: str = ""
    """The words that introduce them."""
    manual: bool = False
    """They are listed for a person to try."""
    cautious: bool = False
    """They are in a plan, whose author didn't expect a program to run them."""
    among_steps: bool = False
    """They are steps of the work, so one may be meant to fail."""
    trusted: bool = False
    """A command is expected here, with or without backticks."""


@dataclass(frozen=True)
class Entry:
    """A list item, paragraph, table row or command in a fence, which becomes one criterion."""

    line: int
    text: str
    around: Surroundings = Surroundings()
    calls: tuple[Call, ...] = ()
    """Its commands, where their place shows them to be that. Otherwise they are looked for in the text."""
    expected: str = ""
    """What is expected, where that has a place of its own."""
    box: int | None = None
    """The line of its check box."""
    id: str | None = None
    is_remark: bool = False
    """It only introduces the checks, or remarks on them."""
    is_code: bool = False
    """Its text is from a fence in another language, so nothing in it is a command."""
