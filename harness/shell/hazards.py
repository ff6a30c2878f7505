"""Decide whether a command may run unattended. The rules are tried in order, and the first reason decides.

A rule is given one simple command and the whole text that it is part of, and returns a reason or None.
The well-known commands, tasks and flags are listed in `data/hazards.txt`.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from harness.data_files import read_sections
from harness.shell import programs
from harness.shell.parser import LONGEST_COMMAND, ParsedCommand, parse_command
from harness.shell.placeholders import find_placeholder
from harness.shell.programs import Words, has_flag, only_asks, operands, program_of
from harness.shell.word_lists import phrases
from harness.text import names

_Rule = Callable[[Words, ParsedCommand], str | None]

_LISTS = read_sections(__file__, "data/hazards.txt")

SERVER = _LISTS["server: reason"]
PERSON = _LISTS["person: reason"]
SYSTEM = _LISTS["system: reason"]
OUTSIDE = _LISTS["outside: reason"]
HISTORY = _LISTS["history: reason"]
LIVE = _LISTS["live: reason"]
DESTROYS = _LISTS["destroys: reason"]
CHANGES = "it is told to change something"

_WATCHING_FLAGS = names(_LISTS["watching flags"])
_INTERACTIVE_FLAGS = names(_LISTS["interactive flags"])
_DATA_FLAGS = names(_LISTS["data flags"])
_GIT_LISTING_FLAGS = names(_LISTS["git listing flags"])
_NPM_SAVING_FLAGS = names(_LISTS["npm saving flags"])
_LAUNCHERS = names(_LISTS["launchers"])
_LAUNCHED_PROGRAMS = names(_LISTS["launched programs"])
_CHANGING_SUBCOMMANDS = names(_LISTS["changing subcommands"])
_CONFIRMING_FLAGS = names(_LISTS["confirming flags"])
_HOME_PREFIXES = tuple(_LISTS["home prefixes"].split())
_HARMLESS_PREFIXES = tuple(_LISTS["harmless prefixes"].split())
_SCRATCH_FOLDERS = names(_LISTS["scratch folders"])

_ALWAYS_SAFE = (programs.READ_ONLY | {"false"}) - {"find", "sed", "tail", "pgrep", "sleep"}
_HAVE_NO_TASKS = names("git cd rm source .").union(
    programs.READ_ONLY, programs.CHECKERS, programs.WRITERS, programs.CLIENTS
)

_INLINE_CODE_FLAGS = "cenp"  # as in `python -c`, `node -e`, `perl -n` and `node -p`
_INSTALL_SCRIPT = r"(?:^|/)(?:un)?install(?:[-_]\w+)?\.sh$"
_VARIABLE_OR_JOB = r"\$(?:[!$]|\{?\w+\}?)|%\d*"
_DESTRUCTIVE_QUERY = r"(?i)\b(?:drop |delete from|truncate |flushall|flushdb|update \w+ set)"
_DESTRUCTIVE_DATABASE_TASK = (
    r"(?:^|[ :])(?:db|database|schema|migrate|migrations?)[ :-]"
    r"(?:drop|reset|wipe|purge|truncate|flush|clear|fresh|refresh|rollback|revert|undo|down)(?![^ :])"
)
_NAMES_PRODUCTION = rb"[=: ]prod(?:uction)?\b"
_CHANGING_HTTP_METHOD = r"(?:-X|--request) ?(?:POST|PUT|PATCH|DELETE)"
_LOCAL_ADDRESS = r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.@])"


def hazard_in(command: str, cautious: bool = False, depth: int = 0) -> str | None:
    """Return the reason why a command must not run unattended, or None if it may.

    `cautious` is for a plan, whose author didn't expect a program to run it. `depth` counts the `sh -c` and
    `eval` around the command.
    """
    if len(command) <= LONGEST_COMMAND:
        placeholder = find_placeholder(command)
        if placeholder:
            return f"`{placeholder}` is a placeholder"
    parsed = parse_command(command)
    if parsed is None or depth > programs.DEEPEST_INLINE_SCRIPT:
        return "it can't be read as shell"
    for reason in _apply_rules(parsed, cautious, depth):
        if reason:
            return reason
    return None


def _apply_rules(parsed: ParsedCommand, cautious: bool, depth: int) -> Iterator[str | None]:
    """Yield the answer of each rule in turn: for the whole text, its commands, and its inline scripts."""
    if parsed.top.statements[-1].terminator == "&":
        yield SERVER
    if any(map(_is_outside, _redirected_to(parsed))):
        yield OUTSIDE
    rules = _CAUTIOUS_RULES if cautious else _RULES
    for words in programs.started_by(parsed):
        if words[0] not in _ALWAYS_SAFE:
            for rule in rules:
                yield rule(words, parsed)
    for script in programs.inline_scripts(parsed):
        yield hazard_in(script, cautious, depth + 1)


def _sections_by_reason(suffix: str) -> Iterator[tuple[str, str]]:
    """Yield the reason and the text of each section that is named `KIND: suffix`, in the file's order."""
    for name, section in _LISTS.items():
        kind, _, ending = name.partition(": ")
        if ending == suffix:
            yield _LISTS[f"{kind}: reason"], section


