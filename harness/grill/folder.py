"""The run folder. Its drafts and log only grow, and a change to it happens whole or not at all.

A change first notes how to undo itself, and writes `state.json` last. If it is cut short before that,
whoever locks the folder next undoes it.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness import store
from harness.errors import CouldNotRun, InputError, Problem
from harness.files import read_if_present, require_writable, write_atomically
from harness.grill.inputs import draft_text, sha256
from harness.grill.records import (
    FINAL,
    LOG,
    STATE,
    GrillRun,
    Issue,
    Packet,
    RecordedPacket,
    RunStatus,
    StopReason,
    draft_name,
)
from harness.grill.rules import add_iteration
from harness.grill.stored import NewerFormat, decode_state, encode_state
from harness.locks import locked
from harness.own_files import remember_own
from harness.story.escaping import code, inline

UNDO = ".undo.json"

# Long enough for another state command to end, and far too short for a `run`.
_LOCK_WAIT_SECONDS = 3
_MAX_LOG_TEXT = 5000
_RESTORE_IT = "restore it, or begin again in a new --run-dir"


@dataclass(frozen=True)
class _StoredUndo:
    """How the folder stood before a change. This type is kept only for storage: its fields are the format."""

    state_sha256: str
    log_size: int
    new_draft: int | None
    """The iteration whose draft the change adds, if any."""


@dataclass(frozen=True)
class RunFolder:
    """A run folder. Call the methods that change it only while it is locked."""

    path: Path

    @property
    def has_run(self) -> bool:
        return os.path.lexists(self.path / STATE)

    @property
    def state_folder(self) -> Path:
        """Where the journal and the roles' logs are, outside the project."""
        return store.state_folder(self.path.resolve())

    @contextmanager
    def lock(self, create: bool = False) -> Iterator[None]:
        """Hold the folder against other calls, having undone any change that was cut short."""
        if not create:
            self._require_run()
        elif not self.has_run:
            require_writable(self.path / STATE, str(self.path))
            self.path.mkdir(parents=True, exist_ok=True)
        store.make_private(self.state_folder)
        with self._wait_for_lock():
            self._undo_unfinished_change()
            yield

    def load(self) -> GrillRun:
        """Return the run that `state.json` holds, without checking the other files."""
        self._require_run()
        try:
            return decode_state(self._read(STATE), self._hash)
        except NewerFormat as error:
            raise InputError(self._problem(STATE, f"can't be used: {error}; upgrade enso-harness")) from None
        except ValueError as error:
            raise InputError(self._problem(STATE, f"can't be used: {error}; {_RESTORE_IT}")) from None

    def load_intact(self) -> GrillRun:
        """Return the run, or raise if its drafts and its log are not as they were recorded."""
        run = self.load()
        problems = []
        for name in (*run.drafts, LOG):
            if self._hash(name) != run.file_hashes[name]:
                what = "was edited after it was recorded" if (self.path / name).exists() else "is missing"
                problems.append(self._problem(name, f"it {what}; {_RESTORE_IT}"))
        for name in self._drafts_on_disk():
            if name not in run.drafts:
                problems.append(
                    self._problem(name, "no iteration recorded this draft; move it out of the folder")
                )
        if problems:
            raise InputError(*problems)
        return run

    def refusal(self, complaint: str) -> InputError:
        """Return an error about the run as a whole."""
        return InputError(Problem(complaint, str(self.path)))

    def read_draft(self, name: str) -> str:
        return draft_text(self._read(name), str(self.path / name))

    def find_plan(self, run: GrillRun) -> Path | None:
        """Return where the run's plan is now, or None if it came on stdin.

        A run folder that was moved or copied along with its plan belongs to the plan beside it.
        """
        if run.plan_path is None:
            return None
        beside = (self.path.resolve() / os.path.relpath(run.plan_path, run.run_dir)).resolve()
        if beside.exists():
            return beside
        return Path(run.plan_path)

    def begin(self, run: GrillRun, baseline: str) -> GrillRun:
        """Write a new run with its first draft, unless that would replace a file."""
        for name in (STATE, LOG, FINAL, *self._drafts_on_disk()):
            if os.path.lexists(self.path / name):
                complaint = "it exists, and a run is never replaced; go on with it, or name another --run-dir"
                raise InputError(self._problem(name, complaint))
        return self._save(run, _log_opening(run), baseline)

    def record(
        self,
        run: GrillRun,
        packet: Packet,
        candidate: str | None,
        issue: Issue | None = None,
        notes: tuple[str, ...] = (),
    ) -> GrillRun:
        """Add a packet as the next iteration, with the candidate that it keeps, and apply the stop rules."""
        iteration = run.iteration + 1
        recorded = RecordedPacket(
            **vars(packet),
            iteration=iteration,
            recorded_at=store.now(),
            new_draft=None if candidate is None else draft_name(iteration),
            issue=issue,
            answer=run.answer,
            notes=notes,
        )
        run = add_iteration(run, recorded)
        return self._save(run, _log_iteration(recorded) + _log_halt(run), candidate)

    def set_status(
        self, run: GrillRun, status: RunStatus, reason: StopReason | None = None, detail: str | None = None
    ) -> GrillRun:
        """Pause, stop or resume the run, and log a pause or a stop."""
        run = replace(run, status=status, stop_reason=reason, stop_detail=detail)
        return self._save(run, _log_halt(run))

    def add_note(self, run: GrillRun, text: str) -> GrillRun:
        return self._save(run, f"\n## Note\n\n{_escape(text)}\n")

    def require_unedited_final(self, run: GrillRun) -> None:
        """Raise if there is a `final.md` that is not the last draft."""
        if os.path.lexists(self.path / FINAL) and self._hash(FINAL) != run.draft_hash:
            complaint = (
                f"differs from {run.current_draft}, the last draft; move it away, and it is written anew"
            )
            raise InputError(self._problem(FINAL, complaint))

    def write_final(self, run: GrillRun) -> None:
        """Copy the last draft to `final.md`, unless that would replace a person's edit."""
        self.require_unedited_final(run)
        self._write(FINAL, self._read(run.current_draft))

    def _save(self, run: GrillRun, log_addition: str, new_draft: str | None = None) -> GrillRun:
        """Write the draft, the log and the state, all or none, and return the run with their new hashes."""
        old_log = self._read(LOG)
        files = {}
        if new_draft is not None:
            files[draft_name(run.iteration)] = new_draft.encode()
        files[LOG] = old_log + log_addition.encode()
        hashes = {name: sha256(data) for name, data in files.items()}
        run = replace(run, file_hashes=run.file_hashes | hashes)
        files[STATE] = encode_state(run)

        undo = _StoredUndo(self._hash(STATE), len(old_log), None if new_draft is None else run.iteration)
        try:
            store.save(self.path / UNDO, undo)
            for name, data in files.items():
                self._write(name, data)
        finally:
            self._undo_unfinished_change()
        return run

    def _write(self, name: str, data: bytes) -> None:
        """Write a file and remember it as ours, or `verify` would take it for a stray write to be undone."""
        write_atomically(self.path / name, data)
        remember_own(self.path / name, data)

    def _undo_unfinished_change(self) -> None:
        """Take back a change that didn't reach `state.json`, and remove the undo note in any case."""
        for half_written in (*self.path.glob(".*.enso-tmp"), *self.path.glob("drafts/.*.enso-tmp")):
            half_written.unlink()
        undo = store.load(self.path / UNDO, _StoredUndo)
        if undo is None:
            return
        if undo.state_sha256 == self._hash(STATE):
            if undo.new_draft is not None:
                (self.path / draft_name(undo.new_draft)).unlink(missing_ok=True)
            log = self.path / LOG
            if undo.log_size == 0:
                log.unlink(missing_ok=True)
            elif len(self._read(LOG)) > undo.log_size and not log.is_symlink():
                os.truncate(log, undo.log_size)  # This works on a full disk too.
        (self.path / UNDO).unlink()

    def _wait_for_lock(self) -> ExitStack:
        """Take the lock, waiting a little for another holder. Leaving the returned context releases it."""
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        stack = ExitStack()
        while True:
            try:
                stack.enter_context(locked(self.path, self.state_folder, f"the run folder {self.path}"))
                return stack
            except CouldNotRun:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(0.02)

    def _require_run(self) -> None:
        if not self.has_run:
            complaint = "there is no run here; begin one with `enso grill run` or `init`, or check --run-dir"
            raise self.refusal(complaint)

    def _drafts_on_disk(self) -> list[str]:
        return sorted(f"drafts/{path.name}" for path in self.path.glob("drafts/[0-9][0-9][0-9]*.md"))

    def _read(self, name: str) -> bytes:
        """Return a file's content. A missing file reads as empty."""
        return read_if_present(self.path / name) or b""

    def _hash(self, name: str) -> str:
        return sha256(self._read(name))

    def _problem(self, name: str, complaint: str) -> Problem:
        return Problem(complaint, str(self.path / name))


