"""Read ordinary English about a command: the expectation after it, and the claim before it.

No clause is passed over in silence. One that isn't understood is kept as unread, for someone to judge.
"""

import re
from dataclasses import dataclass, field

from harness.shell import programs
from harness.shell.exit_status import gives_verdict
from harness.shell.parser import ParsedCommand
from harness.story.expectations import demands, wordings
from harness.story.expectations.clauses import is_plain_search, read_clause
from harness.story.expectations.counts import may_run_tests, split_counts
from harness.story.expectations.demands import Demand
from harness.story.expectations.language import is_english, is_foreign, says_it_is_there
from harness.story.inline import with_literals
from harness.story.vocabulary import any_of, has_any

_LONGEST_TEXT = 1500

# Patterns for expectations. Like the wordings, they match lower-case text with `§` for each literal.

# What stands between clauses: ", and then ", "→ expected: ".
_BETWEEN_CLAUSES = (
    r"(?:[=-]>|[\s,;:.!)—–→·✅✓✔-]|\b(?:and|then|that|expect(?:ed|s)?(?: output| result)?(?=:| )|assert(?=:)"
    r"|pass(?:es)? when|(?:to )?(?:verify|confirm|ensure|make sure|check that))\b)*+"
)
# "passes" and no more, in another language.
_ONLY_FOREIGN_SUCCESS = rf"\W*{any_of('foreign_success')}\W*"
_REST_OF_SENTENCE = r"(?:[^;.(]|\.(?=\S))*+"
# A clause that asks for nothing: "from the repo root", "fix any failures", "including the new cases".
_REMARK = (
    r"note\b.*|if errors\b.*|(?:if|when|where) (?:applicable|available|configured|present|needed)"
    r"|plus (?:the |any )?new (?:ones|tests)"
    r"|(?:from|at|in) (?:the )?(?:repo(?:sitory)?|project|workspace) root|again\b|locally\b"
    rf"|(?:(?:fix|resolve|address)(?= (?:any|all|failures|errors|issues)\b)"
    rf"|(?:including|incl\.)(?! an? | one | at least )) {_REST_OF_SENTENCE}"
)
# The "all 9 tests" of "passes, all 9 tests".
_TALLY = r"(?<!and )(?:all \w+|both|[0-9]+) (?:new |existing )?(?:sub)?(?:tests|cases)(?= *(?:$|[.;,]))"
# The " (9 tests)" of "the suite (9 tests) passes", with or without its number.
_TALLY_IN_BRACKETS = r"(?<=\w) \((?:[0-9]+|all) (?:new )?tests?\)(?= \w)"
# "tests/a.py::test_b", "TestParse"
_TEST_NAME = r"(?:\S*::)?(?:test_|Test[A-Z])\w+$"
# A sign that the command may be meant to fail: "rejects a bad flag".
_HINTS_AT_FAILURE = (
    r"fail|error|non-?zero|reject|refus|invalid|usage|\b(?:no|not|nothing|none|zero|exits?|red|missing)\b"
)

# Patterns for claims.

# "No TODO is left", "The old flag is removed"
_DENIAL = (
    r"^(?:(?:verify|confirm|ensure|check)(?: that)? )?(?:there (?:are|is) )?(?:no|zero|nothing) "
    r"|(?<!not )\b(?:removed|gone|deleted|absent)(?: from \S+)?$"
)
# "The working tree is clean"
_CLEAN_TREE = (
    r"(?:the )?(?:(?:git |work(?:ing)? ?)?(?:tree|directory|copy|status)|repo(?:sitory)?) "
    r"(?:is |stays )?clean|clean work(?:ing)? ?tree|no uncommitted changes"
)
# "The package builds"
_IT_WORKS = rf"(?<!not )\b{any_of('claims_success')}$"
# "The report is created"
_IT_EXISTS = r"(?<!not )(?<!longer )\b(?:exists?|created|present)$"
# "The parser rejects tabs"
_BEHAVIOUR = rf"\b{any_of('claims_behaviour')}\b(?! no )"
_MEASUREMENT = r"\b(?:coverage|benchmarks?|test count)\b"
# What no exit code proves: "No warnings", "Under 5 MB", "The page is clear and the tests pass".
_BEYOND_A_VERDICT = (
    r"warning(?!s as errors)|[%≥≤]|\b(?:under|over|above|below|least|most|than|within) [0-9]"
    r"|[<>] ?[0-9]|\bfails?$|\b(?:manual|visual|mentions|documents|explains|describes)"
    r"|\b(?:is|are|has|have)\b.{0,80} and .{0,80}\bpass|\bpass\w* and .{0,80}\b(?:is|are|has|have)\b"
)
# What makes a few words a statement, and not just a title such as "Smoke test": a verb, a number, a literal.
_STATES_SOMETHING = (
    r"§|[0-9]|\b(?:no|not|is|are|has|inspect|review|view|output|size|version|\w+(?:[^s\W]s|ed))\b"
)
# Signs in a command that it asserts something, and that it only lists what it could do.
_COMMAND_ASSERTS = rb"test|spec|assert|verify|diff|cmp|jq|grep|\[ |!"
_COMMAND_ONLY_LISTS = rb" --(?:help|collect-only|list(?:Tests|-tests)?)(?!\S)"


