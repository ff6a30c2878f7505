"""RSpec. `probe/enso_probe_rspec.rb` reports its examples."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from harness.runners.outcomes import Suite
from harness.runners.runner import Observation
from harness.runners.shims import PROBE
from harness.runners.summaries import RunnerWithSummary
from harness.shell.programs import Words, program_of
from harness.shell.running import Shell

_EXITED_WHILE_LOADING = "occurred, RSpec will now quit."


class RSpec(RunnerWithSummary):
    name = "rspec"
    named_by = r"\brspec\b|\brake\W+spec\b"

    test_files = r"_spec\.rb$"
    test_folders = r"(?:^|/)spec/(?:.*\.rb$|(?:fixtures|support|cassettes)/)"
    support_files = r"(?:^|/)\.rspec(?:-local)?$"
    source_suffixes = (".rb",)
    test_definition = r"""\b(?:[xf]?it|x?specify|x?scenario|x?example|skip|pending) +(?:"NAME"|'NAME')"""

    summary = r"^(\d+ examples?, \d+ failures?\b.*)"
    failure = r"^rspec \S+ # (.*)()"
    # As in `3 examples, 1 failure, 1 pending`.
    total = r"(\d+) example"
    not_passed = r"(\d+) (?:failure|pending)"
    skipped = r"(\d+) pending"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) == "rspec" and "--dry-run" not in words

    def prepare(self, shell: Shell, folder: Path, lenient: bool) -> Shell:
        options = ["--require", str(PROBE / "enso_probe_rspec.rb")]
        if lenient:
            options.append("--no-fail-fast")
        return shell.with_env({"SPEC_OPTS": f"{shell.env.get('SPEC_OPTS', '')} {shlex.join(options)}"})

    def read(self, observation: Observation) -> Iterable[Suite]:
        if _EXITED_WHILE_LOADING in observation.output:  # What `.rspec` requires comes before the probe.
            return [Suite(self.name, finished=False)]
        return super().read(observation)


RUNNER = RSpec()
