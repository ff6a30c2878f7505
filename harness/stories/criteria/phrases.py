"""Find the commands that a line tells its reader to run, and what it says of each.

A command counts by its place: it opens a clause, follows a word such as "run", or is offered after a
claim as its proof. Anywhere else it is only mentioned.
"""

import re
import shlex
from dataclasses import dataclass, field, replace

from harness.errors import InputError
from harness.stories.conditions import Condition
from harness.stories.criteria import programs
from harness.stories.criteria.checks import Call
from harness.stories.criteria.exact import is_exact, parse_exact
from harness.stories.criteria.recognise import Likeness, bare_command, likeness
from harness.stories.criteria.shape import outside_quotes
from harness.stories.inline import code_spans, pieces, plain

_OPENING = (
    r"(?:(?:then|and|also|finally|first|now|after|verify|confirm|ensure|check|make sure|assert|that|the|command|both|all of"
    r"|output of|✅|✓|re-?run|run(?:ning)?|execute|invoke|automated|cmd|shell|bash)\b[:,]? ?)*"
)
_RUNS = r"\b(?:re-?run|run(?:ning)?|execute|command):?$"
_OFFERS = (
    r"(?:[:(—–→]|\s-+>?|\b(?:via|by running|(?:verif|check|confirm|test|validat|buil|lint|prov|pass)\w* (?:it )?(?:with|using|by)"
    r"|(?:[,;.:(] ?|\band |\bthen )(?:re-?run|run|execute):?))$"
)
_MENTIONS = (
    r"(?:\b(?:do not|don['’]t|never|without|avoid|instead of|no need to|not) (?:\w+ )?(?:run\w*|use|call)\b|\b(?:e\.g\.|such as|for example|like|example)\W*$"
    r"|\b(?:mentions?|documents?|says|reads|describes|explains|recommends|suggests|tells|lists|contains|includes|shows|prints|falls? back)\b(?: \w+){0,3}\W*$"
    r"|^(?:verified|confirmed|ran|tested|note|skip\w*|if|when|given|optional\w*|setup|use|rollback|clean ?up|fix|todo)\b)"
)
_IS_TOPIC = (
    r"\W*(?:(?:command|script|target|flag|option|example|step|call|line|instructions?)s? )?(?:(?:is|are|was|were|gets?|has been|should be|must be) "
    r"(?:not |no longer |never |now |still )?(?:documented|mentioned|listed|described|explained|added|removed|renamed|replaced|used|called|invoked"
    r"|defined|deprecated|referenced|shown|included|run (?:by|in|on)|in |part of|an? |the |executable|wired)|(?:appears?|exists?|is present) in\b"
    r"|(?:exists?|does not exist|no longer exists)\W*$|(?:in|from) (?:the )?(?:readme|docs)\b|to confirm no remaining)"
)
_JOINS = r"(?:[,;&+/→·]|->|\b(?:and|then|also|followed by|plus)\b|\s)*"
_NEW_CLAUSE = r"(?:[;.]|,|\band|\bthen|\bafter)(?: (?:and|then|also))*(?: (?:re-?run|run))?$"
_FOLDER = r"\s*\(?(?:run )?(?:from|in|inside|within|under) (?:the )?`([\w.@-][\w./@-]*)`(?: (?:directory|folder|dir))?\)?"


@dataclass
class Phrase:
    calls: list[Call] = field(default_factory=list)
    unread: str = ""
    """Prose beside the commands that none of them answers for."""
    mentioned: bool = False


def read_phrase(text: str, trusted: bool = False) -> Phrase:
    """`trusted` is for text that stands where a command is expected. A malformed exact form is an InputError."""
    text, exact = split_exact(text)
    parts = pieces(text)
    if exact is not None:
        return _exact_phrase(parts, exact)
    if len(parts) == 1 or parts[0].strip():
        parts = _with_bare_commands(text, parts, trusted)
    start = next((at for at in range(1, min(len(parts), 40), 2) if _opens(parts, at, trusted)), None)
    if start is None:
        return Phrase(mentioned=any(likeness(code) is Likeness.CERTAIN for code in parts[1:40:2]))
    lead = _markdown(parts[:start]).strip()
    claim, unread = _claim_in(lead)
    phrase = Phrase(unread=unread)
    while start < len(parts):
        start = _add_group(phrase, parts, start, claim)
    return phrase


