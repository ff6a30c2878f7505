import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from harness.reports import render
from harness.reports.markdown import render_within
from harness.results import Evidence, EvidenceKind, FindingKind
from tests.reports.samples import ACCEPTED, FAILURE, HOSTILE, PASSED, PAUSED, REJECTED, saying

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def as_html(*results):
    return GITHUB.render(render("markdown", results))


def structure(*results):
    return [tag for tag in re.findall(r"<(/?\w+|!--)", as_html(*results)) if tag.strip("/") != "code"]


@pytest.mark.parametrize(
    "text",
    [HOSTILE, "# a", "- a", "1. a", "> a", "---", "a | b", "`a|b` ``` c", "`a` `b`", "\\", "`<b>|</b>`"],
)
def test_no_text_changes_the_structure(text):
    assert structure(saying(text)) == structure(saying("plain"))
    accepted = [replace(ACCEPTED, story=words, notes=(words,)) for words in (text, "plain")]
    assert structure(accepted[0], ACCEPTED) == structure(accepted[1], ACCEPTED)


def test_no_line_can_be_taken_for_a_workflow_command():
    lines = render("markdown", [saying(HOSTILE), saying("::error::x")]).splitlines()
    assert [line for line in lines if line.lstrip().startswith("::")] == []


def test_a_command_with_a_pipe_stays_in_its_cell_as_code():
    result = replace(ACCEPTED, checks=(replace(PASSED, text=r"`grep 'a\|b' f | wc` is 1"),))
    assert r"<td><code>grep 'a\|b' f | wc</code> is 1</td>" in as_html(result)


def test_a_loop_opens_on_the_verdict_and_the_question_and_has_its_iterations():
    page = render("markdown", [PAUSED])
    parts = ["ESCALATED", "Does V3 hold?", "--pass V3", "| V1 ", "| 1 | REJECTED | 1 of 3 | 2 | 1 min 15 s |"]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)


def test_the_table_of_checks_ends_with_the_reviewers_challenges():
    passed = Evidence(EvidenceKind.CHALLENGE, "C1", "AC1", "`price 50` fails without the work")
    failed = replace(FAILURE, message="the challenge C2 fails", kind=FindingKind.FAILED_CHALLENGE)
    page = render("markdown", [replace(REJECTED, checks=(PASSED,), evidence=(passed,), findings=(failed,))])
    assert [line for line in page.splitlines() if line.startswith("| ")][1:] == [
        "| V1 | ✅ PASS | `make lint` passes | the tool |",
        "| C1 | ✅ PASS | `price 50` fails without the work | the tool |",
        "| F1 | ❌ FAIL | the challenge C2 fails | the tool |",
    ]


def test_where_room_is_short_output_goes_first_and_then_accepted_stories():
    noisy = replace(REJECTED, findings=(replace(FAILURE, detail="é" * 3000),))
    results = [*(replace(ACCEPTED, story=f"é{number}.md") for number in range(200)), noisy]
    whole = render("markdown", results)
    assert render_within(results, len(whole.encode())) == whole
    shorter, shortest = render_within(results, len(whole.encode()) - 1), render_within(results, 2000)
    assert "é199.md" in shorter and "éé" not in shorter
    assert len(shortest.encode()) <= 2000
    assert all(part in shortest for part in ("1 rejected, 200 accepted", "V2 failed", "left out"))
    assert render_within(results, 10) == ""
