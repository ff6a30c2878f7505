"""The grill's state commands, for a person or a program that plays the roles. A refusal changes nothing."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError, Problem
from harness.files import read_if_present, require_writable, write_atomically
from harness.grill.folder import RunFolder
from harness.grill.inputs import (
    DEFAULT_RUBRIC,
    Plan,
    encode_like,
    read_packet,
    read_plan,
    read_rubric,
    sha256,
)
from harness.grill.records import (
    FINAL,
    GrillRun,
    Mode,
    RunStatus,
    StopReason,
    Thresholds,
)
from harness.grill.rules import packet_refusals, status_refusal
from harness.progress import Notice, Progress
from harness.store import now

_DEFAULT_RUBRIC_KINDS = ("product", "strategy", "experiment")


@dataclass(frozen=True)
class Choices:
    """The flags that are fixed when a run begins, as far as the user gave them."""

    mode: str | None
    rubric: str | None
    kind: str | None
    thresholds: Mapping[str, int]

    @property
    def rubric_fits_kind(self) -> bool:
        """Whether the default rubric is made for this kind of plan, or the user chose another."""
        if self.kind is None or self.kind.lower() in _DEFAULT_RUBRIC_KINDS:
            return True
        return self.rubric not in (None, DEFAULT_RUBRIC)

    @property
    def allowed_mode(self) -> Mode:
        """The chosen mode, except that a plan which its rubric doesn't fit is always supervised."""
        if self.mode and self.rubric_fits_kind:
            return Mode(self.mode)
        return Mode.SUPERVISED


def new_run(folder: RunFolder, plan: Plan, choices: Choices, progress: Progress) -> GrillRun:
    """Return a run on a plan, not yet written, and say why if it is supervised without being asked to be."""
    rubric = read_rubric(choices.rubric or DEFAULT_RUBRIC)
    if not choices.rubric_fits_kind:
        progress(
            Notice(
                "The rubric is made for product, strategy and experiment plans, "
                f"not for the kind `{choices.kind}`, so this run is supervised. "
                "Replace it with --rubric FILE, or for a story with --rubric story."
            )
        )
    elif choices.mode is None:
        progress(Notice("No --mode was given, so this run is supervised: it pauses when it needs a person."))
    return GrillRun(
        run_id=str(uuid.uuid4()),
        mode=choices.allowed_mode,
        thresholds=Thresholds(**choices.thresholds),
        rubric=rubric,
        created_at=now(),
        run_dir=str(folder.path.resolve()),
        plan_path=str(plan.path) if plan.path else None,
        plan_hash=sha256(plan.saved),
    )


def init(folder: RunFolder, plan_file: Path, choices: Choices, progress: Progress) -> GrillRun:
    """Begin a run, with the plan as its first draft."""
    plan = read_plan(plan_file)
    run = new_run(folder, plan, choices, progress)
    with folder.lock(create=True):
        return folder.begin(run, plan.text)


def record(folder: RunFolder, packet_file: Path, candidate_file: Path | None, resume: bool) -> GrillRun:
    """Record a packet as the next iteration, unless the rules refuse it."""
    packet = read_packet(packet_file)
    candidate_text = None
    candidate_hashes: tuple[str, ...] = ()
    if candidate_file:
        candidate = read_plan(candidate_file)
        candidate_text, candidate_hashes = candidate.text, candidate.hashes

    with folder.lock():
        run = folder.load_intact()
        refusal = status_refusal(run, resume)
        if refusal:
            raise folder.refusal(refusal)
        refusals = packet_refusals(run, packet, candidate_hashes)
        if refusals:
            raise InputError(*(Problem(refusal, str(packet_file)) for refusal in refusals))
        return folder.record(run, packet, candidate_text)


def validate(folder: RunFolder) -> GrillRun:
    """Return the run, or raise if any of its files was edited."""
    with folder.lock():
        run = folder.load_intact()
        folder.require_unedited_final(run)
        return run


def abort(folder: RunFolder, reason: StopReason, detail: str | None) -> GrillRun:
    """Stop a run for good."""
    with folder.lock():
        run = folder.load_intact()
        if run.finished:
            raise folder.refusal(f"the run has finished ({run.status}); nothing is left to abort")
        return folder.set_status(run, RunStatus.STOPPED, reason, detail)


def finalize(folder: RunFolder, apply: bool) -> GrillRun:
    """Write a finished run's last draft to `final.md` and, with `apply`, over the plan."""
    with folder.lock():
        run = folder.load_intact()
        if not run.finished:
            advice = "go on with it, or end it with `enso grill abort`"
            raise folder.refusal(f"the run is {run.status}, not finished; {advice}")
        # Whatever can be refused is refused before either file is written.
        replacement = _plan_replacement(folder, run) if apply else None
        folder.write_final(run)
        if replacement:
            write_atomically(*replacement)
        return run


def _plan_replacement(folder: RunFolder, run: GrillRun) -> tuple[Path, bytes] | None:
    """Return the plan's path and its new content, or None if it already holds the final text."""
    path = folder.find_plan(run)
    final = folder.read_draft(run.current_draft)
    advice = f"finalize without --apply, and take what you want from {folder.path / FINAL}"
    if path is None:
        raise InputError(f"the plan came on stdin, so there is no file to replace; {advice}")
    saved = read_if_present(path)
    if saved and sha256(saved) == run.plan_hash:
        if not run.revisions:
            return None
        require_writable(path, str(path))
        return path, encode_like(saved, final)
    if saved and saved == encode_like(saved, final):
        return None
    raise InputError(Problem(f"it has changed or gone since the run began; {advice}", str(path)))
