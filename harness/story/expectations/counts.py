"""Find how many tests a line says will pass: "all 12 tests", "at least 3 new tests", "42/42 pass".

The patterns match lower-case text in which `§` stands for a code span or a quotation.
"""

import re

from harness.shell import programs
from harness.shell.parser import ParsedCommand
from harness.story.conditions import Comparison, Subject
from harness.story.expectations import wordings
from harness.story.expectations.demands import Demand
from harness.story.model import Expect
from harness.story.vocabulary import any_of, has_any, has_test_task
from harness.text import count

_WHOLE_NUMBER = rf"(?:[0-9]{{1,3}}(?:,[0-9]{{3}})+|[0-9]{{1,6}}|{any_of('larger_numbers')}|{wordings.NUMBER})"
# A number counts only after these, since "phase 2 tests" and "about 40 tests" state none.
_BEFORE_A_COUNT = rf"(?:^|(?<=[(:;,—–→=-])|(?<=\.) |\b{any_of('before_a_count')} ) ?"
_DESCRIPTION = rf"(?:(?!{any_of('not_descriptive')}\b)[a-z§][\w§/-]* ){{0,3}}?"
_TESTS = rf"(?:test cases?|(?:sub)?tests?|cases|specs|examples|scenarios)\b(?! {any_of('not_a_test')}\b)"
_PASS = r"(?= (?:are |should |must |still )*(?:pass|green|succe))"
_COUNT = (
    rf"(?P<before>{_BEFORE_A_COUNT})(?:all (?:of )?(?:the )?)?(?:(?P<bound>{wordings.BOUND}) ?)?"
    rf"(?P<number>{_WHOLE_NUMBER})(?:(?:/| of | out of )(?P=number))?(?P<or_more> ?\+| or more)?"
    rf"(?: (?P<description>{_DESCRIPTION}){_TESTS}|(?P<new> new)?{_PASS})"
)
# The rest of a clause that counts something other than passes: "2 tests are skipped".
_COUNTS_OTHERS = rf"[^,;.(]{{0,25}}?\b{any_of('not_passes')}\b"
# The "12 passed" that a runner prints.
_QUOTES_THE_RUNNER = r"[0-9]+ passed"
_IN_WORDS = {">=": "at least", ">": "more than", "==": "exactly", "<=": "at most", "<": "fewer than"}


def may_run_tests(parsed: ParsedCommand) -> bool:
    """Return whether a command may run tests, unlike a search, a build or a linter."""
    if re.search(rb" --(?:collect-only|co|list\w*)\b", parsed.source):
        return False
    for words in programs.started_by(parsed):
        program = programs.program_of(words)
        if program in programs.READERS or program in programs.INERT or program in ("cd", "git"):
            continue
        if not programs.is_checker(words) or has_test_task(words):
            return True
    return False


def split_counts(words: str) -> tuple[str, list[Demand]]:
    """Return the words with "all tests" for each number of passing tests, and a demand for each."""
    asked = []

    def without_number(match: re.Match[str]) -> str:
        rest = words[match.end() :]
        description = match["description"] or match["new"] or ""
        is_about_others = re.match(_COUNTS_OTHERS, rest) and not re.match(_PASS, rest)
        if is_about_others or has_any("not_passes", description) or "." in match["number"]:
            return match[0]
        asked.append(_demand(match, is_new=has_any("new_tests", description)))
        return f"{match['before']}all {'§ ' * description.count('§')}tests"

    return re.sub(_COUNT, without_number, words), asked


def _demand(match: re.Match[str], is_new: bool) -> Demand:
    """Return the demand for a count. A plain number is a least number, since honest work may add tests."""
    operator = wordings.operator_of(match["bound"] or "") or ">="
    from_number = match.string[match.start("number") : match.end() + len(" passed")]
    if not match["bound"] and re.fullmatch(_QUOTES_THE_RUNNER, from_number) and "all" not in match[0]:
        operator = "=="
    number = int(wordings.value_of(match["number"]))
    subject: Subject = "new_tests_passed" if is_new else "tests_passed"
    tests = count(number, "new test" if is_new else "test")
    return Demand(Expect.OUTPUT, f"pass {_IN_WORDS[operator]} {tests}", Comparison(subject, operator, number))
