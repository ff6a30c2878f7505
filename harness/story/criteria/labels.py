"""Recognise the marks that give a block its part among checks: a box, an id, `Run:`, `Expected:`, a title."""

import re
from collections.abc import Sequence
from dataclasses import replace

from harness.shell.command_detection import Likeness, bare_command, likeness
from harness.story.document import Span
from harness.story.inline import code_in, first_code_in, plain
from harness.story.outline import Block
from harness.story.vocabulary import any_of, has_any

_COLON = r"(?::[*_]{0,2}|[*_]{0,2}:)\s*"
# "Run: ", "**Command:** "
RUN = re.compile(rf"[*_]{{0,2}}(?:run|execute|command|cmd)s?{_COLON}", re.IGNORECASE)
# "Expected output: ", "**Pass when:** ", "→ "
EXPECTED = re.compile(
    rf"[*_]{{0,2}}(?:expect(?:ed|s)?(?: \w+)?(?: \([^()]{{0,60}}\))?|assert|pass(?:es)?[ _]when){_COLON}"
    r"|(?:→|->)\s*",
    re.IGNORECASE,
)
_BOX = re.compile(r"\[[ xX~/-]?\](?:\s+|$)")
# Any other label in bold, or a box or a bullet that Markdown doesn't know.
_OTHER_LABEL = r"\*\*[^*]{1,60}(?::\*\*|\*\*:)|\[[ xX]\] |• "
# The end of a line whose sentence goes on in the next.
_UNFINISHED = r"(?:[,:(]|\b(?:and|or|prints|contains|run|the|with|via))$"
_STEP_NUMBER = r"step [\d.]+\W+"
# "Verification steps", "Checks"
_GENERIC_TITLE = r"(?:verif\w+|checks?)(?: commands?| steps)?$"
# "**V1** ", "[V1] " or "(V1) "; or else "V1: ", which may open bold text that goes on after it.
_CHECK_ID = re.compile(
    r"(?:\*\*|__|[\[(])(?P<enclosed>V\d{1,6})[:.]?(?:\*\*|__|[\])])[:.]?(?: ?[-–—] )?"
    r"|(?P<bold>\*\*)?(?P<bare>V\d{1,6})(?:[:.)](?!\d)| [-–—] | (?=`))"
)
# A task's number or mark in a plan: "T012 [P] ", "3. ", "3.2 ", "#4 ", "✓ ".
_TASK_NUMBER = re.compile(
    r"(?:T\d{3}|\d{1,3}(?:\.\d{1,3})+\.?|\d{1,3}\.)\s+(?:\[\w{1,6}\]\s+)*(?=[A-Z`]|run |verify )"
    r"|#\d{1,3} |[•✅✓✔☐]\ufe0f?\s*"
)


def own_text(block: Block) -> str:
    """Return the text of a paragraph, or of an item's first paragraph, without its check box."""
    return without_box(_first_paragraph(block)).strip()


def without_box(text: str) -> str:
    box = _BOX.match(text)
    return text[box.end() :] if box else text


def box_of(block: Block) -> int | None:
    """Return the line of a block's check box, if it has one."""
    if not _BOX.match(_first_paragraph(block)):
        return None
    if block.children:
        return block.children[0].line
    return block.line


def split_id(text: str) -> tuple[str | None, str]:
    """Return the check id that a line opens with, and the rest of the line without any task number."""
    task = _TASK_NUMBER.match(text)
    if task:
        text = text[task.end() :]
    match = _CHECK_ID.match(text)
    if not match:
        return None, text
    rest = text[match.end() :].lstrip()
    if match["enclosed"]:
        return match["enclosed"], rest
    if match["bold"]:
        rest = f"**{rest}"
    return match["bare"], rest


def _first_paragraph(block: Block) -> str:
    if block.kind == "item" and block.children:
        block = block.children[0]
    if block.kind != "paragraph":
        return ""
    return block.text


def is_title(text: str) -> bool:
    """Return whether the text ends in a colon, or is a few words in bold."""
    return ends_in_colon(text) or re.fullmatch(r"\*\*[^*.]{1,60}\*\*", text) is not None


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_").endswith(":")


def is_manual(title: str) -> bool:
    """Return whether a title says that the checks below it are for a person to try."""
    words = title[:200].lower()
    return has_any("manual_titles", words) and "automat" not in words


def claim_of(title: str) -> str:
    """Return what a title claims of the commands below it, or "" if it only says "run these"."""
    text = plain(" ".join(title.split())).strip(" :")
    claimless = rf"(?:{_STEP_NUMBER})?(?:{any_of('claimless_titles')}\b|{_GENERIC_TITLE})"
    if re.match(claimless, text, re.IGNORECASE):
        return ""
    return text


def has_command(text: str) -> bool:
    """Return whether the text has something that looks like a command, wherever it stands."""
    for code in code_in(text)[:10]:
        if likeness(code) >= Likeness.WORDS:
            return True
    return bool(bare_command(text) or re.search(r"` ?(?:→|->)", text))


def split_paragraphs(blocks: Sequence[Block]) -> list[Block]:
    """Separate the lines that Markdown joins, but that each begin something: a label, a box or a command."""
    separated = []
    for block in blocks:
        if block.kind == "item":
            separated += _split_off_next_title(block)
        elif block.kind == "paragraph" and "\n" in block.text:
            separated += _split_paragraph(block)
        else:
            separated.append(block)
    return separated


def _split_paragraph(paragraph: Block) -> list[Block]:
    """Return a paragraph for each line that begins something. A code span is never split."""
    lines_by_start: dict[int, list[str]] = {}
    current: list[str] = []
    backticks = 0
    for index, raw_line in enumerate(paragraph.text.split("\n"), paragraph.span.start):
        line = raw_line.strip()
        if not current or (backticks % 2 == 0 and _begins_something(line, current)):
            current = []
            lines_by_start[index] = current
        current.append(line)
        backticks += line.count("`")
    paragraphs = []
    for start, lines in lines_by_start.items():
        paragraphs.append(Block("paragraph", Span(start, start + len(lines)), "\n".join(lines)))
    return paragraphs


def _begins_something(line: str, above: list[str]) -> bool:
    """Return whether a line has a label, or is the next of several that each open with a command."""
    if RUN.match(line) or EXPECTED.match(line) or re.match(_OTHER_LABEL, line):
        return True
    if not line.startswith("`") or not above[0].startswith("`") or re.search(_UNFINISHED, above[-1][-20:]):
        return False
    return likeness(first_code_in(line)) >= Likeness.WORDS


def _split_off_next_title(item: Block) -> list[Block]:
    """Return the item, and apart from it any bold title on its last line.

    Markdown joins a title to the item above it when no blank line parts them, but it is for what follows.
    """
    if not item.children or item.children[-1].kind != "paragraph":
        return [item]
    last = item.children[-1]
    text, _, title = last.text.rpartition("\n")
    if not text or not title.lstrip().startswith("**") or not is_title(title.strip()):
        return [item]
    if RUN.match(title) or EXPECTED.match(title):
        return [item]
    title_index = last.span.end - 1
    kept = replace(last, span=Span(last.span.start, title_index), text=text)
    return [
        replace(item, span=Span(item.span.start, title_index), children=[*item.children[:-1], kept]),
        Block("paragraph", Span(title_index, title_index + 1), title.strip()),
    ]
