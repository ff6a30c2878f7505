"""The grammar of English expectations: a pattern for each kind of clause, with an example above it.

The patterns match lower-case text in which `§` stands for a code span or a quotation. The lists of words that
they are built from are in `story/vocabulary.txt`.
"""

import re

from harness.story.conditions import Operator
from harness.story.vocabulary import any_of, phrases

# Amounts

_NUMBER_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# "3", "2.5", "two"
NUMBER = rf"(?:[0-9]{{1,12}}(?:\.[0-9]{{1,6}})?|{'|'.join(_NUMBER_NAMES)})"
# The words before or after a number that stand for each operator.
_BOUNDS: dict[Operator, str] = {
    ">=": r"at least|no (?:fewer|less) than|a minimum of|>=|≥|or more|or greater|or higher|\+",
    "<=": r"at most|no more than|up to|a maximum of|within|<=|≤|or fewer|or less",
    ">": r"more than|greater than|over|above|>",
    "<": r"fewer than|less than|under|below|<",
    "==": r"exactly|only|equal to|==?",
}
BOUND = "|".join(_BOUNDS.values())
# "between 1 and 3", "1-3", "at least two", "5 or more", ">= 2"
AMOUNT = (
    rf"(?:(?:between|from) {NUMBER} (?:and|to) {NUMBER}(?: inclusive)?|{NUMBER}(?:-|–| to ){NUMBER}"
    rf"|(?:(?:{BOUND}) ?)?{NUMBER}(?: ?(?:or \w+|\+))?)"
)


def value_of(number: str) -> int | float:
    """Return the value of a number in digits or in words: "1,200", "2.5", "twelve"."""
    names = (*_NUMBER_NAMES, *phrases("larger_numbers"))
    if number in names:
        return names.index(number)
    if "." in number:
        return float(number)
    return int(number.replace(",", ""))


def operator_of(bound: str) -> Operator | None:
    """Return the operator that words such as "at least" stand for."""
    for operator, wording in _BOUNDS.items():
        if re.fullmatch(wording, bound):
            return operator
    return None


# Parts that several clauses share

# "it should still "
_OPENING = rf"(?:{any_of('clause_openers')} ){{0,3}}"
_GIVES = any_of("output_verbs")
_COUNTED = any_of("counted_things")
_CODE = any_of("exit_code_names")
# "its output"
_STREAM = r"(?:the |its )?(?:output|stdout|stderr|standard (?:output|error)|result|response)"
# " on stderr"
_ON_STREAM = r"(?: (?:on|to|in) (?:the )?(?:stdout|stderr|standard (?:output|error)|output))?"

# Clauses about the exit code and the time taken

# "exits with code 2", "the exit status is zero"
EXIT_CODE = (
    rf"{_OPENING}(?:(?:fails?|succeeds?|passes|completes?|runs?) )?"
    rf"(?:(?:with|returns?|gives?|has) )?(?:an? |the )?"
    rf"(?:exit(?:s|ing|ed)?(?: with)?(?: an?)?(?: {_CODE})?|(?!status ){_CODE})"
    r"(?: is| of| should be| must be|:| ?==?)? ?(?P<code>[0-9]+|zero|§)"
)
# "exits non-zero", "fails with the message §"
FAILS = (
    rf"{_OPENING}(?:fails?|errors out|exits? with (?:an error|failure)"
    rf"|(?:(?:fails? with|exit(?:s|ing)?(?: with)?|returns?|with) )?(?:an? |the )?(?:{_CODE} (?:is )?)?"
    rf"non-? ?zero(?: exit)?(?: {_CODE})?)(?: as expected)?"
    rf"(?: with (?:the )?(?:error |message )?§{_ON_STREAM})?"
)
# "returns 0"
RETURNS_ZERO = rf"{_OPENING}returns? (?:0|zero|§)"
# "finishes in under 5 seconds"
DURATION = (
    rf"{_OPENING}(?:(?:passes|succeeds|finish(?:es)?|completes?|runs?|takes?) )?"
    rf"(?:in )?(?P<amount>{AMOUNT}) ?(?P<unit>ms|milliseconds?|s|secs?|seconds?|min|minutes?)"
)

