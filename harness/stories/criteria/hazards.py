"""Commands that must not run unattended, each with the reason why. The first rule that holds decides."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from harness.stories.criteria import programs
from harness.stories.criteria.programs import Words, has_flag, names, operands, program_of, unwrapped
from harness.stories.criteria.shape import Shape, outside_quotes, shape_of

SERVER = "it starts a server or a watcher, which never ends"
_PERSON = "it needs a person at the keyboard"
_SYSTEM = "it installs or changes something on this system"
_OUTSIDE = "it writes outside the project"
_HISTORY = "it changes the repository or its remote"
_LIVE = "it acts on a live system"
_DESTROYS = "it deletes or ends something"

# A command is listed by its first words. `a b|c` stands for `a b` and `a c`.
_LISTED = {
    SERVER: """uvicorn, gunicorn, hypercorn, daphne, http.server, http-server, serve, live-server, nodemon, watch,
        watchexec, entr, air, ptw, jupyter lab|notebook, streamlit run, flask run, fastapi run, vite preview,
        rails s, ng s, next start, expo start, docker-compose up|start, docker compose up|start, ngrok,
        redis-server, mongod, nginx, celery, flutter run, webpack-dev-server, cypress open, tilt up""",
    _PERSON: """vi, vim, nvim, nano, emacs, less, more, man, top, htop, tmux, screen, open, xdg-open, code, ssh,
        ipython, irb, iex, gdb, lldb, pdb, fzf, passwd, claude, codex, opencode, gemini, aider, pi,
        rails c|console, playwright codegen|show-report, manage.py shell|dbshell|createsuperuser""",
    _SYSTEM: """sudo, doas, su, apt, apt-get, dnf, yum, pacman, apk, snap, brew, port, choco, winget, systemctl,
        service, launchctl, crontab, mount, umount, chown, useradd, iptables, defaults write, rustup, nvm,
        pip install|uninstall, pipx, conda install|create|remove, gem install|uninstall, cargo install|add,
        go install, uv tool install, uv add|remove, make install|uninstall, just install, npm link,
        pnpm link|add|remove, yarn global|add|remove, bun link|add|remove, playwright install, pre-commit install""",
    _HISTORY: """git add|am|apply|checkout|cherry-pick|clean|commit|merge|mv|pull|push|rebase|reset|restore,
        git revert|rm|stash|switch|bisect|filter-branch|gc|update-ref|clone, git worktree add|remove|prune,
        git remote add|remove|set-url, gh, glab""",
    _LIVE: """kubectl, oc, aws, gcloud, gsutil, az, fly, flyctl, heroku, vercel, netlify, railway, firebase, scp, sftp,
        ansible, ansible-playbook, pulumi, eksctl, doctl, twine upload, terraform apply|destroy|import|plan,
        tofu apply|destroy|plan, helm install|upgrade|uninstall|rollback, docker push, gem push, cdk destroy,
        supabase db|start|stop|link, prisma db|studio, prisma migrate, drizzle-kit push|studio, wrangler tail""",
    _DESTROYS: """mkfs, shred, truncate, pkill, killall, reboot, shutdown, halt, dropdb, docker rm|rmi|kill|stop|restart,
        docker system|volume|image|container|network prune|rm, docker compose down|stop|restart|rm,
        docker-compose down|stop|restart|rm, manage.py flush, alembic downgrade""",
}
_TASKS = {
    SERVER: names("dev serve server runserver watch preview storybook daemon listen devserver"),
    _PERSON: names("repl tui login interactive wizard"),
    _LIVE: names("deploy publish"),
}
_RUNNER_TASKS = {
    SERVER: names("start up bootrun runide"),
    _PERSON: names("shell console studio open"),
    _LIVE: names("release push"),
    _DESTROYS: names("destroy drop reset nuke purge down"),
}
_CHANGES = names("install uninstall setup upgrade update start stop restart connect push reset release migrate sync")
_CLIENTS = names("curl wget http https psql mysql mongosh mongo redis-cli grpcurl nc wscat websocat ping dig")
_WRITERS = names("cp mv ln mkdir touch tee chmod install rsync dd rmdir unzip")
_ONLY_ASKS = names("--help --version --dry-run --syntax-check")
_SCRATCH = names("build dist out target tmp temp coverage node_modules __pycache__ .cache .next .pytest_cache")


def hazard_in(command: str, cautious: bool = False, depth: int = 0) -> str | None:
    """`cautious` is for a plan, whose author didn't expect a program to run it."""
    if found := placeholder_in(command):
        return f"`{found}` is a placeholder"
    shape = shape_of(command)
    if shape is None or depth > 3:
        return "it can't be read as shell"
    if shape.top.statements[-1].ending == "&":
        return SERVER
    if any(_is_outside(target) for stage in shape.stages for target in stage.writes):
        return _OUTSIDE
    reasons = (rule(words, shape) for words in commands_in(shape) for rule in (_CAUTIOUS if cautious else _RULES))
    inner = (hazard_in(script, cautious, depth + 1) for script in scripts_in(shape))
    return next(filter(None, reasons), None) or next(filter(None, inner), None)


