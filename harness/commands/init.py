"""`enso init`: write settings, a map, starter convention docs and, on request, a stop hook and a skill.

Nothing that is there is replaced, and every file is planned before the first is written.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from string import Template

import click

from harness.agents.hook_files import hook_files, with_stop_hook
from harness.agents.presets import NAMES, load_preset
from harness.byproducts import is_byproduct
from harness.cli import options, output
from harness.cli.asking import agent_role
from harness.cli.output import paint, say
from harness.config import SETTINGS_FILES, has_settings, load_settings, on_disk
from harness.conventions.load import MAP, MAP_PATHS
from harness.errors import InputError, Problem
from harness.files import read_if_present, relative_name, require_writable, write_atomically
from harness.git import Git, Repository
from harness.globs import matches
from harness.own_files import remember_own
from harness.plan_files import is_feature_folder
from harness.project_commands import commands_that_lint, commands_that_test
from harness.text import listing

_STARTERS = Path(__file__).with_name("starters")

# The languages that have a doc in `starters/`, under their name in lower case, and the files it applies to.
_LANGUAGES = {
    "Python": "**/*.py",
    "TypeScript": "**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}",
    "Go": "**/*.go",
    "Rust": "**/*.rs",
    "shell": "**/*.{sh,bash}",
    "Markdown": "**/*.md",
}
_MANIFESTS = {"Python": "pyproject.toml", "TypeScript": "tsconfig.json", "Go": "go.mod", "Rust": "Cargo.toml"}
_DOCS_FOR_CONTRIBUTORS = (
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
)
_NO_STORY = "."
_VENDORED_FOLDERS = {"vendor", "third_party", "site-packages"}


class Action(StrEnum):
    WROTE = "wrote"
    EXTENDED = "extended"
    KEPT = "kept"


@dataclass(frozen=True)
class PlannedFile:
    """What is to be done with one file, and the reason that the user is given."""

    action: Action
    path: str
    why: str
    data: bytes = b""


@click.command()
@click.option(
    "--agent",
    "agents",
    metavar="CMD",
    multiple=True,
    help="A preset or command to use. Repeatable: the first generates, the second reviews.",
)
@click.option(
    "--hook",
    type=options.STORY,
    is_flag=False,
    flag_value=_NO_STORY,
    metavar="[STORY]",
    help="Add a stop hook that holds agents to STORY, or else to the project's checks.",
)
@click.option("--skill", is_flag=True, help="Add a skill that tells an agent how to use enso.")
@options.root
@options.as_json
def command(agents: tuple[str, ...], hook: Path | None, skill: bool, root: Path | None, as_json: bool) -> int:
    """Write settings, a map and starter convention docs.

    It overwrites nothing, so it is safe to run again.
    """
    root = options.project_root(root)
    agents = _choose_agents(agents)
    load_settings(on_disk(root))  # Broken settings are refused before anything is written.
    languages = _detect_languages(root)

    files = [_plan_settings(root, agents), *_plan_conventions(root, languages)]
    if hook:
        files += _plan_hooks(root, agents, hook)
    if skill:
        files += _plan_skills(root, agents)
    _write_files(root, files)

    next_commands = _next_commands(root)
    _show(root, languages, agents, files)
    output.say_next(next_commands)
    if as_json:
        output.emit(
            {
                "schema": "enso.init/1",
                "root": str(root),
                "languages": languages,
                "agents": agents,
                "files": [{"path": file.path, "action": file.action} for file in files],
                "next_commands": next_commands,
            }
        )
    return output.FINE


def _choose_agents(named: Sequence[str]) -> tuple[str, ...]:
    """Return the agents that were named, each once, or else the presets that are on PATH."""
    for name in named:
        if re.fullmatch(r"[\w-]*", name.strip()) and name not in NAMES and not shutil.which(name):
            raise InputError(f"`{name}` is not a preset or a program; the presets are {', '.join(NAMES)}")
    if named:
        return tuple(dict.fromkeys(named))
    return tuple(name for name in NAMES if shutil.which(name))


def _detect_languages(root: Path) -> list[str]:
    """Return the project's languages, or Markdown if none is found, since stories are written in it."""
    paths = set()
    samples = set()  # one name for each suffix, so that few need matching
    for path in _list_files(root):
        if _is_source(path):
            paths.add(path)
            samples.add(f"file{Path(path).suffix}")
    languages = []
    for language, pattern in _LANGUAGES.items():
        if _MANIFESTS.get(language) in paths or any(matches(sample, pattern) for sample in samples):
            languages.append(language)
    return languages or ["Markdown"]


