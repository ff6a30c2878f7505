"""The pages on v1 stories and on writing checks say what the code does."""

import re

from harness.lint import RULES
from harness.story.formats import read_story
from harness.story.formats.v1.lifecycle import MOVES
from harness.story.formats.v1.sections import REQUIRED
from harness.story.frontmatter import (
    MAX_ALIASED,
    MAX_DEPTH,
    MAX_LINES,
    MAX_VALUES,
    read_frontmatter,
)
from tests.support import REPOSITORY
from tests.support_v1 import document

PAGE = (REPOSITORY / "docs/story-v1.md").read_text()


def fenced(language):
    return PAGE.partition(f"```{language}\n")[2].partition("```")[0]


def diagram():
    arrows = (f"  {m.source} {'-->' if m.is_decided else '-.->'}|{m.event}| {m.target}\n" for m in MOVES)
    return "flowchart TD\n" + "".join(arrows)


def test_the_diagram_is_drawn_from_the_table():
    assert fenced("mermaid") == diagram(), f"put this in docs/story-v1.md:\n{diagram()}"


def test_the_example_and_the_listed_sections_make_a_whole_story():
    listed = " ".join(PAGE.partition("even if they are empty: ")[2].partition(".")[0].split())
    assert re.split(", | and ", listed) == list(REQUIRED)
    story = read_story(
        document(f"---\n{fenced('yaml')}---\n" + "".join(f"## {title}\n" for title in REQUIRED))
    )
    assert (story.problems, story.checks["V1"].needs_judging) == ((), False)


def test_each_value_is_read_as_the_page_says():
    rows = re.findall(r"^\| `(\w+: .*)` \| `(.*)` \| .* \|$", PAGE, re.MULTILINE)
    read = [
        read_frontmatter(document(f"---\n{line}\n---\n")).root[line.split(":")[0]].text for line, _ in rows
    ]
    assert rows and read == [meant for _, meant in rows]


def test_the_limits_are_stated():
    limits = (f"{MAX_LINES:,} lines", f"{MAX_VALUES:,} values", f"{MAX_DEPTH} deep", f"{MAX_ALIASED:,} char")
    assert all(limit in PAGE for limit in limits)


def test_every_weakness_is_listed():
    page = (REPOSITORY / "docs/writing-checks.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE) == list(RULES)