def placeholder_in(command: str) -> str | None:
    if not any(sign in command for sign in ("<", "{", "[", "..", "…", "path/to", "our", "OUR", "XXX", "xxx")):
        return None
    found = re.search(
        r"(?<!<)<[A-Za-z][\w./|:-]*(?: [\w./|-]+){0,4}>|(?<![$%@^\w}])\{\{?[A-Za-z][\w-]*\}|(?<!\S)(?:\.\.\.|…)(?!\S)"
        r"|(?<![^\s=])\[[A-Za-z-][\w .-]{0,40}\](?!\S)|(?<=/)\[[a-z-]{3,40}\](?=\.md|\s|$)",
        outside_quotes(command),
    )
    if not found and not re.search(r"\b(?:e?grep|rg|sed|awk|mktemp)\b", command):
        found = re.search(
            r"(?<=[\s\"'/=])<[A-Za-z][\w-]{2,}>(?=[\"'/])(?!.{0,200}</)|path/to/\w*|\b(?:YOUR_|your[-_])\w+|\b(?:XXX+|xxx+)\b"
            r"|(?<=/)\{\w+\}|(?<=; )\.\.\.(?=[\"'])",
            command,
        )
    return found[0] if found else None


def commands_in(shape: Shape) -> Iterator[Words]:
    """What would really start, wrappers aside."""
    for words in (stage.words for stage in shape.stages if stage.words):
        yield unwrapped(words[1:] if words[0] == "command" and not has_flag(words[:2], "vV") and words[1:] else words)
        if program_of(words) == "find":
            yield from (words[at + 1 :] for at, word in enumerate(words[:-1]) if word in ("-exec", "-execdir"))


def scripts_in(shape: Shape) -> Iterator[str]:
    """Shell text that is handed to another shell."""
    for words in commands_in(shape):
        if len(words) > 2 and program_of(words) in programs.SHELLS and has_flag(words[:-1], "c"):
            yield next(iter(operands(words, skip_values=False)), "")
        elif words[0] == "eval" and not words[-1].startswith("$"):
            yield " ".join(words[1:])


def _slash_command(words: Words, _: Shape) -> str | None:
    return "it is a slash command, not shell" if words[0][:1] == "/" and words[0].count("/") == 1 else None


