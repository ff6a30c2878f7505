"""Where programs keep things in a user's home: toolchains, caches, logins and settings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template

from harness.data_files import read_sections


def home_of(env: Mapping[str, str]) -> Path:
    """Return the home folder of a program that has this environment."""
    return Path(env.get("HOME") or Path.home())


def users_path(template: str, env: Mapping[str, str]) -> Path:
    """Return a path such as `$CODEX_HOME/config.toml`. An unset variable stands for its usual folder."""
    folders = {"HOME": str(home_of(env))}
    for name, usual in (*_rows("toolchains"), *_rows("folders")):
        folders[name] = env.get(name) or str(home_of(env) / usual)
    return Path(Template(template).substitute(folders))


def users_paths(section: str, env: Mapping[str, str]) -> list[Path]:
    """Return the paths that homes.txt lists under `caches` or `settings`."""
    return [users_path(template, env) for (template,) in _rows(section)]


def login_paths(programs: Iterable[str], env: Mapping[str, str]) -> list[Path]:
    """Return where those of these programs that are known agents keep their logins."""
    logins = {name: templates for name, *templates in _rows("logins")}
    paths = []
    for program in programs:
        paths += [users_path(template, env) for template in logins.get(program, ())]
    return paths


def variables_for_home(home: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give commands another HOME, and still let toolchains find themselves."""
    variables = {"HOME": str(home)}
    for name in ("cache", "config", "data", "state"):
        variables[f"XDG_{name.upper()}_HOME"] = str(home / f".{name}")
    for name, folder in _rows("toolchains"):
        if name not in env and (home_of(env) / folder).is_dir():
            variables[name] = str(home_of(env) / folder)
    return variables


def _rows(section: str) -> list[list[str]]:
    """Return the words of each line in a section of homes.txt."""
    text = read_sections(__file__, "data/homes.txt")[section]
    return [line.split() for line in text.splitlines()]
