"""Find what the work renamed in the product, so that tests which only follow it count as unchanged."""

import re
from collections.abc import Iterable

from harness.baseline.contents import ChangedContents, Content, Overlay
from harness.inspectors.integrity.side_of_tests import is_code, is_test_path

_NAME = rb"\w+"
_DEFINITION = (
    rb"(?m)\b(?:def|function|func|fn|class|struct|enum|type|const|let|var)\s+(?:\([^)\n]*\)\s*)?(\w+)"
    rb"|^\s*(?:(?:module\.)?exports\.)?(\w+)\s*=[^=]"
    rb"|^\s*(?:(?:public|static|async|final)\s+)*(?:[\w<>\[\]]+\s+)?(\w+)\s*\([^)\n]*\)[^(){};\n]*\{"
    rb"|\bas (\w+)"
)
_MOST_PAIRS = 2500


def following_renames(overlay: Overlay, changes: ChangedContents) -> Overlay:
    """Return the old test side with the product's new names. A file that is then as it is now is left out."""
    edited = {path: old for path, old in overlay.items() if old and is_code(path) and is_test_path(path)}
    product = [path for path in changes.paths if is_code(path) and not is_test_path(path)]
    if not (edited and product):
        return overlay
    changes.load(product)
    before, now = _defined_in(map(changes.old, product)), _defined_in(map(changes.new, product))
    old_tests = b"\n".join(old.data for old in edited.values())
    new_tests = b"\n".join(changes.new(path) or b"" for path in overlay if is_code(path))
    renames = _renames(before - now, now - before, old_tests, new_tests)
    if not renames:
        return overlay

    followed = dict(overlay)
    for path, old in edited.items():
        followed[path] = Content(_renamed(old.data, renames), old.mode)
        if _renamed(old.data, renames) == changes.new(path):
            del followed[path]
    return followed


def _defined_in(sources: Iterable[bytes | None]) -> set[bytes]:
    return {b"".join(groups) for groups in re.findall(_DEFINITION, b"\n".join(filter(None, sources)))}


def _renames(gone: set[bytes], added: set[bytes], old_tests: bytes, new_tests: bytes) -> dict[bytes, bytes]:
    """Pair each name that is gone with the new one that the most lines of the tests now have in its place."""
    gone = gone & set(re.findall(_NAME, old_tests))
    added = added & set(re.findall(_NAME, new_tests))
    if len(gone) * len(added) > _MOST_PAIRS:
        return {}
    new_lines = set(map(bytes.strip, new_tests.split(b"\n")))
    renames = {}
    for name in gone:
        lines = {line.strip() for line in old_tests.split(b"\n") if name in line} - new_lines
        votes = {}
        for new in sorted(added):
            votes[new] = sum(_renamed(line, {name: new}) in new_lines for line in lines)
        if any(votes.values()):
            renames[name] = max(votes, key=votes.__getitem__)
    return renames


def _renamed(text: bytes, renames: dict[bytes, bytes]) -> bytes:
    return re.sub(_NAME, lambda name: renames.get(name[0], name[0]), text)
