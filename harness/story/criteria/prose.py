"""Find the commands that a line of prose tells its reader to run, and what it says of each.

A command counts by its place: it opens the line, follows a word such as "run", or is offered after a claim as
its proof. Anywhere else it is only mentioned.

`parts` is always a line as `split_code_spans` gives it: prose at the even indexes and code at the odd ones.
The `lead` of a code span is the prose before it, and its `tail` the prose after it.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from harness.errors import InputError
from harness.shell import programs
from harness.shell.command_detection import Likeness, bare_command, likeness
from harness.shell.parser import outside_quotes
from harness.story.conditions import Condition
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.steps import Call
from harness.story.expectations.exact import find_exact
from harness.story.inline import outside_code, plain, split_code_spans
from harness.story.vocabulary import any_of, has_test_task

# The first command is looked for among this many parts, so that a long line takes no longer to read.
_PARTS_SEARCHED = 40

_ARROW = "→|->"
_RUN = r"(?:re-?run|run|execute)\b"
_CHECKING_VERBS = ("verify ", "validate ", "check ", "confirm ", "test ")
# Where a command without backticks may start: "Tests: make test", "Run make test".
_BEFORE_BARE_COMMAND = r"^|[:;.]\** |\(|\b(?:[Rr]un|and|via|with) "
# The end of a lead that offers a command as proof: "Tests pass:", "It builds, verified with".
_OFFER = (
    r"(?:[:：(（—–→]|\s-+>?|\bvia|\bby running|\b(?:verif|check|confirm|test|validat|buil|lint|prov|pass)\w* "
    rf"(?:it )?(?:with|using|by)|(?:[,;.:(] ?|\band |\bthen ){_RUN}:?)$"
)
# What stands between commands that share an expectation: " and ", " (backend), then ".
_JOINER = (
    r"(?: \((?!fail|error|empty|none|nothing|silent)[A-Za-z][\w-]*\))?"
    r"(?:[,;&+/→·]|->|\b(?:and|then|also|followed by|plus)\b|\s)*+"
)
# A joiner which says that the earlier commands prepare for the last.
_IN_TURN = r"after|then|followed|→|->|&"
# The end of a tail that leads to a further command: "; then run".
_NEW_CLAUSE = r"(?:[;.,·]|\band|\bthen|\bafter)(?: (?:and|then|also))*(?: (?:re-?run|run))?$"
# " from `app/`", " (run in the `web` folder)"
_FOLDER = (
    r"\s?\(?(?:run )?(?:from|in|inside|within|under) (?:the )?`([\w.@][\w./@-]*)`"
    r"(?: (?:directory|folder|dir))?\)?"
)


@dataclass
class LineCommands:
    """The commands that a line tells its reader to run."""

    calls: list[Call] = field(default_factory=list)
    unread: str = ""
    """Prose beside the commands that none of them answers for."""
    mentioned: bool = False
    """Whether it has a command, but only talks about it."""


def find_commands(text: str, around: Surroundings) -> LineCommands:
    """Return the commands of a line. A malformed exact form is an InputError."""
    text, exact = split_exact(text, around)
    parts = split_code_spans(text)
    if exact is not None:
        return LineCommands(_calls_before_arrow(parts, exact))
    if len(parts) == 3 and not parts[0] and parts[2] == " passes" and likeness(parts[1]) >= Likeness.WORDS:
        # By far the commonest line, and worth a short cut.
        return LineCommands([Call(without_prompt(parts[1]), "passes")])
    if len(parts) == 1 or parts[0].strip():
        parts = _with_bare_commands(parts, around.trusted)
    start = _first_command(parts, around)
    if start is None:
        return LineCommands(mentioned=_has_code_like(parts[:_PARTS_SEARCHED], Likeness.CERTAIN))
    claim, unread = _split_lead(plain(_markdown(parts[:start])).strip("*_ "))
    calls: list[Call] = []
    while start < len(parts):
        group, start = _read_group(parts, start, claim)
        calls += group
    return LineCommands(calls, unread)


def split_exact(text: str, around: Surroundings) -> tuple[str, Condition | None]:
    """Return the text before an arrow and the exact form after it, or else the whole text and None."""
    if "→" not in text and "->" not in text:
        return text, None
    for arrow in islice(re.finditer(_ARROW, outside_code(text)), 20):
        before, after = text[: arrow.start()], text[arrow.end() :]
        if "`" in before or bare_command(before.strip(), trusted=True):
            condition = find_exact(after, strict=not around.cautious)
            if condition:
                return before, condition
    return text, None


def opens_with_command(entry: Entry) -> bool:
    """Return whether nothing is said before an entry's first code span, but for such words as "run"."""
    lead = plain(entry.text.partition("`")[0]).strip("*_ ").lower()
    return not entry.around.claim and "`" in entry.text and _is_opening(lead)


