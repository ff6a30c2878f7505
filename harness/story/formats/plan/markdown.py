"""Find what a plan's Markdown marks as verification: sections, labels, `Run:` lines and "Verify" tasks."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from harness.shell.programs import is_checker
from harness.story.assembly import ACCEPTANCE
from harness.story.criteria.entries import entries_in
from harness.story.criteria.entry import Entry, Surroundings
from harness.story.criteria.labels import (
    EXPECTED,
    RUN,
    box_of,
    is_manual,
    own_text,
    split_id,
    split_paragraphs,
)
from harness.story.criteria.pairs import pair_at, read_pair
from harness.story.criteria.reading import offers_commands
from harness.story.document import Span
from harness.story.formats.classic import NOT_CHECKS
from harness.story.headings import english_key
from harness.story.inline import code_in, plain
from harness.story.outline import Block, Outline, descendants, span_of
from harness.story.vocabulary import phrases

IN_A_PLAN = Surroundings(cautious=True)

# The patterns down to the next blank line are for the keys of titles.
_NUMBERING = (
    r"^(?:(?:task|phase|step|part|level|stage|section|unit|milestone) )?(?:(?:[a-z]?\d+[a-z]?|n) ){1,3}"
)
_CHECKS_TITLE = (
    r"\bsuccess criteria\b|^(?:test plan|how to test|verification results)$|^(?:verify|validate) "
    r"|^(?:final )?verification\b(?! (?:results?|evidence|notes|logs?|report|status))"
    r"|\b(?:and|final|full|manual|automated|build) verification$"
)
_RUN_TESTS_TITLE = r"(?:re )?run .*\b(?:tests?|suite|checks|lint\w*|validation)\b"
_SETUP_TITLE = (
    r"(?:\d+ )?(?:test(?:ing)? |environment )?"
    r"(?:pre ?requisites?|preconditions?|set ?up|clean ?up|tear ?down|frameworks?)"
)
_HISTORY_TITLE = (
    r"dev agent record|qa results|(?:senior developer |code )?review(?: .*)?|change ?log|completion notes.*"
    r"|debug log.*|.*\brun results?|deviations.*|definition of done"
)

_VERIFICATION_WORDS = {"verification", "verifications", "verify", "validation", "validate", "testing", "qa"}
_TEST_WORDS = {"test", "tests", "check", "checks", "gate", "gates"}

# A few words before a colon, or in bold on a line of their own.
_LABEL = r"(?:\*\*|__)?([A-Za-z][\w /&()-]{2,40}?)(?::(?:\*\*|__)?|(?:\*\*|__)(?::|\s*$))(?:\s+|$)"
_LABEL_OF_A_STEP = r"(?i)step \d|run\b|(?:verify|validate) \w"
_ONLY_A_PATH = r"`\S*/\S*`(?: \(.*)?"
_STEP_NUMBER = r"(?:(?:step|task) [\d.]+\W+|\d+\. )?"
_VERIFICATION_STEP = (
    rf"(?i){_STEP_NUMBER}(?:verify|validate|(?:re-?)?run\b.*\b(?:tests?|suite|lint\w*|checks?|build|green))"
)
_VERIFICATION_TASK = (
    rf"(?i){_STEP_NUMBER}(?:verify|checkpoint|final (?:check|verif)|(?:validate|confirm) .*`)"
)
_RUN_TASK = r"(?i)(?:re-?)?run\b|ensure\b"
_SPEAKS_OF_FAILURE = r"(?i)fail|\bred\b"
_INSTALLS_DEPENDENCIES = r"(?:Run )?`\w+ (?:install|ci|sync)`[^`]*$"


@dataclass(frozen=True)
class Part:
    """Lines of a plan that present themselves as verification."""

    span: Span
    entries: Iterable[Entry]
    """They are made as they are read, so that a plan with too many is refused early."""


class _Content(Enum):
    """What a heading or a label says of the text below it."""

    CHECKS = auto()
    COMMANDS = auto()
    """Only its commands are checks: under "Tests", the prose lists tests to write."""
    WORK = auto()
    """Steps, among which some may be marked as verification."""
    ACCEPTANCE = auto()
    HISTORY = auto()
    """A record of what once happened."""


@dataclass(frozen=True)
class _Section:
    """The blocks from one heading to the next."""

    level: int
    content: _Content
    around: Surroundings
    blocks: list[Block]


def markdown_parts(outline: Outline, tagged: Sequence[Span]) -> Iterator[Part]:
    """Yield the parts outside `tagged`, the spans of the plan's `<verify>` elements in order."""
    blocks = [block for block in outline.blocks if not _starts_inside(block, tagged)]
    sections = _sections(split_paragraphs(blocks))
    has_checks = any(section.content is _Content.CHECKS for section in sections)
    steps = _StepReader(outline, has_checks)
    # Where tasks are elements, the Markdown in them is the text of their actions.
    has_task_elements = bool(tagged) and "<task" in outline.document.text
    for section in sections:
        if section.content in (_Content.CHECKS, _Content.COMMANDS):
            entries = _entries(section.blocks, outline, section.around, section.content)
            yield Part(span_of(section.blocks), entries)
        elif section.content is _Content.WORK and not has_task_elements:
            yield from steps.parts(section.blocks, section.around)


