"""Read a claim that stands before the command that proves it: "No TODO is left: `grep -r TODO src`"."""

import re

from harness.stories.criteria import demands, programs
from harness.stories.criteria.english import MAX_LENGTH, Understanding, read_english
from harness.stories.criteria.shape import Shape
from harness.stories.criteria.status import gives_verdict
from harness.stories.inline import with_literals

_BEYOND_A_VERDICT = (
    r"warning(?!s as errors)|[%≥≤]|\b(?:under|over|above|below|least|most|than|within) [0-9]"
    r"|[<>] ?[0-9]|\bfails?$|\b(?:manual|visual|mentions|documents|explains|describes)"
    r"|\b(?:is|are|has|have)\b.{0,80} and .{0,80}\bpass|\bpass\w* and .{0,80}\b(?:is|are|has|have)\b"
)
_NOT_A_TITLE = r"§|[0-9]|\b(?:no|not|is|are|has|\w+(?:[^s\W]s|ed))\b"
_WORKS = (
    r"(?<!not )\b(?:pass(?:es)?|succeeds?|works?|runs?|builds?|compiles?|imports|parses|loads?|applies"
    r"|is valid|successfully|cleanly|without errors?)$"
)
_EXISTS = r"(?<!not )(?<!longer )\b(?:exists?|created|present)$"
_DENIES = (
    r"^(?:(?:verify|confirm|ensure|check)(?: that)? )?(?:there (?:are|is) )?(?:no|zero|nothing) "
    r"|(?<!not )\b(?:removed|gone|deleted|absent)(?: from \S+)?$"
)
_QUALIFIES = (
    r"\b(?:only|except|all|every|each|both|exactly|least|most|than|outside|unless|once|twice|count)\b"
)
_MAY_DENY = (
    r"\b(?:no|not|never|none|without|zero|remov\w+|delet\w+|replac\w+|renam\w+|remain\w*|left(?:over)?|stale"
    r"|old|check for|[0-9]+)\b|n['’]t"
)


def read_claim(claim: str, shape: Shape) -> Understanding:
    if len(claim) > MAX_LENGTH:
        return Understanding(unread=[claim])
    words = with_literals(claim)[0].strip(" .:")
    if programs.is_search(shape.ending.stages[-1].words) and shape.ending.bang is None:
        return _of_a_search(claim, words, shape)
    understood = read_english(claim, shape)
    if not understood.unread and not words.startswith("§"):
        return understood
    return Understanding(unread=[] if _is_proved_by_success(words, shape) else [claim])


def _is_proved_by_success(words: str, shape: Shape) -> bool:
    if gives_verdict(shape):
        return not re.search(_BEYOND_A_VERDICT, words)
    is_title = len(words.split()) <= 3 and not re.search(_NOT_A_TITLE, words)
    lists = programs.program_of(shape.ending.stages[-1].words) == "ls" and re.search(_EXISTS, words)
    return bool(is_title or lists or re.search(_WORKS, words))


def _of_a_search(claim: str, words: str, shape: Shape) -> Understanding:
    """A search proves a claim by finding something, or a denial by finding nothing."""
    is_qualified = re.search(_QUALIFIES, words)
    if re.search(_DENIES, words) and not is_qualified and (demand := demands.nothing(shape, "stdout")):
        return Understanding([demand])
    return Understanding(unread=[claim] if is_qualified or re.search(_MAY_DENY, words) else [])