def split_exact(text: str) -> tuple[str, Condition | None]:
    """The text before an arrow that is followed by the exact form, and that form."""
    if "→" not in text and "->" not in text:
        return text, None
    blanked = list(text)
    for start, end, _ in code_spans(text):
        blanked[start:end] = "_" * (end - start)
    for arrow in list(re.finditer("→|->", "".join(blanked)))[:20]:
        before, after = text[: arrow.start()], text[arrow.end() :]
        if ("`" in before or bare_command(before.strip(), trusted=True)) and (condition := exact_in(after)):
            return before, condition
    return text, None


def exact_in(expected: str) -> Condition | None:
    """The condition, if the text is the exact form, with or without backticks around it."""
    text = expected.strip()
    parts = pieces(text)
    if len(parts) == 3 and not parts[0] and parts[2] in ("", "."):
        text = parts[1]
    text = re.sub(r"^exit\\_code", "exit_code", text)
    return parse_exact(text) if is_exact(text) else None


def without_prompt(command: str) -> str:
    return command.removeprefix("$ ").strip()


def _exact_phrase(parts: list[str], condition: Condition) -> Phrase:
    if len(parts) == 1:
        return Phrase([Call(parts[0].strip(), exact=condition)])
    folder = re.fullmatch(_FOLDER + r"\s*", _markdown(parts[-3:])) if len(parts) > 3 else None
    parts = [*parts[:-3], ""] if folder else parts
    first = len(parts) - 2
    while first > 1 and re.fullmatch(_JOINS, parts[first - 1][:200]) and likeness(parts[first - 2]) >= Likeness.WORDS:
        first -= 2
    if not parts[-2]:
        raise InputError("there is no command before the arrow; put one in backticks")
    commands = [_within(folder, without_prompt(code)) for code in parts[first::2]]
    return Phrase([*map(Call, commands[:-1]), Call(commands[-1], exact=condition)])


def _markdown(parts: list[str]) -> str:
    """The text again, from pieces that begin with prose."""
    return "".join((f"`` {part} ``" if "`" in part else f"`{part}`") if at % 2 else part for at, part in enumerate(parts))


def _with_bare_commands(text: str, parts: list[str], trusted: bool) -> list[str]:
    """The same pieces, with commands that have no backticks made pieces of their own."""
    if any(likeness(code) >= Likeness.WORDS for code in parts[1:40:2]):
        return parts
    prose, found, position = parts[0], [], 0
    for place in list(re.finditer(r"^|[:;]\** |\(|\b(?:[Rr]un|and|via|with) ", prose))[:30]:
        if place.start() < position or outside_quotes(prose[: place.end()]).endswith("_"):
            continue
        if command := bare_command(prose[place.end() :], trusted and not place.end()):
            found += [prose[position : place.end()], command]
            position = prose.index(command, place.end()) + len(command)
    return [*found, prose[position:], *parts[1:]]


