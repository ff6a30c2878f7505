"""The classic dialect, however the file was typed or saved."""

import codecs
import re

import pytest

from harness.errors import InputError
from harness.story.model import Field, Requirement
from tests.support import story_text
from tests.support_reading import commands, read, readings, under_verification

CLEAN = story_text(
    "`pytest -q` passes",
    '`docs/café.md` contains "naïve"',
    "The message is polite",
    write=("src/", "docs/café.md"),
    exclude=("src/vendor/",),
    extra="**Changes tests:** `tests/test_a.py::test_b`\n",
)


def essence(story):
    checks = [
        (criterion.id, criterion.kind, criterion.commands, criterion.assertions)
        for criterion in story.criteria
    ]
    scope = story.scope
    return (
        story.dialect,
        story.goal,
        [requirement.text for requirement in story.requirements],
        scope.write,
        scope.exclude,
        scope.changes_tests,
        checks,
    )


def contract_text(story):
    return "".join(map(story.document.raw, story.contract))


def test_every_part_is_read():
    story = read(CLEAN)
    assert (story.dialect, story.id, story.title) == ("classic", "STORY-001", "STORY-001 Make it work")
    assert story.goal == "The program does what the checks say."
    assert story.requirements == (Requirement("AC1", 9, "It works"),)
    assert story.scope.write == ("src/", "docs/café.md")
    assert (story.scope.exclude, story.scope.changes_tests) == (
        ("src/vendor/",),
        ("tests/test_a.py::test_b",),
    )
    assert readings(story) == ["exit0", "assertion", "judgement"]
    assert all(story.document.lines[criterion.box - 1].startswith("- [ ] ") for criterion in story.criteria)


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "stars": re.sub("(?m)^- ", "* ", CLEAN),
    "pluses": re.sub("(?m)^- ", "+ ", CLEAN),
    "numbers": re.sub("(?m)^- ", "1. ", CLEAN),
    "numbers with brackets": re.sub("(?m)^- ", "1) ", CLEAN),
    "tabs": re.sub("(?m)^- ", "-\t", CLEAN),
    "no boxes": CLEAN.replace("[ ] ", ""),
    "ticked": CLEAN.replace("[ ]", "[X]"),
    "indented": re.sub("(?m)^- ", "  - ", CLEAN),
    "indented as code": re.sub("(?m)^- ", "    - ", CLEAN),
    "quoted": re.sub(r"(?m)^- \[", "> - [", CLEAN),
    "deeper headings": re.sub("(?m)^#", "##", CLEAN),
    "flat headings": re.sub("(?m)^#+", "#", CLEAN),
    "closed headings": re.sub("(?m)^(#+)(.*)", r"\1\2 \1", CLEAN),
    "underlined headings": re.sub("(?m)^##+ (.*)", "\\1\n---", CLEAN),
    "upper case": re.sub(r"(?m)^(##|\*\*\w+:).*", lambda line: line[0].upper(), CLEAN),
    "colons": re.sub("(?m)^(##.*)", r"\1:", CLEAN),
    "bold headings": re.sub("(?m)^(##+) (.*)", r"\1 **\2**", CLEAN),
    "numbered headings": re.sub("(?m)^(##+) ", r"\1 2. ", CLEAN),
    "colon outside the bold": CLEAN.replace(":**", "**:"),
    "plain labels": re.sub(r"\*\*(.*:)\*\*", r"\1", CLEAN),
    "labels as headings": re.sub(r"\*\*(Write|Exclude):\*\*", r"### \1", CLEAN),
    "no blank lines": CLEAN.replace("\n\n", "\n"),
    "loose lists": CLEAN.replace("\n- ", "\n\n- "),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "no last line end": CLEAN.rstrip(),
    "curly quotes": CLEAN.replace('"naïve"', "“naïve”"),
    "no-break spaces": CLEAN.replace("` ", "`\u00a0").replace("] ", "]\u00a0").replace("# ", "#\u00a0"),
    "frontmatter": "---\nStatus: active\n---\n" + CLEAN,
    "a label for the heading": CLEAN.replace("### Verification", "**Verification:**"),
    "details": CLEAN.replace(
        "### Verification\n\n", "### Verification\n\n<details><summary>Checks</summary>\n"
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_saved_gives_the_clean_result(form):
    assert essence(read(SAVED[form])) == essence(read(CLEAN))


def test_deep_nesting_loses_nothing():
    items = "".join(f"{'  ' * depth}- [ ] `test -f {depth}.txt`\n" for depth in range(40))
    assert len(commands(under_verification(items + "- [ ] `make last`\n"))) == 41


def test_nesting_beyond_the_limit_is_named():
    with pytest.raises(InputError, match=r"story\.md:\d+: lists or quotes nest more than"):
        under_verification("".join(f"{'  ' * depth}- a\n" for depth in range(200)))


@pytest.mark.parametrize("text", ["", " \n\n", "\ufeff"])
def test_an_empty_file_is_refused(text):
    with pytest.raises(InputError, match="is empty"):
        read(text)


def test_an_unknown_version_is_refused():
    with pytest.raises(InputError, match=r"story\.md:2: .*enso\.story/v9"):
        read("---\nschema: enso.story/v9\n---\n" + CLEAN)


def test_a_story_with_nothing_in_it_is_still_returned():
    story = read("# A title\n\n## Context Scope\n\n**Write:**\n-\n\n## Verification\n\n- [ ]\n")
    assert (story.criteria, story.scope.write, story.scope.line) == ((), (), 5)


@pytest.mark.parametrize("form", ["- [ ] `true`\n", "```sh\ntrue\n```\n", "  - [ ] it works\n"])
def test_too_many_checks_are_refused(form):
    assert len(under_verification(form * 2000).checks) == 2000
    with pytest.raises(InputError, match="more than 2,000 checks"):
        under_verification(form * 2001)


def test_a_flood_is_refused_before_the_end_of_the_file_is_parsed():
    too_deep = "".join(f"{'  ' * level}- a\n" for level in range(60))
    with pytest.raises(InputError, match="more than 2,000 checks"):
        under_verification("`true` passes\n\n" * 15_000 + too_deep)


def test_a_very_long_story_is_read_to_its_end():
    story = under_verification("- `true`\n\n## Notes\n" + "\n" * 25_000 + "## Verification\n- `false`\n")
    assert [check.steps[0].command for check in story.checks.values()] == ["true", "false"]


@pytest.mark.parametrize(
    ("name", "text", "id"),
    [
        ("docs/STORY-007-dates.md", "# Dates\n", "STORY-007"),
        ("dates.md", "# [COACH-12] Dates\n", "COACH-12"),
        ("STORY-007.md", "---\nid: 'S-9' # kept\n---\n# STORY-8\n", "S-9"),
        ("dates.md", "# Dates\n", "dates"),
    ],
)
def test_the_id(name, text, id):
    assert read(text, name).id == id


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('`../work/` *(omit for small stories; use "not yet created" until it exists)*', "../work/"),
        ("../work (made on Monday)", "../work"),
        ("not yet created", "not yet created"),
        ("*(not yet created)*", "not yet created"),
        ("`../work` (not yet created)", "not yet created"),
        ("N/A", None),
        ("none (docs only)", None),
        ("*(omit for small stories)*", None),
        ("", None),
    ],
)
def test_the_worktree(written, value):
    story = read(f"# S\n**Branch:** fix_the_thing\n**Worktree:** {written}\n\n{CLEAN}")
    assert (story.branch, story.worktree) == (Field("fix_the_thing", 2), value and Field(value, 3))


