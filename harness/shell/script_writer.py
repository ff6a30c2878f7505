"""Write the script for a command, so that its exit status tells the truth. It must work in bash 3.2.

Text is only added around the author's commands; none of theirs is changed, except for a leading `!`.
"""

from enum import Enum, auto
from itertools import pairwise, zip_longest

from harness.shell import programs
from harness.shell.exit_status import ends_in_failure, fails_only_on_error
from harness.shell.parser import Body, ParsedCommand, Pipeline, Stage, Statement
from harness.shell.programs import has_flag, is_counter, is_search, program_of

_DRAINED_BYTES = 256 << 20

# The shell functions that a script may call. Each acts on the status of the command before it. The status
# 126 stands for "couldn't be tried", which meets no expectation of failure.
_FUNCTIONS = {
    # Read the input that a command left, so that the one before it can finish and show its own status.
    "enso_drain": f"local s=$?; head -c {_DRAINED_BYTES} >/dev/null; return $s",
    # Forgive a death by SIGPIPE.
    "enso_cut": "local s=$?; return $((s == 141 ? 0 : s))",
    # Forgive a search that found nothing.
    "enso_none": "local s=$?; return $((s == 1 ? 0 : s))",
    # Turn the failure of a command that had to succeed into 126.
    "enso_need": "local s=$?; case $s in 0|126|127) return $s;; esac; "
    'echo "enso: an earlier command failed with exit code $s" >&2; return 126',
    # Return the highest of the statuses that it is given.
    "enso_worst": 'local s w=0; for s in "${@}"; do w=$((s > w ? s : w)); done; return $w',
    # Negate as `!` does, but keep an error: 126, 127, or a status above its argument.
    "enso_not": "local s=$?; return $((s == 0 ? 1 : s == 126 || s == 127 || s > $1 ? s : 0))",
    # End the whole script, even from a subshell, on a status above its argument.
    "enso_alarm": "local s=$?; [ $s -le $1 ] || kill -USR1 $$; return $s",
}
_ALARM_TRAP = (
    """trap 'echo "enso: a command failed where its exit code is not looked at" >&2; exit 126' USR1"""
)
_TESTS = ("test", "[", "[[")
_COMPARISONS = (*_TESTS, "diff", "cmp")
_SIGNS_OF_ENDLESS_OUTPUT = ("/dev/urandom", "/dev/random", "/dev/zero", "while true", "while :")


class Aim(Enum):
    """What the condition asks of the exit status."""

    SUCCESS = auto()
    FAILURE = auto()
    """The last command must fail, and a failure before it must not be taken for that."""
    NO_MATCH = auto()
    """Likewise, and 1 must mean that the search found nothing."""
    AS_WRITTEN = auto()
    """Neither success nor failure is asked for, so the script goes on after a failure as the shell would."""


def script_of(parsed: ParsedCommand, aim: Aim) -> str:
    """Return the script that runs a command. One simple command is its own script."""
    if len(parsed.stages) == 1 and parsed.last_pipeline.bang is None:
        return parsed.source.decode()
    return _ScriptWriter(parsed, aim).write()


class _Edits:
    """Text to add to some source, by offset. Of two wrappers, the one that is made first is the outer."""

    def __init__(self, source: bytes) -> None:
        self._source = bytearray(source)
        self._before: dict[int, str] = {}
        self._after: dict[int, str] = {}

    def calls(self, function: str) -> bool:
        """Return whether any of the added text calls this shell function."""
        return function in " ".join(self._after.values())

    def append(self, end: int, text: str) -> None:
        """Add text after the command that ends at this offset."""
        self._after[end] = text + self._after.get(end, "")

    def wrap(self, start: int, end: int, calls: list[str]) -> None:
        """Make a group of a command and the calls that are to follow it.

        `&& :` keeps the status, and keeps an author's `set -e` from acting on it too early.
        """
        if calls:
            self._before[start] = self._before.get(start, "") + "{ "
            self.append(end, " && :; " + " && :; ".join(calls) + "; }")

    def blank(self, offset: int) -> None:
        """Replace one character with a space."""
        self._source[offset] = ord(" ")

    def apply(self) -> str:
        """Return the edited source."""
        pieces = []
        for start, end in pairwise(sorted({0, len(self._source), *self._before, *self._after})):
            original = self._source[start:end].decode(errors="replace")
            pieces += [self._before.get(start, ""), original, self._after.get(end, "")]
        return "".join(pieces)


