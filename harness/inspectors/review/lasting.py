"""Decide which of a reviewer's earlier findings still stand. Not being raised again doesn't end one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from harness.files import text_of
from harness.inspectors.context import Context
from harness.results import ABOUT_CRITERIA, Decider, Outcome, Source, Tier
from harness.story.objections import NamedLine, Objection
from harness.text import digest, single_spaced

_MOST_LINES = 20


def lines_quoted(quotes: Iterable[tuple[str, str]], context: Context) -> tuple[NamedLine, ...]:
    """Return the lines that some quotes are from. A file with no quote is named whole."""
    named = []
    for path, quote in quotes:
        lines = _lines_of(path, context)
        pieces = [single_spaced(piece) for piece in quote.split("\n") if piece.strip()]
        found = [line for line in lines if line in pieces]
        found = found or [line for line in lines if any(piece in line for piece in pieces)]
        for line in found:
            named.append(NamedLine(path, digest(line), lines.count(line)))
        if not found:
            named.append(whole_file(path, context))
    return tuple(dict.fromkeys(named))[:_MOST_LINES]


def whole_file(path: str, context: Context) -> NamedLine:
    return NamedLine(path, digest("\n".join(_lines_of(path, context))), times=0)


def earlier_objections(context: Context) -> Iterator[Objection]:
    """Yield the earlier objections that stand though they weren't raised again, challenges aside."""
    raised = {objection.finding.key for objection in context.review.objections}
    for objection in context.background.objections:
        if objection.challenge or objection.finding.key in raised or _is_settled(objection, context):
            continue
        if objection.is_doubt or not any(_has_changed(line, context) for line in objection.lines):
            yield objection
        elif _needs_confirming(objection, context):
            message = f"{objection.finding.message} (no reviewer can confirm that it is mended)"
            finding = replace(objection.finding, tier=Tier.SUBJECTIVE, message=message)
            yield Objection(finding, objection.work, is_doubt=True)


def _is_settled(objection: Objection, context: Context) -> bool:
    """Return whether a person has passed what it is about, or the reviewer has shown new work to mend it."""
    finding, review = objection.finding, context.review
    has_changed = objection.work != context.change.digest_of_write(context.scope)
    if finding.source in ABOUT_CRITERIA:
        name = finding.criterion or ""
        if name not in context.criteria or not context.is_open(name):
            return True
        if name in context.recorded_passes and context.recorded_passes[name].by is Decider.HUMAN:
            return True
        if name in review.judgements and review.judgements[name].outcome is Outcome.PASS:
            return has_changed or objection.is_doubt
    if objection.is_doubt and review.was_held and has_changed:
        return True
    return has_changed and finding.id in review.resolved


def _needs_confirming(objection: Objection, context: Context) -> bool:
    """Return whether a loop has lost the reviewer that found a broken rule: leaving it out mends nothing."""
    finding = objection.finding
    is_broken_rule = finding.tier is Tier.OBJECTIVE and finding.source is Source.CONVENTION
    return is_broken_rule and context.baseline.check_history is not None and not context.review.was_held


def _has_changed(named: NamedLine, context: Context) -> bool:
    if named.times == 0:
        return whole_file(named.file, context) != named
    return sum(digest(line) == named.digest for line in _lines_of(named.file, context)) < named.times


def _lines_of(path: str, context: Context) -> list[str]:
    """Return a file's lines with single spaces, so that reformatting changes none."""
    return [single_spaced(line) for line in (text_of(context.project.root / path) or "").split("\n")]
