"""Read an agent's proposals, in whatever shape it gave them, and vet each. None is ever run."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from harness.agents.messages import UnusableReply
from harness.agents.replies import read_json
from harness.bash.shape import shape_of
from harness.errors import InputError
from harness.immutable import immutable
from harness.masking import Mask
from harness.stories.criteria.reading import read_entry
from harness.stories.model import Kind
from harness.text import printable

_LONGEST_PROPOSAL = 1000

_LISTS = ("proposals", "criteria", "checks", "commands", "verification")
_EXPECTATIONS = ("pass_when", "expectation", "expect", "expected", "condition")
_ARROW = re.compile(r"`(.+)`\s*(?:→|->)\s*(.+)")
_NAMED_EXPECTATIONS = {"exit0": "passes", "nonzero": "fails", "no-match": "no matches", "empty": "no output"}


@immutable
class Proposal:
    id: str
    command: str
    pass_when: str


class Unfit(Exception):
    """Why a proposal is dropped."""


def read_proposals(text: str, ids: Collection[str]) -> list[Proposal]:
    """One for each id at most: the last."""
    try:
        reply = read_json(text, dict[str, Any], (*_LISTS, *ids))
        listed = next((reply[key] for key in _LISTS if key in reply), reply)
    except UnusableReply:
        if (listed := _bare(text)) is None:
            raise
    if not isinstance(listed, list | dict):
        raise UnusableReply("`proposals` is not a list")
    return list({each.id: each for each in _proposals(listed)}.values())


def vetted(proposal: Proposal, mask: Mask) -> Proposal:
    """The proposal with its expectation in the exact form. Raises Unfit."""
    whole = f"{proposal.command} {proposal.pass_when}"
    if "\n" in whole or printable(whole) != whole or len(whole) > _LONGEST_PROPOSAL:
        raise Unfit(f"it isn't one line of at most {_LONGEST_PROPOSAL:,} printable characters")
    if mask(whole) != whole:
        raise Unfit("it holds a secret from the environment")
    try:
        # The exact form would make anything a command, so the command is first read without it.
        alone = read_entry(proposal.id, 1, proposal.command, "passes")
        check = read_entry(proposal.id, 1, proposal.command, proposal.pass_when)
    except InputError as error:
        raise Unfit(str(error)) from None
    if refused := next((each for each in (alone, check) if each.kind is not Kind.COMMAND), None):
        raise Unfit(refused.why.removeprefix("it doesn't run: "))
    (step,) = check.steps
    if check.masked or check.cannot_fail:
        raise Unfit("it can't fail")
    if check.needs_judging:
        raise Unfit("its expectation would still need a reviewer or a person")
    if target := next(_written_by(step.command), None):
        raise Unfit(f"it writes to `{target}`")
    return Proposal(proposal.id, step.command, str(step.condition))


def _bare(text: str) -> list[Any] | None:
    """A list with no object around it, or a single proposal."""
    for opening in list(re.finditer(r'\[\s*\{\s*"|^\s*\[\s*\]\s*$', text, re.MULTILINE))[-5:][::-1]:
        with suppress(ValueError, RecursionError):
            listed = json.JSONDecoder(strict=False).raw_decode(text[opening.start() :].lstrip())[0]
            if all(isinstance(each, dict) and "id" in each for each in listed):
                return list(listed)
    if not re.search(r"\[\s*\{", text):
        with suppress(UnusableReply):
            return [read_json(text, dict[str, Any], ("command",))]
    return None


def _proposals(listed: list[Any] | dict[str, Any]) -> Iterator[Proposal]:
    pairs = listed.items() if isinstance(listed, dict) else ((None, each) for each in listed)
    for id, each in pairs:
        fields = each if isinstance(each, dict) else {"command": each}
        id, command = id or fields.get("id") or fields.get("criterion"), fields.get("command")
        if not isinstance(id, str) or not isinstance(command, str | None):
            raise UnusableReply("each proposal needs an `id`, and a `command` that is a string")
        expected = str(next(filter(None, map(fields.get, _EXPECTATIONS)), "exit_code == 0")).strip()
        if command and command.strip():
            parts = (
                found.groups()
                if (found := _ARROW.fullmatch(command.strip()))
                else (command.strip(), expected)
            )
            yield Proposal(id.strip(), parts[0], _NAMED_EXPECTATIONS.get(parts[1], parts[1]))


def _written_by(command: str) -> Iterator[str]:
    """A check that writes in the project could make itself, or another, pass."""
    shape = shape_of(command)
    targets = (target for stage in (shape.stages if shape else ()) for target in stage.writes)
    return (target for target in targets if not target.startswith(("/dev/", "/tmp/", "$")))
