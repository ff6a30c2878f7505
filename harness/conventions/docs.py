"""Read the docs that a map names. Each file is parsed once, and each named part of it becomes one Doc."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.config import Reader
from harness.conventions.citations import find_headings
from harness.conventions.map_file import Reference, Row, glob_error, read_rows, stray_row_lines
from harness.conventions.model import ALWAYS, Doc, Passage, Rule, RuleKind
from harness.conventions.search import pattern_language_error
from harness.errors import InputError, Problem
from harness.story.document import Document, Span

_RULE_FENCE = re.compile(r"\s*ya?ml\s+rules?(?:\s.*)?", re.IGNORECASE)
# GitHub's anchor for a heading whose title was used before: `#usage-1` is the second "Usage".
_NUMBERED_ANCHOR = r"(#.+)-(\d+)"


class DocCollector:
    """Collects the identity doc and then the docs of the map, with every problem that is found on the way."""

    def __init__(self, read: Reader, identity_paths: Sequence[str]) -> None:
        self._read = read
        self._identity_paths = identity_paths
        self._identity: tuple[str, Span] | None = None
        self._files: dict[str, _DocFile | None] = {}
        self._docs: dict[tuple[str, Span], Doc] = {}
        self._problems: list[Problem] = []
        self.notes: list[str] = []

    def add_identity_doc(self, path: str, section: str) -> None:
        """Add the identity doc, if the file has this section."""
        file = self._open(path)
        if file is None:
            return
        span = file.find_section(section)
        if span is not None:
            self._identity = (path, span)
            self._add_doc(file, section, span, [ALWAYS])

    def add_map(self, path: str, data: bytes) -> None:
        """Add every doc that the map names. A doc or a section that is missing is only a note."""
        try:
            document = Document(data, path)
            rows = read_rows(document)
        except InputError as error:
            self._problems += error.problems
            return
        for line in stray_row_lines(document):
            advice = "put it under a header and a `|---|---|` line, with no blank line"
            self._problems.append(Problem(f"this row is in no table; {advice}", path, line))
        if not rows:
            self._note(f"{path} has no table row that pairs a pattern with a doc, so it loads none")
        for row in rows:
            self._problems += _pattern_problems(row, path)
            for reference in row.references:
                self._add_reference(reference, row.patterns, path)

    def docs(self) -> tuple[Doc, ...]:
        """Return the mapped docs in the map's order, then the identity doc. Raise if there were problems."""
        docs = list(self._docs.values())
        problems = [*self._problems, *self._duplicate_id_problems(), *_language_problems(docs)]
        if problems:
            raise InputError(*dict.fromkeys(problems))
        return tuple(sorted(docs, key=lambda doc: doc.is_identity))

    def _add_reference(self, reference: Reference, patterns: Sequence[str], map_path: str) -> None:
        path, section = reference.path, reference.section
        file = self._open(path)
        if file is None:
            # Any identity doc stands in for another.
            if not (self._identity and path in self._identity_paths):
                self._note(f"{map_path} names {path}, which is not found in the project; it is skipped")
            return
        span = file.find_section(section)
        if span is None:
            self._note(f"{map_path} names {path} {section}, but no such section was found; it is skipped")
            return
        self._add_doc(file, section, span, patterns)

    def _add_doc(self, file: "_DocFile", section: str, span: Span, patterns: Sequence[str]) -> None:
        """Add a part of a file as a doc. If it is one already, it only gains the patterns."""
        doc = self._docs.get((file.path, span))
        if doc is None:
            doc = file.make_doc(section, span, self._is_within_identity_doc(file.path, span))
        all_patterns = tuple(dict.fromkeys([*doc.patterns, *patterns]))
        self._docs[file.path, span] = replace(doc, patterns=all_patterns)

    def _is_within_identity_doc(self, path: str, span: Span) -> bool:
        if self._identity is None:
            return False
        identity_path, identity_span = self._identity
        return path == identity_path and identity_span.start <= span.start and span.end <= identity_span.end

    def _open(self, path: str) -> "_DocFile | None":
        """Return the parsed file, or None if it is a URL, is missing or can't be read."""
        if path not in self._files:
            self._files[path] = self._parse(path)
        return self._files[path]

    def _parse(self, path: str) -> "_DocFile | None":
        if "://" in path:
            return None
        try:
            data = self._read(path)
            if data is None:
                return None
            file = _DocFile(data, path)
        except InputError as error:
            self._problems += error.problems
            return None
        self._problems += file.problems
        return file

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _duplicate_id_problems(self) -> Iterator[Problem]:
        first_by_id: dict[str, Rule] = {}
        for file in self._files.values():
            if file is None:
                continue
            for rule in file.rules:
                first = first_by_id.setdefault(rule.id, rule)
                if first is not rule:
                    what = f"duplicate rule id `{rule.id}`, first used at {first.doc}:{first.line}"
                    yield Problem(f"{what}; rename one", rule.doc, rule.line)