@pytest.mark.parametrize(
    "written",
    [
        "**Depends on:** STORY-2, `STORY-3` (the parser)\n",
        "**Depends on:** [STORY-2](STORY-2-a.md) and STORY-3-b.md\n",
        "**Depends on:**\n- STORY-2\n- STORY-3: the parser\n\n",
        "---\ndepends_on: [STORY-2, 'STORY-3']\n---\n",
        "---\ndepends_on:\n  - STORY-2\n  - STORY-3\n---\n",
    ],
)
def test_dependencies_are_read_and_frozen(written):
    story = read(written + CLEAN)
    assert story.depends_on == ("STORY-2", "STORY-3")
    assert "STORY-3" in contract_text(story)


def test_the_contract_holds_what_was_read_and_not_the_steps():
    text = contract_text(read(f"**Branch:** b\n\n{CLEAN}\n## Notes\n\nA note.\n"))
    for part in ("**Branch:** b", "## Goal", "It works", "src/vendor/", "### Verification", "is polite"):
        assert part in text
    assert "Do the work" not in text
    assert "A note" not in text


def test_both_of_two_verification_sections_count():
    story = read(CLEAN + "\n## Notes\n\n- `make notes`\n\n## Verification\n\n- [ ] `make more`\n")
    assert commands(story) == ["pytest -q", "make more"]
    assert "make more" in contract_text(story)


