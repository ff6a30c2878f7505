"""Frontmatter is read as its author meant it, and edited without touching anything else."""

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from harness.errors import InputError
from harness.story.formats.v1.edits import set_values
from harness.story.frontmatter import read_frontmatter
from tests.support_v1 import document


def story(lines):
    return document(f"---\nschema: enso.story/v1\n{lines}\n---\n# Title\n")


def plain(node):
    if isinstance(node.value, dict):
        return {key: plain(child) for key, child in node.value.items()}
    return [plain(child) for child in node.value] if isinstance(node.value, list) else node.value


def read(lines):
    found = plain(read_frontmatter(story(lines)).root)
    del found["schema"]
    return found


def refusal(lines):
    with pytest.raises(InputError) as caught:
        read(lines)
    return caught.value.problems[0]


@pytest.mark.parametrize(
    "command",
    [
        "! grep x f",
        "!grep x f",
        "grep a # b",
        'grep "a # b" f',
        "[ -f x ]",
        "[ -f x ] && y",
        "[[ -d a ]]",
        "{ a; b; } > out",
        '"$X" --help',
        "'a b' 'c'",
        "`which a` -v",
        "true",
        "010",
        "echo a: b",
        "echo a:",
        "*.sh",
        "> out.txt",
        "@scope/tool",
        "%s",
        r"grep 'a\|b' f",
        "- x",
        "grep 'café 🙂' f",
    ],
)
def test_an_unquoted_command_is_kept_to_the_letter(command):
    assert read(f"verification:\n  - id: V1\n    command: {command}\n    pass_when: ok") == {
        "verification": [{"id": "V1", "command": command, "pass_when": "ok"}]
    }


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('command: "a # b"  # why', "a # b"),
        ("command: 'it''s'", "it's"),
        (r'command: "echo \"a\" \\ \u00e9"', 'echo "a" \\ é'),
        (r'''command: "grep '\bx\|\d' f"''', r"grep '\bx\|\d' f"),
        ("command: |\n  a\n  # kept\n\n  b: c", "a\n# kept\n\nb: c\n"),
        ("command: >-  # why\n  a\n  b", "a b"),
        ("command:\n  [ -f x ]", "[ -f x ]"),
        ("command: a\n  --flag: b", "a --flag: b"),
        ("command: a \\\n  -b", "a -b"),
        ('command: "a\n  b"', "a b"),
        ("command: a 'b # c' # why\n  && d", "a 'b # c' && d"),
        ("command: # none yet", None),
        ("command: !!str true", "true"),
        ("text: Fixes issue #12", "Fixes issue #12"),
        ("text: It holds: always # why", "It holds: always"),
        ("text: it's Ada's # why", "it's Ada's"),
        ("text: `a` is listed", "`a` is listed"),
        ("title: #12 again", "#12 again"),
        ("summary: [WIP] Greet", "[WIP] Greet"),
        ("title: [WIP] Greet", "[WIP] Greet"),
        ('pass_when: stdout contains "a # b" # why', 'stdout contains "a # b"'),
        ("state: ready #why", "ready"),
        ("state:\xa0ready", "ready"),
        ("parent: ~", None),
        (
            "write: [src/{a,b}.py, *.md, 'a, b', app/[id]/x]  # why",
            ["src/{a,b}.py", "*.md", "a, b", "app/[id]/x"],
        ),
        ("write: [\n  a, # why\n  b,\n]", ["a", "b"]),
        ('write: ["a\\\n    b"]', ["ab"]),
        ("write:\n  - 'a\n    #b'", ["a #b"]),
        ('write: ["a\\\n    #b"]', ["a#b"]),
        ("write: # why\n  [\n    a,\n    *.md,\n  ]", ["a", "*.md"]),
        ("v:\n- command: a\n- {command: b}\n- [c]", [{"command": "a"}, {"command": "b"}, ["c"]]),
        ("write:\n  [a, b]", ["a", "b"]),
        ("write:\n- *.py\n- **/x\n- [id]/x # why\n- all: of it", ["*.py", "**/x", "[id]/x", "all: of it"]),
        ("scope:\n\twrite:\n\t\t- a", {"write": ["a"]}),
        ("scope: {write: [a], read: []}", {"write": ["a"], "read": []}),
        ("verification:\n  - {id: V1, command: ! grep x f}", [{"id": "V1", "command": "! grep x f"}]),
        ("verification:\n  -\n    id: V1\n    command: ! a", [{"id": "V1", "command": "! a"}]),
    ],
)
def test_a_value_is_read_as_it_was_meant(written, meant):
    assert list(read(written).values()) == [meant]