@dataclass
class Interpretation:
    """What some English demands of a command, and the parts of it that weren't understood."""

    demands: list[Demand] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def is_hedged(self) -> bool:
        """Whether what wasn't understood may take back what was: "passes, except for the slow tests"."""
        return any(has_any("hedges", text.lower()) for text in self.unread)

    @property
    def may_fail(self) -> bool:
        """Whether what wasn't understood may mean that the command is to fail."""
        said = " ".join(self.unread).lower()
        return bool(re.search(_HINTS_AT_FAILURE, said)) or is_foreign(with_literals(said)[0])


def read_expectation(text: str, parsed: ParsedCommand) -> Interpretation:
    """Read what a line says after its command, such as "exits 1 and prints `usage`"."""
    if not text:
        return Interpretation()
    if len(text) > _LONGEST_TEXT:
        return Interpretation(unread=[text])
    words, literals = with_literals(text)
    if re.fullmatch(_ONLY_FOREIGN_SUCCESS, words) and gives_verdict(parsed):
        return Interpretation([demands.SUCCESS])
    words, counts = _split_counts(words, parsed)
    result = _read_clauses(re.sub(_TALLY_IN_BRACKETS, "", words), literals, parsed, is_aside=False)
    result.demands += counts
    return result


def _split_counts(words: str, parsed: ParsedCommand) -> tuple[str, list[Demand]]:
    """Take the numbers of tests out of the words, unless the command runs none, or they may count others."""
    is_about_tests = re.search(r"test|pass", words) or (re.search(r"\d", words) and gives_verdict(parsed))
    if is_about_tests and may_run_tests(parsed):
        return split_counts(words)
    return words, []


def _read_clauses(
    words: str, literals: list[str], parsed: ParsedCommand, *, is_aside: bool
) -> Interpretation:
    """Read each clause in turn. Brackets make an aside, except inside another aside."""
    result = Interpretation()
    position = _skip(_BETWEEN_CLAUSES, words, 0)
    while position < len(words):
        remaining = literals[words.count("§", 0, position) :]
        if words[position] == "(" and not is_aside:
            end = _closing_bracket(words, position)
            _add_aside(result, words[position + 1 : end], remaining, parsed)
        else:
            end = _add_clause(result, words, position, remaining, parsed)
        position = _skip(_BETWEEN_CLAUSES, words, max(end, position + 1))
    return result


def _add_clause(
    result: Interpretation, words: str, start: int, literals: list[str], parsed: ParsedCommand
) -> int:
    """Add the clause that begins at `start` to the result, and return where it ends."""
    asked, end = read_clause(words, start, literals, parsed)
    if asked:
        result.demands += asked
        return end

    remark = _REMARK
    if demands.SUCCESS in result.demands:
        remark = f"{_REMARK}|{_TALLY}"
    end = _skip(remark, words, start)
    if end == start or _remark_asks_more(words[start:end], literals):
        end = _skip(_REST_OF_SENTENCE, words, start + 1)
        result.unread.append(_restore_literals(words[start:end], literals))
    return end


def _remark_asks_more(remark: str, literals: list[str]) -> bool:
    """Return whether a remark holds a demand. A suite passes just as well without a test that one names."""
    for literal in literals[: remark.count("§")]:
        if re.match(_TEST_NAME, literal):
            return True
    return re.search(r"%|coverage|\bmust\b|\bshould\b", remark) is not None


def _add_aside(result: Interpretation, aside: str, literals: list[str], parsed: ParsedCommand) -> None:
    """Add words in brackets to the result. They only explain, unless they ask for something."""
    inner = _read_clauses(aside, literals, parsed, is_aside=True)
    only_describes = re.fullmatch(r"[0-9]+ (?:tests? )?pass\w*|§.*", aside)
    if not inner.unread and not only_describes:
        result.demands += inner.demands
    elif _aside_asks_more(aside) or not (result.demands or gives_verdict(parsed)):
        result.unread.append(_restore_literals(aside, literals))