@cache
def _listed_commands() -> dict[Words, str]:
    """Return the reason for each listed command, by the command's first words."""
    reasons: dict[Words, str] = {}
    for reason, section in _sections_by_reason("commands"):
        reasons.update(dict.fromkeys(phrases(section), reason))
    return reasons


@cache
def _listed_tasks(of_a_task_runner: bool) -> list[tuple[str, frozenset[str]]]:
    """Return each reason with the words that give it to a task."""
    sections = list(_sections_by_reason("tasks"))
    if of_a_task_runner:
        sections += _sections_by_reason("runner tasks")
    return [(reason, names(section)) for reason, section in sections]


def _slash_command(words: Words, _: ParsedCommand) -> str | None:
    """Refuse `/review` and its like, which are typed to an agent."""
    if words[0].startswith("/") and words[0].count("/") == 1:
        return "it is a slash command, not shell"
    return None


def _listed_command(words: Words, _: ParsedCommand) -> str | None:
    """Refuse a command whose first words are listed."""
    name = program_of(words).replace("podman", "docker")
    installs_in_project = name == "pip" and ("venv/" in words[0] or has_flag(words, "", "--target"))
    if installs_in_project or words[:3] == ("git", "stash", "list"):
        return None
    if only_asks(words) and name not in ("sudo", "doas"):
        return None
    listed = _listed_commands()
    for reading in _readings(name, words):
        for length in (1, 2, 3):
            if reading[:length] in listed:
                return listed[reading[:length]]
    return None


def _readings(name: str, words: Words) -> Iterator[Words]:
    """Yield the command without its flags, and then the command that it launches, if it launches one.

    Whether a flag takes a value isn't always known, so both are read in both ways.
    """
    both_ways = (operands(words), operands(words, skip_values=False))
    for arguments in both_ways:
        yield (name, *arguments)
    if name in _LAUNCHERS:
        for arguments in both_ways:
            launched = program_of(tuple(arguments))
            if launched in _LAUNCHED_PROGRAMS:
                yield (launched, *arguments[1:])


def _hazardous_flag(words: Words, _: ParsedCommand) -> str | None:
    """Refuse a command whose flags make it run for ever, or wait for a person."""
    name = program_of(words)
    shows_a_log = name in ("tail", "journalctl") or "logs" in words[1:3]
    if shows_a_log and has_flag(words, "fF", "--follow"):
        return SERVER
    if name in programs.READ_ONLY or only_asks(words):
        return None
    flags = {word.removesuffix("=true") for word in words}
    if flags & _WATCHING_FLAGS or _keeps_running(words, flags):
        return SERVER
    debugs_in_a_browser = "playwright" in words[:2] and "--debug" in flags
    prompts = name == "read" and has_flag(words, "p")
    if flags & _INTERACTIVE_FLAGS or debugs_in_a_browser or prompts:
        return PERSON
    return None


