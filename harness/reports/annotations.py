"""GitHub's workflow commands, which put each objection on its line. Each is one line, whatever it quotes."""

from collections.abc import Iterator, Sequence

from harness.reports.objections import from_top, objections
from harness.reports.wording import subject, worst_first
from harness.results import Result
from harness.text import excerpt, printable

_LONGEST = 3500


def annotations(results: Sequence[Result]) -> Iterator[str]:
    """The worst come first, since GitHub shows only a step's first ten of each level."""
    for result in worst_first(results):
        story = subject(result).rpartition("/")[2]
        for each in objections(result):
            text = f"{each.grounds}\n\n{each.detail}"
            yield _command(each.level, text, f"{story}: {each.check or each.kind}", each.path, each.line)
        if result.honoured:
            yield _command("notice", "\n".join(result.honoured), f"{story}: honoured", from_top(result))


def _command(level: str, text: str, title: str, path: str, line: int | None = None) -> str:
    in_repository = path != "." and not path.startswith(("/", "../"))
    place = {"file": path, "line": str(max(line or 1, 1))} if in_repository else {}
    properties = ",".join(f"{key}={_property(value)}" for key, value in {**place, "title": title}.items())
    return f"::{level} {properties}::{_escaped(excerpt(text.strip(), _LONGEST))}"


def _escaped(text: str) -> str:
    """`##[` opens a command of the runner's older form, anywhere in a line."""
    return printable(text).replace("%", "%25").replace("\n", "%0A").replace("##[", "## [")


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