def _aside_asks_more(aside: str) -> bool:
    """Return whether words in brackets add a demand or an exception, or can't be told not to."""
    if re.match(r"no .*\bchanged?\b", aside):
        return False
    if re.match(r"(?:and|with|no|not)\b", aside) or re.search(wordings.ASKS_MORE, aside):
        return True
    return has_any("excuses", aside) or is_foreign(aside)


def _skip(pattern: str, words: str, position: int) -> int:
    """Return the position after the pattern's match here, or the same position if it doesn't match."""
    match = re.compile(pattern).match(words, position)
    return match.end() if match else position


def _closing_bracket(words: str, start: int) -> int:
    """Return the position of the bracket that closes the one at `start`, or else the end of the text."""
    depth = 0
    for position in range(start, len(words)):
        if words[position] == "(":
            depth += 1
        elif words[position] == ")":
            depth -= 1
        if depth == 0:
            return position
    return len(words)


def _restore_literals(words: str, literals: list[str]) -> str:
    """Return the words with a code span in place of each `§`."""
    remaining = iter(literals)
    return re.sub("§", lambda _: f"`{next(remaining, '')}`", words).strip(" .")


def read_claim(claim: str, parsed: ParsedCommand) -> Interpretation:
    """Read a claim that stands before the command that proves it: "No TODO is left: `grep -r TODO src`".

    The result is empty if the command's success is proof enough.
    """
    if len(claim) > _LONGEST_TEXT:
        return Interpretation(unread=[claim])
    words = with_literals(claim)[0].strip(" .:")
    if is_plain_search(parsed):
        return _read_search_claim(claim, words, parsed)
    if _lists_offenders(words, parsed):
        asked = demands.finds_nothing(parsed)
        if asked:
            return Interpretation(asked)
    as_expectation = read_expectation(claim, parsed)
    if not as_expectation.unread and not words.startswith("§"):
        return as_expectation
    words, counts = _split_counts(words, parsed)
    if is_english(words, parsed) and _is_proved_by_success(words, parsed):
        return Interpretation(counts)
    return Interpretation(counts, [claim])


def _read_search_claim(claim: str, words: str, parsed: ParsedCommand) -> Interpretation:
    """Read the claim of a search, which proves a statement by a match and a denial by finding nothing."""
    if has_any("claim_qualifiers", words) or is_foreign(words):
        return Interpretation(unread=[claim])
    if re.search(_DENIAL, words):
        asked = demands.finds_nothing(parsed)
        if asked:
            return Interpretation(asked)
    if (
        has_any("possible_denials", words)
        or re.search("n['’]t", words)
        or not says_it_is_there(words, parsed)
    ):
        return Interpretation(unread=[claim])
    return Interpretation()


def _lists_offenders(words: str, parsed: ParsedCommand) -> bool:
    """Return whether each line that the command prints would speak against the claim."""
    if len(parsed.stages) > 1 or parsed.last_pipeline.bang is not None or has_any("claim_qualifiers", words):
        return False
    command = parsed.stages[0].words
    if programs.program_of(command) == "find":
        return bool(re.search(_DENIAL, words)) and "-exec" not in command and "-name" in command
    if programs.git_verb(command) == "status" and programs.has_flag(command, "s", "--short", "--porcelain"):
        return re.fullmatch(_CLEAN_TREE, words) is not None
    return command[:2] == ("gofmt", "-l") and "format" in words


def _is_proved_by_success(words: str, parsed: ParsedCommand) -> bool:
    """Return whether a claim says no more than that its command exits 0."""
    if gives_verdict(parsed):
        return not _is_beyond_its_verdict(words, parsed)
    is_title = len(words.split()) <= 3 and not re.search(_STATES_SOMETHING, words)
    if is_title or re.search(_IT_WORKS, words):
        return True
    return programs.program_of(demands.last_command(parsed)) == "ls" and bool(re.search(_IT_EXISTS, words))


def _is_beyond_its_verdict(words: str, parsed: ParsedCommand) -> bool:
    """Return whether a claim says more than the exit code of a checker can.

    A test may assert any behaviour, but a build or a linter says only that it succeeded.
    """
    if re.search(_BEYOND_A_VERDICT, words):
        return True
    is_unproved = (
        re.search(_MEASUREMENT, words)
        or re.search(_COMMAND_ONLY_LISTS, parsed.source)
        or (re.search(_BEHAVIOUR, words) and not re.search(_COMMAND_ASSERTS, parsed.source))
    )
    return bool(is_unproved) and not re.search(_IT_WORKS, words)
