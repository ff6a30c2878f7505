"""The HTML page in a real browser. `tests/reports/install.sh` installs what these need."""

import os
import shutil
from dataclasses import replace

import pytest

from harness.reports import render
from harness.results import Decider, Outcome, Status
from harness.text import printable
from tests.reports.samples import EVERY_KIND, HOSTILE, MENDED, OPEN, PASSED, PAUSED, saying
from tests.support import REPOSITORY

pytestmark = pytest.mark.browser

# The lowest contrast, by WCAG's formula, between any text and what lies behind it.
LOWEST_CONTRAST = """() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const fill = e => parts(getComputedStyle(e).backgroundColor);
  const behind = e => fill(e)[3] === 0 ? behind(e.parentElement) : fill(e);
  const hasText = e => [...e.childNodes].some(node => node.nodeType === 3 && node.data.trim());
  return Math.min(...[...document.querySelectorAll("main *")].filter(hasText).map(e => {
    const ratio = light(parts(getComputedStyle(e).color)) / light(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "Chromium is not on PATH; run tests/reports/install.sh"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(REPOSITORY / ".tools/playwright")
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            yield playwright.chromium.launch(
                executable_path=program,
                chromium_sandbox=os.geteuid() != 0,
                args=["--host-resolver-rules=MAP * ~NOTFOUND"],
            )


@pytest.fixture
def show(browser, tmp_path):
    """Open the report of some results. It may ask for nothing but itself, and log nothing."""
    page, file, seen = browser.new_page(), tmp_path / "report.html", []
    page.on("request", lambda request: seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))

    def opened(*results, width=1100, scheme="light"):
        file.write_text(render("html", results), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 600})
        page.emulate_media(color_scheme=scheme)
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert set(seen) == {file.as_uri()}


def grid(page):
    return [row.locator("td > .cell").all_inner_texts() for row in page.locator(".grid tbody tr").all()]


@pytest.mark.parametrize("width", [1100, 360])
def test_the_page_opens_on_the_verdict_and_the_question(show, width):
    page = show(PAUSED, width=width)
    for text in ("ESCALATED", "Does V3 hold?", "--pass V3"):
        box = page.get_by_text(text).first.bounding_box()
        assert 0 < box["y"] + box["height"] < 600


def test_the_grid_has_each_check_by_iteration(show):
    assert grid(show(PAUSED)) == [["✓ Pass", "✓ Pass"], ["✕ Fail", "✓ Pass"], ["? Undecided", "? Undecided"]]


def test_a_ruling_after_the_last_iteration_gets_a_column(show):
    ruled = replace(OPEN, result=Outcome.PASS, decided_by=Decider.HUMAN)
    page = show(replace(PAUSED, status=Status.ACCEPTED, checks=(PASSED, MENDED, ruled)))
    assert grid(page)[2] == ["? Undecided", "? Undecided", "✓ Pass"]


def test_an_amended_criterion_takes_no_credit_for_the_old_one(show):
    page = show(replace(PAUSED, checks=(replace(PASSED, text="something else"),)))
    assert grid(page)[:2] == [["✓ Pass"], ["✓ Pass", "✓ Pass"]]


def test_the_keyboard_alone_opens_and_closes_a_cell(show):
    page = show(PAUSED)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    shown = page.locator(":popover-open").inner_text()
    assert all(part in shown for part in ("V2, iteration 1", "make test", "1 failed, 4 passed"))
    page.keyboard.press("Escape")
    assert page.locator(":popover-open").count() == 0
    assert page.locator(":focus").get_attribute("aria-label") == "V2, iteration 1: Fail"


def test_an_iteration_opens_on_its_findings_and_its_diff(show):
    first, second = show(PAUSED).locator(".iteration").all()
    first.locator("summary").first.press("Enter")
    assert all(part in first.inner_text() for part in ("1 min 15 s", "Library code logs."))
    lines = {
        kind: first.locator(f".diff .{kind}").inner_text().strip() for kind in ("file", "removed", "added")
    }
    assert lines == {"file": "src/a.sql", "removed": "--- old", "added": "+new"}
    assert "$0.25" in second.inner_text()


@pytest.mark.parametrize(("scheme", "is_bright"), [("light", True), ("dark", False)])
def test_all_text_can_be_read_in_light_and_dark(show, scheme, is_bright):
    page = show(*EVERY_KIND, scheme=scheme)
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red > 128) == is_bright
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    assert show(PAUSED, scheme=scheme).evaluate(LOWEST_CONTRAST) >= 4.5


def test_long_words_do_not_widen_a_narrow_page(show):
    assert show(saying("w" * 500), width=360).evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_in_any_text_stays_text(show):
    tags = "[...new Set([...document.querySelectorAll('*')].map(e => e.tagName))].sort()"
    harmless = show(saying("`a`\nb")).evaluate(tags)
    page = show(saying(HOSTILE))
    assert page.evaluate(tags) == harmless
    page.locator(".cell").click()
    assert page.locator(":popover-open .output").inner_text() == printable(HOSTILE)