def _keeps_running(words: Words, flags: set[str]) -> bool:
    """Return whether the program is told to keep running in a way that is its own."""
    name = program_of(words)
    if name in ("docker", "podman"):
        return "run" in words[:3] and has_flag(words[:6], "dp", "--detach")
    if name == "tsc":
        return "-w" in flags
    if name == "php":
        return "-S" in flags
    if name == "sbt":
        return any(word.startswith("~") for word in words)
    return words == ("vite",)


def _listed_task(words: Words, _: ParsedCommand) -> str | None:
    """Refuse a script or subcommand by its name: `npm run dev`, `./deploy.sh`, `app serve`."""
    name = program_of(words)
    if name in _HAVE_NO_TASKS or programs.runs_inline_code(words, _INLINE_CODE_FLAGS) or only_asks(words):
        return None
    task = _words_of_task(words)
    for reason, listed in _listed_tasks(name in programs.TASK_RUNNERS):
        if task & listed:
            return reason
    return None


def _words_of_task(words: Words) -> set[str]:
    """Return the words that say what a command does. The name of a file that it is given doesn't count."""
    if programs.is_checker(words):
        return _tasks_besides_checking(words)
    name = program_of(words)
    is_runner = name in programs.TASK_RUNNERS
    tasks = operands(words)[: 3 if is_runner else 2]
    if name in programs.INTERPRETERS or (name in programs.TOOLCHAINS and tasks[:1] == ["run"]):
        tasks = [script.rpartition("/")[2] for script in tasks if " " not in script]
    elif not is_runner:
        subcommand = [word for word in tasks[:1] if word.isalpha()]
        tasks = [*subcommand, *{"serve", "deploy"}.intersection(tasks)]
    return set(re.findall(r"[a-z]+", " ".join([name, *tasks]).lower()))


def _tasks_besides_checking(words: Words) -> set[str]:
    """Return what a checker does as well: `make test deploy` deploys, but `test:server` is only a test."""
    is_runner = program_of(words) in programs.TASK_RUNNERS
    tasks = operands(words)[:3]
    if not is_runner or "run" in tasks:
        tasks = tasks[:1]
    found = {"deploy", "publish", "serve"}.intersection(tasks)
    if is_runner and "watch" in programs.task_words(words):
        found.add("watch")
    return found


def _bare_interpreter(words: Words, parsed: ParsedCommand) -> str | None:
    """Refuse an interpreter that has no script, and so reads from the keyboard or from a download."""
    name = program_of(words)
    if name == "sqlite3" and len(words) < 3 and not re.search(rb"[|<]| -", parsed.source):
        return PERSON
    if name not in programs.INTERPRETERS:
        return None
    reads_stdin = len(words) == 1 or words[1] in ("-i", "-s", "-")
    runs_a_substitution = words[-1].startswith(("$(", "<("))
    if (reads_stdin or runs_a_substitution) and re.search(rb"\b(?:curl|wget)\b", parsed.source):
        return "it runs what it downloads"
    if reads_stdin and not re.search(rb"[|<]", parsed.source):
        return PERSON
    return None


def _installs(words: Words, _: ParsedCommand) -> str | None:
    """Refuse a global installation, a new dependency, or an `install.sh`."""
    name = program_of(words)
    if name in ("npm", "pnpm", "bun", "uv") and has_flag(words, "g", "--global", "--system"):
        if {"install", "i", "update"}.intersection(words):
            return SYSTEM
        return None
    if name in ("npm", "pnpm", "bun") and _adds_a_dependency(words):
        return SYSTEM
    script = words[0]
    if name in programs.SHELLS and len(words) > 1:
        script = words[1]
    if "install" in script and re.search(_INSTALL_SCRIPT, script) and not only_asks(words):
        return SYSTEM
    return None


def _adds_a_dependency(words: Words) -> bool:
    """Return whether it is `npm install` with a package. After most flags, a word may be the flag's value."""
    if words[1:2] not in (("install",), ("i",)):
        return False
    arguments = [word for word in words[2:] if word not in _NPM_SAVING_FLAGS]
    return bool(arguments) and not arguments[0].startswith("-") and "--dry-run" not in arguments