class _ScriptWriter:
    """Decides what to add around each statement, pipeline and stage of one command."""

    def __init__(self, parsed: ParsedCommand, aim: Aim) -> None:
        self._parsed = parsed
        self._aim = aim
        self._edits = _Edits(parsed.source)
        self._must_not_crash: list[Stage] = []
        if aim is Aim.SUCCESS:
            self._must_not_crash = _substitutions_that_must_not_crash(parsed)

    def write(self) -> str:
        """Return the edited command, after the definitions of the functions that it calls."""
        for body in self._parsed.bodies:
            if body.role not in ("condition", "substitution"):
                self._guard_statements(body)
            for statement in body.statements:
                for pipeline in statement.pipelines:
                    self._guard_pipeline(pipeline, statement, body)
        parts = ["set -o pipefail"]
        for name, code in _FUNCTIONS.items():
            if self._edits.calls(name):
                parts.append(f"{name}() {{ {code}; }}")
        if self._edits.calls("enso_alarm"):
            parts.append(_ALARM_TRAP)
        return "; ".join([*parts, self._edits.apply()])

    def _guard_statements(self, body: Body) -> None:
        """Stop at the first statement that fails, where the shell would go on and forget it."""
        expects_failure = self._aim in (Aim.FAILURE, Aim.NO_MATCH) and body.role == "top"
        stop = " || { enso_need; exit; }" if expects_failure else " || exit"
        for statement, following in zip_longest(body.statements, body.statements[1:]):
            is_followed = following is not None or body.role == "loop"
            if is_followed and self._must_succeed(statement, following, body):
                self._edits.append(statement.last.end, stop)
        if not expects_failure:
            return
        # In `build && cmd`, a failure of `build` must not pass for the failure that is expected.
        for pipeline, next_pipeline in pairwise(body.statements[-1].pipelines):
            if next_pipeline.operator == "&&" and program_of(pipeline.stages[-1].words) not in _TESTS:
                self._wrap_pipeline(pipeline, ["enso_need"])

    def _must_succeed(self, statement: Statement, following: Statement | None, body: Body) -> bool:
        """Return whether the script should stop if this statement fails."""
        is_chain = len(statement.pipelines) > 1
        if not is_chain and program_of(statement.last.words) in ("cd", "pushd", "source", "."):
            return True
        if self._aim is Aim.AS_WRITTEN or (body.role != "top" and self._aim is not Aim.SUCCESS):
            return False
        if following and self._takes_over_the_status(statement, following):
            return False
        return not _may_fail_harmlessly(self._parsed, statement, body)

    def _takes_over_the_status(self, statement: Statement, following: Statement) -> bool:
        """Return whether the next statement reads the status, or drops it on purpose as `; true` does."""
        text = self._parsed.text(following.first.start, following.last.end)
        is_last = following is self._parsed.top.statements[-1]
        drops_it = is_last and statement.terminator == ";" and text in ("true", ":", "exit 0")
        return drops_it or "$?" in text or "PIPESTATUS" in text

    def _guard_pipeline(self, pipeline: Pipeline, statement: Statement, body: Body) -> None:
        """Keep an error in a pipeline from passing for an answer, and a harmless status from failing it."""
        stages = pipeline.stages
        picks_a_branch = _picks_a_branch(pipeline, statement, body)
        calls = []
        if pipeline.bang is not None and not picks_a_branch:
            self._edits.blank(pipeline.bang)
            calls.append(f"enso_not {_highest_answer(stages[-1])}")
        must_find_nothing = self._aim is Aim.NO_MATCH and pipeline is self._parsed.last_pipeline
        passes_by_failing = bool(calls) or must_find_nothing
        if passes_by_failing and len(stages) > 1:
            calls.insert(0, 'enso_worst "${PIPESTATUS[@]}"')
        self._wrap_pipeline(pipeline, calls)

        is_endless = any(_prints_for_ever(self._parsed, stage) for stage in stages[:-1])
        for index, stage in enumerate(stages):
            later_stages = stages[index + 1 :]
            calls = _calls_for_producer(stage, later_stages, passes_by_failing)
            if self._needs_alarm(stage, bool(later_stages), picks_a_branch, body):
                calls.append(f"enso_alarm {int(is_search(stage.words))}")
            if index > 0 and _may_leave_input_unread(stage) and not is_endless:
                calls.append("enso_drain")
            self._edits.wrap(stage.start, stage.end, calls)

    def _needs_alarm(self, stage: Stage, is_producer: bool, picks_a_branch: bool, body: Body) -> bool:
        """Return whether an error in this stage would go unnoticed, and so must end the whole script."""
        if stage in self._must_not_crash:
            return True
        if not is_search(stage.words):
            return picks_a_branch and is_producer
        if _redirects_stderr(self._parsed, stage) or has_flag(stage.words, "s"):
            return False  # The author expects errors from this search.
        return picks_a_branch or body.role == "substitution"

    def _wrap_pipeline(self, pipeline: Pipeline, calls: list[str]) -> None:
        start = pipeline.stages[0].start if pipeline.bang is None else pipeline.bang
        self._edits.wrap(start, pipeline.stages[-1].end, calls)


