"""The clauses of an expectation that the tool understands, as an ordered table of patterns and small functions.

Patterns see lower-case text in which `§` stands for a code span or a quotation. A function may still
decline its clause, by returning None, when it doesn't suit the command.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from harness.stories.conditions import Comparison, IsEmpty, Not, Subject, all_of
from harness.stories.criteria import demands, programs, status
from harness.stories.criteria.demands import Demand
from harness.stories.criteria.programs import has_flag, is_counter, is_search, program_of
from harness.stories.criteria.quantities import AMOUNT, as_lines, bounds
from harness.stories.criteria.shape import Shape
from harness.stories.criteria.success import ASKS_MORE, SUCCESS
from harness.stories.model import Expect


@dataclass(frozen=True)
class Clause:
    found: re.Match[str]
    literals: list[str]
    """What each `§` in it stands for."""
    shape: Shape

    @property
    def last(self) -> programs.Words:
        return self.shape.ending.stages[-1].words

    @property
    def stream(self) -> Subject:
        named = re.search(r"std(?:out|err)|standard (?:out|err)", self.found[0])
        return "output" if not named else "stderr" if named[0].endswith("err") else "stdout"


Reading = list[Demand] | None

_MUST = r"(?:(?:it|this|the command|command|both|each|all|should|must|will|still|now|also|to) ){0,3}"
_GIVES = r"(?:returns?|returning|prints?|printing|outputs?|shows?|gives?|produces?|yields?|finds?|reports?|lists?|emits?|displays?|writes?|says|echoes|has|with)"
_STREAM = r"(?:the |its )?(?:output|stdout|stderr|standard (?:output|error)|result|response)"
_ON = r"(?: (?:on|to|in) (?:the )?(?:stdout|stderr|standard (?:output|error)|output))?"
_NOUNS = r"(?:match(?:es)?|matching (?:lines?|files?)|results?|hits?|occurrences?|lines?|files?|references?|instances?|times|entries)"
_CODE = r"(?:exit[ _-]?(?:code|status)|return code|status code|status|code|rc)"
_LITERALS = r"(?:(?:the )?(?:text|string|line|word|message|version|value|number) )?(?:both )?§(?:(?:,|, and| and) §){0,20}"
_THE_SCOPE = r"(?:the )?(?:write |§ )?scope"
_FINITE = r"\b(?:and (?:the|it|each|all|no)\b.{0,60}\b(?:is|are|has|reads?|looks?)|is|are|no|not|pass\w*|must|should|has|have|contains?|shows?)\b"
_WORDS = r"(?:(?!\b(?:and|but|with)\b)[^;,(.—]|\.(?=\S))"
_BARE = r"(?P<bare>v?[0-9]+(?:\.[0-9]+){0,3}|true|false|ok|pass)"


def _exit_code(clause: Clause) -> Reading:
    code = clause.found["code"]
    number = clause.literals[0] if code == "§" else code.replace("zero", "0")
    return [demands.exit_code(int(number))] if re.fullmatch("[0-9]{1,3}", number) and int(number) < 256 else None


def _fails(clause: Clause) -> Reading:
    failure = demands.nothing(clause.shape, "stdout") if is_search(clause.last) else demands.FAILURE
    if clause.shape.ending.bang is not None:
        failure = demands.FAILURE
    return [failure, *(demands.prints(text, "output", "within") for text in clause.literals)] if failure else None


def _nothing(clause: Clause) -> Reading:
    said, stream = clause.found[0], clause.stream
    about_output = bool(re.search(r"output|print|silent|std|empty", said))
    if stream == "stderr":
        return [Demand(Expect.EMPTY, "print nothing on stderr", IsEmpty("stderr"))]
    if programs.is_checker(clause.last) and not about_output:
        return [demands.SUCCESS]
    if programs.git_verb(clause.last) == "status" and not has_flag(clause.last, "s", "--short", "--porcelain"):
        return None
    if not about_output and program_of(clause.last) not in programs.KNOWN:
        return None if "nothing" not in said else _listed(demands.nothing(clause.shape, "stdout"))
    both = stream == "output" and about_output and "empty" not in said
    return _listed(demands.nothing(clause.shape, "output" if both else "stdout"))


def _clean(clause: Clause) -> Reading:
    """Of a search or a report, "clean" means that it lists nothing."""
    return _nothing(clause) if is_search(clause.last) or status.answers_in_output(clause.shape) else None


def _count(clause: Clause) -> Reading:
    amount, noun = clause.found["amount"], clause.found["noun"]
    if amount.endswith("§"):
        amount = amount[:-1] + clause.literals[-1]
    tests = bounds(amount, "stdout") if re.fullmatch(AMOUNT, amount) else None
    if tests is None:
        return None
    is_zero = [(test.operator, test.value) for test in tests] == [("==", 0)]
    if is_counter(clause.last):
        if _prints_one_number(clause.last):
            return [demands.counted(clause.shape, tests, amount)]
        return _counted_in_files(clause, tests, is_zero)
    if noun:
        return _listed(demands.nothing(clause.shape, "stdout")) if is_zero and is_search(clause.last) else _lines(clause, tests)
    is_bound = tests[0].operator != "==" and not is_search(clause.last) and not programs.is_checker(clause.last)
    return [demands.counted(clause.shape, tests, amount)] if is_bound else None


def _prints_one_number(words: programs.Words) -> bool:
    given = programs.operands(words, skip_values=False)
    if program_of(words) == "wc":
        return not given
    is_one_file = len(given) <= 2 and not re.search(r"[*?]|/$", given[-1] if len(given) == 2 else "")
    return is_one_file and program_of(words).endswith("grep") and not has_flag(words, "rRH")


def _counted_in_files(clause: Clause, tests: list[Comparison], is_zero: bool) -> Reading:
    """These counters print a name beside each number."""
    if is_search(clause.last):
        return _listed(demands.nothing(clause.shape, "stdout")) if is_zero else None
    given = programs.operands(clause.last, skip_values=False)
    if len(given) > 1 or "*" in given[0] or len(clause.shape.stages) > 1:
        return None
    demand = demands.counted(clause.shape, tests, clause.found["amount"])
    return [Demand(demand.expect, demand.words, demand.condition, filter=" | awk '{ print $1 }'")]


def _lines(clause: Clause, tests: list[Comparison]) -> Reading:
    lists = is_search(clause.last) or program_of(clause.last) in ("find", "ls") or clause.found["noun"].startswith("line")
    counts_files = clause.found["noun"].endswith(("file", "files")) and is_search(clause.last) and not has_flag(clause.last, "l")
    lines = [test for test in map(as_lines, tests) if test]
    if not lists or counts_files or len(lines) < len(tests) or has_flag(clause.last, "qABC") or tests[0].operator[0] == "<":
        return None
    return [Demand(Expect.OUTPUT, f"print {clause.found['amount']} lines", all_of(*lines))]


def _returns_zero(clause: Clause) -> Reading:
    """Of a program that prints a value, "returns 0" may mean either that value or its exit code."""
    prints_a_value = program_of(clause.last) in programs.READERS | {"echo", "sqlite3", "psql", "curl"}
    is_unclear = (prints_a_value and not has_flag(clause.last, "q")) or re.search(r"print|\.log\(", " ".join(clause.last))
    if clause.literals not in ([], ["0"]) or (is_unclear and not programs.is_checker(clause.last)):
        return None
    return [demands.SUCCESS]


def _finds(clause: Clause) -> Reading:
    if is_search(clause.last) or program_of(clause.last) in ("ls", "test", "[", "stat"):
        return [demands.SUCCESS]
    return None


def _something(clause: Clause) -> Reading:
    return [Demand(Expect.OUTPUT, "print something", Not(IsEmpty("stdout")))]


def _prints(clause: Clause) -> Reading:
    said, bare = clause.found[0], clause.found["bare"]
    texts = clause.literals or [bare]
    if not all(texts) or any(re.search(r"\.\.\.|…|<\w[\w -]*>|\b[NX]\b", text) for text in texts):
        return None
    if re.search(r"\breturns?\b", said) and re.fullmatch(r"[0-9]{1,3}", texts[0]):
        return None
    if bare in ("ok", "pass") and not re.search(r"print|output|echo", said):
        return None
    if bare and bare.isalpha():
        return [Demand(Expect.OUTPUT, f"print {bare}", Comparison(clause.stream, "matches", rf"(?i)\b{bare}\b"))]
    is_exact = re.search(r"exactly|only|just|\bis\b|\bbe\b|equal", said) and len(texts) == 1
    how = "exactly" if is_exact else "within" if re.search(r"contain|includ|mention", said) else "whole"
    return [demands.prints(text, clause.stream, how) for text in texts]


def _omits(clause: Clause) -> Reading:
    if is_search(clause.last) or not all(clause.literals):
        return None
    return [demands.omits(text, clause.stream) for text in clause.literals]


def _no_warnings(clause: Clause) -> Reading:
    denies = re.search(rb"-D ?warnings|--deny[ =]warnings|--max-warnings[ =]0|-Werror|-W ?error|warnings-as-errors", clause.shape.source)
    return [demands.SUCCESS] if denies else [demands.SUCCESS, demands.NO_WARNINGS]


def _tests_passed(clause: Clause) -> Reading:
    """These runners say how many passed in the same words."""
    if not re.search(rb"pytest|vitest|jest", clause.shape.source):
        return None
    return [demands.SUCCESS, demands.prints(f"{clause.found['number']} passed", "output")]


def _duration(clause: Clause) -> Reading:
    unit = {"ms": 0.001, "mil": 0.001, "min": 60}.get(clause.found["unit"][:3], 1)
    tests = bounds(clause.found["amount"], "duration", unit)
    if not tests or len(tests) > 1 or tests[0].operator not in ("<", "<="):
        return None
    return [Demand(Expect.OUTPUT, f"take {clause.found['amount']} {clause.found['unit']}", tests[0])]


def _scope(clause: Clause) -> Reading:
    return [demands.SCOPE] if programs.git_verb(clause.shape.ending.stages[0].words) in ("diff", "status") else None


def _success(clause: Clause) -> Reading:
    denies = re.search(r"\b(?:no|zero|0|without)\b", clause.found[0])
    is_inverted = denies and is_search(clause.last) and clause.shape.ending.bang is None
    return None if is_inverted or _asks_elsewhere(clause) else [demands.SUCCESS]


def _restates(clause: Clause) -> Reading:
    """Words that say again what the command's own verdict means: "the parser tests are green"."""
    said, name = clause.found[0], program_of(clause.last)
    if re.search(ASKS_MORE, re.sub(r"\b(?:should|must|expect\w*|returns?|shows?|contains?)\b", "", said)) or _asks_elsewhere(clause):
        return None
    is_first = not re.search(r"\w", re.sub(r"expect\w*|to|verify|confirm|ensure|and|that", "", clause.found.string[: clause.found.start()]))
    denies = re.search(r"\b(?:no|not|never|without|zero|all|every|each|both|or)\b|n['’]t", said)
    if name in ("diff", "cmp"):
        restated = is_first and not denies and re.search(r"\b(?:match(?:es)?|identical|the same|equals?)\b", said)
    elif name in ("test", "[", "ls"):
        restated = is_first and not denies and "!" not in clause.last and re.search(r"\b(?:exists?|is present|is created)(?: at\b.*)?$", said)
    elif is_search(clause.last):
        restated = is_first and not denies and not is_counter(clause.last) and _names_the_pattern(clause)
    else:
        restated = programs.is_checker(clause.shape.ending.stages[0].words) and _says_it_passed(said, is_first)
    return [demands.SUCCESS] if restated else None


