import re
from dataclasses import replace

from harness.reports.annotations import annotations
from tests.reports.samples import ACCEPTED, HOSTILE, REJECTED, saying


def test_annotations_sit_on_their_lines_from_the_top_of_the_repository():
    assert [line.split("::")[1] for line in annotations([ACCEPTED, replace(REJECTED, prefix="a,b")])] == [
        "error file=a%2Cb/docs/stories/STORY-001.md,line=21,title=STORY-001.md%3A V2",
        "error file=a%2Cb/src/a.py,line=7,title=STORY-001.md%3A convention",
        "warning file=a%2Cb/docs/stories/STORY-001.md,line=22,title=STORY-001.md%3A V3",
    ]


def test_an_annotation_is_one_command_whatever_it_quotes():
    lines = list(annotations([saying(HOSTILE)]))
    assert len(lines) == len(list(annotations([saying("plain")]))) == len("\n".join(lines).splitlines())
    for line in lines:
        assert re.match(r"::(error|notice) file=[^,:]*,line=\d+,title=[^,:]*::", line)
        assert "100%250A" in line and "##[" not in line
