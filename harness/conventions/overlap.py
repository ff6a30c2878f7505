"""Decide, from two patterns alone, whether some file could fit both. The files may not exist yet."""

import re
from functools import cache

from harness.globs import is_glob, matches

# A name that is taken for a file's, not a folder's: `a.py` (not `conf.d`), `Makefile`, `LICENSE`, `.npmrc`.
_FILE_NAME = r".+\.(?!d$)[A-Za-z]\w*|[A-Z]\w*file|[A-Z]{4,}|\.\w*(?:ignore|rc|env|config|attributes)"
_INNERMOST_BRACES = r"\{([^{}]*)\}"
_WILDCARD = r"[*?]|\[.*\]"


def can_overlap(write_path: str, pattern: str) -> bool:
    """Return whether a file that a Write path allows could fit a pattern of the map. In doubt, it could."""
    if not is_glob(write_path) and matches(write_path.removeprefix("./").rstrip("/"), pattern):
        return True
    for write_segments in _expand(write_path):
        for pattern_segments in _expand(pattern):
            if _paths_can_overlap(write_segments, pattern_segments):
                return True
    return False


def _expand(pattern: str) -> list[tuple[str, ...]]:
    """Return the pattern's segments, with each implied `**` written out, for each choice in its braces."""
    braces = re.search(_INNERMOST_BRACES, pattern)
    if braces:
        expansions = []
        for choice in braces[1].split(","):
            expansions += _expand(pattern[: braces.start()] + choice + pattern[braces.end() :])
        return expansions

    segments = [segment for segment in pattern.split("/") if segment not in ("", ".")]
    if "*" in pattern and "/" not in pattern.removeprefix("./").rstrip("/"):
        segments.insert(0, "**")
    if not segments or pattern.endswith("/") or _is_folder_name(segments[-1]):
        segments.append("**")
    return [tuple(segments)]


def _is_folder_name(segment: str) -> bool:
    return not is_glob(segment) and not re.fullmatch(_FILE_NAME, segment)


@cache
def _paths_can_overlap(left: tuple[str, ...], right: tuple[str, ...]) -> bool:
    """Return whether some path could fit both lists of segments."""
    if right[:1] == ("**",) and left[:1] != ("**",):
        left, right = right, left
    if left[:1] == ("**",):
        # The `**` stands for no segment at all, or takes up one of the other side's.
        if _paths_can_overlap(left[1:], right):
            return True
        return bool(right) and _paths_can_overlap(left, right[1:])
    if not left or not right:
        return left == right
    return _segments_can_overlap(left[0], right[0]) and _paths_can_overlap(left[1:], right[1:])


def _segments_can_overlap(left: str, right: str) -> bool:
    """Return whether some name could fit both. Two globs are compared only by their literal ends."""
    if not is_glob(left) or not is_glob(right):
        return matches(left, right) or matches(right, left)
    left_parts = re.split(_WILDCARD, left)
    right_parts = re.split(_WILDCARD, right)
    starts_agree = left_parts[0].startswith(right_parts[0]) or right_parts[0].startswith(left_parts[0])
    ends_agree = left_parts[-1].endswith(right_parts[-1]) or right_parts[-1].endswith(left_parts[-1])
    return starts_agree and ends_agree
