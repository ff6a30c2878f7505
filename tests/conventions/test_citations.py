import pytest

from harness.conventions.citations import verify_citation
from tests.conventions.docs import DOC, load, map_of

TEXT = """Read this before you start.

# Python

## 3. Logging

Library code **logs**; it
doesn't call `print`. See [the guide](guide.md) first.

> Never log a
> password.

### Levels

- No shouting.
- Be calm.

## Errors

Catch only what you can handle.

## 10. Principles

Prefer the smaller change.
"""


def docs(cell=DOC):
    return load({"CONVENTIONS_MAP.md": map_of(("`*`", cell)), DOC: TEXT}).docs


@pytest.mark.parametrize(
    ("doc", "section", "quote", "title"),
    [
        (DOC, "3. Logging", "Library code logs; it doesn't call print.", "3. Logging"),
        (f"./{DOC}", "## logging", "Library  code\nlogs", "3. Logging"),
        (f"{{project}}/{DOC}", "§3", "“it doesn’t *call* `print`”", "3. Logging"),
        (f"{DOC} §3", "§ Logging", "See the guide first", "3. Logging"),
        (f"{DOC}#3-logging", "#3-logging", "Never log a password.", "3. Logging"),
        (DOC, "Logging", "No shouting.", "3. Logging"),
        (DOC, "Logging > Levels", "Be calm", "Levels"),
        (DOC, "", "Read this before you start", "python.md"),
    ],
)
def test_a_true_citation_verifies_however_it_is_spelled(doc, section, quote, title):
    found, citation = verify_citation(docs(), doc, section, quote)
    assert (found.path, citation.doc, citation.section) == (DOC, DOC, title)


@pytest.mark.parametrize(
    ("doc", "section", "quote"),
    [
        ("conventions/go.md", "Logging", "Library code logs"),
        (f"other/{DOC}", "Logging", "Library code logs"),
        (DOC, "Security", "Library code logs"),
        (DOC, "Log", "Library code logs"),
        (DOC, "", "Library code logs"),
        (DOC, "§1", "Prefer the smaller change"),
        (DOC, "Errors", "Library code logs"),
        (DOC, "Levels", "Library code logs"),
        (DOC, "Logging", "Library code never logs"),
        (DOC, "Logging", "3. Logging"),
        (DOC, "Logging", ""),
        (DOC, "Logging", "** **"),
        (DOC, "Logging", "Library"),
        (DOC, "Logging", "log a"),
    ],
)
def test_a_false_or_trivial_citation_does_not(doc, section, quote):
    assert verify_citation(docs(), doc, section, quote) is None


def test_only_the_narrowed_part_can_be_cited():
    narrowed = docs(f"{DOC}#errors")
    assert verify_citation(narrowed, DOC, "Errors", "Catch only what")
    assert not verify_citation(narrowed, DOC, "Logging", "Library code logs")
    assert not verify_citation(narrowed, DOC, "Python", "Library code logs")


def test_words_of_the_identity_section_rest_on_it_even_when_the_whole_file_is_mapped():
    both = load({"CONVENTIONS_MAP.md": map_of(("`*`", "AGENTS.md")), "AGENTS.md": TEXT}).docs
    assert verify_citation(both, "AGENTS.md", "Python", "Prefer the smaller change")[0].is_identity
    assert not verify_citation(both, "AGENTS.md", "Errors", "Catch only what")[0].is_identity