def _opens(parts: list[str], at: int, trusted: bool) -> bool:
    """Whether this code span is the first command of the line."""
    like = likeness(without_prompt(parts[at]))
    if like is Likeness.NONE:
        return False
    lead, tail = plain(_markdown(parts[:at])).strip().lower(), plain(parts[at + 1][:200]).lower()
    if not lead and tail.strip(" .") in ("", "passes") and like >= Likeness.WORDS:
        return True
    if re.match(_IS_TOPIC, tail) or re.search(_MENTIONS, lead[-300:]):
        return False
    is_direct = len(lead) < 80 and re.fullmatch(_OPENING, lead)
    if like is Likeness.NAME:
        says_so = trusted or re.search(_RUNS, lead) or re.match(r"\W*(?:exits?|prints) ", tail)
        return bool(is_direct and says_so and parts[at].islower())
    if is_direct or re.search(_OFFERS, lead[-80:]):
        is_known = like is Likeness.CERTAIN or programs.is_checker(tuple(parts[at].split()))
        return bool(is_direct or is_known or not re.search(r"[→>(]$", lead))
    after_prose = re.search(r"(?:[;.]|\band)$", lead) and re.match(r" (?:still )?(?:pass|succeed|exits? 0|is green)", tail)
    return bool(after_prose or (re.match(r"(?:re-?run|run|execute)\b", lead) and re.search(r"\b(?:with|using|tests?|suite)$", lead)))


def _claim_in(lead: str) -> tuple[str, str]:
    """What the words before the first command claim, or else what they ask beside it."""
    words = plain(lead)
    if not words or (len(words) < 80 and re.fullmatch(_OPENING, words.lower())):
        return "", ""
    offer = re.search(_OFFERS, words[-80:], re.IGNORECASE)
    if not offer and not re.match(r"(?i)(?:re-?run|run|execute)\b", words):
        return "", words
    if offer and re.match(r"(?i)and |then ", offer[0]):
        return "", words
    claim = words[: len(words) - len(offer[0])] if offer and not offer[0][0].isalpha() else words
    return re.sub(r"(?i)^(?:re-?run|run|execute)\b.*|\b(?:via|by running|with|using|by)$", "", claim.strip(" :("), flags=re.DOTALL).strip(), ""


def _add_group(phrase: Phrase, parts: list[str], start: int, claim: str) -> int:
    """Add commands that share what follows them, and return where the next group starts."""
    last = start
    while last + 2 < len(parts) and _is_command(parts[last + 2], Likeness.WORDS) and re.fullmatch(_JOINS, plain(parts[last + 1][:200])):
        if re.search("→|->", parts[last + 1]) and not _is_command(parts[last + 2], Likeness.CERTAIN):
            break
        last += 2
    end = next((at for at in range(last + 2, len(parts), 2) if _starts_clause(parts, at)), len(parts))
    tail = _markdown(parts[last + 1 : end])
    if end < len(parts):
        tail = tail.rstrip()[:-80] + re.sub(_NEW_CLAUSE, "", tail.rstrip()[-80:])
    if folder := re.match(_FOLDER, tail):
        folder = None if programs.has_extension(folder[1]) else folder
        tail = tail[folder.end() :] if folder else tail
    in_turn = any(re.search(r"then|followed|→|->|&", between) for between in parts[start + 1 : last : 2]) or "after" in parts[start - 1].lower()[-8:]
    for at in range(start, last + 1, 2):
        call = Call(_within(folder, without_prompt(parts[at])), tail.strip(), claim)
        phrase.calls.append(replace(call, leads=in_turn and at < last))
    return end


def _is_command(code: str, least: Likeness) -> bool:
    return likeness(without_prompt(code)) >= least


def _starts_clause(parts: list[str], at: int) -> bool:
    before, after = plain(parts[at - 1]).strip().lower(), plain(parts[at + 1][:200]).lower()
    if not before or not re.search(_NEW_CLAUSE, before[-80:]) or re.match(_IS_TOPIC, after):
        return False
    # In "prints `a b` and `c d`" the second is one more thing to print.
    says_result = re.match(r"\W*(?:still |also |should |must )?(?:pass|succe|exit|print|return|show|find|fail|is |output|report|work)", after)
    is_run = before.endswith("run")
    return _is_command(parts[at], Likeness.WORDS) and bool(says_result or is_run) and not re.search(r"\b(?:note|if)\b", before)


def _within(folder: re.Match[str] | None, command: str) -> str:
    return f"cd {shlex.quote(folder[1])} && {command}" if folder else command
