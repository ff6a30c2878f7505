"""Evaluate a session's work, against its frozen story and with the rulings that a person has given since."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from harness.agents.hook_files import hook_files
from harness.agents.own_edits import edited_in_session, ran_in_session
from harness.baseline.change import BEFORE_SESSION, UNPROVEN, Change
from harness.errors import InputError
from harness.evaluation.evaluate import evaluate
from harness.evaluation.no_story import flags_without_a_story
from harness.evaluation.verifier import Options, Verifier
from harness.files import nearest_existing, relative_name
from harness.hook.session import Session
from harness.last_verified import remember_verified
from harness.own_files import is_own_ruling
from harness.plan_files import read_story_file
from harness.policy import Policy
from harness.results import Finding, FindingKind, Result, Source, Tier
from harness.story.contract import contract_digest
from harness.story.formats import format_of, read_rulings, read_story
from harness.story.model import Story
from harness.story.permissions import is_writable
from harness.story_file import StoryFile, present_path


def judge(session: Session) -> tuple[Result, str]:
    """Return the verdict, and the id of the tree that it is on."""
    file = session.file
    present = None
    with suppress(InputError):
        present = read_story_file(present_path(file.path, file.home))
    if present:
        file = _with_new_rulings(file, present, session)
    policy = Policy(instructs_an_agent=True, has_story=not file.is_stand_in)
    flags = flags_without_a_story(file.root, session.read_terms) if file.is_stand_in else {}
    with ExitStack() as stack:
        options = Options(session.record.base, flags, policy=policy, read_terms=session.read_terms)
        verifier = Verifier([file], options, stack)
        project, baseline, background = verifier.prepare(file)
        baseline = replace(baseline, change=_as_sessions_work(baseline.change, session))
        background = replace(background, standing=_amendment(file, present), memos=session.journal.memos)
        evaluation = evaluate(file, project, baseline, policy, background)
        verifier.record(file, evaluation)
        tree = evaluation.change.now.tree
    if evaluation.result.findings:
        remember_verified(file, evaluation.result)
    return evaluation.result, tree


def _with_new_rulings(file: StoryFile, present: Story, session: Session) -> StoryFile:
    """Add the rulings that `enso rule` has written since, unless the agent has run that command."""
    frozen = {ruling.digest for ruling in read_rulings(file.story)}
    document = file.story.document
    for ruling in read_rulings(present):
        if ruling.digest not in frozen and is_own_ruling(file.path, ruling.as_markdown()):
            document = format_of(file.story).with_ruling(document, ruling)
    if document is file.story.document or ran_in_session(session.transcript, r"\b(?:enso|harness) +rule\b"):
        return file
    return replace(file, story=read_story(document))


def _as_sessions_work(change: Change, session: Session) -> Change:
    """Leave out the agent's own hook settings, and cast doubt on what the session may not have written."""
    file, began = session.file, session.record.began
    agents_settings = set()
    for hook_file in hook_files().values():
        agents_settings.update([hook_file.path, *hook_file.personal_files])
    edits = [edit for edit in change.ledger.edits if edit.path not in agents_settings]

    unproven = {edit.path for edit in edits if not is_writable(file.scope, edit.path)}
    for path in edited_in_session(session.transcript) if unproven else ():
        unproven.discard(relative_name((file.root / path.replace("\0", "")).resolve(), file.root))
    for index, edit in enumerate(edits):
        if began and nearest_existing(file.root / edit.path).lstat().st_ctime < began:
            edits[index] = replace(edit, doubt=BEFORE_SESSION)
        elif edit.path in unproven:
            edits[index] = replace(edit, doubt=UNPROVEN)
    moved_story = relative_name(present_path(file.path, file.home), file.root)
    return change.with_edits(edits).with_stories([moved_story])


def _amendment(file: StoryFile, present: Story | None) -> tuple[Finding, ...]:
    """Report an edit to the contract. A person shares the session and may have made it, so it stays."""
    if file.is_stand_in or (present and contract_digest(present) == contract_digest(file.story)):
        return ()
    message = "the story's contract was edited or removed, and the work was held to the frozen one"
    return (
        Finding(Tier.SUBJECTIVE, Source.CONTRACT, message, "amended:story", kind=FindingKind.CONTRACT_DRIFT),
    )