def _starts_inside(block: Block, spans: Sequence[Span]) -> bool:
    """Return whether a block begins in one of these spans, which are in order."""
    position = bisect_right(spans, block.span.start, key=lambda span: span.start)
    return position > 0 and block.span.start in spans[position - 1]


def _sections(blocks: Sequence[Block]) -> list[_Section]:
    """Group the blocks under their headings. The first section is what comes before any heading."""
    sections = [_Section(0, _Content.WORK, IN_A_PLAN, [])]
    parents = sections.copy()
    for block in blocks:
        if block.kind == "heading":
            while parents[-1].level >= block.level:
                parents.pop()
            parent = parents[-1]
            stays_manual = parent.around.manual and "automat" not in block.text.lower()
            around = replace(IN_A_PLAN, manual=block.level > 1 and (stays_manual or is_manual(block.text)))
            sections.append(_Section(block.level, _content_of_section(block, parent.content), around, []))
            parents.append(sections[-1])
        sections[-1].blocks.append(block)
    return sections


def _content_of_section(heading: Block, outer: _Content) -> _Content:
    """Return what a section holds, by its heading and by what the section around it holds."""
    key = english_key(heading.text[:200])
    is_title = heading.level == 1
    if outer is _Content.HISTORY or (re.fullmatch(_HISTORY_TITLE, key) and not is_title):
        return _Content.HISTORY
    if ACCEPTANCE.fullmatch(key) and not is_title:
        return _Content.ACCEPTANCE
    if re.fullmatch(_SETUP_TITLE, key):
        return _Content.WORK
    announced = _announced_content(heading.text)
    names_the_plan = is_title and len(key.split()) > 2
    if announced and not names_the_plan:
        return outer if outer is _Content.CHECKS else announced
    if re.match(r"(?:task|phase) \d", key) or NOT_CHECKS.fullmatch(key) or outer is _Content.ACCEPTANCE:
        return _Content.WORK
    return outer


def _announced_content(title: str) -> _Content | None:
    """Return CHECKS or COMMANDS for a heading or a label that announces verification, and else None."""
    key = re.sub(_NUMBERING, "", english_key(title[:200].partition("(")[0]) + " ").strip()
    words = set(key.split())
    other_words = words - _VERIFICATION_WORDS - _TEST_WORDS
    has_no_other_subject = other_words.issubset(phrases("neutral_title_words"))
    if re.search(_CHECKS_TITLE, key) or (has_no_other_subject and words & _VERIFICATION_WORDS):
        return _Content.CHECKS
    if re.match(_RUN_TESTS_TITLE, key) or (has_no_other_subject and words & _TEST_WORDS):
        return _Content.COMMANDS
    return None


def _entries(
    blocks: Sequence[Block], outline: Outline, around: Surroundings, content: _Content
) -> Iterator[Entry]:
    """Yield the entries that count in blocks of CHECKS or COMMANDS."""
    body = [block for block in blocks if block.kind != "heading"]
    # Among lists and fences, a paragraph without a command only explains.
    explanations = {block.line for block in body if block.kind == "paragraph"}
    if len(explanations) >= len(body):
        explanations = set()
    if any(block.text.startswith("**Step") for block in descendants(body)):
        around = replace(around, among_steps=True)
    for entry in entries_in(body, outline, around):
        is_explanation = entry.line in explanations or entry.text.startswith("**Step")
        if (content is _Content.CHECKS and not is_explanation) or offers_commands(entry):
            yield entry