def test_nothing_is_read_from_comments_records_or_fences():
    hidden = "**Branch:** evil\n\n**Write:**\n- `evil/`\n\n### Verification\n\n- [ ] `make evil`\n"
    story = read(
        f"<!--\n{hidden}-->\n````\n{hidden}````\n"
        + CLEAN.replace("- `src/`", "- `src/` <!-- , `evil/` -->\n<!-- - `evil/` -->")
        + "<!-- - [ ] `make evil` -->\n- [ ] <!-- `make evil` -->\n"
        + f"\n## Execution Notes — Iteration 1\n\n{hidden}"
    )
    assert essence(story) == essence(read(CLEAN))
    assert story.branch is None


def test_a_comment_mark_in_a_command_is_part_of_it():
    assert commands(under_verification("- [ ] `grep -c '<!-- a -->' f.html` returns 1\n")) == [
        "grep -c '<!-- a -->' f.html"
    ]


def test_named_ids_are_kept_and_the_rest_numbered_around_them():
    story = read(story_text("It works", "**V1** `make a`", "V7: `make b`", "V2 of the API is kept"))
    assert [(id, criterion.commands) for id, criterion in story.checks.items()] == [
        ("V2", ()),
        ("V1", ("make a",)),
        ("V7", ("make b",)),
        ("V5", ()),
    ]


def test_a_repeated_id_and_a_malformed_form_are_problems_with_their_lines():
    story = read(story_text("V1: `make a`", "V1: `make b`", "`make c` → exit_code === 0"))
    assert [problem.line for problem in story.problems] == [
        criterion.line for criterion in story.criteria[1:]
    ]
    assert "also on line" in story.problems[0].message
    assert len(story.checks) == 3


