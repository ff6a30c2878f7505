"""Turn one clause of an English expectation into demands on its command.

`_CLAUSE_KINDS`, at the end, pairs each wording with the function that reads it. A function returns no demands
to decline a clause that doesn't suit its command, and the next wording is then tried.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from harness.shell import exit_status, programs
from harness.shell.parser import ParsedCommand
from harness.shell.programs import Words, has_flag, is_counter, is_search, program_of
from harness.story.conditions import Comparison, Subject, all_of
from harness.story.expectations import demands, wordings
from harness.story.expectations.counts import may_run_tests
from harness.story.expectations.demands import Demand
from harness.story.model import Expect
from harness.story.vocabulary import any_of, has_any

_MOST_LINES_COUNTED = 1000
# Seconds in a unit of time, by its first three letters.
_SECONDS_IN = {"ms": 0.001, "mil": 0.001, "min": 60}

# What must follow a wording for it to be a whole clause: punctuation, or a word such as "and".
_END_OF_CLAUSE = (
    r"(?=\s*(?:$|[,;!()—–→✅✓✔]|[.:](?:\s|$)|-+>?\s"
    r"|(?:and|with|without|in under|in less|within|printing|including)\b))"
)
# A part of a quoted text that stands for something else: "...", "<name>", "N".
_PLACEHOLDER = r"\.\.\.|…|<\w[\w -]*>|\b[NX]\b"
# A flag with which a warning fails the command.
_WARNINGS_AS_ERRORS = rb"-D ?warnings|--deny[ =]warnings|--max-warnings[ =]0|-W ?error|warnings-as-errors"
# A number that isn't the end of a longer word, as "one" is in "none".
_WHOLE_NUMBER = rf"(?<![a-z]){wordings.NUMBER}"
# Free wording that says that a checker passed: "... is green", "a clean build", "no new errors".
_SAYS_PASSED = (
    r"\b(?:pass(?:es|ed|ing)?|green|succe\w+|clean(?:ly)?|compil(?:es?|ed)|valid(?: syntax)?)"
    r"(?: as part of .*)?$"
    r"|^(?:successful|clean) (?:\w+ )?(?:build|compil\w+)$|^no formatting \w+(?: needed)?$"
    r"|\b(?:no|zero|0|without) (?:[\w-]+ ){0,3}(?:errors?|failures?|regressions?)\b"
)
# Free wording that says more than that: "3 pass", "mostly passes".
_SAYS_MORE_THAN_PASSED = rf"^(?:with |reports )? ?[0-9]|n['’]t|\b{any_of('partly_or_elsewhere')}\b"
# Signs in a command that it runs tests, or a linter.
_SIGNS_OF = {
    "test": rb"test|spec|check|verify|ci\b|tox|bats",
    "lint": rb"lint|check|ruff|clippy|vet|verify|ci\b|flake",
}


@dataclass(frozen=True)
class Clause:
    """A clause as a wording matched it, with the command that it is about."""

    match: re.Match[str]
    literals: list[str]
    """What each `§` in it stands for."""
    parsed: ParsedCommand

    @property
    def text(self) -> str:
        return self.match[0]

    @property
    def text_before(self) -> str:
        return self.match.string[: self.match.start()]

    @property
    def last_command(self) -> Words:
        return demands.last_command(self.parsed)

    @property
    def stream(self) -> Subject:
        """The stream that the clause names, or else `output`, which is both."""
        named = re.search(r"std(?:out|err)|standard (?:out|err)", self.text)
        if not named:
            return "output"
        return "stderr" if named[0].endswith("err") else "stdout"


@dataclass(frozen=True)
class _ClauseKind:
    """A wording, and the function that reads a clause in it."""

    cue: str
    """A quick pattern that saves compiling the wording for text that can't fit it."""
    wording: str
    read: Callable[[Clause], list[Demand]]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self.wording}){_END_OF_CLAUSE}")


