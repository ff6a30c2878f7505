"""vitest. `probe/vitest_preload.cjs` gives it a reporter that reports its tests."""

from collections.abc import Mapping

from harness.runners.javascript import JavaScriptRunner
from harness.runners.summaries import RunnerWithSummary
from harness.shell.programs import Words, program_of


class Vitest(JavaScriptRunner, RunnerWithSummary):
    name = "vitest"
    named_by = "vitest"

    support_files = r"(?:^|/)vitest[.-][\w.-]+$"
    test_side_if_it_says: Mapping[str, bytes] = {r"vite\.config\.\w+$": rb"\btest\s*:"}
    config_names = ("vitest", "vite")

    selects_tests = True
    preload = "vitest_preload.cjs"
    cache_folders = ("node_modules/.vitest",)
    summary = r"^ +Tests  (no tests|\d+ .*\(\d+\))$"
    failure = r"^ FAIL  (.*)\n(.*)"
    skipped = r"(\d+) (?:skipped|todo|expected fail)"
    only_if_named_by = r"\bvitest\b"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) == "vitest"


RUNNER = Vitest()
