"""Arguments and flags that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)
AMOUNT = click.FloatRange(min=0, min_open=True)

_SETTINGS = "enso.settings"  # a key of click's `context.meta`


class _StoryPath(click.Path):
    """A story's path, or its id."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value)
        if os.path.lexists(path) or path.name != str(value) or path.suffix in (".md", ".markdown"):
            return path
        from harness.relations import story_with_id

        return story_with_id(str(value), ctx.params.get("root") if ctx else None) or path


STORY = _StoryPath(path_type=Path, readable=False)


def _not_blank(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    """Refuse a flag's value if it is empty or only spaces. This is a click callback."""
    if isinstance(value, str) and not value.strip():
        raise click.BadParameter("it is empty")
    return value


def text(name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    """Return a flag whose value is any text that isn't blank."""
    return click.option(name, metavar=metavar, callback=_not_blank, help=help)


def setting(key: str, *names: str, **attributes: Any) -> Callable[[Command], Command]:
    """Return a flag that overrides the setting `key`.

    Its value is not passed to the command's function, which gets it from `given_settings`.
    """

    def remember(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        _not_blank(context, parameter, value)
        if value is not None and value is not False:
            context.meta.setdefault(_SETTINGS, {})[key] = value

    return click.option(*names, callback=remember, expose_value=False, **attributes)


def given_settings() -> dict[str, Any]:
    """Return the settings that this command line overrides, by key."""
    return dict(click.get_current_context().meta.get(_SETTINGS, {}))


def project_root(given: Path | None) -> Path:
    """Return the absolute path of `--root`, or else of the project that the working folder is in."""
    from harness.config import find_root  # `explain` starts faster without tomllib.

    return given.resolve() if given else find_root(Path.cwd())


def combine(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Return one decorator that applies all of these, so that the help lists their flags in this order."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


story = click.argument("story", type=STORY)
stories = click.argument("stories", metavar="STORY...", type=STORY, nargs=-1, required=True)
any_stories = click.argument("stories", metavar="[STORY]...", type=STORY, nargs=-1)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object; all else goes to stderr."
)
root = click.option(
    "--root",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    is_eager=True,  # A story's id is looked for there.
    help="The project root, where scope paths and checks start.",
)
base = click.option(
    "--base", metavar="REF", help="What to compare with. Default: the merge base with the default branch."
)
write = click.option(
    "--write", metavar="GLOB", multiple=True, help="A Write path for a plan that lists none. Repeatable."
)
holdout = click.option(
    "--holdout", type=PATH, metavar="FILE", help="A Markdown file of checks that no agent may see."
)
timeout = setting(
    "timeout", "--timeout", type=AMOUNT, metavar="S", help="Seconds for each check. Default: 600."
)
sandbox = setting("sandbox", "--sandbox", is_flag=True, help="Let agents and checks write only the project.")
evaluation = combine(
    setting(
        "reviewer.command", "--reviewer", metavar="CMD", help="A preset or command that reviews, or `none`."
    ),
    setting("jobs", "-j", "--jobs", type=COUNT, metavar="N", help="Run N checks at once."),
    timeout,
    setting("fail_fast", "--fail-fast", is_flag=True, help="Stop at the first check that fails."),
    sandbox,
    root,
    as_json,
)
budget = combine(
    setting(
        "budget_usd", "--budget-usd", type=AMOUNT, metavar="USD", help="Pause once agents cost this much."
    ),
    setting("budget_minutes", "--budget-minutes", type=AMOUNT, metavar="M", help="Pause after this long."),
)
