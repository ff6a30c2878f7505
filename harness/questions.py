"""The one question that a person is asked about a verdict, and the commands that answer it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from harness.results import ABOUT_CRITERIA, Finding, FindingKind, Result, Source, Status, Tier, of_tier
from harness.text import listing

_WORTH_FIXING = (
    FindingKind.REVIEW,
    FindingKind.SHORTCUT,
    FindingKind.STRAY_WRITE,
    FindingKind.CHANGED_TESTS,
    FindingKind.NO_EVIDENCE,
)


def with_question(result: Result, story: str) -> Result:
    """Add the question to an ESCALATED result. `story` is its path, as a person would type it."""
    subject = subject_of(result.findings)
    if result.status is not Status.ESCALATED or subject is None:
        return result
    question, answer = question_about(subject, result.findings, story)
    return replace(result, question=question, next_commands=(answer,))


def subject_of(findings: Sequence[Finding]) -> Finding | None:
    """Return what to ask about first: a dispute, then any other SUBJECTIVE finding, with criteria last."""

    def rank(finding: Finding) -> tuple[bool, bool, bool]:
        return (
            finding.tier is Tier.OBJECTIVE,
            finding.source is not Source.DISPUTE,
            finding.source in ABOUT_CRITERIA,
        )

    return min(findings, key=rank, default=None)


def question_about(subject: Finding, findings: Sequence[Finding], story: str) -> tuple[str, str]:
    """Return the question that a SUBJECTIVE finding raises, and the command that says yes."""
    rule = f"enso rule {story}"
    waive = f"{rule} --waive {subject.id}"
    if subject.kind is FindingKind.NO_EVIDENCE:
        question = "Does the work do what the story asks, although no check shows it?"
        if subject.criterion:
            return question, f"{rule} --pass {shlex.quote(subject.criterion)}"
        return question, waive
    if subject.source in ABOUT_CRITERIA and subject.criterion:
        subjective = of_tier(Tier.SUBJECTIVE, findings)
        names = [finding.criterion or "" for finding in subjective if finding.source in ABOUT_CRITERIA]
        if len(names) == 1:
            question = f"Does {names[0]} hold for the files as they stand?"
            return question, f"{rule} --pass {shlex.quote(names[0])}"
        return f"Do {listing(names, 10)} hold for the files as they stand?", f"{rule} --pass-all"
    if subject.kind is FindingKind.LOST_WORK:
        way_back = f"If not, {subject.id} says how to get it back."
        return f"Can you do without what {subject.file} held? {way_back}", waive
    if subject.source is Source.SCOPE and subject.file:
        return f"May the work change {subject.file}?", f"{rule} --allow {shlex.quote(subject.file)}"
    if subject.source is Source.DISPUTE:
        return f"Is the generator right in {subject.id}, or does the contract stand?", waive
    return f"Can the work stand in spite of {subject.id}?", waive


def question_in_loop(subject: Finding, findings: Sequence[Finding], story: str) -> tuple[str, list[str]]:
    """Return the same question with both its answers: a loop's generator can also be told what to do."""
    question, answer = question_about(subject, findings, story)
    if subject.source is Source.DISPUTE:
        return question, [instruct_command(story), answer]
    if subject.kind in _WORTH_FIXING:
        return question, [answer, f"enso rule {story} --fix {subject.id}", instruct_command(story)]
    return question, [answer, instruct_command(story)]


def instruct_command(story: str) -> str:
    return f'enso rule {story} "what the generator should do"'