def _changes_git(words: Words, _: ParsedCommand) -> str | None:
    """Refuse `git config`, `git tag` and `git branch`, unless they only show something."""
    verb = programs.git_verb(words)
    if verb not in ("config", "tag", "branch") or has_flag(words, "l", *_GIT_LISTING_FLAGS):
        return None
    arguments = operands(words)[1:]
    if verb == "config":
        arguments = arguments[1:]  # With a key and no value, it shows the value.
    if arguments or has_flag(words, "dDm", "--unset"):
        return HISTORY
    return None


def _writes_outside(words: Words, parsed: ParsedCommand) -> str | None:
    """Refuse a command that may write outside the project, or that edits files in place."""
    name = program_of(words)
    if name == "sed" and has_flag(words, "i", "--in-place"):
        return "it edits files in place"
    if name in ("cd", "pushd"):
        may_write_outside = _leaves_the_project(words) and not _only_checks(parsed)
    elif name in programs.WRITERS:
        may_write_outside = any(map(_is_outside, _targets_of_writer(words)))
    elif name in programs.READ_ONLY or name in ("source", "."):
        may_write_outside = False
    else:
        may_write_outside = _is_given_a_home_path(words)
    return OUTSIDE if may_write_outside else None


def _leaves_the_project(cd: Words) -> bool:
    """Return whether a `cd` goes outside the project, which it does if it names no folder."""
    folders = operands(cd, skip_values=False)
    return not folders or (_is_outside(folders[0]) and folders[0] != "/tmp")


def _only_checks(parsed: ParsedCommand) -> bool:
    """Return whether the whole text only looks or gives a verdict, and redirects to no file."""
    if _redirected_to(parsed) - {"/dev/null"}:
        return False
    return all(map(programs.only_checks, programs.started_by(parsed)))


def _redirected_to(parsed: ParsedCommand) -> set[str]:
    """Return the files to which any command of the text redirects its output."""
    files: set[str] = set()
    for stage in parsed.stages:
        files.update(stage.writes)
    return files


def _targets_of_writer(words: Words) -> list[str]:
    """Return the paths that a program such as `cp`, `tee` or `dd` writes."""
    targets = operands(words, skip_values=False)
    if program_of(words) in ("cp", "ln", "install", "rsync"):
        targets = targets[-1:]
    return [target.removeprefix("of=") for target in targets]


def _is_given_a_home_path(words: Words) -> bool:
    """Return whether an argument is in someone's home folder. An interpreter's script may be."""
    arguments = words[1:]
    if program_of(words) in programs.INTERPRETERS:
        arguments = words[2:]
    return any(_is_in_a_home(word.rpartition("=")[2]) for word in arguments)


def _is_in_a_home(path: str) -> bool:
    return path == "~" or path.startswith(_HOME_PREFIXES)


def _is_outside(path: str) -> bool:
    """Return whether a path is outside the project, and is no temporary file or harmless device."""
    is_harmless = path.startswith(_HARMLESS_PREFIXES) and ".." not in path
    return _is_in_a_home(path) or (path.startswith("/") and not is_harmless)


def _deletes(words: Words, parsed: ParsedCommand) -> str | None:
    """Refuse a command that removes files or data, or that ends a process which it didn't start."""
    name = program_of(words)
    targets = operands(words, skip_values=False)
    if name == "rm":
        destroys = not targets or not all(_is_scratch(path, words, parsed) for path in targets)
    elif name == "kill":
        destroys = "-0" not in words and not all(re.fullmatch(_VARIABLE_OR_JOB, job) for job in targets)
    elif name in programs.CLIENTS or name == "sqlite3":
        destroys = re.search(_DESTRUCTIVE_QUERY, " ".join(words)) is not None
    else:
        destroys = name == "find" and "-delete" in words
    return DESTROYS if destroys else None


def _is_scratch(path: str, rm: Words, parsed: ParsedCommand) -> bool:
    """Return whether the rest of the text shows that `rm` only tidies up before or after it."""
    if len(parsed.stages) < 2 or _is_outside(path) or ".." in path or path.rstrip("/*") == "/tmp":
        return False
    if path.startswith("$"):
        return b"mktemp" in parsed.source
    is_named_again = parsed.source.count(path.encode(errors="replace")) > 1
    is_made_again = is_named_again and not has_flag(rm, "rR", "--recursive") and "*" not in path
    return is_made_again or path.startswith("/tmp/") or not _SCRATCH_FOLDERS.isdisjoint(path.split("/"))


