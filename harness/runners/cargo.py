"""`cargo test`. Its outcomes are read from what it prints. With `--quiet` it names only tests that fail."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.config import Reader
from harness.files import read_if_present
from harness.runners.grafts import decode_losslessly, encode_losslessly
from harness.runners.outcomes import LONGEST_MESSAGE, Case, State, Suite
from harness.runners.runner import Observation, Runner
from harness.runners.shims import with_shims
from harness.runners.summaries import suite_from_counts, total_of
from harness.shell.homes import users_path
from harness.shell.programs import Words, program_of
from harness.shell.running import Shell

# In its output.
START_OF_NEXTEST = r"(?m)^ +Starting \d+ tests? across .*"
_START_OF_RUN = r"(?m)^running \d+ tests?$"
_FILE_OF_RUN = r"(?m)^ +(?:Running (?:unittests )?(\S+) \(|Doc-tests )"
_TEST_RESULT = r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b"
_TOTALS = r"(?m)^test result: \w+\. \d+ passed; \d+ failed; \d+ ignored"
_LIST_OF_FAILURES = r"(?m)^failures:\n((?:    \S.*\n)+)"
_OUTPUT_OF_FAILURE = r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:|^note: |^stack back)"
_TESTS_DID_NOT_COMPILE = r"(?m)^error: could not compile .*\((?:lib |bin \S+ )?test\b"
_ERROR_AND_FILE = r"(?m)^error.*(?:\n *--> ([^:\n]+))?"
_STATES = {"ok": State.PASSED, "FAILED": State.FAILED, "ignored": State.SKIPPED}

# In Rust's source.
_ATTRIBUTES = r"(?m)^[ \t]*(?:#\[[^\]\n]*\]\s*)*?"
_TEST_MODULE = r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\S* )?mod (\w+)\s*[{;]"
_TEST_FUNCTION = r"#\[(?:\w+::)?test\][^{]*?fn (\w+)[^{]*\{"
_BRACE_COMMENT_OR_LITERAL = r"""(?s)//[^\n]*|/\*.*?\*/|r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[{}]"""
_MODULE_DECLARATION = rb"(?m)^\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod \w+"


@dataclass(frozen=True)
class _InlineTest:
    """A test module or a test function in a source file, with its attributes."""

    name: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Cargo(Runner):
    name = "cargo"
    named_by = r"\bcargo\W+test"

    test_files = r"(?:^|/)tests?\.rs$"
    test_side_if_it_says: Mapping[str, bytes] = {r"\.cargo/config(?:\.toml)?$": rb"\brunner\b"}
    source_suffixes = (".rs",)
    test_definition = r"\bfn NAME\b"
    inline_test_files = r"\.rs$"

    # Cargo has the real folder's path in what it built from the project's own sources.
    rebuilt_files = r"^(?!(?:.*/)?target/).*\.rs$"

    def runs_tests(self, words: Words) -> bool:
        return program_of(words) == "cargo" and "test" in words[1:3]

    def graft_tests(self, host: bytes | None, donor: bytes | None) -> bytes | None:
        """Return `host` with the test modules and test functions of `donor`, each where its namesake was."""
        if host is None:
            return None
        host_text = decode_losslessly(host)
        own, donated = _inline_tests(host_text), _inline_tests(decode_losslessly(donor))
        if [test.text for test in own] == [test.text for test in donated]:
            return host
        parts = []
        position = 0
        for test in own:
            parts += [host_text[position : test.start], _take_namesake(donated, test.name)]
            position = test.end
        parts.append(host_text[position:])
        parts += [test.text for test in donated]
        return encode_losslessly("\n".join(parts))

    def may_lose_tests(self, path: str, read_old: Reader, read_new: Reader) -> bool:
        """Return whether the file has lost a module, which may hold tests, or a doc test's assertion."""
        if not path.endswith(".rs"):
            return False
        old, new = read_old(path), read_new(path)
        return bool(_modules(old) - _modules(new) or _doc_assertions(old) - _doc_assertions(new))

    def unchecked_changes(self, cases: Sequence[Case], read_old: Reader, read_new: Reader) -> dict[str, str]:
        notes = {}
        with_doc_tests = {case.label.partition(" - ")[0] for case in cases if " (line " in case.label}
        for path in sorted(with_doc_tests):
            if _doc_assertions(read_old(path)) - _doc_assertions(read_new(path)):
                notes[path] = f"the doc tests in {path} changed, and can't be put back apart from the code"
        return notes

    def prepare(self, shell: Shell, folder: Path, lenient: bool) -> Shell:
        if lenient:
            return with_shims(shell, "cargo", ["cargo"], folder)
        return shell

    def variables_for_copy(self, env: Mapping[str, str], real_root: Path, copy_root: Path) -> dict[str, str]:
        """Give the copy a build folder of its own.

        With a shared one, the real tree would run the copy's tests.
        """
        if _has_shared_build_folder(env, real_root):
            return {"CARGO_TARGET_DIR": str(copy_root / "target")}
        return {}

    def read(self, observation: Observation) -> Iterable[Suite]:
        output = re.split(START_OF_NEXTEST, observation.output)[0]
        if re.search(_TESTS_DID_NOT_COMPILE, output):
            return [Suite("cargo", (_compile_error(output),))]
        runs = re.split(_START_OF_RUN, output)[1:]
        # These lines are on stderr, so only their order can be relied on.
        files = re.findall(_FILE_OF_RUN, output)
        if len(files) != len(runs):
            files = [""] * len(runs)
        cases: list[Case] = []
        for run, file in zip(runs, files, strict=True):
            cases += _cases(run, file)
        totals = re.findall(_TOTALS, output)
        finished = len(totals) >= len(runs)
        counts = " ".join(totals)
        passed, ignored = total_of(r"(\d+) passed", counts), total_of(r"(\d+) ignored", counts)
        if len(cases) < passed + ignored + total_of(r"(\d+) failed", counts):  # It was quiet.
            suite = suite_from_counts("cargo", passed, ignored, _failures(output))
            return [replace(suite, finished=finished)]
        if runs:
            may_have_none = not cases and observation.reach.mentions(r" --doc\b")  # Many crates have none.
            return [Suite("cargo", tuple(cases), finished, only_lists=may_have_none)]
        return ()


