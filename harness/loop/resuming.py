"""The terms and the state that a call starts from.

The state is new, the journal's, or rebuilt from the story.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from harness.baseline.base_commit import usual_base
from harness.baseline.change import EDITED, INTERRUPTED, Ledger
from harness.loop import turns
from harness.loop.call import LoopCall, RunOptions
from harness.loop.recovery import unaccounted_for
from harness.loop.routing import Phase
from harness.loop.state import LoopState, waiting_for_person
from harness.progress import Notice
from harness.results import Finding, FindingKind, Reason, Source, Tier
from harness.store import Journal, now
from harness.story.contract import contract_digest
from harness.story.formats import read_rulings
from harness.story.permissions import is_in_write
from harness.story.records import FileEdit, LoopRecord
from harness.story_file import StoryFile
from harness.terms import Terms, load_terms, present_digests, thaw


@dataclass(frozen=True)
class LoopTerms:
    terms: Terms
    lost: tuple[Finding, ...] = ()
    """For the frozen files of which no copy is left."""
    is_amended: bool = False


def terms_for(
    file: StoryFile,
    options: RunOptions,
    record: LoopRecord | None,
    journal: Journal | None,
    state: LoopState | None,
) -> LoopTerms:
    """Return the terms that a loop goes on under: the frozen ones, unless a person has changed them.

    Only a journal can tell a person's edit from the generator's. Without one, the frozen copies hold.
    """
    if record is None or not record.id:
        return LoopTerms(load_terms(file.read, options.flags, file.gaps_for_run()))
    files, lost = thaw(record.frozen, journal, [file.read, file.reader_at(record.base)])
    frozen = LoopTerms(load_terms(files.get, options.flags, file.gaps_for_run()), _lost_findings(lost))
    if state is None or state.checkpoint:
        return frozen

    present = present_digests(state.terms_on_disk, file.read)
    if present == state.terms_on_disk:
        return frozen
    unedited = {name for name in present if present[name] == state.terms_on_disk[name]}

    def read_with_edits(name: str) -> bytes | None:
        return files.get(name) if name in unedited else file.read(name)

    amended = load_terms(read_with_edits, options.flags)
    if amended == frozen.terms:
        return frozen
    return LoopTerms(amended, _lost_findings(filter(unedited.__contains__, lost)), is_amended=True)


def _lost_findings(names: Iterable[str]) -> tuple[Finding, ...]:
    findings = []
    for name in names:
        message = f"{name} can't be rebuilt as it was frozen: no copy here matches its digest"
        kind = FindingKind.LOST_FROZEN_FILE
        findings.append(Finding(Tier.SUBJECTIVE, Source.CONTRACT, message, f"frozen:{name}", name, kind=kind))
    return tuple(findings)


def new_loop(call: LoopCall) -> LoopState:
    """Return the state of a loop that begins with the tree as it is now."""
    file = call.file
    record = _new_record(call, file.repository.commit("HEAD") if file.repository else None)
    tree = call.workspace.snapshot()
    call.workspace.keep_staged(tree)
    return LoopState(Phase.BASELINE, record, str(file.top), str(file.root), tree, tree)


def _new_record(call: LoopCall, base: str | None) -> LoopRecord:
    story = call.file.story
    return LoopRecord(
        call.journal.folder.name,
        now(),
        call.project.settings.max_iterations,
        story=call.file.label,
        base=base,
        contract=contract_digest(story),
        frozen=call.project.terms.freeze(call.journal),
        rulings=tuple(ruling.digest for ruling in read_rulings(story)),
    )


def resume(call: LoopCall, record: LoopRecord, state: LoopState | None, terms_are_amended: bool) -> LoopState:
    """Return where a loop goes on from, given what a person has done since it stopped."""
    if state is None:
        state, has_changed = from_story(call, _as_our_own(call, record)), True
    else:
        seen = state.seen
        state = turns.after_pause(call, state)
        has_changed = bool(turns.changes_between(call, seen, state.seen).files)

    story = call.file.story
    new_rulings = [ruling for ruling in read_rulings(story) if ruling.digest not in state.record.rulings]
    is_amended = terms_are_amended or state.record.contract != contract_digest(story)
    record = _brought_up_to_date(call, state.record, terms_are_amended, is_amended)
    updated = replace(state, record=record)

    if state.phase not in (Phase.STOPPED, Phase.RECHECK) or record.reason is Reason.BUDGET:
        return _in_mid_iteration(call, updated)
    if record.is_paused and (new_rulings or is_amended or _has_new_generator(call, record)):
        updated = replace(updated.with_record(floor=record.iteration), previous=())
    elif record.reason is Reason.MAX_ITERATIONS and record.limit > record.iteration:
        updated = updated.with_pending(*waiting_for_person(record.findings))
    elif record.is_paused and not has_changed and state.result and not _awaits_review(call, record):
        if record.max_iterations != state.record.max_iterations:
            text = "The new limit doesn't end this pause; give it again after a ruling."
            call.project.progress(Notice(text))
        return state
    else:
        return replace(updated, phase=Phase.RECHECK)

    # A person has let the loop go on. If what they did may have settled it, that is looked at first.
    settles = any(ruling.passes or ruling.waivers or ruling.allowed or ruling.fixes for ruling in new_rulings)
    phase = Phase.RECHECK if has_changed or is_amended or settles else Phase.PREPARE
    return replace(updated, phase=phase, may_go_on=True)


def _has_new_generator(call: LoopCall, record: LoopRecord) -> bool:
    """Return whether a stuck loop has been given another generator, which may get further."""
    if record.reason is not Reason.STUCK_LOOP or not (record.generator and call.generator_digest):
        return False
    return record.generator != call.generator_digest


def _awaits_review(call: LoopCall, record: LoopRecord) -> bool:
    return call.has_reviewer and not record.reviewed_digest


def _brought_up_to_date(
    call: LoopCall, record: LoopRecord, terms_are_amended: bool, is_amended: bool
) -> LoopRecord:
    """Return the record with the contract, the rulings, the terms and the limit as they are now."""
    story, project = call.file.story, call.project
    record = replace(
        record,
        max_iterations=call.options.flags.get("max_iterations") or record.max_iterations,
        contract=contract_digest(story),
        rulings=tuple(ruling.digest for ruling in read_rulings(story)),
    )
    if terms_are_amended:
        frozen = project.terms.freeze(call.journal)
        record = replace(record, max_iterations=project.settings.max_iterations, frozen=frozen)
    if is_amended:
        record = replace(record, reviewed_digest="")
    return record


def _in_mid_iteration(call: LoopCall, state: LoopState) -> LoopState:
    """Evaluate a turn that is over, unless the generator has yet to supply a program that the checks need."""
    turn = state.turn
    if turn.is_over and all(map(call.project.check_shell.has_program, turn.missing)):
        return replace(state, phase=Phase.EVALUATE)
    return replace(state, phase=Phase.PREPARE, turn=replace(turn, is_over=False, missing=()))


def _as_our_own(call: LoopCall, record: LoopRecord) -> LoopRecord:
    """Fill in a Loop State that another tool kept. It says where the loop stands, but not what was frozen."""
    if record.id:
        return record
    repository = call.file.repository
    fresh = _new_record(call, usual_base(repository) if repository else None)
    return replace(
        fresh,
        status=record.status,
        reason=record.reason,
        iteration=record.iteration,
        max_iterations=record.max_iterations,
        rulings=() if record.is_paused else fresh.rulings,
        strays=None,
    )


def from_story(call: LoopCall, record: LoopRecord, doubt: str = INTERRUPTED) -> LoopState:
    """Rebuild a loop's state without its journal.

    The work is what differs from the base in Write, and the strays that the story lists. Where that list
    can't be relied on, every other difference counts as well, with `doubt`.
    """
    file, workspace = call.file, call.workspace
    base, is_base_lost = _rebuilt_base(file, record)
    start, seen = workspace.snapshot_of(base), workspace.snapshot()
    changed = turns.changes_between(call, start, seen).only(lambda changed: not changed.ignored)

    ledger = Ledger().after_work(changed.only(lambda changed: is_in_write(file.scope, changed.path)))
    if record.strays is None or record.status == "RUNNING":
        outside_write = changed.only(lambda changed: not is_in_write(file.scope, changed.path))
        ledger = ledger.after_work(outside_write, doubt)
    if record.strays:
        ledger = _with_listed_strays(ledger, record.strays, workspace.entries(seen))

    phase = Phase.PREPARE if record.status == "RUNNING" else Phase.STOPPED
    state = LoopState(
        phase, record, str(file.top), str(file.root), start, seen, True, ledger, previous=record.findings
    )
    if record.base and is_base_lost:
        state = state.with_note(f"the base commit {record.base[:10]} isn't here")
    if record.status == "RUNNING" or record.reason is Reason.BUDGET:  # No one has been asked about these yet.
        state = state.with_pending(*waiting_for_person(record.findings))
        state = state.with_pending(*unaccounted_for(file.story, record, is_base_lost))
    return state


def _rebuilt_base(file: StoryFile, record: LoopRecord) -> tuple[str | None, bool]:
    """Return the commit to measure the work from, and whether the one that the loop began at is gone."""
    repository = file.repository
    if record.base is None or repository is None:
        return None, record.base is not None
    began = repository.commit(record.base)
    if began is None:
        return usual_base(repository), True
    # What a branch has merged from the default branch since is other people's.
    default, branch = repository.default_branch(), repository.branch()
    if default and branch and not default.endswith(f"/{branch}"):
        fork = repository.fork_point(default)
        if fork and repository.is_ancestor(began, fork):
            return fork, False
    return began, False


def _with_listed_strays(ledger: Ledger, strays: Iterable[FileEdit], entries: Mapping[str, str]) -> Ledger:
    edits = {edit.path: edit for edit in ledger.edits}
    for stray in strays:
        entry = entries.get(stray.path)
        if entry != stray.after:
            stray = replace(stray, after=entry, doubt=stray.doubt or EDITED)
        edits[stray.path] = stray
    return Ledger(tuple(edit for edit in edits.values() if edit.before != edit.after))
