"""Run a rule's linter, and read what it prints: `file:line:` lines, or SARIF.

A linter that didn't do its job is never taken to have found nothing.
"""

import json
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from harness.byproducts import is_byproduct
from harness.conventions.model import Rule, Violation
from harness.data_files import read_table
from harness.errors import CouldNotRun, Problem
from harness.files import relative_name
from harness.shell.running import CommandRun, Shell
from harness.text import digest, one_line, printable

_MAX_FILE_LIST_BYTES = 60_000
"""The whole script is one argument to bash, and Linux takes 128 KiB."""

# `{files}` with any quotes around it, but not the shell's `${files}`.
_FILES_PLACEHOLDER = re.compile(r"""(["']?)(?<!\$)\{files\}\1""")
# A `cd` at the start of a script. Group 2 is its folder.
_LEADING_CD = r"""\s*\(?\s*cd\s+(["']?)([^"'$&;\n]+?)\1\s*(?:&&|;|\n)"""
# A script whose last command is grep or one of its kind.
_ENDS_IN_GREP = re.compile(r"(?:^|[|&;])\s*(?:git grep|[ef]?grep|rg)\s(?:'[^']*'|\"[^\"]*\"|[^|&;\n'\"])*$")

# ` --> a.py:3:1`, below its message, as ruff and rustc print it.
_ARROW_FORMAT = re.compile(r"\s*--> (?P<path>.+?):(?P<line>\d{1,9})(?::\d+)?(?P<remark>)$")
# `a.py:3:1: message`, with or without the column.
_COLON_FORMAT = re.compile(
    r"\s*(?P<path>\S.*?):(?P<line>\d{1,9})(?::\d+(?:-\d+)?)?(?::|\s+(?=\S))(?P<remark>.*)"
)
# `a.ts(3,1): message`, as tsc prints it.
_BRACKET_FORMAT = re.compile(r"\s*(?P<path>\S.*?)\((?P<line>\d{1,9})(?:,\d+)?\): (?P<remark>.*)")
_MAX_LINE_LENGTH = 2000

# The brace of a JSON object that starts a line, and the keys that show it to be SARIF.
_JSON_OBJECT_START = r'(?m)^\ufeff?\s*(\{)\s*"'
_SARIF_KEY = r'"runs"\s*:|"version"\s*:\s*"2\.1|"\$schema"\s*:\s*"[^"]*sarif'


@dataclass(frozen=True)
class LinterReport:
    violations: list[Violation]
    """Those in any file of the project, old or new."""
    unfinished: CouldNotRun | None
    """The error to raise if none of them is new: the linter may have stopped half way."""


