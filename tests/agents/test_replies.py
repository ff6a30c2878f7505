import json
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.agents.messages import UnusableReply
from harness.agents.replies import read_json


@dataclass(frozen=True)
class Verdict:
    verdict: str
    why: str = ""


PASS, FAIL = '{"verdict": "pass"}', '{"verdict": "fail"}'
SCRAPS = st.lists(
    st.sampled_from(
        ['{"', '"', "{", "}", "[", "]", ":", ",", "\\", "\n", " ", "```", "a", "1", '"a":', '"why"']
    )
).map("".join)
JSON = st.recursive(
    st.none() | st.integers() | st.text() | st.just(json.loads(PASS)),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


def read(text):
    return read_json(text, Verdict, ["verdict"])


@pytest.mark.parametrize(
    "text",
    [
        FAIL,
        f"\ufeffHere it is:\r\n```json\r\n{FAIL}\r\n```\r\nAnything else?",
        f"At first {PASS}, but on reflection {FAIL}",
        f'{FAIL} since the config is {{"debug": true}} and f() {{ return {{"a": b}} }}',
        f'The code has d = {{"key": value}} in it. {FAIL}',
        f'It prints {{" and stops.\n```json\n{FAIL}\n```',
        f'It prints {{"a": "b and stops.\n{FAIL}',
        json.dumps({"verdict": "fail", "why": PASS, "example": {"verdict": "pass"}}),
        '{"verdict": "fail", "why": "two\nlines"}',
        f"[{FAIL}]",
        f'The form is {{"verdict": "pass" or "fail", ...}}, so: {FAIL}',
    ],
)
def test_the_last_reply_is_found_amid_anything(text):
    assert read(text).verdict == "fail"


@pytest.mark.parametrize(
    "last",
    [
        '{"verdict": "fail"',
        '{"verdict": "fail", "why": "cut o',
        '{"verdict": "fail",}',
        '{"verdict": 3}',
        '{"verdict"',
        '{"verd',
        "{",
        '{"' + FAIL,
        "{'verdict': 'fail'}",
        '{verdict: "fail"}',
        '{\n  // my answer\n  "verdict": "fail"}',
        '{"why": "it says "no"", "verdict": "fail"}',
        '{"why": "cut before the verdict',
        '{"why": "cut after a }',
        '{"why": "cut after a } in an escape \\u00',
        '{"verdict": "fail", "why": oops, "example": ' + PASS + "}",
        '{"verdict": "fail", "why": "it printed ' + PASS + ' itself"}',
        '{"verdict": "fail", "verdict": "pass"}',
        '{"review": ' + FAIL + "}",
        '{"verdict": "fail", "n": ' + "9" * 5000 + "}",
        '{"verdict": "fail", "deep": ' + "[" * 100_000 + PASS,
        '{"a' * 100_000 + FAIL,
    ],
    ids=lambda text: text[:50],
)
def test_an_earlier_reply_never_stands_in_for_a_broken_last_one(last):
    with pytest.raises(UnusableReply):
        read(f"{PASS}\nOn reflection:\n{last}")


def test_a_broken_reply_can_be_corrected_by_a_later_one():
    assert read(f'{{"verdict": "pass",}}\nSorry, I meant:\n{FAIL}').verdict == "fail"


@pytest.mark.parametrize("text", ["", "Looks good to me!", "{}", '{"other": 1}', "[1, 2]"])
def test_no_reply_is_no_answer(text):
    with pytest.raises(UnusableReply, match="no JSON object with `verdict`"):
        read(text)


def test_half_a_surrogate_pair_becomes_text_that_can_be_saved():
    assert read(r'{"verdict": "fail", "why": "a\ud83db"}').why.encode() == b"a?b"


@given(before=SCRAPS, after=SCRAPS, extra=JSON, indent=st.sampled_from([None, 2]))
def test_whatever_surrounds_the_last_reply_no_other_is_taken(before, after, extra, indent):
    last = json.dumps({"extra": extra, "verdict": "fail"}, indent=indent)
    try:
        assert read(f"{PASS}{before}{last}{after}").verdict == "fail"
    except UnusableReply:
        assert before or after


@given(extra=JSON, data=st.data(), first=st.booleans(), indent=st.sampled_from([None, 2]))
def test_a_reply_cut_anywhere_is_unusable(extra, data, first, indent):
    fields = [("extra", extra), ("verdict", "fail")]
    last = json.dumps(dict(reversed(fields) if first else fields), indent=indent)
    with pytest.raises(UnusableReply):
        read(f"{PASS}\n{last[: data.draw(st.integers(1, len(last) - 1))]}\n")
