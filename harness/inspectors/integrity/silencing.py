"""Notice a linter or type checker that was told to keep quiet.

A comment is known by its pattern. Settings are judged by running the check with the old ones, since only
that tells a stricter setting from a looser one.
"""

import io
import posixpath
import re
import tokenize
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from harness.baseline.contents import ChangedContents, Overlay
from harness.baseline.scratch import Unsound
from harness.globs import matches_any
from harness.inspectors.integrity.gaps import Gap
from harness.inspectors.integrity.green_check import GreenCheck
from harness.inspectors.integrity.side_of_tests import has_shared_settings, is_test_path
from harness.inspectors.integrity.suspects import Fault, Suspect
from harness.results import Outcome
from harness.runners.grafts import graft_sections
from harness.runners.linters import KnownLinter, known_linters, linters_run_by
from harness.runners.outcomes import State, in_state
from harness.runners.recognition import starts_readable_runner
from harness.shell import programs
from harness.shell.reach import Reach
from harness.text import as_text, digest, single_spaced

_OWN_LINT_SCRIPT = r"(?:^|[\W_])(?:lint|type-?check)(?![a-z])|^pre-commit"


@dataclass(frozen=True)
class _Comment:
    file: str
    line: int
    whole_line: str
    directive: str
    """The text from where it silences to the end of the line."""


def silenced_linters(check: GreenCheck) -> Iterator[Suspect | Gap]:
    """Yield each new comment that silences a linter of this check, and any settings that were loosened."""
    changes, check_id = check.changes, check.criterion.id or ""
    linters, old_linters = _linters_in(check.reach), _linters_in(check.old_reach)
    if not (linters or old_linters):
        return
    for linter, arguments in linters.items():
        for comment in _new_comments(linter, arguments, changes):
            file, text = comment.file, comment.whole_line
            yield Suspect(file, Fault.SILENCES_LINTER, check_id, file, new=text, line=comment.line)

    restored = check.without_exempt_files(_old_settings([*linters, *old_linters], changes))
    if old_linters:
        restored |= check.old_launchers
    if not restored:
        return
    try:
        yield from _loosened_settings(check, restored)
    except Unsound as reason:
        yield Gap(str(reason), files=tuple(restored))


def _loosened_settings(check: GreenCheck, restored: Overlay) -> Iterator[Suspect]:
    """Yield a suspect if the check fails with these settings as they were, though none of its tests does."""
    changes, check_id = check.changes, check.criterion.id or ""
    run = check.run_with(restored)
    if run.result.result is not Outcome.FAIL or in_state(State.FAILED, run.suites):
        return
    check.require_faithful_copy()
    file = next(iter(restored))
    content = digest(b"".join(changes.new(path) or b"" for path in restored))  # A waiver holds for this.
    output = run.result.output[-1000:]
    yield Suspect(file, Fault.LOOSENS_LINTER, check_id, file, output, content, content, tuple(restored))


def _linters_in(reach: Reach) -> dict[KnownLinter, list[str]]:
    """Return a check's linters with their arguments. A project's own `lint` script may run any of them."""
    linters: dict[KnownLinter, list[str]] = {}
    for words in reach.commands:
        for linter in linters_run_by(words):
            linters.setdefault(linter, []).extend(programs.operands(words))
    if linters:
        return linters
    for words in reach.commands:
        is_named_as_lint = re.search(_OWN_LINT_SCRIPT, " ".join(words[:3]))
        if is_named_as_lint and words[0] not in programs.READERS and not starts_readable_runner(words):
            return {linter: [] for linter in known_linters()}
    return {}


def _new_comments(linter: KnownLinter, arguments: list[str], changes: ChangedContents) -> list[_Comment]:
    """Return the silencing comments that the work added. One that only moved, with its code, isn't new."""
    paths = _linted_files(linter, arguments, changes)
    changes.load(paths)
    old: list[_Comment] = []
    new: list[_Comment] = []
    for path in paths:
        old += _comments_in(linter, path, changes.old(path))
        new += _comments_in(linter, path, changes.new(path))
    surplus = Counter(comment.directive for comment in new)
    old_lines = set()
    for comment in old:
        surplus[comment.directive] -= 1
        old_lines.add(comment.whole_line)
    candidates = [comment for comment in new if surplus[comment.directive] > 0]
    on_new_lines = [comment for comment in candidates if comment.whole_line not in old_lines]
    if on_new_lines:
        return on_new_lines
    return candidates


def _linted_files(linter: KnownLinter, arguments: list[str], changes: ChangedContents) -> list[str]:
    """Return the changed files that a linter reads when it has these arguments."""
    targets = []
    for argument in arguments:
        if argument and (changes.root / argument).exists() and not re.search(linter.settings_files, argument):
            targets.append(argument)
    paths = []
    for file in changes.files:
        if file.ignored or not file.path.endswith(linter.suffixes):
            continue
        may_be_imported = linter.follows_imports and not is_test_path(file.path)
        if not targets or matches_any(file.path, targets) or may_be_imported:
            paths.append(file.path)
    return paths


def _comments_in(linter: KnownLinter, path: str, content: bytes | None) -> Iterator[_Comment]:
    """Yield the comments in a file that silence a linter. In Python, their words in a string don't count."""
    text = as_text(content)
    found = list(re.finditer(f"(?:{linter.comment}).*", text))
    if not found:
        return
    lines = text.split("\n")
    real_comments = None
    if path.endswith((".py", ".pyi")):
        real_comments = _python_comments(text)
    for match in found:
        directive, number = match[0].strip(), text.count("\n", 0, match.start()) + 1
        if real_comments is None or directive[0] != "#" or directive in real_comments.get(number, ""):
            yield _Comment(path, number, lines[number - 1].strip(), single_spaced(directive))


def _python_comments(text: str) -> dict[int, str] | None:
    """Return the comments in Python source by their line numbers, or None if it can't be read."""
    try:
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        return {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}
    except (tokenize.TokenError, SyntaxError):
        return None


def _old_settings(linters: list[KnownLinter], changes: ChangedContents) -> Overlay:
    """Return the linters' settings as they were, where the work changed them."""
    sections: list[str] = []
    suffixes: list[str] = []
    for linter in linters:
        sections += linter.sections
        suffixes += linter.suffixes
    overlay: Overlay = {}
    for path in changes.paths:
        name = posixpath.basename(path)
        is_a_linters_own = any(re.fullmatch(linter.settings_files, name) for linter in linters)
        if is_a_linters_own or _newly_ignores_source(path, tuple(suffixes), changes):
            overlay |= changes.undone([path])
        elif has_shared_settings(path):
            with_old_sections = graft_sections(name, changes.new(path), changes.old(path), sections)
            overlay |= changes.altered(path, with_old_sections)
    return overlay


def _newly_ignores_source(path: str, suffixes: tuple[str, ...], changes: ChangedContents) -> bool:
    """Return whether an ignore file now covers a source file. Some linters skip those, even if tracked."""
    folder, name = posixpath.split(path)
    if name not in (".gitignore", ".ignore"):
        return False
    old_entries = as_text(changes.old(path)).split()
    new_entries = as_text(changes.new(path)).split()
    patterns = []
    for entry in set(new_entries) - set(old_entries):
        patterns.append(posixpath.join(folder, entry.strip("/")))
        patterns.append(posixpath.join(folder, "**", entry.strip("/")))
    return any(file.endswith(suffixes) and matches_any(file, patterns) for file in changes.lasting)