class Linter:
    """The command of a `run` rule, for the changed files that the rule holds for."""

    def __init__(self, rule: Rule, files: Sequence[str], shell: Shell, logs: Path) -> None:
        self._rule = rule
        self._files = files
        self._shell = shell
        self._takes_files = bool(_FILES_PLACEHOLDER.search(rule.value))
        safe_id = re.sub(r"[^\w-]", "_", rule.id, flags=re.ASCII)[:40]
        self._log = logs / f"rule-{safe_id}-{digest(rule.id)[:6]}.log"
        leading_cd = re.match(_LEADING_CD, rule.value)
        self._working_folder = shell.root / leading_cd[2] if leading_cd else shell.root

    def run(self, timeout: float) -> LinterReport:
        """Run the linter and return its report. Raise CouldNotRun if it plainly didn't do its job."""
        self._log.unlink(missing_ok=True)
        violations = []
        unfinished = None
        for command in self._commands():
            ran = self._shell.run(f"set -o pipefail\n{command}", self._log, timeout)
            report = self._read_report(ran)
            violations += report.violations
            if unfinished is None:
                unfinished = report.unfinished
        return LinterReport(list(dict.fromkeys(violations)), unfinished)

    def _commands(self) -> list[str]:
        """Return the command with `{files}` filled in: several commands, if one can't hold all the files."""
        if not self._takes_files:
            return [self._rule.value]
        batches: list[list[str]] = [[]]
        size = 0
        for path in self._files:
            word = self._shell_word(path)
            size += len(os.fsencode(word)) + 1
            if size > _MAX_FILE_LIST_BYTES:
                batches.append([])
                size = 0
            batches[-1].append(word)
        around_placeholders = _FILES_PLACEHOLDER.split(self._rule.value)[::2]
        return [" ".join(batch).join(around_placeholders) for batch in batches]

    def _shell_word(self, path: str) -> str:
        """Return a file's name for the command line, such that it can't be read as an option."""
        name = relative_name(self._shell.root / path, self._working_folder)
        if name.startswith(("-", "@", "+")):
            name = f"./{name}"
        return shlex.quote(name)

    def _read_report(self, ran: CommandRun) -> LinterReport:
        """Return the report of one run of the command."""
        self._require_clean_end(ran)
        try:
            sarif = _parse_sarif(ran.stdout.text())
        except ValueError as error:
            raise self._error(str(error), ran) from None
        printed = parse_lines(self._plain_output(ran)) if sarif is None else sarif
        violations = self._with_project_paths(printed)

        code = ran.exit.code
        claims_violations = bool(sarif) or self._exit_means_violations(ran)
        if claims_violations and not self._names_project_source(violations):
            why = f"it exited {code} and named no place in the project; make it print `file:line:` or SARIF"
            raise self._error(why, ran)
        violation_codes = self._rule.exit_codes or (1,)
        if sarif is not None or code == 0 or code in violation_codes:
            return LinterReport(violations, None)
        why = f"it exited {code}; if that only means violations, add `exit_codes: [{code}]` to the rule"
        return LinterReport(violations, self._error(why, ran))

    def _require_clean_end(self, ran: CommandRun) -> None:
        """Raise CouldNotRun if the linter timed out, is missing, crashed or printed too much."""
        code = ran.exit.code
        if ran.exit.timed_out:
            raise self._error(f"it was stopped after {ran.exit.seconds:.0f} s; raise `timeout`", ran)
        if code in (126, 127):
            raise self._error("its program is missing or can't be started; install it", ran)
        was_killed = code > 127 and code not in self._rule.exit_codes
        any_crash_sign = "|".join(read_table(__file__, "linters.toml")["crash_signs"])
        if was_killed or re.search(any_crash_sign, printable(ran.stderr.text()), re.MULTILINE):
            raise self._error(f"it crashed (exit {code})", ran)
        if ran.stdout.left_out or ran.stderr.left_out:
            why = "it printed too much to read; give it only the changed files, with `{files}`"
            raise self._error(why, ran)

    def _plain_output(self, ran: CommandRun) -> str:
        """Return both streams without colours, and with the name that grep leaves out for a single file."""
        text = printable(f"{ran.stdout.text()}\n{ran.stderr.text()}")
        if self._takes_files and len(self._files) == 1 and "grep" in self._rule.value:
            prefix = f"{self._shell.root / self._files[0]}:"
            return re.sub(r"(?m)^(?=\d+:)", lambda _: prefix, text)
        return text

    def _exit_means_violations(self, ran: CommandRun) -> bool:
        """Return whether the exit code says that something is wrong. For grep, a silent 1 is good news."""
        if _ENDS_IN_GREP.search(self._rule.value):
            return ran.exit.code != 1 or bool(ran.shown.strip())
        return ran.exit.code != 0

    def _names_project_source(self, violations: Sequence[Violation]) -> bool:
        """Return whether any violation is in the project's source, not the linter's own code or settings."""
        linted_suffixes = {Path(path).suffix for path in self._files}
        settings_endings = tuple(read_table(__file__, "linters.toml")["settings_endings"])
        for violation in violations:
            path = violation.path
            if path.startswith("../") or is_byproduct(path, ignored=False):
                continue
            if not path.endswith(settings_endings) or Path(path).suffix in linted_suffixes:
                return True
        return False

    def _with_project_paths(self, printed: Sequence[Violation]) -> list[Violation]:
        """Return the violations with paths from the project root, without those whose file isn't found."""
        find_file = cache(self._find_file)
        violations = []
        for violation in printed:
            path = find_file(violation.path)
            if path:
                violations.append(replace(violation, path=path))
        return violations

    def _find_file(self, printed_path: str) -> str | None:
        """Return the path from the project root of a file that the linter named."""
        path = self._working_folder / printed_path
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
            real_path = Path(os.path.realpath(path.parent), path.name)
            return relative_name(real_path, Path(os.path.realpath(self._shell.root)))
        # It may have run in another folder, or in a container.
        name = os.path.normpath(printed_path)
        candidates = []
        for file in self._files:
            if file.endswith(f"/{name}") or name.endswith(f"/{file}"):
                candidates.append(file)
        return max(candidates, key=len, default=None)

    def _error(self, why: str, ran: CommandRun) -> CouldNotRun:
        """Return the error for a linter that couldn't run, with the end of its output and its log's path."""
        message = f"the linter of rule `{self._rule.id}` could not run: {why}"
        last_lines = ran.shown.strip().split("\n")[-8:]
        last_words = one_line(" ".join(last_lines)[-500:], 500)
        if last_words:
            message += f"\n  it said: {last_words}"
        message += f"\n  log: {self._log}"
        return CouldNotRun(Problem(self._shell.mask(message), self._rule.doc, self._rule.line))


