import pytest

from harness.agents.budget import Backoff, Budget
from harness.agents.failures import failed_reply, limit_notice
from harness.agents.messages import Failure


@pytest.mark.parametrize(
    ("error", "status", "failure"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", None, Failure.RATE_LIMITED),
        ("You've hit your usage limit. Try again later.", None, Failure.RATE_LIMITED),
        ("Overloaded", 529, Failure.RATE_LIMITED),
        ("Rate limit reached for this API key", None, Failure.RATE_LIMITED),
        ("429 insufficient_quota: check your plan", None, Failure.FAILED),
        ("API key not valid. Please pass a valid API key.", 400, Failure.UNAUTHORISED),
        ("the rate limiter is not there", 404, Failure.FAILED),
        ("unexpected status 503 Service Unavailable", None, Failure.UNAVAILABLE),
        ("Selected model is at capacity. Please try a different model.", None, Failure.UNAVAILABLE),
        ("prompt is too long: 401429 tokens, request 429", None, Failure.FAILED),
        ("unknown option; usage: --api-key <key>  API key", None, Failure.FAILED),
    ],
)
def test_the_kind_of_failure_is_told_by_status_before_words(error, status, failure):
    assert failed_reply(error, status).failure is failure


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        ("Please try again in 20s.", 20),
        ("Please try again in 250ms", 0.25),
        ("try again in 1 hour 5 minutes", 3900),
        ("Please retry in 3.5s", 3.5),
        ("Retry-After: 7", 7),
        ('"retryDelay": "34s"', 34),
        ("Your quota will reset after 1m2s.", 62),
        ("try again later", None),
    ],
)
def test_a_stated_retry_time_is_read(error, seconds):
    assert failed_reply(error).retry_seconds == seconds


@pytest.mark.parametrize(
    "notice", ["Claude AI usage limit reached|1767225600", "5-hour limit reached ∙ resets 2am"]
)
def test_a_notice_of_a_usage_limit_counts_only_if_little_else_was_printed(notice):
    assert limit_notice(notice) == notice
    assert limit_notice("I did the work.\n" * 4 + notice) == ""


def test_waits_double_up_to_a_ceiling_and_end_within_an_hour():
    backoff = Backoff(Budget(usd=5))
    waits = list(iter(lambda: backoff.next_wait(None), None))
    assert waits[:3] == [2, 4, 8] and max(waits) == 300 and 3300 < sum(waits) <= 3600