# Clauses about the output

# "finds no matches", "the output is empty", "doesn't print anything"
NOTHING = (
    rf"{_OPENING}(?:(?:{_GIVES} |there (?:are|is) |match(?:es)? )?"
    rf"(?:nothing|none|(?:no|zero) (?:remaining |more )?"
    rf"(?:{_COUNTED}|output|diffs?|differences?|changes|drift)|(?:an )?empty(?: output| results?| diff)?)"
    rf"(?: (?:is |are )?(?:found|remains?|remaining|left|printed|returned|expected|at all))?{_ON_STREAM}"
    rf"|(?:{_STREAM} |diff )?(?:is|be|should be|must be|comes? back) (?:empty|silent)"
    r"|(?:does not|doesn['’]t|not) (?:match(?: anything)?|(?:find|print|return|output) anything))"
)
# "comes back clean"
CLEAN = rf"{_OPENING}(?:(?:is|be|comes? back|shows?|returns?) )?clean"
# "finds at least 2 matches", "the count is 3"
COUNT = (
    rf"{_OPENING}(?:(?:{_GIVES}|match(?:es)?|counts?|is|be|equals?) )?"
    r"(?:(?:an? |the )?(?:(?:line |match )?count|number|value|total|output|result)"
    r"(?: (?:is|of|should be|must be|equals))?:? )?"
    rf"(?P<amount>{AMOUNT}|(?:at least |at most |exactly )?§)(?: (?P<noun>{_COUNTED}))?(?: found)?"
)
# "returns a match", "the file exists"
FINDS = (
    rf"{_OPENING}(?:{_GIVES} )?(?:(?:an? |some |the )?(?:match(?:es)?|hits?|results?)(?: (?:is |are )?found)?"
    r"|found|finds it|(?:the )?(?:files? )?(?:exists?|is present))"
)
# "prints something", "the output is not empty"
SOMETHING = (
    rf"{_OPENING}(?:{_GIVES} something|(?:{_GIVES} |{_STREAM} is |is )?(?:non-?|not )empty(?: output)?)"
)
# "no longer prints § or §"
OMITS = (
    rf"{_OPENING}(?:{_STREAM} )?(?:(?:does not|doesn['’]t|should not|must not|not|never|no longer) "
    r"(?:prints?|contains?|shows?|outputs?|includes?|mentions?|lists?)"
    rf"|(?:prints|shows|contains) no|without printing) §(?:(?:,|, or| or) §){{0,20}}{_ON_STREAM}"
)
# "prints § and § on stderr", "the output is exactly §", "shows v1.2"
PRINTS = (
    rf"{_OPENING}(?:(?:{_STREAM}:? )?(?:(?:should|must) )?"
    rf"(?:{_GIVES}|contains?|containing|includes?|mentions?|is|be|equals?):? |{_STREAM}:? |(?=§))"
    r"(?:exactly |only |just )?(?:(?:the )?(?:text|string|line|word|message|version|value|number) )?"
    rf"(?:(?:both )?§(?:(?:,|, and| and) §){{0,20}}"
    rf"|(?P<bare>v?[0-9]+(?:\.[0-9]+){{0,3}}|true|false|ok|pass)){_ON_STREAM}"
)
# "compiles without errors or warnings"
NO_WARNINGS = (
    rf"{_OPENING}(?:(?:passes|succeeds|compiles?|builds?|runs?|completes?|(?:is )?clean) (?:cleanly )?)?"
    rf"(?:{_GIVES} )?(?:no|zero|0|without(?: any)?) (?:errors?(?: or | and |/))?"
    r"(?:compiler |clippy |lint |build )?warnings?(?:(?: or | and |/)errors?)?"
)
# "runs all tests", "shows all tests passing": what is left of a clause once its number of tests is taken out
COUNTED_TESTS = (
    rf"{_OPENING}(?:(?:passes|with|including|plus|adds|runs|executes|{_GIVES}) )?all (?:§ )*tests"
    r"(?: in §)?(?: (?:are |were )?(?:run|ran|added|pass(?:ed|ing|es)?|green|in total|total))?"
)

