"""Count what a story's unfinished loop saw, in an evaluation that is outside that loop."""

from collections.abc import Iterator
from dataclasses import replace

from harness.baseline.change import UNPROVEN, Change
from harness.baseline.standing import still_standing
from harness.inspectors.context import Background
from harness.results import Finding, FindingKind
from harness.story.permissions import scope_key
from harness.story.records import LoopRecord, read_record
from harness.story_file import StoryFile


def with_unfinished_loop(background: Background, file: StoryFile, change: Change) -> Background:
    """Add the findings that a loop left unanswered, under the ids that it gave them."""
    record = read_record(file.story.document)
    if record is None or record.status == "ACCEPTED":
        return background
    standing = _findings(record, file, change, has_held_out=background.held_out is not None)
    unproven = [scope_key(stray.path) for stray in record.strays or () if stray.doubt == UNPROVEN]
    return replace(
        background,
        standing=tuple(standing),
        objections=record.objections,
        finding_ids=record.finding_ids,
        unproven_strays=frozenset(unproven),
    )


def _findings(record: LoopRecord, file: StoryFile, change: Change, has_held_out: bool) -> Iterator[Finding]:
    for finding in still_standing(record.findings, change, file.scope):
        is_run_again = has_held_out and finding.kind is FindingKind.FAILED_HELD_OUT
        if not (is_run_again or _was_mended(finding, record, change)):
            yield finding


def _was_mended(finding: Finding, record: LoopRecord, change: Change) -> bool:
    """Return whether the file of a finding with no stamp, as 0.1.0 recorded them, has changed since."""
    for stray in record.strays or ():
        if not finding.stamp and stray.path == finding.file:
            return change.entries.get(stray.path) != stray.after
    return False
