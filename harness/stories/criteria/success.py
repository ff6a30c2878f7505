"""The ways of saying "it passes", as patterns over lower-case text in which `§` stands for a literal."""

_WORD = r"(?!(?:no|not|only|and|but|or|with|least|most|than|fails?|manual\w*|is|are|except)\b)[\w§./:+'’#@*-]+"
_THINGS = (
    r"(?:tests?|suites?|specs?|checks?|cases?|assertions?|scenarios?|gates?|builds?|lint(?:er|ing)?|type ?-?check(?:s|ing|er)?"
    r"|compilation|formatting|validation|commands?|script|run|types?|typescript|code|project|everything|it|both|all|each)"
)
_STILL = r"(?:(?:should|must|will|still|also|now|all|both|then|to|continues? to|is|are|be|stays?|remains?) ){0,4}"
_VERB = (
    r"(?:pass(?:es|ed|ing)?|succeeds?|succeeded|success(?:ful(?:ly)?)?|green|clean(?:ly)?|ok(?:ay)?|works?|✅|✓|✔"
    r"|(?:runs?|completes?|finish(?:es)?|executes?|compiles?|builds?|type-?checks?|validates?|imports?|lints?)(?: fine)?"
    r"|exits? (?:successfully|cleanly|normally)|does(?: not|n['’]t) (?:fail|error|crash))"
)
_PROBLEMS = (
    r"(?:errors?|failures?|fails|failed|failing(?: tests)?|regressions?|issues?|problems?|violations?|offen[cs]es|crash(?:es|ing)?"
    r"|exceptions?|diagnostics)"
)
_KIND = r"(?:(?:new|type|typescript|ts|lint(?:er|ing)?|eslint|clippy|compil\w+|build|test|syntax|import|format\w*|runtime|vet|§) ){0,3}"
NO_PROBLEMS = (
    rf"(?:(?:with|reports?|shows?|has|have|there are|produces?|gives?|returns?|finds?) )?(?:no|zero|0|without(?: any)?) "
    rf"{_KIND}{_PROBLEMS}(?: or {_KIND}{_PROBLEMS})?(?: (?:are |were )?(?:reported|found|introduced))?"
)
_MANNER = (
    rf"(?:successfully|cleanly|clean|green|too|again|locally|unchanged|unmodified|as before|as expected|in full|fully|{NO_PROBLEMS}"
    rf"|(?:before|after) (?:{_WORD} ?){{1,5}}|(?:in|for|across|on) (?:all |every |the |both )?(?:{_WORD} ){{0,3}}"
    r"(?:packages?|files?|modules?|crates?|workspaces?|targets?|code|repo(?:sitory)?|root|project|§))"
)
# A bare count is a demand; after "all" it only describes.
_SUBJECT = rf"(?!\d)(?:{_WORD} (?:and )?){{0,7}}?{_THINGS}(?: (?:in|for|of|from|under)(?: {_WORD}){{1,4}}?)?"
SUCCESS = (
    rf"(?:{_SUBJECT} )?{_STILL}(?:{_VERB}(?: (?:all|the|every|existing|new) (?:{_WORD} ){{0,4}}{_THINGS}"
    rf"| (?:build|compil(?:e|ation)|run))?|{NO_PROBLEMS})(?: {_MANNER}){{0,3}}"
)
ASKS_MORE = (
    r"\b(?:must|should|but|only|exactly|least|most|under|over|above|below|within|than|warnings?|coverage|except"
    r"|unless|prints?|shows?|outputs?|contains?|returns?|exits?|fails?|manual(?:ly)?|also|skipped|verify|confirm"
    r"|ensure|expect\w*|readable|looks?|reads?|quick(?:ly)?|fast(?:er)?|seconds?|minutes?|twice|times)\b|[%<>≥≤]"
)
"""Words that show a line to want something that an exit code doesn't give."""
