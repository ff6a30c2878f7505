"""Turn `enso run --task "sentence"` into a story that the person has seen."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.agents.presets import load_preset
from harness.cli import options, output
from harness.cli.asking import ask_yes_or_no
from harness.cli.output import paint, say
from harness.cli.terminal import Terminal
from harness.config import AgentSettings, Settings, load_settings, on_disk
from harness.drafting.new_file import create_file, next_story
from harness.drafting.planner import draft_story
from harness.drafting.source_text import short_title
from harness.drafting.story_text import Draft, story_text
from harness.errors import InputError
from harness.files import relative_name
from harness.loop.actions import NO_GENERATOR
from harness.loop.call import RunOptions
from harness.loop.verdicts import run_command
from harness.results import Reason, Result, Status


def write_story_for(task: str, root: Path | None, flags: Mapping[str, Any]) -> Path:
    """Draft the story, write it, show it, and return its path."""
    root = options.project_root(root)
    settings = load_settings(on_disk(root), flags)
    title = short_title(task)
    asked = Draft(title, source="" if title == task.strip().rstrip(".") else task)
    draft = draft_story(root, asked, settings, _planner(settings), Terminal())
    story_id, path = next_story(root, title)
    text = story_text(draft, story_id)
    create_file(path, text.encode())
    say(f"\n{paint(relative_name(path, Path.cwd()), bold=True)}\n\n{paint(text)}")
    return path


def is_agreed() -> bool:
    """Ask whether to begin the work. With no person to ask, the answer is no."""
    return output.at_terminal() and ask_yes_or_no("Is this what you want? Start the work?")


def waiting_for_agreement(path: Path, run_options: RunOptions) -> Result:
    """Return the result for a story that was drafted and not begun."""
    name = relative_name(path, Path.cwd())
    question = "Is this story what you want? Edit it if need be; no work has begun."
    commands = (run_command(shlex.quote(name), run_options),)
    return Result(name, Status.ESCALATED, Reason.HUMAN_GATE, question=question, next_commands=commands)


def _planner(settings: Settings) -> AgentSettings:
    """Return the generator as a read-only agent or, if it can't be one, the reviewer."""
    generator = settings.generator
    if not generator.is_set:
        raise InputError(NO_GENERATOR)
    preset = load_preset(generator.command)
    if preset is None:
        return generator
    if not preset.can_read_only and settings.reviewer.is_set:
        return settings.reviewer
    # The generator's `args` are left out, because they may let it write.
    return AgentSettings(generator.command, generator.timeout, generator.model)
