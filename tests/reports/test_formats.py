"""What holds for every format."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.reports import REPORTS, render
from harness.reports.annotations import annotations
from harness.reports.objections import objections
from harness.reports.wording import cost, duration
from harness.results import Reason, Result, Status
from harness.text import printable
from harness.usage import Usage
from tests.reports.samples import ACCEPTED, BROKEN, HONOURING, HOSTILE, INVALID, REJECTED, saying

FORMATS = (*REPORTS, "annotations")


def report(name, *results):
    return "\n".join(annotations(results)) if name == "annotations" else render(name, results)


@pytest.mark.parametrize("name", FORMATS)
def test_an_unreadable_story_shows_its_error_and_hides_no_other(name):
    text = report(name, INVALID, REJECTED, BROKEN)
    assert "it has no criterion" in text
    assert "git is not on PATH" in text
    assert "use the logger" in text


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("others", [(), (ACCEPTED,)])
def test_everything_that_was_honoured_is_listed(name, others):
    text = report(name, *others, HONOURING)
    assert all(record in text for record in HONOURING.honoured)


@pytest.mark.parametrize("name", FORMATS)
def test_a_finding_comes_with_its_quoted_rule(name):
    text = report(name, REJECTED)
    assert "Library code logs." in text
    assert "conventions/python.md" in text


@pytest.mark.parametrize("name", FORMATS)
def test_no_control_character_or_broken_text_gets_through(name):
    text = report(name, saying(HOSTILE)).encode().decode()
    assert text == printable(text)
    assert "[31m" not in text
    assert "forged" in text


@settings(max_examples=30, deadline=None)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("`|\n[]()<>\\ "), max_size=30))
def test_any_text_gives_a_report_that_can_be_saved(text):
    for name in ("junit", "sarif", "annotations"):
        saved = report(name, saying(text)).encode().decode()
        assert saved == printable(saved)


@pytest.mark.parametrize("status", Status)
@pytest.mark.parametrize("reason", [None, *Reason])
def test_only_an_accepted_result_is_free_of_objections(status, reason):
    assert bool(objections(Result("s.md", status, reason))) == (status is not Status.ACCEPTED)


@pytest.mark.parametrize("name", ["html", "markdown"])
def test_a_page_about_no_story_says_so(name):
    assert "No story was verified" in report(name)


def test_times_and_costs_read_naturally():
    times = [duration(seconds) for seconds in (0.042, 12.34, 59.99, 75, 7300)]
    assert times == ["0.04 s", "12.3 s", "1 min 0 s", "1 min 15 s", "2 h 1 min"]
    assert [cost(Usage(cost_usd=dollars)) for dollars in (None, 0, 0.0031, 1.5)] == [
        "",
        "$0.00",
        "$0.0031",
        "$1.50",
    ]
