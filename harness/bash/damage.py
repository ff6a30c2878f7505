"""Rules for commands that would write outside the project, or destroy something. Each gives its reason."""

import re

from harness.bash import programs
from harness.bash.programs import Words, has_flag, operands, program_of
from harness.bash.reasons import DESTROYS, HISTORY, LIVE, OUTSIDE, SYSTEM
from harness.bash.shape import Shape
from harness.text import names

_HOMES = ("~/", "$HOME", "${HOME", "$XDG_", "/home/", "/Users/", "/root/")
_HARMLESS = ("/tmp/", "/var/tmp/", "/private/tmp/", "/dev/null", "/dev/std", "/dev/fd/")
_SCRATCH = names(
    "build dist out target tmp temp coverage node_modules __pycache__ .cache .next .pytest_cache"
)
_WIPES = r"(?i)\b(?:drop |delete from|truncate |flushall|flushdb|update \w+ set)"
_UNDOES = (
    r"(?:^|[ :])(?:db|database|schema|migrate|migrations?)[ :-]"
    r"(?:drop|reset|wipe|fresh|refresh|rollback|revert|undo|down)(?![^ :])"
)
_DATA_FLAGS = ("--data", "--json", "--data-binary", "--data-raw", "--form", "--post-data")


def installs(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    if name in ("npm", "pnpm", "bun", "uv") and has_flag(words, "g", "--global", "--system"):
        return SYSTEM if not {"install", "i", "update"}.isdisjoint(words) else None
    if (
        name in ("npm", "pnpm", "bun")
        and words[1:2] in (("install",), ("i",))
        and _names_a_package(words[2:])
    ):
        return SYSTEM
    script = words[1] if name in programs.SHELLS and len(words) > 1 else words[0]
    is_installer = "install" in script and re.search(r"(?:^|/)(?:un)?install(?:[-_]\w+)?\.sh$", script)
    return SYSTEM if is_installer and not programs.only_asks(words) else None


def _names_a_package(given: Words) -> bool:
    """Then `npm install` adds a dependency, as `npm add` does. After most flags a word may be their value."""
    rest = [word for word in given if word not in ("-D", "-E", "--save", "--save-dev", "--save-exact")]
    return bool(rest) and not rest[0].startswith("-") and "--dry-run" not in rest


def changes_git(words: Words, _: Shape) -> str | None:
    verb = programs.git_verb(words)
    if verb not in ("config", "tag", "branch"):
        return None
    lists = has_flag(words, "l", "--list", "--contains", "--merged", "--points-at", "--get")
    changes = len(operands(words)) > 1 + (verb == "config") or has_flag(words, "dDm", "--unset")
    return HISTORY if changes and not lists else None


def writes_outside(words: Words, shape: Shape) -> str | None:
    name, given = program_of(words), operands(words, skip_values=False)
    if name in ("cd", "pushd"):
        return OUTSIDE if _leaves(given[0] if given else "~") and not _only_checks(shape) else None
    if name == "sed" and has_flag(words, "i", "--in-place"):
        return "it edits files in place"
    if name in programs.WRITERS:
        targets = given[-1:] if name in ("cp", "ln", "install", "rsync") else given
        return OUTSIDE if any(is_outside(each.removeprefix("of=")) for each in targets) else None
    reads = name in programs.READERS or name in programs.INERT or name in ("source", ".")
    arguments = words[2:] if name in programs.INTERPRETERS else words[1:]
    return OUTSIDE if not reads and any(_is_home(word.rpartition("=")[2]) for word in arguments) else None


def deletes(words: Words, shape: Shape) -> str | None:
    name, given = program_of(words), operands(words, skip_values=False)
    if name == "rm":
        return None if given and all(_is_scratch(each, words, shape) for each in given) else DESTROYS
    if name == "kill":
        is_its_own = all(re.fullmatch(r"\$(?:[!$]|\{?\w+\}?)|%\d*", each) for each in given)
        return None if is_its_own or "-0" in words else DESTROYS
    wipes = (name in programs.CLIENTS or name == "sqlite3") and re.search(_WIPES, " ".join(words))
    return DESTROYS if wipes or (name == "find" and "-delete" in words) else None


def changes_a_database(words: Words, shape: Shape) -> str | None:
    """Frameworks differ in their programs, and agree on the words: `db:drop`, `database reset`."""
    if programs.only_checks(words):
        return None
    task = " ".join(operands(words)[:4])
    if re.search(_UNDOES, task):
        return DESTROYS
    is_live = re.search(r"\b(?:migrate|seed)\b", task) and re.search(rb"[=: ]prod(?:uction)?\b", shape.source)
    return LIVE if is_live else None


def sends(words: Words, _: Shape) -> str | None:
    if program_of(words) not in ("curl", "wget"):
        return None
    method = re.search(r"(?:-X|--request) ?(?:POST|PUT|PATCH|DELETE)", " ".join(words))
    return LIVE if (method or has_flag(words, "dFT", *_DATA_FLAGS)) and not _is_local(words) else None


def _is_local(words: Words) -> bool:
    pattern = r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.@])"
    return any(re.match(pattern, word) for word in words)


def is_outside(path: str) -> bool:
    return _is_home(path) or (path.startswith("/") and (not path.startswith(_HARMLESS) or ".." in path))


def _is_home(path: str) -> bool:
    return path == "~" or path.startswith(_HOMES)


def _leaves(folder: str) -> bool:
    return is_outside(folder) and folder != "/tmp"


def _only_checks(shape: Shape) -> bool:
    writes = any(target != "/dev/null" for stage in shape.stages for target in stage.writes)
    return not writes and all(map(programs.only_checks, programs.started_by(shape)))


def _is_scratch(path: str, words: Words, shape: Shape) -> bool:
    """Whether the rest of the command shows that it is only clearing its own way."""
    if len(shape.stages) < 2 or is_outside(path) or ".." in path or path.rstrip("/*") == "/tmp":
        return False
    if path.startswith("$"):
        return b"mktemp" in shape.source
    is_named_again = shape.source.count(path.encode(errors="replace")) > 1
    is_remade = is_named_again and not has_flag(words, "rR", "--recursive") and "*" not in path
    return is_remade or path.startswith("/tmp/") or not _SCRATCH.isdisjoint(path.split("/"))