def _changes_a_database(words: Words, parsed: ParsedCommand) -> str | None:
    """Refuse `db:drop`, `database reset` and their like.

    Any program counts, since frameworks share the words.
    """
    if programs.only_checks(words):
        return None
    task = " ".join(operands(words)[:4])
    if re.search(_DESTRUCTIVE_DATABASE_TASK, task):
        return DESTROYS
    if re.search(r"\b(?:migrate|seed)\b", task) and re.search(_NAMES_PRODUCTION, parsed.source):
        return LIVE
    return None


def _sends_data(words: Words, _: ParsedCommand) -> str | None:
    """Refuse an HTTP request that would change something on another machine."""
    if program_of(words) not in ("curl", "wget"):
        return None
    sends = re.search(_CHANGING_HTTP_METHOD, " ".join(words)) or has_flag(words, "dFT", *_DATA_FLAGS)
    if sends and not any(re.match(_LOCAL_ADDRESS, word) for word in words):
        return LIVE
    return None


def _needs_a_service(words: Words, _: ParsedCommand) -> str | None:
    """Refuse a command that talks to, or looks at, something that must be running already."""
    if only_asks(words):
        return None
    name = program_of(words)
    uses_a_container = name.startswith("docker") and not {"exec", "logs", "ps"}.isdisjoint(words[:5])
    uses_a_process = name in programs.CLIENTS or name in ("pgrep", "ps", "lsof", "journalctl")
    if uses_a_process or (uses_a_container and "test" not in " ".join(words)):
        return "it needs a service that nothing here starts"
    return None


def _changes_state(words: Words, _: ParsedCommand) -> str | None:
    """Refuse a program, a task or a script that is told to install, archive, delete or the like."""
    name = program_of(words)
    is_runner = name in programs.TASK_RUNNERS
    runs_the_projects_code = is_runner or name in programs.INTERPRETERS or name not in programs.KNOWN
    if not runs_the_projects_code or only_asks(words):
        return None
    if name in ("source", ".") or programs.runs_inline_code(words, _INLINE_CODE_FLAGS):
        return None
    for word in _subcommands(words):
        if programs.is_checker(("run", word)):
            return None  # What follows only says what to check, as in `test:delete` or `validate add-cart`.
        if word in _CHANGING_SUBCOMMANDS and not (is_runner and word == "install"):
            return CHANGES
    if not is_runner and not _CONFIRMING_FLAGS.isdisjoint(words) and not programs.is_checker(words):
        return CHANGES
    return None


def _subcommands(words: Words) -> list[str]:
    """Return the words of a script's name and first subcommands: `bin/shop db:purge` has shop, db, purge."""
    arguments = operands(words)[:4]
    script = words[0]
    if program_of(words) in programs.INTERPRETERS and arguments:
        script = arguments.pop(0)
    names_of_tasks = [script.rpartition("/")[2]]
    names_of_tasks += [argument for argument in arguments[:3] if re.fullmatch(r"[\w:-]+", argument)]
    return re.findall(r"[a-z][a-z0-9]*", " ".join(names_of_tasks).lower())


def _has_stand_ins(words: Words, _: ParsedCommand) -> str | None:
    """Refuse `tool move a b`, which only shows the form of a command."""
    arguments = {word.strip("/@:") for word in operands(words)}
    has_a_pair = {"a", "b"} <= arguments or {"x", "y"} <= arguments
    if (has_a_pair or arguments & {"foo", "X", "N", "NAME", "ID"}) and not programs.only_checks(words):
        return "its arguments are stand-ins"
    return None


_RULES: tuple[_Rule, ...] = (
    _slash_command,
    _listed_command,
    _hazardous_flag,
    _listed_task,
    _bare_interpreter,
    _installs,
    _changes_git,
    _writes_outside,
    _deletes,
    _changes_a_database,
    _sends_data,
)
_CAUTIOUS_RULES = (*_RULES, _needs_a_service, _changes_state, _has_stand_ins)