def _names_the_pattern(clause: Clause) -> bool:
    """One pattern in one file: finding it is all that there is to find."""
    given = programs.operands(clause.last, skip_values=False)
    is_single = len(given) <= 2 and "|" not in "".join(given[:1]) and not has_flag(clause.last, "vLe")
    return is_single and re.search(r"\b(?:found|present|exists|matches)$", clause.found[0]) is not None


def _says_it_passed(said: str, is_first: bool) -> bool:
    if re.search(r"^(?:with )?[0-9]|\b(?:not|review\w*|visual\w*|browser|readme|docs?|ci|or|if)\b|n['’]t", said):
        return False
    is_about_tests = re.search(r"\b(?:tests?|suites?|specs?|cases|assertions|checks|builds?|gates?|all|§)\b|§", said)
    passed = r"\b(?:pass(?:es|ed|ing)?|green|succe\w+|clean(?:ly)?|compil(?:es?|ed))\b|\b(?:no|zero|0) (?:[\w-]+ ){0,3}(?:errors?|failures?|regressions?)\b"
    return bool((is_first or is_about_tests) and re.search(passed, said))


def _asks_elsewhere(clause: Clause) -> bool:
    """In "`make` succeeds and the tests pass", the second half is something that `make` may not show."""
    other = re.search(r"\b(test|lint)", clause.found[0])
    runs_it = {"test": rb"test|spec|check|verify|ci\b|tox|bats", "lint": rb"lint|check|ruff|clippy|vet|verify|ci\b|flake"}
    is_joined = clause.found.string[: clause.found.start()].endswith("and ")
    return bool(other and is_joined and not re.search(runs_it[other[1]], clause.shape.source))


