"""OpenSpec's changes: proposal.md, tasks.md and a delta spec for each capability."""

import re
from dataclasses import replace

from harness.story.document import Document, Section
from harness.story.formats.plan.feature import FeatureFormat
from harness.story.formats.plan.labelled import with_goal
from harness.story.model import Requirement, Story
from harness.story.outline import Outline, merge_spans
from harness.story.requirements import numbered

_SIGNS = r"(?m)^(?:## (?:ADDED|MODIFIED|REMOVED|RENAMED) Requirements|### Requirement:)"
_BULLET_OR_BOLD = r"(?m)^\s*[-*+] |\*\*"


class OpenSpec(FeatureFormat):
    name = "openspec"

    def is_spec(self, document: Document) -> bool:
        has_requirements = document.name.endswith("spec.md") and re.search(_SIGNS, document.text)
        return document.name == "proposal.md" or bool(has_requirements)

    def read_spec(self, blank: Story, outline: Outline) -> Story:
        requirements, spans = [], []
        operation = ""
        for section in outline.sections:
            if section.level <= 2:
                operation = section.key.partition(" ")[0]
            text = _demand_of(section, operation, outline)
            if text is not None:
                requirements.append(Requirement("", section.span.start + 1, text))
                spans.append(section.own_span)
        story = replace(blank, requirements=numbered(requirements, ()), contract=merge_spans(spans))
        return with_goal(story, outline, "why|purpose|intent")


def _demand_of(section: Section, operation: str, outline: Outline) -> str | None:
    """Return what a requirement or a scenario asks for, or None for any other section.

    `operation` is the first word of the heading above it, as in `## REMOVED Requirements`.
    """
    kind, _, name = section.title.partition(":")
    kind, name = kind.strip().lower(), name.strip()
    if operation == "removed" and kind == "requirement":
        return f"This requirement is removed: {name}"
    if operation in ("removed", "renamed") or kind not in ("requirement", "scenario"):
        return None
    body = re.sub(_BULLET_OR_BOLD, "", outline.text(section.own_body))
    return f"{name}: {' '.join(body.split())}".rstrip(": ")


FORMAT = OpenSpec()
