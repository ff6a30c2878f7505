"""PHPUnit. `probe/enso_probe_phpunit.php` has it write JUnit XML, and passes that on."""

import re
from collections.abc import Iterable
from pathlib import Path

from harness.files import write_atomically
from harness.runners.junit import cases_in_report
from harness.runners.outcomes import Suite
from harness.runners.runner import Observation
from harness.runners.shims import PROBE
from harness.runners.summaries import RunnerWithSummary
from harness.shell.programs import Words, operands, program_of
from harness.shell.running import Shell

_START_OF_RUN = "\0"


class PHPUnit(RunnerWithSummary):
    name = "phpunit"
    named_by = r"phpunit|\bartisan\W+test"

    test_files = r"Test\.php$|\.phpt$"
    test_folders = r"(?:^|/)Tests?/.*\.php$"
    support_files = r"(?:^|/)phpunit(?:\.dist)?\.xml(?:\.dist)?$"
    source_suffixes = (".php",)
    test_definition = r"\bfunction NAME\b"
    cache_folders = (".phpunit.cache", ".phpunit.result.cache")

    summary = r"^(OK \(\d+ tests?, .*|Tests: \d+, Assertions: .*)"
    failure = r"^\d+\) (\S+::\S+).*\n(Failed asserting.*|\S*(?:Error|Exception): .*)"
    # As in `OK (3 tests, ...)`, or `Tests: 3, Assertions: 2, Failures: 1, Skipped: 1.`
    total = r"^(?:OK \(|Tests: )(\d+)"
    not_passed = r"(?:Errors|Failures|Skipped|Incomplete): (\d+)"
    skipped = r"(?:Skipped|Incomplete): (\d+)"

    def runs_tests(self, words: Words) -> bool:
        if program_of(words) == "php":
            words = tuple(word for word in operands(words) if "=" not in word)
        return program_of(words) in ("phpunit", "phpunit.phar")

    def prepare(self, shell: Shell, folder: Path, lenient: bool) -> Shell:
        settings = folder / "php" / "enso.ini"
        write_atomically(settings, f"auto_prepend_file='{PROBE / 'enso_probe_phpunit.php'}'\n".encode())
        # An empty entry in this list stands for the folder that PHP reads by default.
        folders = f"{shell.env.get('PHP_INI_SCAN_DIR', '')}:{settings.parent}"
        return shell.with_env({"PHP_INI_SCAN_DIR": folders})

    def read(self, observation: Observation) -> Iterable[Suite]:
        """Return a suite for each run in the probe's report.

        A run that left no XML there has ended early, unless it says that it found no tests.
        """
        if not observation.report:
            return super().read(observation)
        found_no_tests = re.search(r"(?m)^No tests executed", observation.output) is not None
        suites = []
        for report in observation.report.split(_START_OF_RUN)[1:]:
            cases = cases_in_report(report.encode(), observation.root)
            suites.append(Suite(self.name, tuple(cases or ()), finished=cases is not None or found_no_tests))
        return suites


RUNNER = PHPUnit()