def without_prompt(command: str) -> str:
    """Return a command without the `$ ` that may stand before it."""
    return command.removeprefix("$ ").strip()


def _calls_before_arrow(parts: list[str], condition: Condition) -> list[Call]:
    """Return the commands that stand before an exact form, which is for the last of them."""
    if len(parts) == 1:
        return [Call(without_prompt(parts[0].strip()), exact=condition)]
    folder = None
    if len(parts) > 3:
        folder, _ = _split_folder(_markdown(parts[-3:]))
    if folder:
        parts = [*parts[:-3], ""]
    if not parts[-2]:
        raise InputError("there is no command before the arrow; put one in backticks")
    first = len(parts) - 2
    while first > 1 and _is_joined(parts[first - 1], parts[first - 2]):
        first -= 2
    if _has_code_like(parts[:first], Likeness.CERTAIN):
        raise InputError("it isn't clear which command the exact form is for; give each a line of its own")
    *earlier, last = [_in_folder(folder, code) for code in parts[first::2]]
    return [*map(Call, earlier), Call(last, exact=condition)]


def _with_bare_commands(parts: list[str], trusted: bool) -> list[str]:
    """Return the parts with any commands that lack backticks made code, unless some code is a command."""
    if _has_code_like(parts[:_PARTS_SEARCHED], Likeness.WORDS):
        return parts
    prose = parts[0]
    split = []
    position = 0
    for place in islice(re.finditer(_BEFORE_BARE_COMMAND, prose), 30):
        start = place.end()
        if place.start() < position or outside_quotes(prose[:start]).endswith("_"):
            continue
        command = bare_command(prose[start:], trusted and start == 0)
        if command:
            split += [prose[position:start], command]
            position = prose.index(command, start) + len(command)
    return [*split, prose[position:], *parts[1:]]


def _has_code_like(parts: list[str], least: Likeness) -> bool:
    """Return whether any code span is at least this much like a command."""
    return any(likeness(code) >= least for code in parts[1::2])


def _markdown(parts: list[str]) -> str:
    """Put parts that begin with prose together again."""
    text = []
    for index, part in enumerate(parts):
        if index % 2 == 0:
            text.append(part)
        elif "`" in part:
            text.append(f"`` {part} ``")
        else:
            text.append(f"`{part}`")
    return "".join(text)


def _first_command(parts: list[str], around: Surroundings) -> int | None:
    """Return the index of the first code span that the line tells its reader to run."""
    for index in range(1, min(len(parts), _PARTS_SEARCHED), 2):
        lead = plain(_markdown(parts[:index])[-400:]).strip("*_ ").lower()
        tail = plain(parts[index + 1][:200]).lstrip("*_").lower()
        if _is_to_be_run(lead, without_prompt(parts[index]), tail, around):
            return index
    return None


