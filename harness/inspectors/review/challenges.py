"""Run the commands with which a reviewer tries to break the work, each in a scratch copy of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath

from harness.baseline.contents import Content, Overlay
from harness.baseline.scratch import Unsound
from harness.checks.runner import CheckRun
from harness.errors import InputError
from harness.inspectors.context import Context
from harness.inspectors.evidence.old_code import OldCode
from harness.results import Decider, Evidence, EvidenceKind, Finding, FindingKind, Outcome, Source, Tier
from harness.runners.symptoms import strict_symptom_of
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.reading import DOES_NOT_RUN, criterion_of, read_command_check
from harness.story.criteria.steps import Call
from harness.story.expectations.exact import find_exact
from harness.story.model import Criterion, Kind
from harness.story.objections import CHALLENGE_MARK, Challenge, Objection
from harness.text import excerpt, one_line

MOST_CHALLENGES = 10
CHALLENGE_SECONDS = 60

_MOST_CHARACTERS = 20_000


class Unfit(Exception):
    """A challenge isn't run, or its run shows nothing. The message says why."""


@dataclass(frozen=True)
class Attempt:
    challenge: Challenge
    run: CheckRun

    @property
    def has_failed(self) -> bool:
        return self.run.result.result is Outcome.FAIL

    @property
    def account(self) -> str:
        """What was run, what was expected, and what happened."""
        challenge, parts = self.challenge, []
        for path, text in challenge.files.items():
            parts.append(f"With the file {path}:\n{excerpt(text, 3000).rstrip()}\n")
        parts += [
            f"$ {challenge.command}",
            excerpt(self.run.transcript, 3000),
            f"Expected: {challenge.pass_when}",
        ]
        return "\n".join(parts)


def attempt(challenge: Challenge, context: Context) -> Attempt:
    """Run a challenge on the work. One that passes, and fails on the old code, is entered as evidence."""
    criterion = _as_criterion(challenge, context)
    files: Overlay = {path: Content(text.encode()) for path, text in challenge.files.items()}
    try:
        with _copy(criterion, context) as copy:
            run = copy.run(files, criterion, limit=CHALLENGE_SECONDS)
        if run.result.result is Outcome.NOT_RUN:
            raise Unfit(run.result.reason)
        if run.result.result is Outcome.PASS and _fails_on_the_old_code(criterion, files, run, context):
            summary = f"`{one_line(challenge.command, 200)}` fails without the work, and passes with it"
            evidence = Evidence(EvidenceKind.CHALLENGE, challenge.id, challenge.requirement, summary)
            passed = context.rulings.new_pass(challenge.id, CHALLENGE_MARK, Decider.REVIEWER)
            context.evidence.append(evidence)
            context.new_passes.append(passed)
    except Unsound as reason:
        raise Unfit(str(reason)) from None
    return Attempt(challenge, run)


def upheld(failed: Attempt) -> Objection:
    """Return the objection for a challenge that failed, and that the reviewer stands by."""
    challenge = failed.challenge
    finding = Finding(
        Tier.OBJECTIVE,
        Source.REQUIREMENT,
        f"the challenge {challenge.id} fails: `{one_line(challenge.command, 200)}` must have "
        f'{challenge.pass_when}, as the story says "{one_line(challenge.quote, 200)}"',
        challenge.key,
        criterion=challenge.requirement,
        detail=failed.account,
        symptom=strict_symptom_of(failed.run.transcript_by_stream),
        kind=FindingKind.FAILED_CHALLENGE,
    )
    return Objection(finding, challenge=challenge)


def _as_criterion(challenge: Challenge, context: Context) -> Criterion:
    """Return a challenge as a check.

    Raises Unfit if it can't be decided, or a plan's command would be refused.
    """
    text = "\n".join([challenge.command, challenge.pass_when, *challenge.files, *challenge.files.values()])
    if len(text) > _MOST_CHARACTERS:
        raise Unfit(f"it is longer than {_MOST_CHARACTERS:,} characters")
    if context.project.mask(text) != text or "\0" in text:
        raise Unfit("it holds a secret, or a NUL")
    for name in challenge.files:
        path = PurePosixPath(name)
        is_outside = path.is_absolute() or {"..", ".git"} & set(path.parts)
        if is_outside or os.path.lexists(context.project.root / path):
            raise Unfit(f"{name} is not a new path inside the project")
    try:
        if find_exact(challenge.pass_when, strict=True) is None:
            raise Unfit("its `pass_when` is not an exact form")
        # An exact form would make anything a command, so the command is first read without it.
        alone = criterion_of(Entry(1, "", Surroundings(cautious=True), (Call(challenge.command),), "passes"))
        criterion = read_command_check(challenge.id, 0, challenge.command, challenge.pass_when)
    except InputError as error:
        raise Unfit(str(error)) from None
    if alone.kind is not Kind.COMMAND:
        raise Unfit(alone.why.removeprefix(DOES_NOT_RUN))
    return criterion


def _fails_on_the_old_code(criterion: Criterion, files: Overlay, run: CheckRun, context: Context) -> bool:
    if not (context.work.is_comparable and context.work.paths):
        return False
    with _copy(criterion, context, run) as copy:
        old = copy.run(copy.without_the_work | files, criterion, limit=CHALLENGE_SECONDS)
    return old.result.result is Outcome.FAIL or bool(old.missing)


@contextmanager
def _copy(criterion: Criterion, context: Context, run: CheckRun | None = None) -> Iterator[OldCode]:
    """Yield a new copy, in which commands have a scratch HOME. `run` is the challenge's run on the work."""
    name = f"{criterion.id}-{'before' if run else 'after'}"
    with OldCode(context, [criterion], [run] if run else [], name) as copy:
        copy.isolate()
        yield copy