def read_clause(
    words: str, start: int, literals: list[str], parsed: ParsedCommand
) -> tuple[list[Demand], int]:
    """Return the demands of the clause that begins at `start`, and where it ends.

    There are none if it isn't understood. `literals` are those from `start` on.
    """
    for kind in _kinds_with_a_cue(words, start):
        match = kind.pattern.match(words, start)
        if not match:
            continue
        asked = kind.read(Clause(match, literals[: match[0].count("§")], parsed))
        if asked:
            return asked, match.end()
    return [], start


@lru_cache(maxsize=64)  # The checks of a story say the same few things of different commands.
def _kinds_with_a_cue(words: str, start: int) -> tuple[_ClauseKind, ...]:
    """Return the kinds of clause whose cue is found soon after `start`."""
    return tuple(kind for kind in _CLAUSE_KINDS if re.compile(kind.cue).search(words, start, start + 200))


def is_plain_search(parsed: ParsedCommand) -> bool:
    """Return whether a command ends in a search that no `!` negates."""
    return is_search(demands.last_command(parsed)) and parsed.last_pipeline.bang is None


def _read_exit_code(clause: Clause) -> list[Demand]:
    """Read "exits with code 2", if a command can exit with that number."""
    code = clause.match["code"].replace("zero", "0")
    if code == "§":
        code = clause.literals[0]
    if re.fullmatch("[0-9]{1,3}", code) and int(code) < 256:
        return [demands.exit_code(int(code))]
    return []


def _read_failure(clause: Clause) -> list[Demand]:
    """Read "fails". A search must fail by finding nothing, and not by meeting an error."""
    asked = [demands.FAILURE]
    if is_plain_search(clause.parsed):
        asked = demands.finds_nothing(clause.parsed)
    if not asked:
        return []
    for message in clause.literals:
        if message:
            asked.append(demands.prints(message, clause.stream, "within"))
    return asked


def _read_returns_zero(clause: Clause) -> list[Demand]:
    """Read "returns 0" as the exit code, unless it may as well mean a value that the program prints."""
    if clause.literals not in ([], ["0"]):
        return []
    command = clause.last_command
    if programs.is_checker(command):
        return [demands.SUCCESS]
    prints_a_value = program_of(command) in programs.READERS | {"echo", "sqlite3", "psql", "curl"}
    if (prints_a_value and not has_flag(command, "q")) or re.search(r"print|\.log\(", " ".join(command)):
        return []
    return [demands.SUCCESS]


def _read_duration(clause: Clause) -> list[Demand]:
    """Read a time, if it is an upper limit."""
    amount, unit = clause.match["amount"], clause.match["unit"]
    tests = _comparisons(amount, "duration", _SECONDS_IN.get(unit[:3], 1))
    if len(tests) != 1 or tests[0].operator not in ("<", "<="):
        return []
    return [Demand(Expect.OUTPUT, f"take {amount} {unit}", tests[0])]


def _read_nothing(clause: Clause) -> list[Demand]:
    """Read "no matches" or "prints nothing". A checker that finds nothing passes, whatever it prints."""
    command, stream = clause.last_command, clause.stream
    is_about_output = re.search(r"output|print|silent|std|empty", clause.text) is not None
    if stream == "stderr":
        return [demands.EMPTY_STDERR]
    if programs.is_checker(command) and not is_about_output:
        return [demands.SUCCESS]
    if programs.git_verb(command) == "status" and not has_flag(command, "s", "--short", "--porcelain"):
        return []
    if not is_about_output and program_of(command) not in programs.KNOWN and "nothing" not in clause.text:
        return []
    if stream == "output" and is_about_output and "empty" not in clause.text:
        return demands.finds_nothing(clause.parsed, "output")
    return demands.finds_nothing(clause.parsed)


def _read_clean(clause: Clause) -> list[Demand]:
    """Read "clean" of a search or a report, where it means that nothing is listed."""
    if is_search(clause.last_command) or exit_status.answers_in_output(clause.parsed):
        return _read_nothing(clause)
    return []