# Clauses about scope

_THE_SCOPE = r"(?:the )?(?:write |§ )?scope"
# A word that begins a further statement, which the clause must not swallow.
_FINITE_VERB = r"\b(?:is|are|no|not|pass\w*|must|should|has|have|contains?|shows?|reads?|looks?)\b"
# "the diff shows only scoped files", "no changes outside the write scope"
SCOPE = (
    r"(?:(?:the )?(?:diff|status|changes?|edits?)(?:(?:/| and )status)? )?"
    r"(?:(?:is|are|stays?|shows?|lists?|touches|has) )?"
    r"(?:(?:only|(?:limited|confined|restricted) to)(?: [\w§/.-]+){0,4}? (?:scoped?|in-scope|agreed|write)\b"
    rf"(?:(?!{_FINITE_VERB})[^;(.]|\.(?=\S))*+|(?:(?:all )?changes )?(?:are )?(?:with)?in {_THE_SCOPE}"
    rf"|no(?:thing| changes| files(?: changed)?) outside (?:of )?{_THE_SCOPE})"
)

# The ways of saying "it passes"

# Any word that only describes, such as "parser" in "the parser tests".
_DESCRIPTIVE = rf"(?!{any_of('not_descriptive')}\b)[\w§./:+'’#@*-]++"
_THINGS = any_of("success_subjects")
# "the new parser tests in §"
_SUBJECT = (
    rf"(?!(?:shows |reports )?\d)(?:{_DESCRIPTIVE} (?:and )?){{0,7}}?{_THINGS}"
    rf"(?: (?:in|for|of|from|under)(?: {_DESCRIPTIVE}){{1,4}}?)?"
)
# "should still "
_AUXILIARIES = rf"(?:{any_of('success_auxiliaries')} ){{0,4}}"
# " all the existing tests"
_OBJECT = (
    rf"(?: (?:all|the|every|existing|new) (?:{_DESCRIPTIVE} ){{0,4}}{_THINGS}"
    r"| build| compil(?:e|ation)| run| syntax check)?"
)
# "new type errors"
_PROBLEMS = rf"(?:{any_of('problem_kinds')} ){{0,3}}{any_of('problems')}"
# "reports no errors or failures"
_NO_PROBLEMS = (
    r"(?:(?:with|reports?|shows?|has|have|there are|produces?|gives?|returns?|finds?) )?"
    rf"(?:no|zero|0|without(?: any)?) (?:{_PROBLEMS}(?: or )?){{1,2}}"
    r"(?: (?:are |were )?(?:reported|found|introduced|remain(?:ing)?))?"
)
# "after each task"
_WHEN = rf"(?:before|after) (?:the |this |all |each |any )?(?:next )?{any_of('work_stems')}\w*(?: \d+| on)?"
# "across all packages"
_WHERE = rf"(?:in|for|across|on) (?:{_DESCRIPTIVE} ){{0,4}}{any_of('project_parts')}"
_MANNER = rf"(?:{any_of('success_adverbs')}|{_NO_PROBLEMS}|{_WHEN}|{_WHERE})"
# "the parser tests should still pass with no errors after the change"
SUCCESS = (
    rf"(?:{_SUBJECT} )?{_AUXILIARIES}"
    rf"(?:{any_of('success_verbs')}{_OBJECT}|{_NO_PROBLEMS})(?: {_MANNER}){{0,3}}"
)
# "fails before the fix and passes after"
RED_THEN_GREEN = (
    r"fail(?:s|ed)? before [\w ]{0,30}?,? (?:and |but |then ){0,2}pass(?:es)? (?:after|now|with)[\w ]{0,20}+"
)

# Free wording

# Any words up to the next conjunction or punctuation mark.
ANY_WORDS = r"(?:with )?(?:(?!\b(?:and|but|with)\b)[^;,(.—]|\.(?=\S)){1,160}(?<! )"
# A sign that they want something that an exit code doesn't give: "at least", "90%".
ASKS_MORE = rf"\b{any_of('further_demands')}\b|[%<>≥≤]"
