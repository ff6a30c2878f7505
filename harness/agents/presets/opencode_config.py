"""Make the opencode config that defines enso's agent and its permissions. Versions 1 and 2 both read it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.agents.allowed_commands import allowed_commands
from harness.agents.json_value import JsonValue
from harness.agents.messages import Request
from harness.agents.presets.call_context import CallContext, parse_settings, read_settings

AGENT = "enso"

_FILES = ("opencode.json", "opencode.jsonc")
_READS = {"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}
_VERSION_1_NAMES = {"shell": "bash"}


def config_for(request: Request, context: CallContext) -> dict[str, Any]:
    """Return the user's inline config, with our agent and the project's instructions added."""
    inline = parse_settings(context.env.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT")
    users = [*_users_configs(context), inline]
    projects = context.project_settings(*_FILES, *(f".opencode/{name}" for name in _FILES))

    agent: dict[str, Any] = {"mode": "primary", "permission": _permissions(request, [*users, *projects])}
    for config in users:
        if config.text("agent.build.model"):
            agent["model"] = config.text("agent.build.model")
    return {
        **inline.mapping(),
        "agent": {**inline["agent"].mapping(), AGENT: agent},
        "instructions": [*inline["instructions"].texts(), *map(str, _instruction_files(context))],
    }


def _permissions(request: Request, configs: list[JsonValue]) -> dict[str, Any]:
    """Return the rules that allow what the request does, less what any of these configs forbids.

    An agent's own rules come after all others, and of the rules that match, the last one holds.
    """
    rules = {"read": dict(_READS), "glob": {"*": "allow"}, "grep": {"*": "allow"}}
    if request.may_write:
        rules["edit"] = {"*": "allow"}
        rules["bash"] = {"*": "deny"} | dict.fromkeys(allowed_commands(request), "allow")
    for config in configs:
        for tool, pattern in _forbidden(config):
            if tool in rules and pattern != "*":
                rules[tool].pop(pattern, None)  # so that it comes last
                rules[tool][pattern] = "deny"
    return {"*": "deny", **rules}


def _users_configs(context: CallContext) -> Iterator[JsonValue]:
    """Yield the user's config files, and the permissions that their environment sets."""
    folder = Path(context.env.get("OPENCODE_CONFIG_DIR") or context.users_path("$XDG_CONFIG_HOME/opencode"))
    for name in ("config.json", *_FILES):
        yield read_settings(folder / name)
    if context.env.get("OPENCODE_CONFIG"):
        yield read_settings(Path(context.env["OPENCODE_CONFIG"]))
    rules = parse_settings(context.env.get("OPENCODE_PERMISSION", ""), "OPENCODE_PERMISSION")
    yield JsonValue({"permission": rules.value})


def _forbidden(config: JsonValue) -> Iterator[tuple[str, str]]:
    """Yield the tool and the pattern of each rule that denies something, or asks before a file is read."""
    rules = []
    for scope in (config, config["agent.build"], config["agents.build"]):
        for tool, patterns in scope["permission"].mapping().items():
            for pattern, effect in JsonValue(patterns).texts_by_key().items():
                rules.append((tool, pattern, effect))
        for rule in scope["permissions"].children():
            rules.append((rule.text("action"), rule.text("resource"), rule.text("effect")))
    for tool, pattern, effect in rules:
        if effect == "deny" or (effect == "ask" and tool == "read"):
            yield _VERSION_1_NAMES.get(tool, tool), pattern


def _instruction_files(context: CallContext) -> list[Path]:
    """Return the project's AGENTS.md files or, if it has none, its CLAUDE.md files."""
    for name in ("AGENTS.md", "CLAUDE.md"):
        found = [folder / name for folder in context.folders_to_top() if (folder / name).is_file()]
        if found:
            return found
    return []