# The sections of `decisions.md`


def _log_opening(run: GrillRun) -> str:
    plan = code(run.plan_path, _MAX_LOG_TEXT) if run.plan_path else "stdin"
    facts = {"Run": code(run.run_id), "Plan": plan, "Mode": run.mode, "Began": run.created_at}
    return "# Decisions\n\n" + _bullets(facts)


def _log_iteration(packet: RecordedPacket) -> str:
    dimensions = ", ".join(f"{name} {points}" for name, points in packet.dimension_scores.items())
    evidence = [f"{code(citation.source)}: {_escape(citation.fact)}" for citation in packet.evidence]
    facts = {
        "Question": _escape(packet.question),
        "Recommendation": _escape(packet.recommendation),
        "A person's answer": _escape(packet.answer),
        "Decision": f"{packet.decision}, with confidence {packet.confidence:.2f}",
        "Rationale": _escape(packet.rationale),
        "Impact": _escape(packet.impact),
        "Score": f"{packet.score} ({_escape(dimensions)})",
        "New draft": code(packet.new_draft) if packet.new_draft else None,
        "Vetoes": _nested_bullets(map(_escape, packet.vetoes)),
        "Open high-impact items": _nested_bullets(map(_escape, packet.high_impact_open)),
        "Evidence": _nested_bullets(evidence),
        "Notes": _nested_bullets(map(_escape, packet.notes)),
    }
    return f"\n## Iteration {packet.iteration}: {packet.route}\n\n{_bullets(facts)}"


def _log_halt(run: GrillRun) -> str:
    """Return the section on a pause or an ending, or nothing while the run goes on."""
    if run.status is RunStatus.ACTIVE:
        return ""
    heading = "Finished" if run.finished else "Paused"
    facts = {"Status": run.status, "Reason": run.stop_reason, "Detail": _escape(run.stop_detail)}
    return f"\n## {heading}\n\n{_bullets(facts)}"


def _escape(text: str | None) -> str:
    """Return what a role or a person wrote as one line that Markdown shows as plain text."""
    if text is None:
        return ""
    return inline(text, _MAX_LOG_TEXT)


def _bullets(facts: Mapping[str, str | None]) -> str:
    """Return a list of the facts that have a value, with no space at the end of a line."""
    text = ""
    for name, value in facts.items():
        if value:
            text += f"- **{name}:** {value}\n"
    return text.replace(" \n", "\n")


def _nested_bullets(items: Iterable[str]) -> str:
    return "".join(f"\n  - {item}" for item in items)
