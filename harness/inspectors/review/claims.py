"""Hold what a reviewer says against the files, the checks' output and the convention docs."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.baseline.change import Change
from harness.baseline.workspace import Diff
from harness.conventions.citations import verify_citation
from harness.conventions.model import Doc
from harness.files import relative_name, text_of
from harness.globs import matches
from harness.inspectors.review.outcome import Judgement
from harness.inspectors.review.reply import Concern, Evidence, Opinion
from harness.results import Citation, Finding, FindingKind, Outcome, Source, Tier
from harness.story.contract import contract_text
from harness.story.model import Scope, Story
from harness.story.permissions import is_in_write
from harness.text import digest, one_line, single_spaced

_LONGEST_MESSAGE = 1000
_FEWEST_WORDS_QUOTED = 3


@dataclass(frozen=True)
class ClaimChecker:
    change: Change
    diff: Diff
    """What the reviewer was shown."""
    scope: Scope
    docs: Sequence[Doc]
    transcripts: Mapping[str, str]

    def judge(self, opinion: Opinion, subject: str) -> Judgement:
        """Return a verdict if all its evidence is true, and otherwise none. `subject` is what it is on."""
        reason = one_line(opinion.reason or "", _LONGEST_MESSAGE)
        if opinion.verdict == "unclear":
            return Judgement(Outcome.NOT_RUN, reason or "it gave no reason")
        if not opinion.evidence:
            fault = "it gave no evidence"
        elif self.faults(opinion.evidence, subject):
            fault = "its evidence is not true of the files or the output"
        else:
            quotes = []
            for evidence in opinion.evidence:
                if evidence.file:
                    quotes.append((self.path(evidence.file), evidence.quote or ""))
            outcome = Outcome.PASS if opinion.verdict == "pass" else Outcome.FAIL
            return Judgement(outcome, reason, tuple(quotes))
        return Judgement(Outcome.NOT_RUN, f"it said {opinion.verdict}, but {fault}. {reason}".strip())

    def faults(self, evidence: Iterable[Evidence] | None, subject: str) -> list[str]:
        """Return what is wrong with each piece of evidence that isn't true, in words for the reviewer."""
        if not evidence:
            return ["there is no evidence"]
        return list(filter(None, (self._fault(piece, subject) for piece in evidence)))

    def finding(self, concern: Concern) -> Finding:
        """Return a concern as a finding.

        It is OBJECTIVE only if it quotes a rule and names a changed line.
        """
        message = one_line(concern.message, _LONGEST_MESSAGE)
        file = self.path(concern.file) if concern.file else None
        key = f"review:{file}:{digest(message.casefold())}"
        finding = Finding(
            Tier.SUBJECTIVE, Source.DESIGN, message, key, file, concern.line, kind=FindingKind.REVIEW
        )
        finding = replace(finding, symptom=digest(self.line(file, concern.line)))
        if concern.kind != "convention":
            return finding

        finding = replace(finding, source=Source.CONVENTION)
        citation, doubt = self._cite(concern, file)
        if citation:
            finding = replace(finding, citation=citation, key=f"review:{file}:{citation}")
        if doubt:
            return replace(finding, message=f"{message} ({doubt})")
        return replace(finding, tier=Tier.OBJECTIVE)

    def misquotes_rule(self, concern: Concern) -> bool:
        if concern.kind != "convention" or not (concern.doc and concern.quote):
            return False
        return verify_citation(self.docs, concern.doc, concern.section or "", concern.quote) is None

    def path(self, name: str) -> str:
        root = self.change.workspace.root
        return relative_name(root / name.strip().replace("\0", ""), root)

    def line(self, file: str | None, line: int | None) -> str:
        """Return a line without its indentation, or nothing if there is no such line."""
        if not (file and line):
            return ""
        lines = (self._text(file) or "").split("\n")
        return lines[line - 1].strip() if 0 < line <= len(lines) else ""

    def _cite(self, concern: Concern, file: str | None) -> tuple[Citation | None, str | None]:
        """Return the citation if it is true of the doc, and the reason, if any, why a person must decide."""
        if not (concern.doc and concern.quote):
            return None, "it cites no rule"
        cited = verify_citation(self.docs, concern.doc, concern.section or "", concern.quote)
        if cited is None:
            place = one_line(f"{concern.doc} § {concern.section}", 100)
            return None, f"its quote is not in {place} as loaded"
        doc, citation = cited
        if doc.is_identity:
            return citation, "it rests on the identity doc"
        if file is None or file not in self.diff.paths or concern.line not in self.diff.new_lines(file):
            return citation, "the file and line are not in the change"
        return citation, None

    def _fault(self, evidence: Evidence, subject: str) -> str | None:
        quote, lacks = single_spaced(evidence.quote), single_spaced(evidence.lacks)
        if quote and evidence.file is None:
            is_true = quote in single_spaced(self.transcripts.get(evidence.check or ""))
            return None if is_true else f'the output of {evidence.check} doesn\'t hold "{quote}"'
        if quote and evidence.file:
            is_true = quote in single_spaced(self._text(self.path(evidence.file)))
            return None if is_true else f'{evidence.file} doesn\'t hold "{quote}", or is no file of the work'
        if not lacks:
            return "a piece of evidence has neither `quote` nor `lacks`"
        if evidence.file is None and evidence.check:
            output = self.transcripts.get(evidence.check)
            is_true = output is not None and lacks not in single_spaced(output)
            return None if is_true else f'the output of {evidence.check} doesn\'t lack "{lacks}"'
        return self._fault_of_search(lacks, self.path(evidence.file or "."), subject)

    def _fault_of_search(self, words: str, place: str, subject: str) -> str | None:
        """Search a file, a folder or a glob for words that it is said to lack."""
        has_searched = False
        for path, text in self._texts_in(place):
            has_searched = True
            if words in single_spaced(text):
                return f'{path} does hold "{words}"'
        if has_searched or self._is_missing(place, subject):
            return None
        return f"there is no file at {place}"

    def _texts_in(self, place: str) -> Iterator[tuple[str, str]]:
        paths = [place]
        if self._text(place) is None:
            paths = [path for path in self.change.entries if place == "." or matches(path, place)]
            paths = [path for path in paths if not self.change.is_ignored(path)]
        for path in paths:
            text = self._text(path)
            if text is not None:
                yield path, text

    def _is_missing(self, path: str, subject: str) -> bool:
        """Return whether an absent file is one that the story names. The reviewer may have made it up."""
        is_named = path in subject or (path in self.scope.write and is_in_write(self.scope, path))
        return is_named and not os.path.lexists(self.change.workspace.root / path)

    def _text(self, path: str) -> str | None:
        """Return a file's text. A story is no evidence of itself, nor is a file outside the project."""
        workspace = self.change.workspace
        real = Path(os.path.realpath(workspace.root / path))
        if not real.is_relative_to(workspace.top) or self.path(str(real)) in self.change.stories:
            return None
        return text_of(real)


def is_in_contract(quote: str, story: Story) -> bool:
    """Return whether a quote is from the contract's text.

    A heading, a path or a word or two is too little, unless it is all of a requirement.
    """
    lines = [line for line in contract_text(story).split("\n") if not line.startswith("#")]
    requirements = [_plain(requirement.text) for requirement in story.requirements]
    words = _plain(quote)
    if words in requirements:
        return True
    is_long_enough = len(re.findall(r"\S*\w\S*", words)) >= _FEWEST_WORDS_QUOTED
    return is_long_enough and any(words in text for text in (_plain("\n".join(lines)), *requirements))


def _plain(text: str) -> str:
    return single_spaced(re.sub(r"[*_`]", "", text))