def _pattern_problems(row: Row, map_path: str) -> Iterator[Problem]:
    """Yield what is wrong with the path patterns in a row of the map."""
    if not row.patterns:
        message = "this row names a doc but no pattern; give it one, or `*` for always"
        yield Problem(message, map_path, row.line)
    for pattern in row.patterns:
        error = glob_error(pattern)
        if error:
            yield Problem(error, map_path, row.line)


def _language_problems(docs: Sequence[Doc]) -> Iterator[Problem]:
    """Yield a problem for each ast-grep pattern that isn't in the language of its files.

    This waits until the map has been read, because often only the map tells which files those are.
    """
    for doc in docs:
        for rule in doc.rules:
            if rule.kind is not RuleKind.PATTERN:
                continue
            error = pattern_language_error(rule, rule.files or doc.patterns)
            if error:
                yield Problem(f"rule `{rule.id}`: {error}", rule.doc, rule.line)


class _DocFile:
    """One Markdown file as passages and rules. Every rule is validated, whichever part the map names."""

    def __init__(self, data: bytes, path: str) -> None:
        self.path = path
        self.rules: list[Rule] = []
        self.problems: list[Problem] = []
        self._document = Document(data, path)
        self._passages_by_start: dict[int, Passage] = {}

        sections = self._document.sections
        boundaries = [section.span.start for section in sections]
        boundaries.append(len(self._document.lines))
        frontmatter = self._document.frontmatter
        preamble = Span(frontmatter.end + 1 if frontmatter else 0, boundaries[0])
        if preamble.start < preamble.end:
            self._read_passage(preamble.start, posixpath.basename(path), preamble, preamble)
        for section, next_heading in zip(sections, boundaries[1:], strict=True):
            own_lines = Span(section.body.start, next_heading)
            self._read_passage(section.span.start, section.title, section.body, own_lines)

    def find_section(self, name: str) -> Span | None:
        """Return the lines that a `§10` or an `#anchor` names. An empty name stands for the whole file."""
        if not name:
            return Span(0, len(self._document.lines))
        sections = self._document.sections
        titles = [section.title for section in sections]
        indexes = find_headings(name, titles)
        numbered = re.fullmatch(_NUMBERED_ANCHOR, name)
        if not indexes and numbered:
            indexes = find_headings(numbered[1], titles)[int(numbered[2]) :]
        if not indexes:
            return None
        return sections[indexes[0]].span

    def make_doc(self, section: str, span: Span, is_identity: bool) -> Doc:
        """Return these lines of the file as a doc that has no patterns yet."""
        separator = " " if section.startswith("§") else ""
        return Doc(
            path=self.path,
            label=self.path + separator + section,
            text=self._document.source(span),
            is_identity=is_identity,
            patterns=(),
            passages=tuple(passage for start, passage in self._passages_by_start.items() if start in span),
            rules=tuple(rule for rule in self.rules if rule.line - 1 in span),
        )

    def _read_passage(self, start: int, title: str, body: Span, own_lines: Span) -> None:
        """Record a passage, and the rules in its own lines: those of its body above any subsection."""
        has_prose = False
        has_rule = False
        last_paragraph = ""
        for token in self._document.tokens:
            if not token.map or token.type not in ("inline", "fence") or token.map[0] not in own_lines:
                continue
            if token.type == "inline":
                has_prose = True
                last_paragraph = token.content
            elif _RULE_FENCE.fullmatch(token.info):
                has_rule = True
                self._read_rule_block(token.content, token.map[0] + 1, title, last_paragraph)
        needs_review = has_prose and not has_rule
        self._passages_by_start[start] = Passage(title, self._document.source(body), needs_review)

    def _read_rule_block(self, text: str, line: int, section: str, reason: str) -> None:
        from harness.conventions.rules import RuleBlock  # yaml is slow to import

        block = RuleBlock(text, self.path, line, section, reason)
        self.rules += block.read_rules()
        self.problems += block.problems