def _read_finds(clause: Clause) -> list[Demand]:
    """Read "finds a match" of a program whose exit code says whether it did."""
    if is_search(clause.last_command) or program_of(clause.last_command) in ("ls", "test", "[", "stat"):
        return [demands.SUCCESS]
    return []


def _read_something(clause: Clause) -> list[Demand]:
    return [demands.SOME_OUTPUT]


def _read_prints(clause: Clause) -> list[Demand]:
    """Read "prints" with quoted texts, or with a bare value such as `1.2` or `true`."""
    bare = clause.match["bare"]
    texts = clause.literals or [bare]
    for text in texts:
        if not text or re.search(_PLACEHOLDER, text):
            return []
    if _may_not_be_output(clause, texts[0]):
        return []
    if bare and bare.isalpha():
        in_any_case = Comparison(clause.stream, "matches", rf"(?i)\b{bare}\b")
        return [Demand(Expect.OUTPUT, f"print {bare}", in_any_case)]
    matching: demands.Matching = "whole"
    if re.search(r"exactly|only|just|\bis\b|\bbe\b|equal", clause.text) and len(texts) == 1:
        matching = "exactly"
    elif re.search(r"contain|includ|mention", clause.text):
        matching = "within"
    return [demands.prints(text, clause.stream, matching) for text in texts]


def _may_not_be_output(clause: Clause, text: str) -> bool:
    """Return whether the text may be an exit code, a file that is written, or a flag to pass with."""
    said = clause.text
    if re.search(r"print|output|echo|std|standard", said):
        return False
    if said.startswith(("with ", "has ")):
        return not re.search("exit|fail", clause.text_before)
    is_exit_code = "return" in said and re.fullmatch("[0-9]{1,3}", text) is not None
    is_file = "write" in said or ("produce" in said and ("/" in text or programs.has_extension(text)))
    return is_exit_code or is_file or clause.match["bare"] in ("ok", "pass")


def _read_omits(clause: Clause) -> list[Demand]:
    """Read "doesn't print" with quoted texts. Of a search, it may as well mean that nothing is found."""
    if is_search(clause.last_command) or not all(clause.literals):
        return []
    return [demands.omits(text, clause.stream) for text in clause.literals]


def _read_no_warnings(clause: Clause) -> list[Demand]:
    """Read "no warnings". If a warning fails the command, its success is enough."""
    if re.search(_WARNINGS_AS_ERRORS, clause.parsed.source):
        return [demands.SUCCESS]
    return [demands.SUCCESS, demands.NO_WARNINGS]


def _read_counted_tests(clause: Clause) -> list[Demand]:
    return [demands.SUCCESS] if may_run_tests(clause.parsed) else []


def _read_scope(clause: Clause) -> list[Demand]:
    """Read "shows only scoped files" of `git diff` or `git status`."""
    if programs.git_verb(clause.parsed.last_pipeline.stages[0].words) in ("diff", "status"):
        return [demands.SCOPE]
    return []


def _read_count(clause: Clause) -> list[Demand]:
    """Read how many: the number that a counter prints, or the number of lines that a search prints."""
    amount, command = clause.match["amount"], clause.last_command
    if amount.endswith("§"):
        amount = amount[:-1] + clause.literals[-1]
    if not re.fullmatch(wordings.AMOUNT, amount):
        return []
    tests = _comparisons(amount, "stdout")
    if not tests:
        return []
    if is_counter(command) and _prints_one_number(command):
        return [demands.prints_number(clause.parsed, tests, amount)]
    is_zero = tests == [Comparison("stdout", "==", 0)]
    if is_zero and is_search(command) and (is_counter(command) or clause.match["noun"]):
        return demands.finds_nothing(clause.parsed)
    if is_counter(command):
        return _count_beside_name(clause, tests)
    if clause.match["noun"]:
        return _count_of_lines(clause, tests)
    if tests[0].operator == "==" or is_search(command) or programs.is_checker(command):
        return []
    return [demands.prints_number(clause.parsed, tests, amount)]


