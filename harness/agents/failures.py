"""Tell what kind of failure a CLI reports. Only its own error is read, never what the model wrote."""

import re

from harness.agents.messages import Reply, Trouble
from harness.text import one_line

# Providers send these with a 429 too, but waiting doesn't mend them.
_UNPAID = r"insufficient.quota|credit balance|insufficient (?:credits|balance|funds)"
_STATUS = r"(?:^|\b(?:status|statusCode|code|error|HTTP)\W{0,4}|\()(4\d\d|5\d\d)\b(?!\.\d)"
_BY_STATUS = {
    401: Trouble.UNAUTHORISED,
    403: Trouble.UNAUTHORISED,
    429: Trouble.RATE_LIMITED,
    529: Trouble.RATE_LIMITED,
}
_VAGUE_STATUSES = (400, 503)
_BY_WORDS = {
    Trouble.RATE_LIMITED: r"rate.?limit|too many requests|usage limit|hit your .{0,20}limit|overloaded"
    r"|resource.exhausted",
    Trouble.UNAUTHORISED: r"unauthori[sz]ed|authenticat|AuthError|not logged in|/login|(?:log|sign) ?in again"
    r"|\b(?:no|invalid|incorrect|missing)\b.{0,30}[ _-]key|api.?key.{0,30}(?:valid|missing)",
}
_WAIT = r"(?:again|retry|resets?)\W{0,3}(?:in|after|delay)\W{0,4}((?:\d[\d.]{0,20} ?[a-z]*,? ?){1,4})"
_UNIT_SECONDS = {"ms": 0.001, "mil": 0.001, "m": 60, "h": 3600, "d": 86400}


def failure(error: str, status: int | None = None, retry_seconds: float | None = None) -> Reply:
    """The reply for an error, and for its HTTP status and retry time if the CLI gives them apart."""
    error = error[:4000]
    trouble = _trouble(error, status or _status_in(error))
    seconds = retry_seconds or _seconds_in(error)
    return Reply("", trouble=trouble, detail=one_line(error, 300), retry_seconds=seconds)


def _trouble(error: str, status: int | None) -> Trouble:
    if re.search(_UNPAID, error, re.IGNORECASE):
        return Trouble.FAILED
    if status and status not in _VAGUE_STATUSES:
        return _BY_STATUS.get(status, Trouble.FAILED)
    found = (trouble for trouble, words in _BY_WORDS.items() if re.search(words, error, re.IGNORECASE))
    return next(found, Trouble.FAILED)


def _status_in(error: str) -> int | None:
    found = re.search(_STATUS, error, re.IGNORECASE)
    return int(found[1]) if found else None


def _seconds_in(error: str) -> float | None:
    """From words such as `try again in 1m30s` and `Retry-After: 20`."""
    stated = re.search(_WAIT, error.lower())
    amounts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|mil|[mhd])?", stated[1]) if stated else []
    return sum(float(number) * _UNIT_SECONDS.get(unit, 1) for number, unit in amounts) or None
