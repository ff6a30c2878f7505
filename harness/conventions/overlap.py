"""Whether a file that a Write path allows could fit a pattern of the map. In doubt, it could."""

import re
from functools import cache

from harness.globs import is_glob, matches

_BRACES = re.compile(r"\{([^{}]*)\}")
_FILE_NAME = re.compile(
    r".+\.(?!d$)[A-Za-z]\w*|[A-Z]\w*file|[A-Z]{4,}|\.\w*(?:ignore|rc|env|config|attributes)"
)


def can_overlap(write: str, pattern: str) -> bool:
    if not is_glob(write) and matches(write.removeprefix("./").rstrip("/"), pattern):
        return True
    return any(_meet(ours, theirs) for ours in _forms(write) for theirs in _forms(pattern))


def _forms(pattern: str) -> list[tuple[str, ...]]:
    """The pattern as lists of names, one for each choice in its braces."""
    if choice := _BRACES.search(pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return [form for each in choice[1].split(",") for form in _forms(before + each + after)]
    names = [name for name in pattern.split("/") if name not in ("", ".")]
    if "*" in pattern and "/" not in pattern.removeprefix("./").rstrip("/"):
        names.insert(0, "**")
    is_file = names and not pattern.endswith("/") and (is_glob(names[-1]) or _FILE_NAME.fullmatch(names[-1]))
    return [tuple(names) if is_file else (*names, "**")]


@cache
def _meet(left: tuple[str, ...], right: tuple[str, ...]) -> bool:
    if right[:1] == ("**",) and left[:1] != ("**",):
        left, right = right, left
    if left[:1] == ("**",):
        return _meet(left[1:], right) or (bool(right) and _meet(left, right[1:]))
    if not left or not right:
        return left == right
    return _names_meet(left[0], right[0]) and _meet(left[1:], right[1:])


def _names_meet(left: str, right: str) -> bool:
    if not is_glob(left) or not is_glob(right):
        return matches(left, right) or matches(right, left)
    ours, theirs = (re.split(r"[*?]|\[.*\]", name) for name in (left, right))
    starts = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))
