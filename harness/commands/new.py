"""`enso new`: start a story from a template, from an issue, or from an agent's draft."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import click

from harness.cli import options, output
from harness.cli.terminal import Terminal
from harness.config import AgentSettings, Settings, load_settings, on_disk
from harness.drafting.new_file import MAX_TITLE, checked_title, create_file, next_story
from harness.drafting.source_text import read_source
from harness.drafting.story_text import Draft, story_text, template
from harness.errors import InputError
from harness.files import read_input, relative_name
from harness.store import now
from harness.story import escaping
from harness.story.document import MAX_STORY_BYTES
from harness.story.formats.v1.edits import yaml_scalar
from harness.text import decode, one_line


@click.command()
@click.argument("title", nargs=-1)
@click.option(
    "--from", "source", type=options.PATH, metavar="FILE", help="An issue or other text; `-` is stdin."
)
@options.text("--agent", "CMD", "A preset or command that drafts it.")
@click.option(
    "--dialect",
    type=click.Choice(["classic", "v1"]),
    default="classic",
    help="v1 is enso.story/v1, with states and human gates. Default: classic.",
)
@options.root
@options.as_json
def command(
    title: tuple[str, ...],
    source: Path | None,
    agent: str | None,
    dialect: str,
    root: Path | None,
    as_json: bool,
) -> int:
    """Start a story in docs/stories, with the next number.

    Only its path goes to stdout.
    """
    if not (title or source):
        raise click.UsageError("give the story's title, or `--from FILE`")
    if dialect != "classic" and (source or agent):
        raise InputError("`--from` and `--agent` write a classic story; leave out `--dialect`")
    root = options.project_root(root)
    settings = load_settings(on_disk(root))
    draft = Draft(checked_title(" ".join(title)) if title else "")
    if source:
        draft = read_source(_text_of(source), str(source), draft.title)
    if agent:
        draft = _draft_with_agent(root, draft, settings, agent)

    story_id, path = next_story(root, draft.title)
    text = story_text(draft, story_id) if dialect == "classic" else _v1_text(draft.title, story_id, settings)
    create_file(path, text.encode())
    name = relative_name(path, Path.cwd())
    output.say(output.paint(name))
    for question in draft.questions:
        output.warn(f"left open: {one_line(question, 500)}")
    if agent:
        output.warn(f"Read it, and then: enso run {story_id}")
    else:
        output.warn(f"Fill it in; `enso lint {shlex.quote(name)}` says what is still missing.")
    if as_json:
        output.emit({"schema": "enso.new/1", "id": story_id, "story": name, "questions": draft.questions})
    return output.FINE


def _text_of(source: Path) -> str:
    if str(source) == "-":
        return decode(sys.stdin.buffer.read(), "stdin")
    return decode(read_input(source, str(source), MAX_STORY_BYTES), str(source))


def _draft_with_agent(root: Path, asked: Draft, settings: Settings, agent: str) -> Draft:
    """Return an agent's draft. An agent that is the project's generator or reviewer keeps its model."""
    from harness.drafting.planner import draft_story  # A plain `enso new` needs none of that.

    planner = AgentSettings(agent)
    if agent == settings.reviewer.command:
        planner = settings.reviewer
    elif agent == settings.generator.command:
        planner = replace(planner, model=settings.generator.model)
    with output.saying_on_stderr():
        return draft_story(root, asked, settings, planner, Terminal())


def _v1_text(title: str, story_id: str, settings: Settings) -> str:
    return template("v1").substitute(
        id=story_id,
        heading=escaping.inline(title, MAX_TITLE),
        title=yaml_scalar(title),
        time=now(),
        max_iterations=settings.max_iterations,
    )