def parse_lines(text: str) -> list[Violation]:
    """Return a violation for each line that names a place, but for notes. Paths stay as they were printed."""
    violations = []
    previous_line = ""
    for line in text.split("\n"):
        match = _match_any_format(line[:_MAX_LINE_LENGTH])
        if match and not match["remark"].lstrip().startswith("note:"):
            remark = previous_line if match.re is _ARROW_FORMAT else match["remark"]
            violations.append(Violation(match["path"], _line_number(match["line"]), "", remark.strip()))
        previous_line = line
    return violations


def _match_any_format(line: str) -> re.Match[str] | None:
    for line_format in (_ARROW_FORMAT, _COLON_FORMAT, _BRACKET_FORMAT):
        match = line_format.match(line)
        if match:
            return match
    return None


def _line_number(printed: str | int) -> int | None:
    """Return the number of a line, or None for line 0, by which linters mean the whole file."""
    return int(printed) or None


def _parse_sarif(text: str) -> list[Violation] | None:
    """Return the violations in a SARIF report, or None if the text holds no SARIF.

    Raise ValueError for a report that is cut short, or that tells of a failure.
    """
    start = re.search(_JSON_OBJECT_START, text)
    if not start or not re.search(_SARIF_KEY, text):
        return None
    violations = []
    try:
        report, _ = json.JSONDecoder().raw_decode(text, start.start(1))
        for run in report["runs"]:
            violations += _parse_sarif_run(run)
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"its SARIF can't be read ({type(error).__name__}: {error})") from None
    return violations


def _parse_sarif_run(run: Any) -> list[Violation]:
    for invocation in run.get("invocations") or ():
        if invocation.get("executionSuccessful") is False:
            raise ValueError("its SARIF says that it failed")
    violations = []
    for result in run["results"]:
        if _is_sarif_violation(result):
            violations.append(_parse_sarif_result(result, run))
    return violations


def _is_sarif_violation(result: Any) -> bool:
    """Return whether a result is a failure that hasn't been suppressed."""
    for suppression in result.get("suppressions") or ():
        if suppression.get("status", "accepted") == "accepted":
            return False
    return bool(result.get("kind", "fail") == "fail" and result.get("level") != "none")


def _parse_sarif_result(result: Any, run: Any) -> Violation:
    location = {}
    if result.get("locations"):
        location = result["locations"][0].get("physicalLocation", {})
    path = _sarif_path(location.get("artifactLocation", {}), run)
    remark = f"{result.get('ruleId') or ''} {result.get('message', {}).get('text', '')}".strip()
    line = _line_number(location.get("region", {}).get("startLine", 0))
    return Violation(path, line, "", remark)


def _sarif_path(artifact: Any, run: Any) -> str:
    """Return the path of an artifact, which gives a URI or an index into the run's list of artifacts."""
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    base = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    uri = urljoin(base, artifact.get("uri", ""))
    if uri.startswith("file:"):
        uri = urlsplit(uri).path
    return unquote(uri, errors="surrogateescape")
