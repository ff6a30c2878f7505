"""Where the quotes, words, commands and statements of shell text are. Nothing here is run."""

import subprocess
import sys

import pytest

from harness.shell.logical_lines import logical_line
from harness.shell.parser import before_redirections, outside_quotes, parse_command, possible_commands
from harness.shell.reach import reach_of


@pytest.mark.parametrize("ending", ["", ";"], ids=["plain", "by the grammar"])
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("pytest -q tests/a.py::b", ("pytest", "-q", "tests/a.py::b")),
        ("grep 'a \\ b' \"c d\"e ''", ("grep", "a \\ b", "c de", "")),
        (r'echo "a \" \$b \n"', ("echo", r'a " $b \n')),
        (r'[ "a \" b" = c ]', ("[", 'a " b', "=", "c", "]")),
    ],
)
def test_words_lose_their_quotes(command, words, ending):
    assert parse_command(command + ending).stages[0].words == words


def test_plain_words_are_parsed_without_importing_the_grammar():
    code = "import sys; from harness.shell.parser import parse_command; parse_command('ls \"a b\"'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "tree_sitter" not in modules


def test_commands_are_grouped_as_the_shell_groups_them():
    first, second = parse_command("a && ! b 2>&1 | c >out d; e &").top.statements
    assert [pipeline.operator for pipeline in first.pipelines] == ["", "&&"]
    assert [stage.words for stage in first.pipelines[1].stages] == [("b",), ("c", "d")]
    assert (first.pipelines[1].bang, first.last.writes) == (5, ("out",))
    assert (first.terminator, second.terminator) == (";", "&")


def test_the_line_after_a_long_pipeline_is_a_statement_of_its_own():
    parsed = parse_command("a | b | c\nd >e")
    assert [statement.last.words for statement in parsed.top.statements] == [("c",), ("d",)]


def test_inner_statements_have_their_roles():
    parsed = parse_command("if a; then b $(c); fi; for x in y; do d; done")
    assert [body.role for body in parsed.bodies] == ["top", "condition", "group", "substitution", "loop"]


@pytest.mark.parametrize(
    "text", ["", "# only a comment", "a &&", "echo 'open", "a\rb", "a; time", "( " * 30 + "a" + " )" * 30]
)
def test_what_cannot_be_read_as_bash_reads_it_is_not_parsed(text):
    assert parse_command(text) is None


@pytest.mark.parametrize(
    ("text", "outside"),
    [("a 'b' \"c\" \\;", "a ___ ___ __"), ("it's; fine", "it's; fine"), ('a "open; b', "a ________")],
)
def test_what_is_quoted_is_blanked(text, outside):
    assert outside_quotes(text) == outside


@pytest.mark.parametrize(
    ("command", "before"), [("a 2>&1", "a"), ("a '>' &>b", "a '>' "), ("diff <(a) b", "diff <(a) b")]
)
def test_redirections_are_cut_off(command, before):
    assert before_redirections(command) == before


def test_possible_commands_are_found_within_quotes_and_recipes():
    found = possible_commands('@if CI=1 a; then sh -c "b && c"; fi')
    assert list(found) == [("a",), ("sh", "-c", "b"), ("c",), ("fi",)]


@pytest.mark.parametrize(
    "command",
    [
        "a",
        "a &&\n  b",
        "a \\\n  b",
        "echo 'a\n# b'",
        "for x in a; do\n  echo done\ndone",
        "(\n  a\n)",
        "cat <<'END'\nit's\nEND",
    ],
)
def test_a_logical_line_ends_where_its_command_does(command):
    text = f"{command}\nnext"
    line = logical_line(text, 0)
    assert (line.command, text[line.end :]) == (command, "next")


def test_a_logical_line_gives_its_comment_apart():
    line = logical_line("a b#c  # prints d\n", 0)
    assert (line.command, line.comment) == ("a b#c", "prints d")


@pytest.mark.parametrize(
    "jobs", ["-j 4", "--jobs 4", "-l 3.5", "-j$(nproc)", '-j "$(nproc)"', "-j`nproc`", "-j $JOBS"]
)
def test_the_number_of_jobs_hides_no_goal_of_make(jobs):
    read = {"Makefile": b"all:\n\tcc main.c\ntest:\n\tpytest -q\n"}.get
    assert reach_of(f"make {jobs} test", read).launchers == {"Makefile": "pytest -q\n"}
    assert reach_of(f"make {jobs}", read).launchers == {"Makefile": "cc main.c\n"}