def _prints_one_number(counter: Words) -> bool:
    """Return whether a counter prints a number alone, and no file's name beside it."""
    operands = programs.operands(counter, skip_values=False)
    if program_of(counter) == "wc":
        return not operands
    names_many_files = len(operands) > 2 or (len(operands) == 2 and re.search(r"[*?]|/$", operands[1]))
    return not names_many_files and program_of(counter).endswith("grep") and not has_flag(counter, "rRH")


def _count_beside_name(clause: Clause, tests: list[Comparison]) -> list[Demand]:
    """Return the demand on `wc FILE`, with a filter that drops the file's name from its output."""
    if is_search(clause.last_command):
        return []
    files = programs.operands(clause.last_command, skip_values=False)
    if len(files) > 1 or "*" in files[0] or len(clause.parsed.stages) > 1:
        return []
    demand = demands.prints_number(clause.parsed, tests, clause.match["amount"])
    return [replace(demand, filter=" | awk '{ print $1 }'")]


def _count_of_lines(clause: Clause, tests: list[Comparison]) -> list[Demand]:
    """Return the demand for a number of lines, if the command prints one for each thing that is counted."""
    command, noun = clause.last_command, clause.match["noun"]
    if not (is_search(command) or program_of(command) in ("find", "ls") or noun.startswith("line")):
        return []
    if noun.endswith(("file", "files")) and is_search(command) and not has_flag(command, "l"):
        return []
    if has_flag(command, "qABC") or tests[0].operator in ("<", "<="):
        return []
    line_tests = []
    for test in tests:
        line_test = _as_line_count(test)
        if line_test is None:
            return []
        line_tests.append(line_test)
    return [Demand(Expect.OUTPUT, f"print {clause.match['amount']} lines", all_of(*line_tests))]


def _as_line_count(test: Comparison) -> Comparison | None:
    """Return the same test of how many lines are printed, or None unless it asks for 1 to 1,000 of them.

    The test is `==`, a lower bound, or the `<=` that ends a range.
    """
    if not isinstance(test.value, int):
        return None
    lines = test.value
    if test.operator == ">":
        lines += 1
    if not 0 < lines <= _MOST_LINES_COUNTED:
        return None
    breaks = f"{lines - 1}"
    if test.operator in (">", ">="):
        breaks = f"{breaks},"
    elif test.operator == "<=":
        breaks = f"0,{breaks}"
    return Comparison(test.subject, "matches", rf"\A(?:.*\n){{{breaks}}}.+\Z")


def _comparisons(amount: str, subject: Subject, unit: float = 1) -> list[Comparison]:
    """Return the tests for text that fits `wordings.AMOUNT`, or none if its words name no bound."""
    numbers = [wordings.value_of(number) * unit for number in re.findall(_WHOLE_NUMBER, amount)]
    if not numbers:
        return []
    if len(numbers) == 2:
        if " or " in amount:
            return []
        return [Comparison(subject, ">=", numbers[0]), Comparison(subject, "<=", numbers[1])]
    bound = re.sub(_WHOLE_NUMBER, "", amount).strip() or "exactly"
    operator = wordings.operator_of(bound)
    if operator is None:
        return []
    return [Comparison(subject, operator, numbers[0])]


def _read_success(clause: Clause) -> list[Demand]:
    """Read "passes" and its like. Of a search, "no errors" may well mean that it finds none."""
    is_denial = re.search(r"\b(?:no|zero|0|without)\b", clause.text)
    if (is_denial and is_plain_search(clause.parsed)) or _is_about_another_command(clause):
        return []
    return [demands.SUCCESS]


