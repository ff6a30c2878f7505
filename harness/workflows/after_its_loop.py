"""Verify a story together with what its loop saw and the base may hide."""

from collections.abc import Iterator
from dataclasses import replace

from harness.evaluation.assignment import Assignment
from harness.evaluation.bystanders import without_dirt
from harness.evaluation.evaluation import Evaluation
from harness.evaluation.ground import work_since
from harness.evaluation.project import Site
from harness.evaluation.verifier import Verifier
from harness.loops.story.recovery import unaccounted
from harness.loops.story.state import LoopState, journal_of
from harness.loops.story.verdicts import is_sticky
from harness.results import Finding, Source
from harness.review.outcome import REVIEWED
from harness.stories.records import LoopRecord, read_record
from harness.workspace.ledger import INTERRUPTED, Ledger
from harness.workspace.work import Work


class AfterItsLoop(Verifier):
    def begin(self, site: Site) -> Evaluation:
        """An accepted loop has held the work to scope, so what else differs from the base is other people's.

        What any other loop left standing still stands, unless an evaluation can see that it is mended.
        """
        evaluation = super().begin(site)
        given, record = evaluation.given, read_record(site.story.document)
        if record is None:
            return evaluation
        if record.status == "ACCEPTED":
            return Evaluation(replace(given, unclaimed_is_note=True))
        _, state = journal_of(site, record)
        standing = list(_standing(record, state, given))
        if record.status != "RUNNING" or not record.id:
            return Evaluation(replace(given, carried=tuple(standing)))
        began = record.base and site.repository and site.repository.commit(record.base)
        is_lost = bool(record.base and not began)
        if is_lost or state is None:
            standing += unaccounted(site.story, record, is_lost)
        return Evaluation(
            replace(given, carried=tuple(standing), work=_with_commits_since(began or None, given))
        )


def _standing(record: LoopRecord, state: LoopState | None, given: Assignment) -> Iterator[Finding]:
    """A loop saw what the base hides: tests that were uncommitted, and commits on the default branch."""
    left = {each.path: each.after for each in (state.ledger.touches if state else record.strays or ())}
    entries = given.work.entries
    for each in record.findings:
        is_same = each.file not in left or entries.get(each.file or "") == left[each.file]
        if is_sticky(each):
            yield from [] if given.reviewer and each.key.startswith(REVIEWED) else [each]
        elif each.source is Source.SCOPE and each.file in left and is_same:
            yield each
        elif each.source in (Source.INTEGRITY, Source.CONVENTION) and is_same:
            yield replace(each, message=f"{each.message} (from the loop; `enso run` looks again)")


def _with_commits_since(began: str | None, given: Assignment) -> Work:
    """On the default branch the base is HEAD, which hides what a loop committed before it was cut short."""
    work, site = given.work, given.site
    if not (began and site.repository and work.start):
        return work
    if site.repository.git.ask("merge-base", "--is-ancestor", work.start.tree, began) is not None:
        return work
    whole = without_dirt(work_since(began, site, work.workspace, frozenset(work.stories)), site)
    known = {each.path for each in work.ledger.touches}
    touches = (
        each if each.path in known else replace(each, doubt=INTERRUPTED) for each in whole.ledger.touches
    )
    return replace(
        whole, ledger=Ledger(tuple(touches), whole.ledger.outputs).with_outputs(work.ledger.outputs)
    )
