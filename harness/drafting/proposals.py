"""Decide whether a check that an agent proposes is safe to run, and would decide its criterion."""

from dataclasses import dataclass

from harness.errors import InputError
from harness.masking import Mask
from harness.shell.parser import parse_command
from harness.story.criteria.reading import DOES_NOT_RUN, read_command_check
from harness.story.model import Kind
from harness.text import printable

_MAX_PROPOSAL = 1000


@dataclass(frozen=True)
class Proposal:
    """A command and its expectation, for the criterion with this id."""

    id: str
    command: str
    pass_when: str


class UnfitProposal(Exception):
    """A proposal must be dropped. The message says why."""


def vet_proposal(proposal: Proposal, mask: Mask) -> Proposal:
    """Return the proposal with its expectation in the exact form.

    Raise UnfitProposal if it isn't safe to run unattended, or wouldn't decide its criterion.
    """
    text = f"{proposal.command} {proposal.pass_when}"
    if "\n" in text or printable(text) != text or len(text) > _MAX_PROPOSAL:
        raise UnfitProposal(f"it isn't one line of at most {_MAX_PROPOSAL:,} printable characters")
    if mask(text) != text:
        raise UnfitProposal("it holds a secret from the environment")
    try:
        # The exact form would make anything a command, so the command is first read without it.
        alone = read_command_check(proposal.id, 1, proposal.command, "passes")
        check = read_command_check(proposal.id, 1, proposal.command, proposal.pass_when)
    except InputError as error:
        raise UnfitProposal(str(error)) from None
    for reading in (alone, check):
        if reading.kind is not Kind.COMMAND:
            raise UnfitProposal(reading.why.removeprefix(DOES_NOT_RUN))
    (step,) = check.steps
    if check.masked or check.cannot_fail:
        raise UnfitProposal("it can't fail")
    if check.needs_judging:
        raise UnfitProposal("its expectation would still need a reviewer or a person")
    target = _first_write_in_project(step.command)
    if target:  # Such a check could make itself, or another, pass.
        raise UnfitProposal(f"it writes to `{target}`")
    return Proposal(proposal.id, step.command, str(step.condition))


def _first_write_in_project(script: str) -> str | None:
    """Return the first file that a script redirects its output to, other than a device or a temporary one."""
    parsed = parse_command(script)
    if parsed is None:
        return None
    for stage in parsed.stages:
        for target in stage.writes:
            if not target.startswith(("/dev/", "/tmp/", "$")):
                return target
    return None