def _list_files(root: Path) -> Iterator[str]:
    """Yield the files that git doesn't ignore or, without git, those outside hidden and foreign folders."""
    if Repository.around(root):
        yield from Git(root).fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and _is_source(name)]
        for name in names:
            yield Path(folder, name).relative_to(root).as_posix()


def _is_source(path: str) -> bool:
    """Return whether a path is the project's own: neither a byproduct nor vendored."""
    return not is_byproduct(path, ignored=False) and _VENDORED_FOLDERS.isdisjoint(path.split("/"))


def _plan_settings(root: Path, agents: Sequence[str]) -> PlannedFile:
    """Plan `enso.toml`, unless the project has settings: a new file would hide those in pyproject.toml."""
    if has_settings(root):
        for name in SETTINGS_FILES:
            if (root / name).is_file():
                return PlannedFile(Action.KEPT, name, "it already has settings, and the agents in them stay")
    checks = [*commands_that_test(root), *commands_that_lint(root)]
    lines = {"checks": f"checks = {_as_toml(checks)}" if checks else '# checks = ["make test"]'}
    reasons = [f"checks {listing(checks)}" if checks else "no checks yet"]
    for role, agent in _assign_roles(agents).items():
        if agent:
            lines[role] = f"command = {_as_toml(agent)}"
            reasons.append(f"{role} {agent}")
        else:
            lines[role] = '# command = "claude"'
            reasons.append(f"no {role} yet")
    return _plan_new_file(root, "enso.toml", ", ".join(reasons), _starter("settings.toml", **lines))


def _as_toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _assign_roles(agents: Sequence[str]) -> dict[str, str | None]:
    """Return the generator and the reviewer.

    The generator reviews only if no other agent can, since another is less likely to share its blind spots.
    """
    if not agents:
        return {"generator": None, "reviewer": None}
    generator, *others = agents
    for agent in (*others, generator):
        preset = load_preset(agent)
        # A shell command that was given as the generator may not know how to review.
        can_review = preset.can_read_only if preset else agent != generator
        if can_review:
            return {"generator": generator, "reviewer": agent}
    return {"generator": generator, "reviewer": None}


def _plan_conventions(root: Path, languages: Sequence[str]) -> list[PlannedFile]:
    """Plan a starter doc for each language, and their map, unless the project has a map."""
    for path in MAP_PATHS:
        if os.path.lexists(root / path):
            return [PlannedFile(Action.KEPT, path, "it already says which docs apply")]
    files = []
    rows = ""
    for language in languages:
        name = f"{language.lower()}.md"
        path = f"conventions/{name}"
        files.append(_plan_new_file(root, path, f"starter rules for {language}", _starter(name)))
        rows += f"| `{_LANGUAGES[language]}` | `{path}` |\n"
    for path in _docs_for_contributors(root):
        rows += f"| `*` | `{path}` |\n"
    # The map comes last, so that a second call finishes what an interrupted one began.
    files.append(_plan_new_file(root, MAP, "which docs apply to which files", _starter("map.md", rows=rows)))
    return files


def _docs_for_contributors(root: Path) -> list[str]:
    """Return the project's docs for contributors. A file with several names is listed under the first."""
    names_by_file: dict[Path, str] = {}
    for name in _DOCS_FOR_CONTRIBUTORS:
        if (root / name).is_file():
            names_by_file.setdefault((root / name).resolve(), name)
    return list(names_by_file.values())


