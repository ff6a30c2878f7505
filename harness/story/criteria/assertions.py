"""Read a line that says only that files exist or contain some text.

The patterns match lower-case text in which `§` stands for a path, a code span or a quotation.
"""

import re

from harness.shell.programs import has_extension
from harness.story.inline import with_literals
from harness.story.model import Assertion
from harness.story.vocabulary import phrases

_LONGEST_LINE = 2000

# A quick test that saves compiling the other patterns for most lines.
_CUE = re.compile(r"exist|contain|includ|present|created|deleted|removed|absent|gone")
# A path without backticks, at the start of the line.
_BARE_PATH = r"^[\w-]*+[./][\w./-]+(?= )"
# "the new file "
_NOUN = r"(?:(?:the|a|new|test|file|folder|directory|script)s? ){0,3}"
# "§, § and §"
_PATHS = r"§(?:(?:,|, and| and) §){0,30}"
# "the headings § and §"
_TEXTS = (
    r"(?:the (?:text|string|line|word|phrase|heading)s? |both )?§(?:(?:,|, and| and|, or| or| nor) §){0,30}"
)
_NOT = r"(?:does not|doesn['’]t|do not|don['’]t|no longer|should not|must not) "
_EXISTS = r"(?:still |should |must |all |both )?(?:exists?|(?:is|are|be) (?:present|created))"
_ABSENT = rf"{_NOT}exists?|(?:is|are|was|has been) (?:deleted|removed|absent|gone)"
_CONTAINS = (
    rf"(?:exists and )?(?:still |should |must )?(?P<lacks>{_NOT})?(?:contains?|includes?) (?P<texts>{_TEXTS})"
)
# "verify that the file § exists and contains §"
_SENTENCE = (
    rf"(?:(?:verify|confirm|ensure|check)(?: that)? )?{_NOUN}(?P<paths>{_PATHS})"
    rf"(?: (?:file|folder|directory))? (?:{_EXISTS}|(?P<absent>{_ABSENT})|{_CONTAINS})"
)
# "files created: §, §"
_LABELLED = rf"{_NOUN}(?:{_EXISTS}|created|(?P<absent>{_ABSENT})): (?P<paths>{_PATHS})"
# What shows a name to be code, a placeholder or a route: "parse()", "<name>.md", "GET /health".
_NOT_A_PATH = r"[<>{}()=:$|\\\n]|\.\.\.|^[/@-]|^[A-Z]+ /"


def assertions_in(text: str) -> tuple[Assertion, ...]:
    """Return what a line asserts of files, or nothing if it says anything more or is unclear."""
    if len(text) > _LONGEST_LINE or "` → " in text or not _CUE.search(text):
        return ()
    words, literals = with_literals(text.strip().removesuffix("."), also=_BARE_PATH)
    match = re.fullmatch(_SENTENCE, words)
    if not match:
        match = re.fullmatch(_LABELLED, words)
    if not match:
        return ()
    parts = match.groupdict(default="")
    path_count = parts["paths"].count("§")
    paths, texts = literals[:path_count], literals[path_count:]
    negated = bool(parts["absent"] or parts.get("lacks"))
    # "Contains a or b" is a choice, and "doesn't contain a and b" may mean either or both.
    unclear = " and " if negated else " n?or "
    if re.search(unclear, parts.get("texts", "")) or not all(map(_is_path, paths)) or not all(texts):
        return ()
    assertions = []
    for written in paths:
        path = written.removeprefix("./")
        if not texts:
            assertions.append(Assertion(path, None, negated))
        for wanted in texts:
            assertions.append(Assertion(path, wanted, negated))
    return tuple(assertions)


def describe_assertion(assertion: Assertion) -> str:
    """Return the assertion in words for its author."""
    must = "must not" if assertion.negated else "must"
    if assertion.text is None:
        return f"{assertion.path} {must} exist"
    return f'{assertion.path} {must} contain "{assertion.text}"'


def _is_path(name: str) -> bool:
    """Return whether a name is a file's or a folder's.

    A function's name or a URL's path can "exist" too, and would be found absent whatever the work did.
    """
    if re.search(_NOT_A_PATH, name):
        return False
    return has_extension(name) or ("/" in name and " " not in name) or name in phrases("bare_file_names")