def test_anchors_aliases_and_merges_work():
    assert read("a: &x ! b\nc: *x\nd: &m\n  e: f\n  g: h\ni:\n  <<: *m\n  g: j") == {
        "a": "! b",
        "c": "! b",
        "d": {"e": "f", "g": "h"},
        "i": {"e": "f", "g": "j"},
    }


def test_a_key_given_twice_is_named_with_both_lines():
    (problem,) = read_frontmatter(story("state: ready\ntitle: a\nstate: done")).problems
    assert (problem.line, "`state`" in problem.message, "line 3" in problem.message) == (5, True, True)


@pytest.mark.parametrize(
    ("lines", "line"),
    [
        ("scope:\n    write: []\n  read: []", 5),
        ("a: b\nstray words\nc: d", 4),
        ("v:\n  - id: V1\n      command: x", 5),
        ("a: |\n  b\u2028c: d", 4),
    ],
)
def test_broken_structure_is_refused_at_its_line(lines, line):
    assert refusal(lines).line == line


def test_aliases_that_multiply_are_refused_before_they_expand():
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases stand for more than" in refusal("\n".join(["a0: &a0 [x]", *rows])).message


def test_aliases_that_multiply_in_a_list_of_paths_are_refused_too():
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 5)]
    lines = "\n".join(["a0: &a0 [x]", *rows, f"tags: [{', '.join(['*a4'] * 9)}]"])
    assert "aliases stand for more than" in refusal(lines).message


@pytest.mark.parametrize(
    "lines",
    [
        "a: " + "[" * 100_000 + "]" * 100_000,
        "tags: " + "[" * 100_000 + "]" * 100_000,
        "a:\n  " + "- " * 100_000 + "b",
        "".join(f"{' ' * n}a:\n" for n in range(500)),
    ],
    ids=["flow", "flow list", "items", "keys"],
)
def test_deep_nesting_is_refused(lines):
    assert "nests more than" in refusal(lines).message


@pytest.mark.parametrize(
    ("lines", "words"),
    [("a: b\n" * 20_001, "20,000 lines"), (f"tags: [{'a,' * 60_000}]", "50,000 values")],
    ids=len,
)
def test_a_huge_frontmatter_is_refused(lines, words):
    assert words in refusal(lines).message


def test_an_alias_of_itself_is_refused():
    assert "names no earlier" in refusal("a: &a [*a]").message


def set_in(lines, **changes):
    before = story(lines)
    after = before.edited(set_values(before, read_frontmatter(before).root, changes, after="schema"))
    return "".join(after.lines[2:-2])


def test_an_edit_keeps_comments_and_every_other_line():
    lines = '# note\nstate:   "ready"   # now\ntext: a: b\ngate: # none\nblocked_reason: >\n  a\n  b\nz: 1'
    assert set_in(lines, state="done", gate="x", blocked_reason=None, absent=None, new=2) == (
        "new: 2\n# note\nstate:   done   # now\ntext: a: b\ngate: x # none\nblocked_reason: null\nz: 1\n"
    )


@settings(max_examples=150, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_any_text_that_is_set_reads_back_here_and_in_plain_yaml(text):
    lines = set_in("title: old", title=text)
    assert read(lines) == yaml.safe_load(lines) == {"title": text}


SCALARS = st.text(" \n\t:#-[]{},&*!|>'\"%@`\\?=ab1é", min_size=1, max_size=30)


@settings(max_examples=150, deadline=None)
@given(SCALARS, SCALARS, st.sampled_from([None, '"', "'", "|", ">"]), st.sampled_from([10, 80]))
def test_whatever_a_yaml_library_writes_reads_back(command, path, style, width):
    assume("\\ " not in command)  # folded there, it reads as a shell's line continuation
    data = {"scope": {"write": [path]}, "verification": [{"command": command, "id": "V1"}]}
    written = yaml.safe_dump(data, default_style=style, width=width)
    assert read(written) == yaml.safe_load(written)
