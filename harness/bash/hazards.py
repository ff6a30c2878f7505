"""Whether a command may run unattended. The rules are tried in order, and the first reason decides."""

import re
from collections.abc import Callable

from harness.bash import damage, programs
from harness.bash.placeholders import placeholder_in
from harness.bash.programs import Words, has_flag, only_asks, operands, program_of
from harness.bash.reasons import DESTROYS, LIVE, OUTSIDE, PERSON, SERVER, listed_reason
from harness.bash.shape import LONGEST_COMMAND, Shape, shape_of
from harness.text import names

_Hazard = Callable[[Words, Shape], str | None]

_TASKS = {
    SERVER: names("dev serve server runserver watch preview storybook daemon listen devserver"),
    PERSON: names("repl tui login interactive wizard"),
    LIVE: names("deploy publish"),
}
_RUNNER_TASKS = {
    SERVER: names("start up bootrun runide"),
    PERSON: names("shell console studio open"),
    LIVE: names("release push"),
    DESTROYS: names("destroy drop reset nuke purge down"),
}
_HAS_NO_TASKS = programs.READERS | programs.INERT | programs.CHECKERS | programs.WRITERS | programs.CLIENTS
_ALWAYS_SAFE = (programs.READERS | programs.INERT | {"false"}) - {"find", "sed", "tail", "pgrep", "sleep"}
_WATCHES = names("--watch --watchAll --serve --reload --looponfail --continuous --file-watch --no-halt")
_ASKS = names("--interactive --pdb --ui --headed --open --inspect-brk -it -ti")
_STARTED_BY_OTHERS = names("manage.py playwright prisma supabase wrangler vitest artisan console")
_CHANGES = names(
    "install uninstall setup upgrade update start stop restart connect push reset release migrate"
)


def hazard_in(command: str, cautious: bool = False, depth: int = 0) -> str | None:
    """Why it may not. `cautious` is for a plan, whose author didn't expect a program to run it."""
    shape = shape_of(command)
    if len(command) <= LONGEST_COMMAND and (found := placeholder_in(command)):
        return f"`{found}` is a placeholder"
    if shape is None or depth > 3:
        return "it can't be read as shell"
    if shape.top.statements[-1].ending == "&":
        return SERVER
    if any(damage.is_outside(target) for stage in shape.stages for target in stage.writes):
        return OUTSIDE
    rules = _CAUTIOUS_RULES if cautious else _RULES
    started = (words for words in programs.started_by(shape) if words[0] not in _ALWAYS_SAFE)
    reasons = (rule(words, shape) for words in started for rule in rules)
    inner = (hazard_in(script, cautious, depth + 1) for script in programs.scripts_in(shape))
    return next(filter(None, reasons), None) or next(filter(None, inner), None)


def _slash_command(words: Words, _: Shape) -> str | None:
    return "it is a slash command, not shell" if words[0][:1] == "/" and words[0].count("/") == 1 else None


def _listed(words: Words, _: Shape) -> str | None:
    name = program_of(words).replace("podman", "docker")
    in_project = name == "pip" and ("venv/" in words[0] or has_flag(words, "", "--target"))
    if (
        in_project
        or words[:3] == ("git", "stash", "list")
        or (only_asks(words) and name not in ("sudo", "doas"))
    ):
        return None
    # Whether a flag takes a value isn't always known, so both readings are tried.
    starts = [[name, *given[:3]] for given in (operands(words), operands(words, skip_values=False))]
    if name in ("python", "npm", "pnpm", "yarn", "bun", "php"):
        inner = [[program_of((start[1],)), *start[2:]] for start in starts if start[1:]]
        starts += [start for start in inner if start[0] in _STARTED_BY_OTHERS]
    return next(filter(None, map(listed_reason, starts)), None)


