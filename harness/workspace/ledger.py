"""Who changed which file: the generator, the checks or a person. Only the work is held to scope."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from harness.immutable import immutable
from harness.stories.records import Touch
from harness.workspace.workspace import Change, FileChange

DIRTY = "it held uncommitted work before the generator's turn"
INTERRUPTED = "the turn was interrupted, so a person may have made the change"
EDITED = "a person has edited it since"
BY_CHECK = "a check changed it, and didn't at the baseline"


@immutable
class Ledger:
    touches: tuple[Touch, ...] = ()
    """What the work changed and that still differs."""
    outputs: tuple[str, ...] = ()
    """Files that the checks made."""
    rewritten: tuple[str, ...] = ()
    """Files that the checks changed at the baseline, and so may again."""

    def after_work(self, change: Change, doubt: str = "", dirty: Collection[str] = ()) -> "Ledger":
        """A check's file that the work alters becomes the work's, as if the work had made it."""
        outputs = set(self.outputs)
        taken = {each.path for each in change.files if each.path in outputs and each.before}
        outputs -= taken
        files = [
            replace(f, before=None) if f.path in taken else f for f in change.files if f.path not in outputs
        ]
        ledger = replace(self, outputs=tuple(sorted(outputs)))
        ledger = ledger._with((each for each in files if each.path not in dirty), doubt)
        return ledger._with((each for each in files if each.path in dirty), doubt, first=DIRTY)

    def after_baseline(self, change: Change) -> "Ledger":
        made = tuple(each.path for each in change.files if each.before is None)
        return replace(self, outputs=made, rewritten=tuple(each.path for each in change.files if each.before))

    def after_checks(self, change: Change) -> "Ledger":
        touched = {each.path for each in self.touches}
        made = [each.path for each in change.files if each.before is None and each.path not in touched]
        expected = {*self.outputs, *made, *self.rewritten}
        altered = [each for each in change.files if each.path not in expected and not each.ignored]
        ledger = self._with((each for each in altered if each.path not in touched), BY_CHECK)
        return ledger._with(each for each in change.files if each.path in touched).with_outputs(made)

    def after_pause(self, change: Change) -> "Ledger":
        """A person's edits aren't the work's, but one may undo a stray write, or build on it."""
        touched = {each.path for each in self.touches}
        return self._with((each for each in change.files if each.path in touched), EDITED)

    def with_outputs(self, paths: Iterable[str]) -> "Ledger":
        outputs = {*self.outputs, *paths}
        touches = tuple(each for each in self.touches if each.path not in outputs)
        return replace(self, touches=touches, outputs=tuple(sorted(outputs)))

    def _with(self, files: Iterable[FileChange], doubt: str = "", first: str = "") -> "Ledger":
        """`first` is a doubt only for a file that wasn't touched before."""
        touches = {each.path: each for each in self.touches}
        for file in files:
            known = touches.get(file.path) or Touch(file.path, file.before, file.after, first)
            touches[file.path] = replace(known, after=file.after, doubt=known.doubt or doubt)
        return replace(
            self, touches=tuple(each for _, each in sorted(touches.items()) if each.before != each.after)
        )
