"""Which reason keeps a command from running unattended. Nothing here is run."""

import pytest

from harness.data_files import read_sections
from harness.shell import hazards
from harness.shell.hazards import hazard_in
from harness.shell.word_lists import phrases


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("uv run jupyter lab", hazards.SERVER),
        ("npm start", hazards.SERVER),
        ("python manage.py shell", hazards.PERSON),
        ("npm install -D left-pad", hazards.SYSTEM),
        ("cp a ~/b", hazards.OUTSIDE),
        ("sh -c 'git -C app commit'", hazards.HISTORY),
        ("make test deploy", hazards.LIVE),
        ("rails db:drop", hazards.DESTROYS),
        ("cat <file>", "`<file>` is a placeholder"),
        ("npm run test:server", None),
        ("./app start", None),
        ("git commit --dry-run", None),
        ("rm -rf build && make", None),
    ],
)
def test_each_kind_of_hazard_gives_its_reason(command, reason):
    assert hazard_in(command) == reason


def test_every_listed_command_is_refused_for_the_reason_that_it_is_listed_under():
    sections = read_sections(hazards.__file__, "data/hazards.txt")
    for kind in ("server", "person", "system", "history", "live", "destroys"):
        for words in phrases(sections[f"{kind}: commands"]):
            assert hazard_in(" ".join(words)) == sections[f"{kind}: reason"], words
