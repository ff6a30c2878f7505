"""Gather the settings and memory that `--restricted` hides from claude, less what would widen its rights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.agents.json_value import JsonValue
from harness.agents.presets.call_context import CallContext, parse_settings, read_settings
from harness.errors import InputError, Problem
from harness.files import read_if_present

_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")
# They choose a provider or a model, and can't name a host or a command.
_HARMLESS_VARIABLE = (
    r"CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY)|AWS_(?:DEFAULT_)?REGION|AWS_PROFILE|CLOUD_ML_REGION"
    r"|ANTHROPIC_\w*MODEL|ANTHROPIC_VERTEX_PROJECT_ID"
)
_HARMLESS_VALUE = r"[\w:./\[\]@-]*"


@dataclass(frozen=True)
class ClaudeSettings:
    """The user's, the project's and enso's settings, merged, since claude takes only one `--settings`."""

    content: dict[str, Any]
    variables: dict[str, str]
    """The settings' `env`. It may hold a key, and `content` is kept with the logs."""
    other_args: list[str]
    """The user's arguments, without their `--settings`."""


def settings_for(context: CallContext, allow: list[str]) -> ClaudeSettings:
    """Return the settings for one call, which allow these rules and those that the user's arguments allow."""
    home = context.users_path("$CLAUDE_CONFIG_DIR")
    users = read_settings(home / "settings.json")
    projects = context.project_settings(*_PROJECT_FILES)
    given, other_args = _split_off_settings(context)

    content = {**users.mapping(), **given.mapping()}
    content.pop("env", None)
    variables = users["env"].texts_by_key()
    for project in projects:
        variables.update(_harmless_variables(project))
        if project.text("model") and not given.text("model"):
            content["model"] = project.text("model")
    variables.update(given["env"].texts_by_key())
    if "sandbox" in content:
        content["sandbox"] = {**JsonValue(content["sandbox"]).mapping(), "autoAllowBashIfSandboxed": False}

    permissions = {**given["permissions"].mapping(), "allow": [*given["permissions.allow"].texts(), *allow]}
    for kind in ("deny", "ask"):
        rules = list(_absolute_rules(users, kind, home))
        for other in (*projects, given):
            rules += _absolute_rules(other, kind, context.root)
        permissions[kind] = list(dict.fromkeys(rules))
    content["permissions"] = permissions
    return ClaudeSettings(content, variables, other_args)


def memory_folders(context: CallContext) -> list[Path]:
    """Return the folders whose CLAUDE.md claude is to load.

    It may edit such a folder, so the memory files from outside the project root are copied into one.
    """
    home = context.users_path("$CLAUDE_CONFIG_DIR")
    files = [home / "CLAUDE.md", *sorted(home.glob("rules/**/*.md"))]
    files += [folder / "CLAUDE.md" for folder in reversed(context.root.parents)]
    files.append(context.root / "CLAUDE.local.md")
    texts = [text for text in map(read_if_present, files) if text]
    if not texts:
        return [context.root]
    copies = context.folder / "memory"
    copies.mkdir()
    (copies / "CLAUDE.md").write_bytes(b"\n\n".join(texts))
    return [copies, context.root]


def _harmless_variables(settings: JsonValue) -> dict[str, str]:
    """Return the variables that are safe to take from settings that a generator can write."""
    variables = {}
    for name, value in settings["env"].texts_by_key().items():
        if re.fullmatch(_HARMLESS_VARIABLE, name) and re.fullmatch(_HARMLESS_VALUE, value):
            variables[name] = value
    return variables


def _split_off_settings(context: CallContext) -> tuple[JsonValue, list[str]]:
    """Return the settings that the user's arguments pass with `--settings`, and the other arguments."""
    args = []
    for arg in context.args:
        if arg.startswith("--settings="):
            args += arg.split("=", 1)
        else:
            args.append(arg)
    if "--settings" not in args[:-1]:
        return JsonValue({}), args
    position = args.index("--settings")
    value, others = args[position + 1], args[:position] + args[position + 2 :]
    if value.lstrip().startswith("{"):
        return parse_settings(value, "--settings"), others
    if not (context.root / value).is_file():
        raise InputError(
            Problem("`--settings` in the agent's `args` names this file, which is absent", value)
        )
    return read_settings(context.root / value), others


def _absolute_rules(settings: JsonValue, kind: str, folder: Path) -> Iterator[str]:
    """Yield the permission rules of one kind, so that they mean the same in a settings file elsewhere.

    A path with one leading slash starts at the folder of its settings, and one with two is absolute.
    """
    for rule in settings["permissions"][kind].texts():
        tool, slash, path = rule.partition("(/")
        is_anchored = slash and tool != "Bash" and not path.startswith("/")
        yield f"{tool}(/{folder}/{path}" if is_anchored else rule
