"""Give claude back what `--restricted` takes from its user, but for what would widen its rights."""

import re
from collections.abc import Iterator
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


def settings_for(context: CallContext, allow: list[str]) -> tuple[dict[str, Any], dict[str, str], list[str]]:
    """Return claude's settings, the variables that they set, and the user's arguments less `--settings`."""
    home = context.users_path("$CLAUDE_CONFIG_DIR")
    users = read_settings(home / "settings.json")
    projects = context.project_settings(*_PROJECT_FILES)
    given, args = _given_settings(context)

    settings = {**users.mapping(), **given.mapping()}
    variables = users["env"].texts_by_key()
    for project in projects:
        for name, value in project["env"].texts_by_key().items():
            if re.fullmatch(_HARMLESS_VARIABLE, name) and re.fullmatch(r"[\w:./\[\]@-]*", value):
                variables[name] = value
        if project.text("model") and not given.text("model"):
            settings["model"] = project.text("model")
    variables.update(given["env"].texts_by_key())
    settings.pop("env", None)  # It may hold a key, and the settings are kept with the logs.
    if "sandbox" in settings:
        settings["sandbox"] = {**JsonValue(settings["sandbox"]).mapping(), "autoAllowBashIfSandboxed": False}

    permissions = {**given["permissions"].mapping(), "allow": [*given["permissions.allow"].texts(), *allow]}
    for kind in ("deny", "ask"):
        rules = list(_rules(users, kind, home))
        for other in (*projects, given):
            rules += _rules(other, kind, context.root)
        permissions[kind] = list(dict.fromkeys(rules))
    return {**settings, "permissions": permissions}, variables, args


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


def _given_settings(context: CallContext) -> tuple[JsonValue, list[str]]:
    """Return the settings that the user's arguments pass, and the other arguments. claude takes only one."""
    args = [
        part
        for arg in context.args
        for part in (arg.split("=", 1) if arg.startswith("--settings=") else [arg])
    ]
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


def _rules(settings: JsonValue, kind: str, folder: Path) -> Iterator[str]:
    """Yield permission rules. A path that starts with one slash starts at the folder of its settings."""
    for rule in settings["permissions"][kind].texts():
        tool, slash, path = rule.partition("(/")
        is_anchored = slash and tool != "Bash" and not path.startswith("/")
        yield f"{tool}(/{folder}/{path}" if is_anchored else rule