def _may_fail_harmlessly(parsed: ParsedCommand, statement: Statement, body: Body) -> bool:
    """Return whether a statement is of a kind that fails in the ordinary course of a script."""
    last = statement.last
    is_arithmetic = last.words[:1] == ("let",) or parsed.source.startswith(b"((", last.start)
    if is_arithmetic or statement.terminator == "&" or last.words[:1] in (("wait",), ("kill",)):
        return True
    if len(statement.pipelines) > 1:
        # `cmd && exit 1` is meant to fail, and so may `cmd && echo found` in a loop.
        return ends_in_failure(statement.pipelines[-1]) or body.role == "loop"
    if last.assigns:
        return any(map(_has_a_search, last.bodies))
    lists_matches = is_search(last.words) and has_flag(last.words, "lLHn")
    return lists_matches and body.role == "loop"


def _has_a_search(body: Body) -> bool:
    return any(is_search(stage.words) for stage in body.stages)


def _picks_a_branch(pipeline: Pipeline, statement: Statement, body: Body) -> bool:
    """Return whether its failure picks a branch, so that an error would be taken for an answer."""
    if body.role == "condition":
        return True
    if pipeline is statement.pipelines[-1]:
        return False
    for other in statement.pipelines[-2:]:
        if other is not pipeline and other.operator == "&&" and ends_in_failure(other):
            return True
    return False


def _highest_answer(stage: Stage) -> int:
    """Return the highest status with which a command says no. Anything higher is an error."""
    if is_search(stage.words) or program_of(stage.words) in ("diff", "cmp", "test", "["):
        return 1
    return 255


def _calls_for_producer(stage: Stage, later_stages: list[Stage], passes_by_failing: bool) -> list[str]:
    """Return the calls that correct the status of a stage whose output goes to later ones."""
    if not later_stages:
        return []
    calls = []
    if any(map(_may_leave_input_unread, later_stages)):
        calls.append("enso_cut")
    if is_search(stage.words):
        if is_counter(stage.words) or any(map(_answers_for_empty_input, later_stages)):
            calls.append("enso_none")
    elif passes_by_failing:
        calls.append("enso_need")
    return calls


def _substitutions_that_must_not_crash(parsed: ParsedCommand) -> list[Stage]:
    """Return the programs in `$(…)` or `<(…)` whose crash would leave nothing to compare, and so pass."""
    found = []
    for outer in parsed.stages:
        substitutions = [body for body in outer.bodies if body.role == "substitution"]
        passes_if_empty = len(substitutions) > 1 or "-z" in outer.words
        is_comparison = program_of(outer.words) in _COMPARISONS and passes_if_empty
        if not is_comparison and not parsed.source.startswith(b"for ", outer.start):
            continue
        for body in substitutions:
            first = body.stages[0]
            if len(body.pipelines) > 1 or _redirects_stderr(parsed, first):
                continue
            if fails_only_on_error(first.words):
                found.append(first)
    return found


def _redirects_stderr(parsed: ParsedCommand, stage: Stage) -> bool:
    return b"2>" in parsed.source[stage.start : stage.end]


def _answers_for_empty_input(stage: Stage) -> bool:
    """Return whether it still gives a true answer when the search before it finds nothing."""
    return is_counter(stage.words) or is_search(stage.words)


def _may_leave_input_unread(stage: Stage) -> bool:
    return program_of(stage.words) not in programs.FILTERS


def _prints_for_ever(parsed: ParsedCommand, stage: Stage) -> bool:
    text = parsed.text(stage.start, stage.end)
    return program_of(stage.words) == "yes" or any(sign in text for sign in _SIGNS_OF_ENDLESS_OUTPUT)