class _StepReader:
    """Finds what is marked as verification among the steps of the work."""

    def __init__(self, outline: Outline, has_checks: bool) -> None:
        self._outline = outline
        self._has_checks = has_checks
        """Whether the plan has a section of checks, beside which its "Run" tasks are only steps."""

    def parts(self, blocks: Sequence[Block], around: Surroundings) -> Iterator[Part]:
        """Yield the labelled parts, the pairs, the verifying tasks and the commands of verifying steps."""
        position = 0
        step_title = ""
        while position < len(blocks):
            block = blocks[position]
            claim = step_title if re.search(_SPEAKS_OF_FAILURE, step_title) else ""
            in_step = replace(around, among_steps=True, claim=claim)
            found = self._labelled_part(blocks, position, around) or _pair_part(blocks, position, in_step)
            if found:
                part, position = found
                yield part
            else:
                position += 1
                if block.kind == "item":
                    yield from self._item_parts(block, around)
                elif _is_verification_step(step_title) and _opens_with_command(block):
                    yield Part(block.span, _entries([block], self._outline, in_step, _Content.COMMANDS))
            if _is_step_title(block):
                step_title = plain(_title_text(block)[:300])

    def _item_parts(self, item: Block, around: Surroundings) -> Iterator[Part]:
        around = replace(around, manual=around.manual or is_manual(own_text(item)))
        if _is_group_of_checks(item):
            yield Part(item.span, self._subtask_entries(item, around))
        elif self._is_verification_task(item):
            yield Part(item.span, entries_in([item], self._outline, around))
        else:
            yield from self.parts(split_paragraphs(item.children), around)

    def _subtask_entries(self, task: Block, around: Surroundings) -> Iterator[Entry]:
        """Yield a task's subtasks, but for any that installs dependencies, which only prepares for checks."""
        around = replace(around, among_steps=True)
        for entry in _entries(task.children[1:], self._outline, around, _Content.CHECKS):
            if not re.match(_INSTALLS_DEPENDENCIES, entry.text):
                yield entry

    def _labelled_part(
        self, blocks: Sequence[Block], start: int, around: Surroundings
    ) -> tuple[Part, int] | None:
        """Read a label such as `**Verification:**`, with the text beside it or the blocks below it.

        Return the part and the position of the next block.
        """
        block = blocks[start]
        label = re.match(_LABEL, own_text(block))
        if not label or re.match(_LABEL_OF_A_STEP, label[1]):
            return None
        content = _announced_content(label[1])
        beside = label.string[label.end() :]
        if not content or re.fullmatch(_ONLY_A_PATH, beside):
            return None

        end = start + 1
        if block.kind == "paragraph":
            while end < len(blocks) and _belongs_to_label(blocks[end], blocks[end - 1], beside):
                end += 1
        inner = [*block.children[1:], *blocks[start + 1 : end]]
        if beside:
            inner.insert(0, Block("paragraph", Span(block.span.start, block.line), beside))
        around = replace(around, manual=around.manual or is_manual(label[1]))
        return Part(span_of(blocks[start:end]), _entries(inner, self._outline, around, content)), end

    def _is_verification_task(self, item: Block) -> bool:
        """Return whether an item is a task that says "Verify", or one that runs a checker."""
        text = plain(split_id(own_text(item)[:2000])[1])
        if not box_of(item) or text.startswith("Step "):
            return False
        if re.match(_VERIFICATION_TASK, text):
            return True
        if not re.match(_RUN_TASK, text):
            return False
        below = [block.text for block in descendants(item.children[1:])]
        if self._has_checks and not any(map(EXPECTED.match, below)):
            return False
        return any(map(_names_a_checker, [text, *below]))


def _pair_part(blocks: Sequence[Block], start: int, around: Surroundings) -> tuple[Part, int] | None:
    """Read a command with the `Expected:` below it. Return the part and the position of the next block."""
    end = start + pair_at(blocks, start)
    if end == start:
        return None
    entry = read_pair(blocks[start:end], around)
    is_command = entry.calls or entry.around.trusted or entry.text.startswith(("Run ", "`"))
    if is_command and offers_commands(entry):
        return Part(span_of(blocks[start:end]), [entry]), end
    return None


def _title_text(block: Block) -> str:
    if block.kind == "heading":
        return block.text
    return own_text(block)


def _is_step_title(block: Block) -> bool:
    if block.kind == "heading":
        return True
    text = own_text(block)
    return text.startswith(("**", "Step ")) and not RUN.match(text)


def _is_verification_step(title: str) -> bool:
    return bool(re.match(_VERIFICATION_STEP, title)) and not re.search(_SPEAKS_OF_FAILURE, title)


def _opens_with_command(block: Block) -> bool:
    return block.kind == "fence" or bool(RUN.match(block.text)) or block.text.startswith(("Run `", "`"))


def _is_group_of_checks(item: Block) -> bool:
    """Return whether it is a task such as "Task 6: Final validation", whose subtasks are the checks."""
    if not box_of(item) or not any(map(box_of, item.children[1:])) or "`" in own_text(item):
        return False
    title = plain(split_id(own_text(item)[:300])[1]).strip("*_ ")
    return _announced_content(title) is _Content.CHECKS or _is_verification_step(title)


def _names_a_checker(text: str) -> bool:
    """Return whether one of the first ten code spans is a command that checks, and not just a file's name."""
    for code in code_in(text)[:10]:
        if code and not re.fullmatch(r"\S*[/.]\S*", code) and is_checker(tuple(code.split())):
            return True
    return False


def _belongs_to_label(block: Block, previous: Block, beside_label: str) -> bool:
    """Return whether a block goes on with what a label above it began."""
    if block.kind == "paragraph":
        if EXPECTED.match(block.text) or RUN.match(block.text):
            return True
        return block.text.startswith("`") and not beside_label
    if previous.kind == "fence" and block.kind == "item":
        return False  # It is the next step.
    return block.kind in ("item", "fence", "table") and beside_label[-1:] in ("", ":")
