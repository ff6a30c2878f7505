"""What build tools share as test runners. Their outcomes are in the JUnit reports that they write."""

import re
from collections.abc import Iterable

from harness.config import Reader
from harness.files import relative_name
from harness.runners.outcomes import Case, State, Suite
from harness.runners.runner import Observation, Runner

# A compiler's error, with its file: `A.java:[3,5] x`, `A.java:3: error: x`, `A.cs(3,5): error CS1: x`.
_COMPILER_ERROR = (
    r"(?m)^(?:\[ERROR\] |e: (?:file://)?)([^\n:]+\.\w+):[\[\d,:]+\]? (.*)"
    r"|^\s*([^\n:(]+\.\w+)[:(][\d,:]+\)?: (?:fatal )?error:? (.*)"
)


class BuildTool(Runner):
    """A program that compiles the product and then runs its tests."""

    always_prints = False
    writes_junit = True

    build_files: str
    """A regex for the paths of the files that say how the product is built, and also which tests run."""
    did_not_compile: str
    """A regex that is found in its output when a compiler has failed."""

    def may_lose_tests(self, path: str, read_old: Reader, read_new: Reader) -> bool:
        return re.search(self.build_files, path) is not None

    def read(self, observation: Observation) -> Iterable[Suite]:
        """Return the first file that didn't compile as a failure, since no report tells of it."""
        error = re.search(_COMPILER_ERROR, observation.output)
        if not error or not re.search(self.did_not_compile, observation.output):
            return ()
        file = relative_name(observation.root / (error[1] or error[3]), observation.root)
        case = Case(file, State.FAILED, file=file, message=error[2] or error[4], is_group=True)
        return [Suite(self.name, (case,))]


class JvmBuildTool(BuildTool):
    test_folders = r"(?:^|/)src/(?:test|[a-z]+Test|testFixtures)/"
    source_suffixes = (".java", ".kt", ".groovy", ".scala")
    test_definition = r"\b(?:void|fun) `?NAME\b"
