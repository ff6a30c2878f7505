"""mocha. `probe/mocha_preload.cjs` listens to its runner's events."""

from collections.abc import Iterator

from harness.config import Reader
from harness.runners.javascript import JavaScriptRunner, files_named_in
from harness.runners.summaries import RunnerWithSummary
from harness.shell.programs import Words, program_of
from harness.shell.reach import Reach


class Mocha(JavaScriptRunner, RunnerWithSummary):
    name = "mocha"
    named_by = "mocha"

    support_files = r"(?:^|/)\.mocharc\.\w+$"
    settings_sections = ("mocha",)

    preload = "mocha_preload.cjs"
    summary = r"^  (\d+ passing \(.*\)(?:\n  \d+ (?:pending|failing))*)"
    failure = r"^  \d+\) (.*(?:\n {7,}.*)*):\n\s*(.*Error.*)"
    passed = r"(\d+) passing"
    skipped = r"(\d+) pending"
    only_if_named_by = r"mocha\b"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) in ("mocha", "_mocha")

    def set_up_files(self, read_old: Reader, reach: Reach) -> Iterator[str]:
        """Also yield every path in a `.mocharc`, which has too many formats to look for its keys."""
        yield from super().set_up_files(read_old, reach)
        for suffix in ("js", "cjs", "json", "jsonc", "yml", "yaml"):
            yield from files_named_in((read_old(f".mocharc.{suffix}") or b"").decode(errors="replace"))


RUNNER = Mocha()
