"""What stands between a result and ACCEPTED, each with a place, for the reports that programs read.

A result that isn't accepted has at least one objection, and so does each check that didn't pass.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.reports.wording import meaning
from harness.results import CheckResult, Citation, Finding, Outcome, Result, Source, Status, Tier
from harness.text import one_line

# The kinds of objection, beside the sources of findings.
ERROR = "error"  # The story could not be evaluated.
UNDECIDED = "undecided"  # No one has decided a check.
VERDICT = "verdict"  # The story isn't accepted, and nothing else says why.


@dataclass(frozen=True)
class Objection:
    """An error, a finding, a check that didn't pass or a bare verdict, in one shape."""

    kind: str
    """A finding's source, or one of the three kinds above."""
    message: str
    key: str
    """What identifies it from one run to the next."""
    path: str
    """From the repository's top."""
    line: int | None = None
    for_a_person: bool = False
    detail: str = ""
    citation: Citation | None = None
    check: str | None = None
    """The id of the check whose outcome it explains."""

    @property
    def level(self) -> str:
        """Return its severity, in the words of both SARIF and GitHub."""
        return "warning" if self.for_a_person else "error"

    @property
    def cited_message(self) -> str:
        """Return the message, followed by the rule that it rests on, if there is one."""
        if self.citation is None:
            return self.message
        text = f"{self.message}\nSee {self.citation}"
        if self.citation.quote:
            text += f': "{self.citation.quote}"'
        return text


def objections(result: Result) -> list[Objection]:
    """Return a result's errors, its findings, and the checks that didn't pass though no finding says so."""
    found = list(_from_errors(result))
    checks = {check.id: check for check in result.checks}
    explained = set()
    for finding in result.findings:
        objection = _from_finding(result, finding, checks.get(finding.criterion or ""))
        found.append(objection)
        explained.add(objection.check)
    for check in result.checks:
        if check.result is not Outcome.PASS and check.id not in explained:
            found.append(_from_check(result, check))
    if not found and not result.accepted:
        found.append(_from_verdict(result))
    return found


def repository_path(result: Result, name: str | None = None) -> str:
    """Return the path from the repository's top of a file that a result names, by default its story."""
    return posixpath.normpath(posixpath.join(result.prefix, name or result.story))


def _from_errors(result: Result) -> Iterator[Objection]:
    """Yield an objection for each error, on the story's line if the error starts with one."""
    errors = result.errors
    if not errors and result.status in (Status.INVALID, Status.ERROR):
        errors = (meaning(result),)
    file_name = re.escape(posixpath.basename(result.story))
    place_in_story = re.compile(rf"(?:[^:]*/)?{file_name}:(\d+): ")
    for error in errors:
        place = place_in_story.match(error)
        line = int(place[1]) if place else None
        yield Objection(kind=ERROR, message=error, key=error, path=repository_path(result), line=line)


def _from_finding(result: Result, finding: Finding, check: CheckResult | None) -> Objection:
    """Return a finding's objection. `check` is the one that the finding names, if it names any."""
    kind: str = finding.source
    explained_check = None
    if check and check.result is not Outcome.PASS and finding.source is Source.CHECK:
        explained_check = check.id
        if check.result is Outcome.NOT_RUN:
            kind = UNDECIDED

    detail = finding.detail
    if check and check.held_out_as:  # Its finding says little, because agents read that.
        detail = f"{check.text}\n{check.output}"

    return Objection(
        kind=kind,
        message=finding.message,
        key=finding.key,
        path=repository_path(result, finding.file),
        line=_line_of(finding, check, result),
        for_a_person=finding.tier is Tier.SUBJECTIVE,
        detail=detail,
        citation=finding.citation,
        check=explained_check,
    )


def _line_of(finding: Finding, check: CheckResult | None, result: Result) -> int | None:
    """Return a finding's line in its file or, if it names no file, the story's line that it is about."""
    if finding.file:
        return finding.line
    for requirement in result.requirements:
        if requirement.id == finding.criterion:
            return requirement.line
    return _line_in_story(check) if check else None


def _line_in_story(check: CheckResult) -> int | None:
    """Return a check's line, or None if it isn't written in the story."""
    if check.held_out_as or not check.line:
        return None
    return check.line


def _from_check(result: Result, check: CheckResult) -> Objection:
    is_undecided = check.result is Outcome.NOT_RUN
    if is_undecided:
        kind, outcome = UNDECIDED, "is undecided"
    else:
        kind, outcome = Source.CHECK, "failed"
    message = f"{check.id} {outcome}: {one_line(check.text, 300)}"
    if check.reason:
        message += f" — {check.reason}"
    return Objection(
        kind=kind,
        message=message,
        key=check.text,
        path=repository_path(result),
        line=_line_in_story(check),
        for_a_person=is_undecided,
        detail=check.output,
        check=check.id,
    )


def _from_verdict(result: Result) -> Objection:
    return Objection(
        kind=VERDICT,
        message=f"{result.status}: {meaning(result)} {result.question or ''}".strip(),
        key=result.status,
        path=repository_path(result),
        for_a_person=result.status is not Status.REJECTED,
    )