def _is_to_be_run(lead: str, code: str, tail: str, around: Surroundings) -> bool:
    """Return whether the words around a code span, in lower case, tell the reader to run it."""
    resemblance = likeness(code)
    if resemblance is Likeness.NONE:
        return False
    if not lead and resemblance >= Likeness.WORDS and tail.strip(" .") in ("", "passes"):
        is_in_file_list = re.fullmatch(r"(?i)files?|create|modify", around.claim)
        return " " in code or not is_in_file_list
    if _talks_about_command(tail):
        return False
    if not lead and resemblance is Likeness.CERTAIN:
        return True
    if _only_mentions(lead) or _is_test_file(lead, code):
        return False

    opens_line = _is_opening(lead)
    is_told = around.trusted or re.search(rf"\b(?:{_RUN}|running|command):?$", lead) is not None
    if resemblance is Likeness.NAME:
        return opens_line and code.islower() and (is_told or _is_run_by_name(code, tail, around))
    is_command = (
        resemblance is Likeness.CERTAIN
        or is_told
        or _gives_result(tail)
        or programs.is_checker(tuple(code.split()))
    )
    if opens_line:
        return is_command or re.match(r"\s*(?:→|->|\.?$)", tail) is not None
    if not is_command and (not lead.endswith(":") or re.search(any_of("quoted_things"), lead)):
        return False
    return re.search(_OFFER, lead[-80:]) is not None or _continues_sentence(lead, tail)


def _is_opening(lead: str) -> bool:
    """Return whether a lead has only such words as "then confirm that", or none."""
    return re.fullmatch(rf"(?:{any_of('opening_words')}\b[:：,]? ?){{0,8}}", lead) is not None


@lru_cache(maxsize=64)  # The checks of a story say the same few things around different commands.
def _only_mentions(lead: str) -> bool:
    """Return whether a lead shows that the command after it is not to be run here and now."""
    forbids = r"\b(?:don['’]t|never|without|avoid|instead of|no need to|not) (?:\w+ )?(?:run\w*|use|call)\b"
    gives_example = r"\b(?:e\.g\.|such as|for example|like|example)\W*$"
    quotes = rf"\w {any_of('quoting_verbs')}(?: the command)?\W*$"
    is_no_check = rf"^{any_of('non_check_openings')}\b"
    after_release = r"^(?:after|once|post)[ -](?:the )?(?:deploy|releas|publish)"
    elsewhere = rf"^on (?:the |an? )?(?:[\w-]+ ){{0,2}}{any_of('other_machines')}\b"
    names_work = r"^(?:fix|todo|create|modify|files?|delete)\W*$"
    signs = (forbids, gives_example, quotes, is_no_check, after_release, elsewhere, names_work)
    return re.search("|".join(signs), lead) is not None


@lru_cache(maxsize=64)
def _talks_about_command(tail: str) -> bool:
    """Return whether a tail is about the command itself, as "is documented" is, and not about running it."""
    noun = r"(?:command|script|target|flag|option|example|step|call|line|instruction|output)s? "
    is_described = (
        r"(?:is|are|was|were|gets?|has been|should be|must be) (?:not |no longer |never |now |still )?"
        + any_of("said_about_a_command")
    )
    exists = r"(?:appears?|exists?|is present) (?:in|on)\b|(?:exists?|does not exist|no longer exists)\W*$"
    in_docs = r"(?:in|from) (?:the )?(?:readme|docs)\b"
    return re.match(rf"\W*(?:{noun})?(?:{is_described}|{exists}|{in_docs})", tail) is not None


def _gives_result(tail: str) -> bool:
    """Return whether a tail says what running the command does, as "should create a file" does."""
    result = rf"\W*(?:still |also |now |should |must |expected\W+)?{any_of('result_stems')}"
    return re.match(result, tail) is not None


def _is_test_file(lead: str, code: str) -> bool:
    """Return whether the line only names a file, as "Test: `tests/a.sh`" does."""
    is_path = " " not in code and "/" in code and not code.startswith("./")
    return is_path and re.match(r"tests?\W*$", lead) is not None


def _is_run_by_name(name: str, tail: str, around: Surroundings) -> bool:
    """Return whether a lone name is run. A test, a function or a package's script can "pass" too."""
    may_be_no_program = around.cautious or "_" in name or (programs.is_checker((name,)) and "-" not in name)
    if may_be_no_program:
        return re.match(r" (?:exits?|prints) ", tail) is not None
    return re.match(r" (?:exits?|prints|passes|succeeds)\b", tail) is not None


