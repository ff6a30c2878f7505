"""A v1 story is read from its frontmatter, and each thing that is wrong with it is named at its line."""

import codecs

import pytest

from harness.errors import InputError
from harness.story.criteria.reading import MAX_CHECKS
from harness.story.formats import read_story
from harness.story.formats.v1.position import read_position
from harness.story.model import Kind
from tests.support_v1 import document, line_of, v1_text


def read(text):
    return read_story(document(text))


def test_the_frontmatter_gives_the_criteria_and_the_scope():
    text = v1_text(command="! grep -q Bob src/greet.txt", extra="depends_on: [STORY-002]")
    story = read(text)
    (check,) = story.criteria
    assert (story.dialect, story.id, story.title, story.problems) == (
        "enso.story/v1",
        "STORY-001",
        "Greet by name",
        (),
    )
    assert (check.id, check.kind, check.needs_judging) == ("V1", Kind.COMMAND, False)
    assert check.commands == ("! grep -q Bob src/greet.txt",)
    assert (check.line, check.box) == (line_of(text, "- id: V1"), line_of(text, "- [ ] V1"))
    assert (story.scope.write, story.scope.exclude, story.depends_on) == (
        ("src/",),
        (".git/",),
        ("STORY-002",),
    )
    assert story.goal == "People are greeted by name."
    assert [(requirement.id, requirement.text) for requirement in story.requirements] == [
        ("AC1", "The greeting holds the name")
    ]


def test_the_frontmatter_wins_over_the_body():
    story = read(v1_text(command="make a").replace("`make a`", "`make b`").replace("- `src/`", "- `lib/`"))
    assert (story.criteria[0].commands, story.scope.write) == (("make a",), ("src/",))


def test_the_contract_is_the_six_sections_before_the_planners():
    story = read(v1_text())
    frozen = "".join(story.document.raw(span) for span in story.contract)
    assert frozen.startswith("## Goal") and frozen.endswith("- `src/`\n\n")


@pytest.mark.parametrize(
    ("item", "paths"),
    [("src/a.py (new)", ("src/a.py",)), ("my notes.txt", ("my notes.txt",)), ("implementation code", ())],
)
def test_a_scope_item_names_its_paths_alone(item, paths):
    assert read(v1_text(write=item)).scope.write == paths


@pytest.mark.parametrize(
    ("old", "new", "words", "at"),
    [
        ("state: ready", "state: started", "`state` can't be `started`", "state:"),
        ("active_role: human", "active_role: boss", "`active_role` can't be", "active_role:"),
        ("max_iterations: 3", "max_iterations: 0", "at least 1", "max_iterations:"),
        ("iteration: 0", "iteration: one", "whole number", "iteration:"),
        ("id: STORY-001", "id: STORY-000", "reserved", "id: STORY-000"),
        ("created_at:", "made_at:", "no `created_at`", "---"),
        ("  read: []\n", "", "`scope.read` is missing", "scope:"),
        ("    pass_when: exit_code == 0\n", "", "no `pass_when`", "- id: V1"),
        ("command: grep -q Ada src/greet.txt", "command:", "`command` is empty", "command:"),
        ("command: grep -q Ada src/greet.txt", "command:\n      - a\n      - b", "is a list", "command:"),
        ("exit_code == 0", "exit_code == ", "exit_code", "pass_when:"),
        ("== 0\n", "== 0\n  - {id: V1, command: b, pass_when: passes}\n", "duplicate", "{id: V1"),
        ("== 0\n", "== 0\n  - {id: V2, pass_when: passes, command: cut -f 1,2 f}\n", "comma", "{id: V2"),
        ("  - id: AC1\n    text: The greeting holds the name\n", "", "is empty", "acceptance_criteria:"),
        ("## Evidence\n", "", "`## Evidence` is missing", "## Transition Log"),
    ],
)
def test_one_mistake_is_one_problem_and_the_rest_is_still_read(old, new, words, at):
    text = v1_text().replace(old, new, 1)
    story = read(text)
    (problem,) = story.problems
    assert words in problem.message
    assert (problem.line, story.scope.write) == (line_of(text, at), ("src/",))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("\n## ", "\n### ").replace("Non-Goals", "non goals:"),
    ],
)
def test_a_story_reads_the_same_however_it_was_saved(save):
    clean, saved = read(v1_text()), read(save(v1_text()))
    assert (saved.criteria, saved.scope, saved.problems) == (clean.criteria, clean.scope, ())


def test_too_many_checks_are_refused():
    entries = "".join(f"  - id: W{n}\n    command: a\n    pass_when: passes\n" for n in range(MAX_CHECKS))
    with pytest.raises(InputError, match="split the story"):
        read(v1_text().replace("verification:\n", f"verification:\n{entries}"))


def test_counts_are_decimal_and_optional_fields_have_defaults():
    position = read_position(document(v1_text(iteration="010", extra="parent: null")))
    assert (position.iteration, position.contract_version, position.root["parent"].text) == (10, 1, "")