def _flags(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    if (name in ("tail", "journalctl") or "logs" in words[1:3]) and has_flag(words, "fF", "--follow"):
        return SERVER
    if name in programs.READERS or name in programs.INERT or only_asks(words):
        return None
    detaches = name in ("docker", "podman") and "run" in words[:3] and has_flag(words[:6], "dp", "--detach")
    flags = {word.removesuffix("=true") for word in words}
    watches = flags & _WATCHES or {"tsc": "-w", "php": "-S"}.get(name) in flags
    repeats = name == "sbt" and any(word.startswith("~") for word in words)
    if detaches or watches or repeats or words == ("vite",):
        return SERVER
    asks = flags & _ASKS or ("playwright" in words[:2] and "--debug" in flags)
    return PERSON if asks or (name == "read" and has_flag(words, "p")) else None


def _task(words: Words, _: Shape) -> str | None:
    """A script or subcommand, known by its name: `npm run dev`, `./deploy.sh`, `app serve`."""
    name = program_of(words)
    has_code = name in programs.INTERPRETERS and has_flag(words[:2], "cenp")
    if name in _HAS_NO_TASKS or name in ("git", "cd", "rm", "source", ".") or has_code or only_asks(words):
        return None
    said = _task_names(words)
    tables = (_TASKS, _RUNNER_TASKS) if name in programs.TASK_RUNNERS else (_TASKS,)
    return next((reason for table in tables for reason, tasks in table.items() if said & tasks), None)


def _task_names(words: Words) -> set[str]:
    """`test:server` is a test, and a file that a program is given is data, whatever it is called."""
    name = program_of(words)
    is_runner = name in programs.TASK_RUNNERS
    given = operands(words)[: 3 if is_runner else 2]
    if programs.is_checker(words):
        further = {"deploy", "publish", "serve"} & set(
            given[:1] if "run" in given or not is_runner else given
        )
        return further | ({"watch"} & set(programs.task_words(words)) if is_runner else set())
    if name in programs.INTERPRETERS or (name in programs.TOOLCHAINS and given[:1] == ["run"]):
        given = [word.rpartition("/")[2] for word in given if " " not in word]
    elif not is_runner:
        given = [word for word in given[:1] if word.isalpha()] + list({"serve", "deploy"} & set(given))
    return set(re.findall(r"[a-z]+", " ".join([name, *given]).lower()))


def _bare_interpreter(words: Words, shape: Shape) -> str | None:
    if program_of(words) == "sqlite3" and len(words) < 3 and not re.search(rb"[|<]| -", shape.source):
        return PERSON
    if program_of(words) not in programs.INTERPRETERS:
        return None
    is_bare = words[1:2] in ((), ("-i",), ("-s",), ("-",))
    if (is_bare or words[-1].startswith(("$(", "<("))) and re.search(rb"\b(?:curl|wget)\b", shape.source):
        return "it runs what it downloads"
    return PERSON if is_bare and not re.search(rb"[|<]", shape.source) else None


def _needs_a_service(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    if only_asks(words):
        return None
    in_container = name.startswith("docker") and not {"exec", "logs", "ps"}.isdisjoint(words[:5])
    looks_at_one = name in programs.CLIENTS or name in ("pgrep", "ps", "lsof", "journalctl")
    needs_one = looks_at_one or (in_container and "test" not in " ".join(words))
    return "it needs a service that nothing here starts" if needs_one else None


def _changes_state(words: Words, _: Shape) -> str | None:
    is_own = program_of(words) not in programs.KNOWN - programs.INTERPRETERS and not programs.only_checks(
        words
    )
    return LIVE if is_own and not _CHANGES.isdisjoint(operands(words)[:2]) else None


def _stand_ins(words: Words, _: Shape) -> str | None:
    """A plan's `tool move a b` shows the form of a command."""
    given = {word.strip("/@:") for word in operands(words)}
    is_form = (
        {"a", "b"} <= given or {"x", "y"} <= given or not given.isdisjoint(("foo", "X", "N", "NAME", "ID"))
    )
    return "its arguments are stand-ins" if is_form and not programs.only_checks(words) else None


_RULES: tuple[_Hazard, ...] = (
    _slash_command,
    _listed,
    _flags,
    _task,
    _bare_interpreter,
    damage.installs,
    damage.changes_git,
    damage.writes_outside,
    damage.deletes,
    damage.changes_a_database,
    damage.sends,
)
_CAUTIOUS_RULES = (*_RULES, _needs_a_service, _changes_state, _stand_ins)