def _listed(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    if name in programs.READERS or (_only_asks(words) and name not in ("sudo", "doas")):
        return None
    if name == "pip" and ("venv/" in words[0] or has_flag(words, "", "--target")):
        return None
    if words[:3] == ("git", "stash", "list"):
        return None
    for given in (operands(words), operands(words, skip_values=False)):
        start = [program_of((given[0],)), *given[1:3]] if name == "python" and given else [name, *given[:2]]
        start = start[1:] if name in ("npm", "pnpm", "yarn", "bun") and start[1:2] == ["playwright"] else start
        if reason := next(filter(None, (_table().get(tuple(start[:size])) for size in (1, 2, 3))), None):
            return reason
    return None


def _task(words: Words, _: Shape) -> str | None:
    """A script or subcommand, known by its name: `npm run dev`, `./deploy.sh`, `app serve`."""
    name = program_of(words)
    if name in programs.READERS | programs.INERT | programs.CHECKERS | _WRITERS | _CLIENTS or _only_asks(words):
        return None
    if name in ("git", "cd", "rm", "pushd", "source", ".") or (name in programs.INTERPRETERS and has_flag(words[:2], "cenp")):
        return None
    is_runner = name in programs.TASK_RUNNERS
    given = operands(words)[: 3 if is_runner else 2]
    if programs.is_checker(words):
        later = [word for word in given[1:] if word in ("deploy", "publish")] if is_runner and "run" not in given else []
        said = {*later, *({"watch"} & set(programs.task_words(words)) if is_runner else ())}
    else:
        said = set(re.findall(r"[a-z]+", " ".join([name, *_task_names(words, given)]).lower()))
    tables = (_TASKS, _RUNNER_TASKS) if is_runner else (_TASKS,)
    return next((reason for table in tables for reason, tasks in table.items() if said & tasks), None)


def _task_names(words: Words, given: list[str]) -> list[str]:
    """A file that a program of the project's is given is data, whatever it is called."""
    name = program_of(words)
    if name in programs.TASK_RUNNERS:
        return given
    if name in programs.INTERPRETERS or (name in programs.TOOLCHAINS and given[:1] == ["run"]):
        return [word.rpartition("/")[2] for word in given if " " not in word]
    return [word for word in given[:1] if word.isalpha()] + [word for word in given[1:] if word in ("serve", "deploy")]


def _flags(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    follows = (name == "tail" or "logs" in words[:3]) and has_flag(words, "fF", "--follow")
    watches = not {"--watch", "--watchAll", "--serve", "--reload", "--looponfail"}.isdisjoint(words)
    if follows or (watches and name not in programs.READERS and not _only_asks(words)) or words == ("vite",):
        return SERVER
    if name == "tsc" and "-w" in words or name == "php" and "-S" in words:
        return SERVER
    if name in ("docker", "podman") and "run" in words[:3] and has_flag(words[:6], "dp", "--detach", "--publish"):
        return SERVER
    asks = not {"--interactive", "--pdb", "--ui", "--headed", "--open", "-it", "-ti"}.isdisjoint(words)
    if (asks and name not in programs.READERS) or (name == "read" and has_flag(words, "p")):
        return _PERSON
    return None


def _bare_interpreter(words: Words, shape: Shape) -> str | None:
    if program_of(words) not in programs.INTERPRETERS or words[1:] not in ((), ("-i",), ("-s",), ("-",)):
        return None
    if re.search(rb"\b(?:curl|wget)\b", shape.source):
        return "it runs what it downloads"
    return None if re.search(rb"[|<]", shape.source) else _PERSON


def _installs(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    is_global = has_flag(words, "g", "--global", "--system")
    if name in ("npm", "pnpm", "bun") and is_global and not {"install", "i", "uninstall", "update"}.isdisjoint(words):
        return _SYSTEM
    if name == "uv" and "--system" in words and "install" in words:
        return _SYSTEM
    script = words[1] if name in programs.SHELLS and len(words) > 1 else words[0]
    return _SYSTEM if re.search(r"(?:^|/)(?:un)?install(?:[-_]\w+)?\.sh$", script) and not _only_asks(words) else None


def _git_settings(words: Words, _: Shape) -> str | None:
    verb, given = programs.git_verb(words), operands(words)
    lists = has_flag(words, "l", "--list", "--contains", "--merged", "--points-at", "--get")
    changes = len(given) > 2 if verb == "config" else verb in ("tag", "branch") and len(given) > 1
    return _HISTORY if changes and not lists else None


def _writes_outside(words: Words, shape: Shape) -> str | None:
    name, given = program_of(words), operands(words, skip_values=False)
    if name in ("cd", "pushd"):
        others = [each for each in commands_in(shape) if each[0] not in ("cd", "pushd")]
        writes = any(target != "/dev/null" for stage in shape.stages for target in stage.writes)
        reads = not writes and all(map(programs.only_checks, others))
        return _OUTSIDE if _is_home(given[0] if given else "~") and not reads else None
    if name == "sed" and has_flag(words, "i", "--in-place"):
        return "it edits files in place"
    if name in _WRITERS:
        targets = given[-1:] if name in ("cp", "ln", "install", "rsync") else given
        return _OUTSIDE if any(_is_outside(each.removeprefix("of=")) for each in targets) else None
    reads = name in programs.READERS | programs.INERT | programs.INTERPRETERS or name in ("source", ".")
    return _OUTSIDE if not reads and any(_is_home(word.rpartition("=")[2]) for word in words[1:]) else None


def _deletes(words: Words, shape: Shape) -> str | None:
    name, given = program_of(words), operands(words, skip_values=False)
    if name == "rm":
        return None if given and all(_is_scratch(each, words, shape) for each in given) else _DESTROYS
    if name == "kill":
        return None if "-0" in words or all(re.fullmatch(r"\$(?:!|\{?\w+\}?)|%\d*", each) for each in given) else _DESTROYS
    wipes = (name in _CLIENTS or name == "sqlite3") and re.search(
        r"(?i)\b(?:drop |delete from|truncate |flushall|flushdb|update \w+ set)", " ".join(words)
    )
    return _DESTROYS if wipes or (name == "find" and "-delete" in words) else None


def _sends(words: Words, _: Shape) -> str | None:
    if program_of(words) not in ("curl", "wget"):
        return None
    sends = has_flag(words, "dFT", "--data", "--json", "--data-binary", "--data-raw", "--form", "--post-data")
    method = re.search(r"(?:-X|--request) ?(?:POST|PUT|PATCH|DELETE)", " ".join(words))
    return _LIVE if (sends or method) and not _is_local(words) else None


def _needs_a_service(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    if _only_asks(words) or (name == "curl" and _is_local(words) and has_flag(words, "f", "--fail")):
        return None
    in_container = name.startswith("docker") and not {"exec", "logs", "ps"}.isdisjoint(words[:5])
    if name in _CLIENTS or name in ("pgrep", "ps", "lsof", "journalctl") or (in_container and "test" not in " ".join(words)):
        return "it needs a service that nothing here starts"
    return None


def _changes_state(words: Words, _: Shape) -> str | None:
    name = program_of(words)
    if name in programs.KNOWN - programs.INTERPRETERS or name in _WRITERS or programs.is_checker(words) or _only_asks(words):
        return None
    return _LIVE if not _CHANGES.isdisjoint(operands(words)[:2]) else None


def _stand_ins(words: Words, _: Shape) -> str | None:
    """A plan's `tool move a b` shows the form of a command."""
    given = {word.strip("/@:") for word in operands(words)}
    is_form = {"a", "b"} <= given or {"x", "y"} <= given or not given.isdisjoint(("foo", "X", "N", "NAME", "ID"))
    return "its arguments are stand-ins" if is_form and not programs.only_checks(words) else None


def _only_asks(words: Words) -> bool:
    return words[-1] == "-h" or any(word.partition("=")[0] in _ONLY_ASKS for word in words)


def _is_local(words: Words) -> bool:
    return any(re.match(r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.@])", each) for each in words)


def _is_home(path: str) -> bool:
    return path == "~" or path.startswith(("~/", "$HOME", "${HOME", "$XDG_", "/home/", "/Users/", "/root/"))


def _is_outside(path: str) -> bool:
    harmless = ("/tmp/", "/var/tmp/", "/dev/null", "/dev/std", "/dev/fd/", "/private/tmp/")
    return _is_home(path) or (path.startswith("/") and (not path.startswith(harmless) or ".." in path))


def _is_scratch(path: str, words: Words, shape: Shape) -> bool:
    """Whether the rest of the command shows that it is only clearing its own way."""
    if len(shape.stages) < 2 or _is_outside(path) or ".." in path or path.rstrip("/*") == "/tmp":
        return False
    if path.startswith("$"):
        return b"mktemp" in shape.source
    named_again = not has_flag(words, "rR", "--recursive") and shape.source.count(path.encode(errors="replace")) > 1
    return named_again or path.startswith("/tmp/") or not _SCRATCH.isdisjoint(path.split("/"))


@cache
def _table() -> dict[tuple[str, ...], str]:
    table: dict[tuple[str, ...], str] = {}
    for reason, listing in _LISTED.items():
        for entry in listing.split(","):
            starts: list[tuple[str, ...]] = [()]
            for word in entry.split():
                starts = [(*start, choice) for start in starts for choice in word.split("|")]
            table |= dict.fromkeys(starts, reason)
    return table


_Rule = Callable[[Words, Shape], str | None]
_RULES: tuple[_Rule, ...] = (
    _slash_command,
    _listed,
    _flags,
    _task,
    _bare_interpreter,
    _installs,
    _git_settings,
    _writes_outside,
    _deletes,
    _sends,
)
_CAUTIOUS = (*_RULES, _needs_a_service, _changes_state, _stand_ins)
