"""unittest, and the runners that are built on it. `probe/enso_probe_unittest.py` reports its tests."""

from harness.runners.python import PythonRunner, support_files_shadowing
from harness.shell.programs import Words, program_of


class Unittest(PythonRunner):
    name = "unittest"
    named_by = "unittest"

    support_files = support_files_shadowing("unittest")

    selects_tests = True
    summary = r"^Ran (\d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN).*)"
    failure = r"^(?:FAIL|ERROR): (.*)\n-+\n(?:Traceback.*\n| .*\n)*(.*)"
    # As in `3 tests in 0.1s` and then `FAILED (errors=1, skipped=1)`.
    total = r"^(\d+) tests? in"
    not_passed = r"=(\d+)"
    skipped = r"(?:skipped|expected failures)=(\d+)"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) == "unittest"


RUNNER = Unittest()
