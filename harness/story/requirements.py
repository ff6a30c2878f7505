"""Read what a story says must be true, counted as a person would count it, and give each requirement an id.

The blocks are first divided into statements. Those are then joined where they are one requirement: the steps
of a scenario, and whatever stands under a title such as `AC1: ...` or `Scenario: ...`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from harness.story.criteria.entries import entries_in
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.labels import box_of, claim_of, is_title, own_text, split_paragraphs
from harness.story.criteria.pairs import fence_on_one_line, pair_at, read_pair
from harness.story.criteria.reading import shown_text
from harness.story.criteria.requirement_checks import check_stated_by
from harness.story.document import Document
from harness.story.headings import english_key
from harness.story.inline import outside_code, unwrapped
from harness.story.model import Requirement
from harness.story.outline import Block, Outline, descendants
from harness.story.vocabulary import any_of

# The story's own id, as in `AC2: `, `FR-003 `, `[REQ-1.2] ` or `2.1 WHEN`.
_OWN_ID = re.compile(
    r"[\[(]?((?:AC|CA|FR|RF|NFR|SC|REQ|US|R)(?:[-#]| #?)?\d{1,4}(?:[.-]\d{1,3})*[a-z]?)"
    r"(?:[\])][:.]?|[:.)](?!\d)|：| [-–—]|(?= [A-Z`(])|$)\s*(?:[-–—] )?"
    r"|(\d{1,3}\.\d{1,3})\.? (?=[A-Z]{2})"
)
# A number that only counts the lines: `#2 `, or the first cell of a row.
_ORDINAL = re.compile(r"#\d{1,3} |\d{1,3} — ")
_END_OF_SENTENCE = r"(?<=[.!])(?<!e\.g\.)(?<!i\.e\.) +(?=[A-Z_]|\d+[.)] )|\n"
_BOLD = re.compile(r"\*\*")
_END_OF_KEYWORD = r"(?:(?<=[⺀-鿿])|(?!\w))"


class _Role(Enum):
    TEXT = auto()
    TITLE = auto()
    """A line that introduces those below it."""
    HEADING = auto()
    """A title that also ends whatever was above it."""
    DETAIL = auto()
    """More of the statement above it."""


@dataclass(frozen=True)
class _Statement:
    entry: Entry
    role: _Role = _Role.TEXT

    @property
    def text(self) -> str:
        return _without_bold(shown_text(self.entry))


def listed_requirements(text: str, first_line: int) -> Iterator[Requirement]:
    """Yield the requirements in Markdown that begins on this line. `numbered` finishes them."""
    outline = Outline(Document(b"", ""))
    return requirements_in(outline.fragment(text, first_line - 1), outline)


def requirements_in(blocks: Sequence[Block], outline: Outline) -> Iterator[Requirement]:
    """Yield the requirements in the blocks of a section. `numbered` finishes them."""
    for group in _grouped(_statements(blocks, outline)):
        id, text = _split_own_id(_joined(group))
        if re.fullmatch(rf"(?is)\W*|{any_of('unfilled_lines')}", text.strip("*_ ")):
            continue
        entry = group[0].entry
        check = None
        if len(group) == 1:
            check = check_stated_by(replace(entry, text=_split_own_id(_without_bold(entry.text))[1]))
        yield Requirement(id, entry.line, text, check)


def requirement_of(id: str, line: int, text: str) -> Requirement:
    """Return the requirement for a text that is known to be just one."""
    return Requirement(id, line, text, check_stated_by(Entry(line, " ".join(text.split()))))


def requirements_in_sentences(text: str, line: int) -> Iterator[Requirement]:
    """Yield a requirement for each sentence or listed line of some prose. Each is placed at `line`."""
    start, prose = 0, outside_code(text)
    for end in re.finditer(rf"{_END_OF_SENTENCE}|\Z", prose):
        sentence = re.sub(r"^(?:[-*+]|\d+[.)]) ", "", text[start : end.start()].strip())
        start = end.end()
        if re.search(r"[^\W\d]", sentence):
            yield requirement_of("", line, sentence)


def numbered(requirements: Iterable[Requirement], check_ids: Iterable[str | None]) -> tuple[Requirement, ...]:
    """Give each requirement, and its check, an id that nothing else in the story has."""
    listed = list(requirements)
    named = {requirement.id for requirement in listed}
    taken = set(check_ids)
    finished = []
    next_free = 1
    for position, requirement in enumerate(listed, 1):
        id, check = requirement.id, requirement.check
        if not id or id in taken:
            next_free = max(next_free, position)
            while f"AC{next_free}" in named or f"AC{next_free}" in taken:
                next_free += 1
            id = f"AC{next_free}"
        taken.add(id)
        finished.append(replace(requirement, id=id, check=check and replace(check, id=id)))
    return tuple(finished)


# Dividing blocks into statements


def _statements(blocks: Sequence[Block], outline: Outline) -> Iterator[_Statement]:
    """Yield the statements in some blocks. A bare command among them gets the claim of the title above it."""
    blocks = split_paragraphs(blocks)
    claim = ""
    position = 0
    while position < len(blocks):
        block, following = blocks[position], blocks[position + 1 : position + 2]
        pair_length = pair_at(blocks, position)
        if pair_length:
            yield _Statement(read_pair(blocks[position : position + pair_length], Surroundings()))
        elif block.kind == "heading":
            claim = ""
            yield _Statement(Entry(block.line, block.text), _Role.HEADING)
        elif block.kind == "paragraph" and following and _introduces(block, following[0]):
            claim = claim_of(block.text)
            yield _Statement(Entry(block.line, unwrapped(block.text)), _Role.TITLE)
        elif not (position and _is_field_after_list(block, blocks[position - 1])):
            for statement in _statements_of(block, outline):
                yield _under_claim(statement, claim)
        position += max(pair_length, 1)


def _is_field_after_list(block: Block, previous: Block) -> bool:
    """Return whether a block is a line such as `**Priority:** high`, below the requirements."""
    field = re.match(r"\*\*([^*]{1,20}?)(?:\*\*[:：]|[:：]\*\*) ?[^\n]{1,40}$", block.text)
    if not field or block.kind != "paragraph" or previous.kind != "item":
        return False
    return not (_is_named(f"{field[1]}:") or _keyword_of(field[1]))


def _introduces(paragraph: Block, following: Block) -> bool:
    """Return whether a paragraph is only a title. One that leads up to an example says something itself."""
    text = own_text(paragraph)
    if box_of(paragraph) or not is_title(text) or _keyword_of(_without_bold(text)):
        return False
    if following.is_code:
        return _holds_scenarios(following) or not claim_of(text)
    return following.kind != "heading"


def _under_claim(statement: _Statement, claim: str, *, always: bool = False) -> _Statement:
    """Give a statement the title above it, if it is only a command: the title may say what is expected."""
    entry = statement.entry
    is_only_code = entry.calls or re.fullmatch(r"`[^`]*`\.?", entry.text)
    if not claim or entry.around.claim or not (always or is_only_code):
        return statement
    return replace(statement, entry=replace(entry, around=replace(entry.around, claim=claim)))


def _statements_of(block: Block, outline: Outline) -> Iterator[_Statement]:
    if block.kind == "item":
        yield from _item_statements(block, outline)
    elif block.kind == "paragraph":
        yield from _line_statements(own_text(block), block.line)
    elif block.is_code and _holds_scenarios(block):
        text = re.sub(r"(?m)^\s*?(?:[#@]|Feature:).*", "", block.text)
        yield from _line_statements(text, block.text_line)
    else:
        for entry in entries_in([block], outline, Surroundings()):
            if entry.is_code:
                yield _Statement(Entry(entry.line, entry.text, is_code=True), _Role.DETAIL)
            else:
                yield _Statement(entry)


def _line_statements(text: str, first_line: int) -> Iterator[_Statement]:
    """Yield a paragraph as one statement, or as several where its lines each begin one."""
    lines_by_start: dict[int, list[str]] = {}
    current: list[str] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), first_line):
        words = _without_bold(line)
        if line and (not current or _is_named(words) or _keyword_of(words) == "given"):
            current = lines_by_start[number] = []
        current.append(line)
    for start, lines in lines_by_start.items():
        entry = Entry(start, unwrapped(" ".join(lines)))
        is_scenario = _is_scenario_title(_without_bold(entry.text))
        yield _Statement(entry, _Role.TITLE if is_scenario else _Role.TEXT)


def _item_statements(item: Block, outline: Outline) -> Iterator[_Statement]:
    """Yield an item with what is nested in it, unless that is a list of requirements in its own right."""
    if not item.children or item.children[0].kind != "paragraph":
        yield from _statements(item.children, outline)
        return
    entry, nested = Entry(item.line, unwrapped(own_text(item))), item.children[1:]
    words = _without_bold(entry.text)
    if not any(map(_stands_alone, nested)):
        is_scenario = not nested and _is_scenario_title(words)
        yield _Statement(entry, _Role.TITLE if is_scenario else _Role.TEXT)
        for block in descendants(nested):
            text = fence_on_one_line(block) if block.is_code else block.text
            if text.strip():
                yield _Statement(Entry(block.line, unwrapped(text)), _Role.DETAIL)
        return
    is_name = is_title(entry.text) or (len(words.split()) <= 2 and not box_of(item))
    claim = claim_of(entry.text) if is_name else ""
    if not is_name:
        yield _Statement(entry)
    for statement in _statements(nested, outline):
        # They complete a sentence such as "The planner accepts:".
        yield _under_claim(statement, claim, always=len(claim.split()) > 2)


def _stands_alone(nested: Block) -> bool:
    """Return whether a nested item has a box or an id, or is a command or an assertion."""
    if nested.kind != "item":
        return False
    text = unwrapped(own_text(nested))
    return bool(box_of(nested) or _OWN_ID.match(_without_bold(text)) or check_stated_by(Entry(0, text)))


def _holds_scenarios(code: Block) -> bool:
    """Return whether a block of code is Gherkin, by its language or by the words that open its lines."""
    if code.info in ("gherkin", "feature", "cucumber"):
        return True
    keywords = {_keyword_of(line.strip()) for line in code.text.split("\n")[:20]}
    return code.info in ("", "text") and "then" in keywords and len(keywords - {None}) > 1


# Joining statements into requirements


def _grouped(statements: Iterable[_Statement]) -> list[list[_Statement]]:
    """Return the statements of each requirement."""
    groups: list[list[_Statement]] = []
    named: list[_Statement] = []  # The requirement whose title is above.
    previous: list[_Statement] = []  # The requirement that a detail or a further step would join.
    for statement in statements:
        text = statement.text
        if statement.role in (_Role.TITLE, _Role.HEADING):
            if _is_named(text):
                named = [statement]
                groups.append(named)
            elif statement.role is _Role.HEADING or english_key(text).startswith("acceptance"):
                named = []
            previous = named
        elif previous and (statement.role is _Role.DETAIL or _goes_on(previous, text)):
            previous.append(statement)
        elif named and not _OWN_ID.match(text) and not check_stated_by(statement.entry):
            named.append(statement)
        else:
            previous = [statement]
            groups.append(previous)
    return groups


def _goes_on(steps: Sequence[_Statement], text: str) -> bool:
    """Return whether a text is the next step of the scenario that these steps have begun."""
    keyword = _keyword_of(text)
    if keyword in (None, "given"):
        return False
    first = _split_own_id(steps[0].text)[1]
    if keyword == "when":
        so_far = " ".join(step.text for step in steps[-10:])
        return _keyword_of(first) == "given" and not re.search(rf"(?i)\b{any_of('then_words')}\b", so_far)
    return _keyword_of(first) is not None


def _keyword_of(text: str) -> str | None:
    """Return which step of a scenario a text opens as: `given`, `when`, `then` or `and`."""
    if text[:1].islower():
        return None
    patterns = {
        "given": any_of("given_words"),
        "when": any_of("when_words"),
        "then": any_of("then_words"),
        "and": any_of("and_words"),
    }
    for keyword, pattern in patterns.items():
        if re.match(rf"(?i)[*_]?{pattern}{_END_OF_KEYWORD}", text):
            return keyword
    return None


def _is_scenario_title(text: str) -> bool:
    return re.match(rf"(?i){any_of('scenario_titles')} ?[:：]", text) is not None


def _is_named(text: str) -> bool:
    """Return whether a text opens as one requirement's title does: with an id, or with `Scenario:`."""
    return bool(_OWN_ID.match(text) or _is_scenario_title(text))


def _joined(group: Sequence[_Statement]) -> str:
    """Return a requirement's statements as one text, with a colon after a title and semicolons in a list."""
    pieces = [group[0].text]
    for statement in group[1:]:
        text = statement.text
        if pieces[-1].endswith((":", ",", ".", ";", "。")) or (_keyword_of(text) and len(pieces) > 1):
            pieces.append(" ")
        elif len(pieces) > 1:
            pieces.append("; ")
        else:
            pieces.append(" " if _keyword_of(pieces[0]) else ": ")
        pieces.append(text)
    return "".join(pieces)


def _split_own_id(text: str) -> tuple[str, str]:
    """Return the id that a text opens with, or "", and the rest of the text."""
    ordinal = _ORDINAL.match(text)
    if ordinal:
        text = text[ordinal.end() :]
    own = _OWN_ID.match(text)
    if not own:
        return "", text
    return re.sub("[ #]", "", own[1] or own[2]), text[own.end() :]


def _without_bold(text: str) -> str:
    """Return text without the `**` that stand outside its code spans."""
    if "**" not in text:
        return text
    prose = outside_code(text)
    return _BOLD.sub(lambda stars: "" if prose[stars.start()] == "*" else stars[0], text)
