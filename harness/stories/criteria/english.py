"""Read an expectation in ordinary English, clause by clause. One clause that isn't understood makes it judged."""

import re
from dataclasses import dataclass, field

from harness.stories.criteria import demands, programs, status
from harness.stories.criteria.clauses import CLAUSES, Clause
from harness.stories.criteria.demands import Demand
from harness.stories.criteria.shape import Shape
from harness.stories.criteria.success import ASKS_MORE
from harness.stories.inline import pieces, plain

MAX_LENGTH = 1500

_GAP = (
    r"(?:[\s,;:.!)—–→·-]|=>|>(?<=->)|\b(?:and|then|that|expect(?:ed|s)?(?: output| result)?(?=:| )|pass(?:es)? when|assert:"
    r"|(?:to )?(?:verify|confirm|ensure|make sure|check that))\b)*+"
)
_ENDS = r"(?=\s*(?:$|[,;!()—–→]|[.:](?:\s|$)|-+>?\s|(?:and|with|without|in under|in less|within|printing|including)\b))"
_REMARK = (
    r"note\b.*|(?:if|when|where) (?:applicable|available|configured|present|needed)|(?:including|incl\.) (?!an? |one |at least )(?:[^;.()]|\.(?=\S))*"
    r"|(?:from|at|in) (?:the )?(?:repo(?:sitory)?|project|workspace) root|fix (?:any|all)\b[^;.()]*|if errors\b.*|again|locally"
)
_HEDGE = r"\b(?:or|except|unless|if|apart|aside|besides|other than|pre-?existing|baseline|known|may|might|otherwise|ignor\w+)\b"
_FAILING = r"fail|error|non-?zero|reject|refus|invalid|usage|\b(?:no|not|nothing|none|zero|exits?|red|missing|unknown)\b"


@dataclass
class Reading:
    demands: list[Demand] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def is_hedged(self) -> bool:
        """Whether what wasn't understood may take back what was: "passes, except for the slow tests"."""
        return any(re.search(_HEDGE, text.lower()) for text in self.unread)

    @property
    def may_fail(self) -> bool:
        return any(re.search(_FAILING, text.lower()) for text in self.unread)


def read_english(text: str, shape: Shape) -> Reading:
    if len(text) > MAX_LENGTH:
        return Reading(unread=[text])
    masked, literals = _masked(text)
    masked = re.sub(r"(?<=\w) \([0-9]+ (?:new )?tests?\)(?= \w)", "", masked)
    reading, position = Reading(), 0
    while (position := _skip(_GAP, masked, position)) < len(masked):
        if masked[position] == "(":
            end = _closing_bracket(masked, position)
            _add_aside(reading, masked[position + 1 : end], literals[masked.count("§", 0, position) :], shape)
        else:
            end = _add_clause(reading, masked, position, literals, shape)
        position = max(end, position + 1)
    return reading


def read_claim(claim: str, shape: Shape) -> Reading:
    """A claim stands before its command: "No TODO is left: `grep -r TODO src`". The command is its proof."""
    if len(claim) > MAX_LENGTH:
        return Reading(unread=[claim])
    masked, ending = _masked(claim)[0].strip(" .:"), shape.ending
    last = ending.stages[-1].words
    if programs.is_search(last) and ending.bang is None:
        return _claim_on_search(claim, masked, shape)
    reading = read_english(claim, shape)
    if not reading.unread and not masked.startswith("§"):
        return reading
    if gives_verdict(shape):
        asks_more = re.search(
            r"warning|[%≥≤]|\b(?:under|over|above|below|least|most|than|within) [0-9]|\b(?:manual|visual)|\bfails?$"
            r"|\b(?:is|are|has|have)\b.* and .*\bpass|\bpass\w* and .*\b(?:is|are|has|have)\b",
            masked,
        )
        return Reading(unread=[claim] if asks_more else [])
    is_title = len(masked.split()) <= 3 and not re.search(r"§|[0-9]|\b(?:no|not|is|are|has|\w+(?:[^s\W]s|ed))\b", masked)
    exists = programs.program_of(last) == "ls" and re.search(r"(?<!not )(?<!longer )\b(?:exists?|created|present)$", masked)
    works = re.search(r"\b(?:pass(?:es)?|succeeds?|works?|runs?|builds?|compiles?|successfully|cleanly|without errors?)$", masked)
    return Reading(unread=[] if is_title or exists or works else [claim])