def _continues_sentence(lead: str, tail: str) -> bool:
    """Return whether a command is run in mid-sentence: "Run the suite with `x`", "... and `x` passes"."""
    if re.match(_RUN, lead):
        return lead.endswith(("with", "using", "test", "tests", "suite"))
    if lead.startswith(_CHECKING_VERBS) and lead.endswith((" with", " using")):
        return True
    says_it_passes = re.match(r" (?:still )?(?:pass|succeed|exits? 0|is green)", tail)
    return bool(says_it_passes) and lead.endswith((";", ".", " and"))


def _split_lead(lead: str) -> tuple[str, str]:
    """Return what the lead of the first command claims that it proves, and what it asks beside that."""
    if not lead or _is_opening(lead.lower()) or re.match(_RUN, lead.lower()):
        return "", ""
    offer = re.search(_OFFER, lead[-80:].lower())
    if not offer and lead.lower().startswith(_CHECKING_VERBS) and lead.endswith((" with", " using")):
        return lead.rpartition(" ")[0], ""
    if not offer or offer[0].startswith(("and ", "then ")):
        return "", lead
    claim = re.sub(rf"(?i)(?:\b(?:via|by running|with|using|by)|{_RUN}:?)$", "", lead)
    return claim.rstrip(" :,;.(—–→>-"), ""


def _read_group(parts: list[str], first: int, claim: str) -> tuple[list[Call], int]:
    """Return the commands from `first` on that share one tail, and the index where the next group starts."""
    last = first
    while last + 2 < len(parts) and _is_joined(parts[last + 1], parts[last + 2]):
        last += 2
    end = last + 2
    while end < len(parts) and not _starts_group(parts, end):
        end += 2
    tail = _markdown(parts[last + 1 : end]).lstrip("*_").rstrip()
    if end < len(parts):
        tail = tail[:-80] + re.sub(_NEW_CLAUSE, "", tail[-80:])
    folder, tail = _split_folder(tail)
    if first == last:
        return [Call(_in_folder(folder, parts[first]), tail.strip(), claim)], end
    joiners = " ".join([parts[first - 1][-8:].lower(), *parts[first + 1 : last : 2]])
    in_turn = re.search(_IN_TURN, joiners) is not None
    shares_tests = sum(map(_runs_tests, parts[first : last + 1 : 2])) > 1
    calls = []
    for index in range(first, last + 1, 2):
        command = _in_folder(folder, parts[index])
        calls.append(Call(command, tail.strip(), claim, in_turn and index < last, shares_tests))
    return calls, end


def _runs_tests(code: str) -> bool:
    return has_test_task(programs.unwrapped(tuple(code.split())))


def _is_joined(between: str, code: str) -> bool:
    """Return whether a code span is one more command of the group that `between` links it to."""
    if len(between) > 200 or not re.fullmatch(_JOINER, plain(between)):
        return False
    resemblance = likeness(without_prompt(code))
    if re.search(_ARROW, between):
        # After an arrow, plain words are more likely what is printed.
        return resemblance >= Likeness.CERTAIN
    return resemblance >= Likeness.WORDS


def _starts_group(parts: list[str], index: int) -> bool:
    """Return whether a later code span is a command with an expectation of its own.

    In "prints `a b` and `c d`" the second span is one more thing to print, because no result follows it.
    """
    lead = plain(parts[index - 1]).strip().lower()
    tail = plain(parts[index + 1][:200]).lower()
    if not re.search(_NEW_CLAUSE, lead[-80:]):
        return False
    if re.search(r"\b(?:note|if)\b", lead) or _talks_about_command(tail):
        return False
    result = rf"\W*(?:still |also |should |must )?{any_of('later_result_stems')}"
    if not lead.endswith("run") and not re.match(result, tail):
        return False
    return likeness(without_prompt(parts[index])) >= Likeness.WORDS


def _split_folder(tail: str) -> tuple[str | None, str]:
    """Return the folder that a tail such as " from `app/` passes" opens with, and the rest of the tail."""
    match = re.match(_FOLDER, tail)
    if not match or programs.has_extension(match[1]):
        return None, tail
    return match[1], tail[match.end() :]


def _in_folder(folder: str | None, code: str) -> str:
    """Return the command of a code span, with a `cd` before it if the line names a folder."""
    command = without_prompt(code)
    return f"cd {folder} && {command}" if folder else command