def _plan_hooks(root: Path, agents: Sequence[str], story: Path) -> list[PlannedFile]:
    """Plan a stop hook for each agent that has hooks."""
    hook_command = "enso hook stop"
    if story != Path(_NO_STORY):
        if not (story.is_file() or is_feature_folder(story)):
            raise InputError(Problem('no such story; write one with `enso new "title"`', str(story)))
        name = relative_name(story.parent.resolve() / story.name, root)
        hook_command += " " + shlex.quote(f"./{name}" if name.startswith("-") else name)
    files = []
    for agent in agents:
        if agent in hook_files():
            files.append(_plan_hook(root, agent, hook_command))
    if not files:
        raise InputError(f"a stop hook needs one of {', '.join(hook_files())}; install one, or use `--agent`")
    return files


def _plan_hook(root: Path, agent: str, hook_command: str) -> PlannedFile:
    """Plan to add the hook to an agent's settings file, keeping all else that is in it."""
    file = hook_files()[agent]
    old = read_if_present(root / file.path)
    if old is None and os.path.lexists(root / file.path):
        raise InputError(Problem("can't be read, so no hook can be added; mend or move it", file.path))
    data = with_stop_hook(old or b"", file, hook_command)
    if not data:
        return PlannedFile(Action.KEPT, file.path, "it already has the hook")
    action = Action.WROTE if old is None else Action.EXTENDED
    return PlannedFile(action, file.path, f"{agent} runs `{hook_command}`{file.caveat}", data)


def _plan_skills(root: Path, agents: Sequence[str]) -> list[PlannedFile]:
    """Plan the skill in each folder that one of the agents reads skills from, or else in `.agents`."""
    folders = set()
    for agent in agents:
        preset = load_preset(agent)
        if preset and preset.skills_folder:
            folders.add(preset.skills_folder)
    files = []
    for folder in sorted(folders or [".agents"]):
        path = f"{folder}/skills/enso/SKILL.md"
        files.append(_plan_new_file(root, path, "tells an agent how to use enso", _starter("skill.md")))
    return files


def _plan_new_file(root: Path, path: str, why: str, data: bytes) -> PlannedFile:
    """Plan to write a file, unless anything has its name, even a broken link."""
    if os.path.lexists(root / path):
        return PlannedFile(Action.KEPT, path, "it is already there")
    return PlannedFile(Action.WROTE, path, why, data)


def _starter(name: str, **values: str) -> bytes:
    """Return a file of `starters/`. It is a template only if `values` are given, since rules hold `$` too."""
    text = (_STARTERS / name).read_text(encoding="utf-8")
    if values:
        text = Template(text).substitute(values)
    return text.encode()


def _write_files(root: Path, files: Sequence[PlannedFile]) -> None:
    """Write the planned files, once all of them are known to be writable.

    A new file is remembered as enso's own, or the first evaluation would ask to undo it. That isn't done
    when an agent runs the command.
    """
    changed = [file for file in files if file.action is not Action.KEPT]
    for file in changed:
        require_writable(root / file.path, file.path)
    for file in changed:
        write_atomically(root / file.path, file.data)
        if file.action is Action.WROTE and not agent_role():
            remember_own(root / file.path, file.data)


def _next_commands(root: Path) -> list[str]:
    run = "enso run STORY"
    if not load_settings(on_disk(root)).generator.command:
        run += " --generator CMD"
    return ["enso conventions --all", 'enso new "What the work must achieve"', run]


def _show(root: Path, languages: Sequence[str], agents: Sequence[str], files: Sequence[PlannedFile]) -> None:
    say(paint(f"Project    {root}\nLanguages  {', '.join(languages)}"))
    say(paint(f"Agents     {', '.join(agents) or 'none on PATH; any shell command can be one'}\n"))
    width = max(len(file.path) for file in files)
    for file in files:
        colour = None if file.action is Action.KEPT else "green"
        action = paint(file.action.ljust(8), colour)
        say(f"  {action}  {paint(file.path.ljust(width))}  {paint(file.why, dim=True)}")
