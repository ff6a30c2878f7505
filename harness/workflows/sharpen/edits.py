"""Write a proposal into a story beside its prose. An edit counts only if the story then reads as intended."""

from collections.abc import Iterator
from contextlib import suppress

from harness.errors import InputError
from harness.stories.document import Span, Splice
from harness.stories.inline import MARKER
from harness.stories.markup import code_span
from harness.stories.model import Criterion, Dialect, Story
from harness.stories.outline import Outline, descendants
from harness.stories.reader import read_story
from harness.stories.v1.frontmatter import Scalar, assigning, read_frontmatter
from harness.workflows.sharpen.reply import Proposal, Unfit


def with_proposal(story: Story, proposal: Proposal) -> Story:
    """Raises Unfit."""
    edits = _v1_edits if story.dialect is Dialect.V1 else _line_edits
    with suppress(InputError):
        for splices in edits(story, story.checks[proposal.id], proposal):
            with suppress(InputError):
                edited = read_story(story.document.edited(splices))
                if _reads_as(edited, proposal) and _rest(edited, proposal.id) == _rest(story, proposal.id):
                    return edited
    raise Unfit("it can't be written beside this criterion so that it reads back; put it in by hand")


def _reads_as(story: Story, proposal: Proposal) -> bool:
    check = story.checks.get(proposal.id)
    steps = [(step.command, str(step.condition)) for step in check.steps] if check else []
    return check is not None and not check.needs_judging and steps == [(proposal.command, proposal.pass_when)]


def _rest(story: Story, id: str) -> object:
    others = [(each.id, each.text, each.kind, each.steps) for each in story.criteria if each.id != id]
    return others, story.scope, story.acceptance, len(story.problems)


def _line_edits(story: Story, check: Criterion, proposal: Proposal) -> Iterator[list[Splice]]:
    """The prose stays in sight if it can. If it holds a command of its own, it becomes a comment."""
    document, start = story.document, check.line - 1
    blocks = descendants(Outline(document).blocks)
    end = next((each.span.end for each in blocks if each.kind == "paragraph" and start in each.span), None)
    if end is None:
        return
    span = Span(start, min([end, *(each.line - 1 for each in story.criteria if each.line > check.line)]))
    text, exact = document.source(span).rstrip(), f"{code_span(proposal.command)} → {proposal.pass_when}"
    yield [Splice(span, f"{text} — {exact}\n")]
    prose = MARKER.sub("", text, count=1)
    marker = text.removesuffix(prose)
    if "-->" not in prose:
        for name in ("", f"{check.id} "):
            yield [Splice(span, f"{marker}{name}{exact} <!-- {prose} -->\n")]


def _v1_edits(story: Story, check: Criterion, proposal: Proposal) -> Iterator[list[Splice]]:
    document = story.document
    listed = read_frontmatter(document).root["verification"].items
    entry = next(each for each in listed if each["id"].text == check.id)
    old = entry["command"].text
    intent = entry["pass_when"].text if old == proposal.command else f"{old} → {entry['pass_when'].text}"
    changes: dict[str, Scalar] = {
        "command": proposal.command,
        "pass_when": proposal.pass_when,
        "intent": "; ".join(filter(None, (entry["intent"].text, intent))),
    }
    splices = assigning(document, entry, changes, after="pass_when")
    if check.box:
        mirror = Span(check.box - 1, check.box)
        splices.append(
            Splice(mirror, document.source(mirror).replace(code_span(old), code_span(proposal.command)))
        )
    yield splices
