"""jest. `probe/jest_preload.cjs` gives it a results processor that reports its tests."""

from harness.runners.javascript import JavaScriptRunner
from harness.runners.summaries import RunnerWithSummary
from harness.shell.programs import Words, program_of


class Jest(JavaScriptRunner, RunnerWithSummary):
    name = "jest"
    named_by = "jest"

    support_files = r"(?:^|/)(?:setupTests\.\w+|jest[.-][\w.-]+)$|(?:^|/)__mocks__/"
    settings_sections = ("jest",)
    config_names = ("jest",)

    selects_tests = True
    preload = "jest_preload.cjs"
    summary = r"^Tests: +(.*\d+ total)$"
    failure = r"^  ● (?!Console)(.*)\n\n((?:    \S.*\n|\n)*)"
    skipped = r"(\d+) (?:skipped|todo)"
    only_if_named_by = r"\bjest\b|react-scripts"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) == "jest"


RUNNER = Jest()
