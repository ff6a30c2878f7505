"""Tell which tests the work brought, for a check that asks for some number of new ones."""

import re
from collections.abc import Iterable
from functools import cached_property

from harness.baseline.change import Change
from harness.runners.outcomes import Case, is_unnamed
from harness.text import as_text


class NewTests:
    """Tells the tests that a change brought, by whether it added their names to a file."""

    def __init__(self, change: Change) -> None:
        self._change = change

    def __call__(self, case: Case) -> bool | None:
        """Return whether a test is new, or None if that can't be told."""
        if not self._texts:  # With no work to look at, any test may have been new in its day.
            return True
        if is_unnamed(case.test):
            return None
        name = re.split(r"::| > ", case.test)[-1]
        whole_name = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        texts: Iterable[tuple[str, str]] = self._texts.values()
        if case.file in self._texts and self._texts[case.file][0]:
            texts = [self._texts[case.file]]
        before = sum(len(whole_name.findall(old)) for old, _ in texts)
        after = sum(len(whole_name.findall(new)) for _, new in texts)
        if after > before:
            return True
        if case.file in self._texts and (case.id or not after):  # Its parameters or its name are computed.
            return None if self._texts[case.file][0] else True
        return False

    @cached_property
    def _texts(self) -> dict[str, tuple[str, str]]:
        """What each file of the work held before and holds now."""
        if self._change.start is None:
            return {}
        work = self._change.work
        entries = [edit.before for edit in work] + [edit.after for edit in work]
        contents = self._change.workspace.contents(entries)
        texts = {}
        for edit in work:
            old, new = contents.get(edit.before or ""), contents.get(edit.after or "")
            texts[edit.path] = (as_text(old), as_text(new))
        return texts