def _compile_error(output: str) -> Case:
    """Return the first error of a build that is known to have failed."""
    error = next(re.finditer(_ERROR_AND_FILE, output))
    file = error[1] or "the crate"
    return Case(file, State.FAILED, file=file, message=error[0], is_group=True)


def _cases(run: str, file: str) -> Iterator[Case]:
    """Yield the cases of one test binary. A doc test's line number counts as its parameter."""
    failures = _failures(run)
    for name, word in re.findall(_TEST_RESULT, run):
        test = re.sub(r" \(line \d+\)", "", name)
        yield Case(
            test=f"{file}::{test}" if file else test,
            state=_STATES[word],
            id=name if "(line " in name else "",
            file=file,
            message=failures.get(name, ""),
            always_skipped=word == "ignored",
        )


def _failures(output: str) -> dict[str, str]:
    """Return what each test that failed printed, by its name."""
    names = re.findall(r"(?m)^    (\S.*)", "".join(re.findall(_LIST_OF_FAILURES, output)))
    printed = dict(re.findall(_OUTPUT_OF_FAILURE, output))
    return {name: printed.get(name, "")[-LONGEST_MESSAGE:] for name in names}


def _inline_tests(source: str) -> list[_InlineTest]:
    """Return the test modules and test functions that are inside no other."""
    found: list[_InlineTest] = []
    for match in re.finditer(f"{_ATTRIBUTES}(?:{_TEST_MODULE}|{_TEST_FUNCTION})", source):
        if found and match.start() < found[-1].end:
            continue
        end = match.end()
        if not match[0].endswith(";"):
            end = _end_of_block(source, end)
        found.append(_InlineTest(match[1] or match[2], source[match.start() : end], match.start()))
    return found


def _end_of_block(source: str, start: int) -> int:
    """Return the position after the brace that closes the block which is open at `start`."""
    depth = 1
    for token in re.compile(_BRACE_COMMENT_OR_LITERAL).finditer(source, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        if depth == 0:
            return token.end()
    return len(source)


def _take_namesake(tests: list[_InlineTest], name: str) -> str:
    """Remove the first test of this name from the list, and return its text, or nothing."""
    for test in tests:
        if test.name == name:
            tests.remove(test)
            return test.text
    return ""


def _modules(source: bytes | None) -> set[bytes]:
    return set(re.findall(_MODULE_DECLARATION, source or b""))


def _doc_assertions(source: bytes | None) -> set[bytes]:
    """Return the lines of doc comments that assert something."""
    assertions = set()
    for line in map(bytes.strip, (source or b"").split(b"\n")):
        if line.startswith((b"///", b"//!")) and b"assert" in line:
            assertions.add(line)
    return assertions


def _has_shared_build_folder(env: Mapping[str, str], root: Path) -> bool:
    """Return whether a variable or a config file moves the build folder, so that a copy would use it too."""
    if "CARGO_TARGET_DIR" in env or "CARGO_BUILD_TARGET_DIR" in env:
        return True
    for folder in (users_path("$CARGO_HOME", env), root / ".cargo"):
        for name in ("config", "config.toml"):
            if b"target-dir" in (read_if_present(folder / name) or b""):
                return True
    return False


RUNNER = Cargo()