def _read_restatement(clause: Clause) -> list[Demand]:
    """Read free wording that only says what the exit code means, such as "the two copies are identical"."""
    said = re.sub(r"\b(?:should|must|expect\w*|returns?|shows?|contains?)\b", "", clause.text)
    if re.search(wordings.ASKS_MORE, said) or _is_about_another_command(clause):
        return []
    earlier = re.sub(r"expect\w*|to|verify|confirm|ensure|and|that", "", clause.text_before)
    is_first_clause = not re.search(r"\w", earlier)
    command = clause.last_command
    if program_of(command) in ("diff", "cmp", "test", "[", "ls") or is_search(command):
        restates = is_first_clause and _says_lookup_succeeds(said, command)
    elif programs.is_checker(clause.parsed.last_pipeline.stages[0].words):
        restates = _says_checker_passes(said, is_first_clause)
    else:
        restates = False
    return [demands.SUCCESS] if restates else []


def _says_lookup_succeeds(said: str, command: Words) -> bool:
    """Return whether the words say just what success means for a comparison, a file test or a search."""
    if has_any("restatement_qualifiers", said) or re.search("n['’]t", said):
        return False
    if program_of(command) in ("diff", "cmp"):
        return bool(re.search(r"\b(?:match(?:es)?|identical|the same|equals?)\b", said))
    if not is_search(command):
        says_it_exists = re.search(r"\b(?:exists?|is present|is created)(?: at\b.*)?$", said)
        return bool(says_it_exists) and "!" not in command
    # With one pattern and one file, to find it is all that there is to find.
    operands = programs.operands(command, skip_values=False)
    if len(operands) > 2 or (operands and "|" in operands[0]):
        return False
    if has_flag(command, "vLe") or is_counter(command):
        return False
    return bool(re.search(r"\b(?:found|present|exists|matches)$", said))


def _says_checker_passes(said: str, is_first_clause: bool) -> bool:
    """Return whether the words say just that a checker passes. A later clause must name what it checks."""
    if not (is_first_clause or "§" in said or has_any("checked_things", said)):
        return False
    return not re.search(_SAYS_MORE_THAN_PASSED, said) and bool(re.search(_SAYS_PASSED, said))


def _is_about_another_command(clause: Clause) -> bool:
    """Return whether a later clause asks what the command may not show: "succeeds and the tests pass"."""
    named = re.search(r"\b(test|lint)", clause.text)
    if not named or not clause.text_before.endswith("and "):
        return False
    return not re.search(_SIGNS_OF[named[1]], clause.parsed.source)


# In the order in which they are tried.
_CLAUSE_KINDS = (
    _ClauseKind(r"exit|code|\brc", wordings.EXIT_CODE, _read_exit_code),
    _ClauseKind("fail|non|error", wordings.FAILS, _read_failure),
    _ClauseKind(r"\bno|n['’]t|empty|silent|zero", wordings.NOTHING, _read_nothing),
    _ClauseKind("clean", wordings.CLEAN, _read_clean),
    _ClauseKind("sec|min|[0-9] ?m?s", wordings.DURATION, _read_duration),
    _ClauseKind(rf"§|\b{wordings.NUMBER}\b", wordings.COUNT, _read_count),
    _ClauseKind("return", wordings.RETURNS_ZERO, _read_returns_zero),
    _ClauseKind("match|found|find|exist|present|result|hit", wordings.FINDS, _read_finds),
    _ClauseKind("empty|something", wordings.SOMETHING, _read_something),
    _ClauseKind(r"(?:\bno|n['’]t|never|without).*§", wordings.OMITS, _read_omits),
    _ClauseKind(r"[0-9§]|true|false|(?:print|output|echo).* (?:ok|pass)\b", wordings.PRINTS, _read_prints),
    _ClauseKind("warning", wordings.NO_WARNINGS, _read_no_warnings),
    _ClauseKind("all (?:§ )*tests", wordings.COUNTED_TESTS, _read_counted_tests),
    _ClauseKind("scope|agreed|write", wordings.SCOPE, _read_scope),
    _ClauseKind("before", wordings.RED_THEN_GREEN, _read_success),
    _ClauseKind("", wordings.SUCCESS, _read_success),
    _ClauseKind("", wordings.ANY_WORDS, _read_restatement),
)