def _listed(demand: Demand | None) -> Reading:
    return [demand] if demand else None


# Each row is a cheap test that the text must pass, the clause's pattern, and its reader.
CLAUSES: tuple[tuple[str, str, Callable[[Clause], Reading]], ...] = (
    (
        "exit|code|status|rc",
        rf"{_MUST}(?:(?:fails?|succeeds?|passes|completes?|runs?) )?(?:(?:with|returns?|gives?|has) )?(?:an? |the )?"
        rf"(?:exit(?:s|ing|ed)?(?: with)?(?: an?)?(?: {_CODE})?|(?!status ){_CODE})(?: is| of| should be| must be|:| ?==?)? ?(?P<code>[0-9]+|zero|§)",
        _exit_code,
    ),
    (
        "fail|non|error",
        rf"{_MUST}(?:fails?|errors out|(?:(?:fails? with|exit(?:s|ing)?(?: with)?|returns?|with) )?(?:an? |the )?(?:{_CODE} (?:is )?)?non-? ?zero(?: exit)?(?: {_CODE})?"
        rf"|exits? with (?:an error|failure))(?: as expected)?(?: with (?:the )?(?:error |message )?§{_ON})?",
        _fails,
    ),
    (
        "no|empty|silent|zero",
        rf"{_MUST}(?:(?:{_GIVES} |there (?:are|is) |match(?:es)? )?(?:nothing|none|(?:no|zero) (?:remaining |more |further )?"
        rf"(?:{_NOUNS}|output|diffs?|differences?|changes|drift)|(?:an )?empty(?: output| results?| diff)?)"
        rf"(?: (?:is |are )?(?:found|remains?|remaining|left|printed|returned|expected|at all))?{_ON}"
        rf"|(?:{_STREAM} |diff )?(?:is|be|should be|must be|comes? back) (?:empty|silent)|(?:does not|doesn['’]t|not) (?:match|(?:find|print|return|output) anything))",
        _nothing,
    ),
    ("clean", rf"{_MUST}(?:(?:is|be|comes? back|shows?|returns?) )?clean", _clean),
    (
        "sec|ms|min|[0-9] ?s",
        rf"{_MUST}(?:(?:passes|succeeds|finish(?:es)?|completes?|runs?|takes?) )?(?:in )?(?P<amount>{AMOUNT}) ?"
        r"(?P<unit>ms|milliseconds?|s|secs?|seconds?|min|minutes?)",
        _duration,
    ),
    (
        "[0-9§]|zero|one|two|three|four|five|six|seven|eight|nine|ten",
        rf"{_MUST}(?:(?:{_GIVES}|match(?:es)?|counts?|is|be|equals?) )?(?:(?:an? |the )?(?:(?:line |match )?count|number|value|total|output|result)"
        rf"(?: (?:is|of|should be|must be|equals))?:? )?(?P<amount>{AMOUNT}|(?:at least |at most |exactly )?§)(?: (?P<noun>{_NOUNS}))?(?: found)?",
        _count,
    ),
    ("return", rf"{_MUST}returns? (?:0|zero|§)", _returns_zero),
    (
        "match|found|find|exist|present|result|hit",
        rf"{_MUST}(?:{_GIVES} )?(?:(?:an? |some |the )?(?:match(?:es)?|hits?|results?)(?: (?:is |are )?found)?|found|finds it|(?:the )?(?:files? )?(?:exists?|is present))",
        _finds,
    ),
    ("empty|something", rf"{_MUST}(?:{_GIVES} something|(?:{_GIVES} |{_STREAM} is |is )?(?:non-?|not )empty(?: output)?)", _something),
    (
        "no|never|without",
        rf"{_MUST}(?:{_STREAM} )?(?:(?:does not|doesn['’]t|should not|must not|not|never|no longer) (?:prints?|contains?|shows?|outputs?|includes?|mentions?|lists?)"
        rf"|(?:prints|shows|contains) no|without printing) §(?:(?:,|, or| or) §){{0,20}}{_ON}",
        _omits,
    ),
    (
        "[0-9§]|true|false|ok|pass",
        rf"{_MUST}(?:(?:{_STREAM}:? )?(?:(?:should|must) )?(?:{_GIVES}|contains?|containing|includes?|mentions?|is|be|equals?):? |{_STREAM}:? |(?=§))"
        rf"(?:exactly |only |just )?(?:{_LITERALS}|{_BARE}){_ON}",
        _prints,
    ),
    (
        "warning",
        rf"{_MUST}(?:(?:passes|succeeds|compiles?|builds?|runs?|completes?|(?:is )?clean) (?:cleanly )?)?(?:{_GIVES} )?(?:no|zero|0|without(?: any)?) "
        r"(?:errors?(?: or | and |/))?(?:compiler |clippy |lint |build )?warnings?(?:(?: or | and |/)errors?)?",
        _no_warnings,
    ),
    ("[0-9]", r"(?P<number>[0-9]{1,6}) (?:tests? )?pass(?:ed|ing|es)?", _tests_passed),
    (
        "scope|agreed|write",
        r"(?:(?:the )?(?:diff|status|changes?|edits?)(?:(?:/| and )status)? )?"
        r"(?:(?:is|are|stays?|shows?|lists?|touches|has) )?"
        r"(?:(?:only|limited to|confined to|restricted to)(?: [\w§/.-]+){0,4}? (?:scoped?|in-scope|agreed|write)\b"
        rf"(?:(?!{_FINITE})[^;(.]|\.(?=\S))*+|(?:(?:all )?changes )?(?:are )?(?:with)?in {_THE_SCOPE}"
        rf"|no(?:thing| changes| files(?: changed)?) outside (?:of )?{_THE_SCOPE})",
        _scope,
    ),
    ("", SUCCESS, _success),
    ("", rf"(?:with )?{_WORDS}{{1,160}}+(?<! )|(?:with )?{_WORDS}{{1,160}}(?= )", _restates),
)