def gives_verdict(shape: Shape) -> bool:
    """Whether the command was made to answer yes or no with its exit code."""
    pipelines = [each for each in shape.top.statements[-1].pipelines if each.stages[0].words[:1] != ("echo",)]
    last = pipelines[-1] if pipelines else shape.ending
    if last.bang is not None or status.ends_the_script(last):
        return True
    stages = [stage for stage in last.stages if programs.program_of(stage.words) not in ("tail", "head", "tee", "cat")]
    return bool(stages) and programs.is_checker(stages[-1].words)


def _claim_on_search(claim: str, masked: str, shape: Shape) -> Reading:
    denies = re.match(r"(?:(?:verify|confirm|ensure|check)(?: that)? )?(?:there (?:are|is) )?(?:no|zero|nothing) ", masked) or re.search(
        r"\b(?:removed|gone|deleted|absent)(?: from \S+)?$", masked
    )
    is_qualified = re.search(r"\b(?:only|except|all|every|each|both|exactly|least|most|than|outside|unless|once|twice|count)\b", masked)
    if denies and not is_qualified and (demand := demands.nothing(shape, "stdout")):
        return Reading([demand])
    is_unclear = is_qualified or re.search(
        r"\b(?:no|not|never|none|without|zero|remov\w+|delet\w+|replac\w+|renam\w+|remain\w*|left(?:over)?|stale|old|check for|[0-9]+)\b|n['’]t", masked
    )
    return Reading(unread=[claim] if is_unclear else [])


def _masked(text: str) -> tuple[str, list[str]]:
    """The text in lower case with `§` for each literal, and the literals."""
    words: list[str] = []
    literals: list[str] = []
    for index, piece in enumerate(pieces(text)):
        parts = ["", piece] if index % 2 else re.split(r"""("[^"]*"|“[^“”]*”|(?<!\w)'[^']*'(?!\w))""", piece)
        for at, part in enumerate(parts):
            words.append("§" if at % 2 else plain(part).replace("§", "#").replace("\ufe0f", "").lower())
            literals += [part if index % 2 else part[1:-1]] * (at % 2)
    return " ".join("".join(words).split()), literals


def _skip(pattern: str, text: str, position: int) -> int:
    found = re.compile(pattern).match(text, position)
    return found.end() if found else position


def _closing_bracket(text: str, start: int) -> int:
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] == "(") - (text[at] == ")")
        if not depth:
            return at
    return len(text)


def _add_aside(reading: Reading, aside: str, literals: list[str], shape: Shape) -> None:
    """Words in brackets explain, unless they ask for something."""
    inner = Reading()
    position = 0
    while (position := _skip(_GAP, aside, position)) < len(aside):
        position = max(_add_clause(inner, aside, position, literals, shape), position + 1)
    only_counts = re.fullmatch(r"[0-9]+ (?:tests? )?pass\w*", aside)
    if not inner.unread and not only_counts and not aside.startswith("§"):
        reading.demands += inner.demands
    elif _asks_more(aside) or not (reading.demands or gives_verdict(shape)):
        reading.unread.append(_restored(aside, literals))


def _asks_more(aside: str) -> bool:
    is_demand = re.match(r"(?:and|with|no|not|should|must)\b", aside) or re.search(ASKS_MORE, aside)
    return bool(is_demand) and not re.match(r"no .*\bchanged?\b", aside)


def _add_clause(reading: Reading, text: str, start: int, literals: list[str], shape: Shape) -> int:
    """Read one clause, and return where it ends."""
    literals = literals[text.count("§", 0, start) :]
    for cue, pattern, read in CLAUSES:
        found = re.compile(cue).search(text, start, start + 200) and re.compile(f"(?:{pattern}){_ENDS}").match(text, start)
        if found and (asked := read(Clause(found, literals[: found[0].count("§")], shape))):
            reading.demands += asked
            return found.end()
    if (end := _skip(_REMARK, text, start)) > start and not re.search(r"%|coverage|\bmust\b|\bshould\b", text[start:end]):
        return end
    end = _skip(r"(?:[^;.(]|\.(?!\s))*+", text, start + 1)
    reading.unread.append(_restored(text[start:end], literals))
    return end


def _restored(text: str, literals: list[str]) -> str:
    remaining = iter(literals)
    return re.sub("§", lambda _: f"`{next(remaining, '')}`", text).strip(" .")
