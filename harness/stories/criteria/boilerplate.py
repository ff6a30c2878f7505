"""Lines of a Verification section that aren't criteria: the story template's own, and steps meant to fail."""

import re

_TEMPLATE = (
    r"read every file in \W{0,3}write\W{0,4}scope before making changes"
    r"|how will you know this is correct\??(?: define verifiable success criteria)?(?: \(tests, commands, expected output\))?\.?(?: see §[\d.]+)?"
    r"|update \W?docs/core/architecture[\w/.]*\W? if new subsystems (?:are |were )?discovered"
    r"|do not begin execution until this section is complete(?: and approved)?"
    r"|(?:encountered recurring friction|discovered new pattern|lesson learned|no new insights) (?:→|->).*"
)
_STARTS = ("read every", "how will", "update", "do not begin", "encountered", "discovered", "lesson", "no new ins")


def after_template(text: str) -> str | None:
    """What follows the template's words, if the line begins with them."""
    line = text.lstrip("*_ ")
    found = line[:20].lower().startswith(_STARTS) and re.match(_TEMPLATE, " ".join(line.split()), re.IGNORECASE)
    return found.string[found.end() :].lstrip("*_.:?-–— ") if found else None


def is_introduction(text: str) -> bool:
    """Whether a paragraph only introduces the checks, or remarks on them."""
    pattern = (
        r"(?:note|nb|tip|source)\b\W|(?:run|execute) (?:these|the following|each|all|everything|them|from)\b[^`]{0,80}$"
        r"|(?:all|each|every)(?: of)?(?: the)? (?:these|following|checks?|commands?)\b[^`]{0,30}\b(?:must|should|are|run)\b[^`]{0,50}$"
    )
    return re.match(pattern, text.lstrip("*_[> "), re.IGNORECASE) is not None


def is_red_step(expected: str, context: str, is_staged: bool) -> bool:
    """Whether a command is to fail before the work. In a plan's steps, a bare "FAIL" says so."""
    if "fail" not in expected.lower() and not is_staged:
        return False
    said = expected[:500].lower()
    if re.search(r"\b(?:pass(?:es)?|succeeds?|green)\b.{0,20}\b(?:after|once|now|with the)\b|\bthen pass", said):
        return False
    if re.search(r"\bfail", said) and re.search(
        r"\bbefore (?:the |this |any )?(?:fix|change|work|implement|patch|edit)|\b(?:yet|initially|at first|at this point)\b|\bred\b", said
    ):
        return True
    is_titled = re.search(r"\b(?:it|they|tests?) fails?\b|\bfailing test|\bRED\b|(?:verify|confirm) (?:the )?failure", context[:300])
    fails = re.match(r"\W*(?:expected:?\W*)?(?:\w+ ){0,4}fail(?:s|ures?|ed)?\b", said) and not re.search(r"\b(?:no|0|zero|without|pass\w*|exit)\b.{0,12}fail|^\W*pass", said)
    return is_staged and bool(fails or (is_titled and not re.match(r"\W*(?:all )?(?:tests? )?pass", said)))
