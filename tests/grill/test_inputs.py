"""Reading plans, rubrics and the citations of research."""

import pytest

from harness.errors import InputError
from harness.grill.citations import check_citations
from harness.grill.inputs import read_plan, read_rubric
from harness.grill.records import Claim, Research
from tests.grill.support import MAXIMA


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("my plan.docx", b"PK\x03\x04" + bytes(2_000_000), "pandoc '.*my plan.docx' -t gfm"),
        ("plan.html", b"<p>A plan</p>", "pandoc"),
        ("plan", b"%PDF-1.7\n", "pdftotext"),
        ("plan.md", b" \n", "empty"),
        ("plan.md", b"caf\xe9\n", "save it as UTF-8"),
        ("plan.md", b"a" * 1_000_001, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_plan_that_cannot_be_read_gets_advice(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        read_plan(tmp_path / name)


def test_the_default_rubric_has_the_published_dimensions():
    rubric = read_rubric("plan")
    assert {name: dimension.max for name, dimension in rubric.dimensions.items()} == MAXIMA
    assert len(rubric.vetoes) == 6


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.toml", 'vetoes = ["Dull"]\n[dimensions]\nwit = 60\nplot = { max = 40, asks = "Any?" }'),
        ("r.yaml", "vetoes: [Dull]\ndimensions: {wit: 60, plot: {max: 40}}"),
        ("r.json", '{"vetoes": ["Dull"], "dimensions": {"wit": 60, "plot": 40}}'),
    ],
)
def test_a_rubric_is_toml_yaml_or_json(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-16")
    rubric = read_rubric(str(tmp_path / name))
    assert [dimension.max for dimension in rubric.dimensions.values()] == [60, 40]
    assert rubric.vetoes == ("Dull",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dimensions.wit = 60", "sum to 60"),
        ("dimensions = {}", "sum to 0"),
        ("dimensions = { a = 101, b = -1 }", "at least 1"),
        ("veto = []\ndimensions.wit = 100", "`veto` is none of"),
        ("| wit | 100 |", "is an example"),
    ],
)
def test_a_bad_rubric_is_refused(tmp_path, text, words):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_rubric(str(tmp_path / "r.toml"))


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("data/a.txt:2", "two"),
        ("a.txt:1-2", "one two"),
        ("{root}/data/a.txt#L1", "one"),
        ("data/wide.txt:1", "wide"),
        ("data/a.txt", ""),
        *((bad, None) for bad in ("data/a.txt:3", "data/a.txt:0", "data:1", "data/b.txt:1", "", "a\0:1")),
        *((bad, None) for bad in ("private.txt:1", "data/../private.txt:1", "data/link.txt:1", "x" * 5000)),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_finding_stays_only_if_it_cites_a_real_line_of_a_source(project, source, quote):
    project.write("data/a.txt", "one\ntwo\n")
    project.write("data/wide.txt", "wide\r\n".encode("utf-16"))
    (project.root / "data/link.txt").symlink_to(project.write("private.txt", "mine\n"))
    claim = Claim(source.format(root=project.root), "A fact.", "primary")
    checked = check_citations(Research((claim,), (), ()), project.root, [project.root / "data"])
    expected = ([], 1) if quote is None else ([quote], 0)
    assert ([fact.quote for fact in checked.facts], len(checked.dropped)) == expected
