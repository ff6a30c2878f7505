"""`enso explain`: show how each line of a story is read. Nothing is executed."""

from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from harness.cli import options
from harness.cli.output import FINE, emit, paint, say
from harness.errors import InputError
from harness.plan_files import read_story_file
from harness.story.formats import format_of
from harness.story.model import Criterion, Field, Kind, Requirement, Story
from harness.text import count, one_line


@click.command()
@options.story
@options.as_json
def command(story: Path, as_json: bool) -> int:
    """Show how each line of a story is read. Nothing is executed."""
    parsed = read_story_file(story)
    if parsed.problems:
        raise InputError(*parsed.problems)
    if as_json:
        emit(_story_json(parsed))
    else:
        _show_story(parsed)
    return FINE


def _show_story(story: Story) -> None:
    say(f"{paint(story.name, bold=True)}  {paint(story.dialect, dim=True)}")
    facts = {
        "Write": ", ".join(story.scope.write) or "no path is listed",
        "Read": ", ".join(story.scope.read),
        "Exclude": ", ".join(story.scope.exclude),
        "Changes tests": ", ".join(story.scope.changes_tests),
        "Kind": story.kind,
        "Branch": _value_of(story.branch),
        "Worktree": _value_of(story.worktree),
        "Depends on": ", ".join(story.depends_on),
    }
    for label, value in facts.items():
        if value:
            say(f"  {label}: {paint(value)}")
    for requirement in story.requirements:
        _show_criterion(requirement.criterion)
    for criterion in story.criteria:
        _show_criterion(criterion)
    left_out = format_of(story).left_out(story)
    if left_out:
        say(f"\n{paint('Left out', bold=True)}")
    for part in left_out:
        place = f"{part.file}:{part.line}" if part.file else f"line {part.line}"
        say(paint(f"  {place}  {part.kind}  {one_line(part.text, 90)}", dim=True))
    say(f"\n{_summary(story)}")


def _show_criterion(criterion: Criterion) -> None:
    kind = str(criterion.kind)
    if criterion.expect:
        kind += f", {criterion.expect}"
    say(
        f"\n{paint(criterion.id or '-', bold=True)}  line {criterion.line}  {paint(kind, _colour(criterion))}"
    )
    say(f"  {paint(one_line(criterion.text, 300))}")
    for script in criterion.commands:
        say(paint("  $ " + indent(script, "    ").lstrip(), "cyan"))
    say(f"  {paint(criterion.why, dim=True)}")


def _colour(criterion: Criterion) -> str | None:
    """Return green for what the tool decides, and yellow for what needs a reviewer or a person."""
    if criterion.needs_judging:
        return "yellow"
    if criterion.kind is Kind.BOILERPLATE:
        return None
    return "green"


def _summary(story: Story) -> str:
    total = len(story.checks)
    if not total and story.requirements and not format_of(story).is_native:
        return f"No check, and {count(len(story.requirements), 'requirement')} to be decided."
    if not total:
        return "No criterion was found. List some under a Verification heading."
    judged = sum(check.needs_judging for check in story.checks.values())
    return f"{count(total, 'check')}: the tool decides {total - judged}, a reviewer or a person {judged}."


def _story_json(story: Story) -> dict[str, Any]:
    return {
        "schema": "enso.explain/1",
        "story": story.name,
        "id": story.id,
        "title": story.title,
        "dialect": story.dialect,
        "branch": _value_of(story.branch),
        "worktree": _value_of(story.worktree),
        "depends_on": story.depends_on,
        "scope": {
            "write": story.scope.write,
            "read": story.scope.read,
            "exclude": story.scope.exclude,
            "changes_tests": story.scope.changes_tests,
        },
        "kind": story.kind,
        "requirements": [_requirement_json(requirement) for requirement in story.requirements],
        "left_out": [asdict(part) for part in format_of(story).left_out(story)],
        "checks": [_criterion_json(criterion) for criterion in story.criteria],
    }


def _requirement_json(requirement: Requirement) -> dict[str, Any]:
    commands = requirement.criterion.commands
    place = {"file": requirement.file, "line": requirement.line}
    return {"id": requirement.id, **place, "text": requirement.text, "commands": commands}


def _criterion_json(criterion: Criterion) -> dict[str, Any]:
    steps = []
    for step in criterion.steps:
        condition = str(step.condition) if step.condition else None
        steps.append({"script": step.script, "condition": condition})
    return {
        "id": criterion.id,
        "line": criterion.line,
        "text": criterion.text,
        "kind": criterion.kind,
        "commands": criterion.commands,
        "expect": criterion.expect,
        "why": criterion.why,
        "steps": steps,
    }


def _value_of(field: Field | None) -> str | None:
    return field.value if field else None
