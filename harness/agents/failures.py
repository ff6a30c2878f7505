"""Classify the error that an agent's CLI reports, by the phrases and statuses in failures.toml.

Only a CLI's own error may be passed in, never what the model wrote.
"""

import re
from contextlib import suppress
from datetime import datetime

from harness.agents.messages import Failure, Reply
from harness.data_files import read_table
from harness.text import one_line, printable

# An HTTP error status at the start, after a word such as `status`, or after a bracket.
_HTTP_STATUS = r"(?:^|\b(?:status|statusCode|code|error|HTTP)\W{0,4}|\()(4\d\d|5\d\d)\b(?!\.\d)"
# The time in words such as `try again in 1m30s` and `retry-after: 20`.
_RETRY_TIME = r"(?:again|retry|resets?)\W{0,3}(?:in|after|delay)\W{0,4}((?:\d[\d.]{0,20} ?[a-z]*,? ?){1,4})"
# One number of that time, and the start of its unit unless that is seconds.
_NUMBER_AND_UNIT = r"(\d+(?:\.\d+)?) ?(ms|mil|[mhd])?"
# A local time, as codex gives it: `try again at 3:45 PM`, or `at Jan 5th, 2027 3:45 PM`.
_RETRY_AT = r"try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)"
_SECONDS_BY_UNIT = {"": 1, "ms": 0.001, "mil": 0.001, "m": 60, "h": 3600, "d": 86400}
# Punctuation, and a label such as `API Error:`.
_BEFORE_A_NOTICE = r"\W*(?:(?:api )?error\W+)?"

_TOO_LONG_FOR_A_NOTICE = 600
_MOST_LINES_OF_A_NOTICE = 4
_LONGEST_DETAIL = 300


def failed_reply(error: str, status: int | None = None, retry_seconds: float | None = None) -> Reply:
    """Return the reply that stands for an error.

    Pass the HTTP status and the retry time if the CLI gives them apart. If either is None or 0, it is looked
    for in the error's text.
    """
    error = error[:4000]
    if not status:
        status = _stated_status(error)
    if not retry_seconds:
        retry_seconds = _stated_retry_seconds(error)
    failure = _classify(error, status)
    return Reply("", failure=failure, detail=one_line(error, _LONGEST_DETAIL), retry_seconds=retry_seconds)


def limit_notice(output: str) -> str:
    """Return a shell command's output if it is nothing but a notice of a usage limit, and else nothing."""
    if len(output) >= _TOO_LONG_FOR_A_NOTICE:
        return ""
    lines = printable(output).strip().split("\n")
    if len(lines) > _MOST_LINES_OF_A_NOTICE:
        return ""
    notices = "|".join(read_table(__file__, "failures.toml")["limit_notices"])
    for line in lines:
        if re.match(f"{_BEFORE_A_NOTICE}(?:{notices})", line, re.IGNORECASE):
            return one_line(" ".join(lines), _LONGEST_DETAIL)
    return ""


def _classify(error: str, status: int | None) -> Failure:
    """Return the kind of failure by the HTTP status or, if that is absent or vague, by the error's words."""
    table = read_table(__file__, "failures.toml")
    if _mentions_any(error, table["unpaid_phrases"]):
        return Failure.FAILED
    for name, kind in table["kinds"].items():
        if status and status not in table["vague_statuses"]:
            is_this_kind = status in kind["statuses"]
        else:
            is_this_kind = _mentions_any(error, kind["phrases"])
        if is_this_kind:
            return Failure[name]
    return Failure.FAILED


def _mentions_any(error: str, phrases: list[str]) -> bool:
    return re.search("|".join(phrases), error, re.IGNORECASE) is not None


def _stated_status(error: str) -> int | None:
    match = re.search(_HTTP_STATUS, error, re.IGNORECASE)
    if match is None:
        return None
    return int(match[1])


def _stated_retry_seconds(error: str) -> float | None:
    """Return how long the error says to wait, whether it gives a duration or a time of day."""
    match = re.search(_RETRY_TIME, error.lower())
    if match is None:
        return _seconds_until_stated_time(error)
    seconds = 0.0
    for number, unit in re.findall(_NUMBER_AND_UNIT, match[1]):
        seconds += float(number) * _SECONDS_BY_UNIT[unit]
    if seconds == 0:
        return None
    return seconds


def _seconds_until_stated_time(error: str) -> float | None:
    match = re.search(_RETRY_AT, error)
    if match is None:
        return None
    now = datetime.now()
    day = f"{match[1]} {match[2]}" if match[1] else f"{now:%b %d %Y}"
    with suppress(ValueError):
        stated = datetime.strptime(f"{day} {match[3]}", "%b %d %Y %I:%M %p")
        return max(0, (stated - now).total_seconds()) or None
    return None