@pytest.mark.parametrize(
    ("lists", "write", "exclude"),
    [
        ("**Write:** `a.py`, `b/`\n**Exclude:** none", ("a.py", "b/"), ()),
        ("**Write:** a.py, Makefile\n**Exclude:** other code", ("a.py", "Makefile"), ()),
        ("- **Write:**\n  - `a.py`\n- **Exclude:**\n  - `b.py`", ("a.py",), ("b.py",)),
        ("**Write:**\n- `a.py`\n\n**Delete:**\n- `b.py`\n\n**Notes:**\n- `c.py`", ("a.py", "b.py"), ()),
        (
            "**Write:**\n- New: `a.py`\n- `b.py` → `c.py`\n- [d.py](../d.py)",
            ("a.py", "b.py", "c.py", "d.py"),
            (),
        ),
        (
            "**Write:**\n- src/__init__.py\n- src/**/*.py\n- *.md",
            ("src/__init__.py", "src/**/*.py", "*.md"),
            (),
        ),
        (
            "**Write:**\n- `my docs/a b.md`\n- `app/[id]/page.tsx`",
            ("my docs/a b.md", "app/[id]/page.tsx"),
            (),
        ),
        ("**Write:**\n- TBD\n- `<path>`\n- [files]\n- Nothing in `src/`", (), ()),
        ("**Write:**\n- `a.py`, which calls\n  `b.py` twice", ("a.py",), ()),
        ("**Write:**\n```\na.py\nb.py  # new\n```", ("a.py", "b.py"), ()),
        ("**Write:**\n- `a.py`\n\n**Read:**\n-\n\n**Exclude:**\n- `b.py`", ("a.py",), ("b.py",)),
        ("**Write:**\n- `a.py`\n\n**Don't touch:**\n- `b.py`", ("a.py",), ("b.py",)),
    ],
)
def test_scope_lists(lists, write, exclude):
    scope = read(f"## Context Scope\n\n{lists}\n").scope
    assert (scope.write, scope.exclude) == (write, exclude)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Try each command by hand.\n", ["judgement"]),
        ("Run these from the root.\n\n- [ ] `make a`\n", ["boilerplate", "exit0"]),
        ("`make a` passes\n`make b` fails\n", ["exit0", "nonzero"]),
        ("- [ ] `make a` passes,\n  and the page looks right\n", ["judged"]),
        ("- [ ] `make a`\n  - the page looks right\n", ["judged"]),
        ("- [ ] The page looks right\n  - [ ] `make a`\n", ["judgement", "exit0"]),
        ("- [ ] `make a`\n  → exit_code == 2\n", ["nonzero"]),
        ("- [ ] `make a`\n\n#### Manual\n\n- [ ] `./app demo` looks right\n", ["exit0", "judgement"]),
        ("- [ ] `make a`\n\n#### Results\n\n- `make b` passed\n", ["exit0"]),
        ("- [ ] `make a`\n\n#### Notes\n\n- [ ] `make b`\n", ["exit0", "exit0"]),
        ("#### Steps\n\n1. `make a`\n\n#### Expected results\n\n- It looks right\n", ["exit0", "judgement"]),
        ("- Coverage is above 90%:\n  - `pytest --cov` passes\n", ["judged"]),
        ("```sh\nnpm run dev\ncurl -f localhost:3000\n```\n", ["judgement"]),
        ("```python\nassert f() == 1\n```\n", ["judgement"]),
        ("```sh\nmake a\nnpm run dev\nmake b\n```\n", ["exit0", "judgement", "exit0"]),
        ("```sh\ncd web\nnpm test\nnpm run dev\nmake b\n```\n", ["exit0", "judgement"]),
        ("```sh\ncd a && make\ncd b && make\n```\n", ["exit0", "exit0"]),
        ("```sh\ngrep a f\ngrep b f\n\n# Expected: no matches\n```\n", ["no-match", "no-match"]),
        (
            "```sh\nfor f in a b; do\n  test -f $f\ndone\npython - <<EOF\nassert 1\n\nEOF\n```\n",
            ["exit0"] * 2,
        ),
        ("```sh\n./app bad\ntest $? -eq 2\n```\n", ["exit0"]),
        ("```sh\ncd a\n./app  # prints 3\nmake\n```\n", ["judged"]),
        ("- [ ] How will you know this is correct? `make a` passes\n", ["exit0"]),
    ],
)
def test_blocks_under_verification(markdown, expected):
    assert readings(under_verification(markdown)) == expected


def test_an_item_gives_its_box_to_the_fence_below_it():
    story = under_verification("- [ ] The build works:\n  ```sh\n  make a\n  make b\n  ```\n")
    assert [criterion.box for criterion in story.criteria] == [story.criteria[0].line, None]


def test_a_bar_in_a_table_stays_what_its_author_meant():
    rows = "| `a -v \\| tail` |\n| `grep 'a\\|b' f \\| tail` |\n| `grep -E 'a\\|b' f` |\n"
    assert commands(under_verification(f"| Command |\n|---|\n{rows}")) == [
        "a -v | tail",
        "grep 'a\\|b' f | tail",
        "grep -E 'a|b' f",
    ]
