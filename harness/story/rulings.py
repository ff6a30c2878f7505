"""People's rulings and reviewers' judgements, as a story holds them."""

from dataclasses import dataclass, field

from harness import stored
from harness.results import Decider
from harness.story.data_comments import data_comment, read_data_comments, with_section
from harness.story.document import Document, Section, Span
from harness.story.escaping import MOST_ROWS, code, inline, quoted
from harness.story.model import Criterion
from harness.text import digest, listing

_LONGEST_TEXT = 20_000


@dataclass(frozen=True)
class Pass:
    """A criterion or a changed test that was judged to be right, for as long as some files stay the same."""

    id: str
    criterion: str
    """Its `fingerprint`, or a test's mark."""
    by: Decider
    files: tuple[str, ...]
    digest: str
    """Of those files."""
    write_digest: str | None = None
    """Of everything in Write. Version 0.1.0 left it out where a pass cited its evidence."""


@dataclass(frozen=True)
class Waiver:
    """A person's leave for the findings with one key to stand."""

    key: str
    message: str
    file: str | None = None


@dataclass(frozen=True)
class Fix:
    """A person's agreement with a SUBJECTIVE finding, which sends it to the generator."""

    key: str
    message: str
    work: str = ""
    """If set, it holds only while the files in Write have this digest."""


@dataclass(frozen=True)
class Ruling:
    """One answer from a person. What reviewers have passed is kept in the same form."""

    text: str = ""
    passes: tuple[Pass, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    allowed: tuple[str, ...] = ()
    time: str = ""
    stamps: dict[str, str] = field(default_factory=dict)
    """The digest of each waived or allowed file, as it was last agreed to."""
    fixes: tuple[Fix, ...] = ()

    @property
    def digest(self) -> str:
        """What a loop knows it by, however its text is wrapped."""
        return digest(f"{self.time} {' '.join(self.in_words().split())}")

    def in_words(self) -> str:
        """Return the ruling as agents and people are told it."""
        lines = [self.text]
        for passed in self.passes:
            lines.append(f"Criterion {passed.id} holds.")
        for waiver in self.waivers:
            lines.append(f"Waived: {waiver.message}")
        for fix in self.fixes:
            lines.append(f"To be fixed: {fix.message}")
        for path in self.allowed:
            lines.append(f"May also be changed: {path}")
        return "\n".join(filter(None, lines))

    def as_markdown(self) -> str:
        """Return the ruling as a story holds it: its text, what it settles, and its data comment."""
        settled = ""
        for passed in self.passes:
            settled += f"- **Passed:** {inline(passed.id)}, for the files as they stand\n"
        for waiver in self.waivers:
            settled += f"- **Waived:** {inline(waiver.message)}\n"
        for fix in self.fixes:
            settled += f"- **To be fixed:** {inline(fix.message)}\n"
        for path in self.allowed:
            settled += f"- **Allowed:** {code(path)}\n"
        words = quoted(self.text, _LONGEST_TEXT) if self.text else ""
        line = data_comment("ruling", stored.convert(self, stored.Ruling))
        return "\n".join(filter(None, [words, settled, line]))


def fingerprint(criterion: Criterion) -> str:
    """Return a digest that is the same for the same criterion, whatever its place and its number."""
    return digest("\n".join([" ".join(criterion.text.split()), *criterion.commands]))


def read_arbiter_rulings(document: Document) -> list[Ruling]:
    """Return the rulings that `enso rule` wrote and those that a person typed, in order."""
    document = document.closed  # A typed ruling must read the same after a record is appended to it.
    by_line = read_data_comments(document, "ruling", stored.Ruling, Ruling)
    comment_lines = list(by_line)
    for section in document.records:
        if not section.key.startswith("arbiter ruling"):
            continue
        text = _typed_text(document, section, comment_lines)
        if text:
            # The next section's heading is no comment's line, and comes after those of this section.
            by_line[section.span.end] = Ruling(text)
    return [by_line[index] for index in sorted(by_line)]


def _typed_text(document: Document, section: Section, comment_lines: list[int]) -> str:
    """Return a section's text, or what a person added below the part that `enso rule` wrote."""
    start = section.body.start
    for index in comment_lines:
        if index in section.span:
            start = index + 1
    text = document.source(Span(start, section.span.end)).strip()
    if text.startswith("<!--") and text.find("-->") == len(text) - 3:
        text = ""
    _, _, in_title = section.title.partition(":")
    return "\n".join(filter(None, [in_title.strip(" *"), text]))


def read_judgements(document: Document) -> Ruling:
    """Return what reviewers passed, and the files as they were when the story was last accepted."""
    records = read_data_comments(document, "judgements", stored.Ruling, Ruling)
    return next(iter(records.values()), Ruling())


def with_judgements(document: Document, judged: Ruling) -> Document:
    """Record judgements, in place of what was recorded for the same criteria and files."""
    earlier = read_judgements(document)
    passes = {passed.criterion: passed for passed in (*earlier.passes, *judged.passes)}
    record = Ruling(passes=tuple(passes.values()), stamps={**earlier.stamps, **judged.stamps})
    if record == earlier:
        return document
    facts = []
    for passed in record.passes:
        facts.append(f"{passed.id} was passed by the {passed.by}, on {listing(passed.files)}")
    for path in record.stamps:
        facts.append(f"{path} is as it was when a ruling on it was last relied on")
    listed = "".join(f"- {inline(fact)}\n" for fact in facts[:MOST_ROWS])
    line = data_comment("judgements", stored.convert(record, stored.Ruling))
    block = f"## Recorded Judgements\n\n{listed}\n{line}"
    return with_section(document, "recorded judgements", "judgements", block)
