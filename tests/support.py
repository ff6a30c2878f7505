"""A real git project that tests drive through the real command, with scripted agents."""

import json
import os
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.forked import die_after, run_enso

REPOSITORY = Path(__file__).parent.parent
STORY = "docs/stories/STORY-001.md"


def enso_killed(root, pattern, writes, *args, number=signal.SIGKILL):
    """The exit code of the real command, killed once it has replaced so many files that match `pattern`."""
    dying = partial(die_after, pattern, writes, number)
    return run_enso(list(map(str, args)), root, dict(os.environ), "", timeout=300, prepare=dying).returncode


CHORE = "**Kind:** chore\n"
"""For `extra`, where a test is about something other than evidence of the work."""


def story_text(*checks, write=("src/",), exclude=(), extra=""):
    """A classic story with these lines under Verification. `extra` ends its Context Scope."""
    boxes = "".join(f"- [ ] {check}\n" for check in checks)
    writes, excludes = ("".join(f"- `{path}`\n" for path in paths) for paths in (write, exclude))
    return (
        "# STORY-001 Make it work\n\n## Goal\n\nThe program does what the checks say.\n\n"
        "## Acceptance Criteria\n\n- [ ] It works\n\n"
        f"## Context Scope\n\n**Write:**\n{writes}\n**Exclude:**\n{excludes}\n{extra}\n"
        f"## Approach & Verification Plan\n\n### Steps\n\n1. Do the work.\n\n### Verification\n\n{boxes}"
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def is_running(pid):
    """A process that has ended, and that nobody has waited for, isn't."""
    try:
        os.kill(int(pid), 0)
        return not Path("/proc").is_dir() or ") Z " not in Path(f"/proc/{int(pid)}/stat").read_text()
    except OSError:
        return False


@dataclass
class Call:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def findings(self):
        """Each finding's tier and source."""
        return [(finding["tier"], finding["source"]) for finding in self.json["findings"]]

    @property
    def checks(self):
        return {check["id"]: check["result"] for check in self.json["checks"]}


@dataclass
class ScriptedAgent:
    """A stand-in for a model: a shell script for each call, the last one for all further calls."""

    folder: Path

    @property
    def command(self):
        return f"bash {shlex.quote(str(self.folder / 'agent.sh'))}"

    @property
    def prompts(self):
        return [path.read_text() for path in sorted(self.folder.glob("prompt-*"))]


@dataclass
class Project:
    root: Path

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        project = cls(root)
        project.git("init", "-q", "-b", "main")
        return project

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name=STORY):
        return (self.root / name).read_text()

    def git(self, *args):
        return subprocess.run(
            ["git", "-c", "maintenance.auto=false", *args],
            cwd=self.root,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def commit(self, files=None):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "work")

    def story(self, *checks, files=None, **scope):
        """Commit a classic story, and any other files."""
        self.commit({STORY: story_text(*checks, **scope), **(files or {})})

    def agent(self, *turns):
        folder = self.root.parent / f"agent-{len(list(self.root.parent.glob('agent-*')))}"
        folder.mkdir()
        for number, turn in enumerate(turns, 1):
            (folder / f"turn-{number}").write_text(turn)
        (folder / "agent.sh").write_text(
            'here=$(dirname "$0"); n=$(( $(ls "$here" | grep -c ^prompt-) + 1 ))\n'
            'cat > "$here/prompt-$(printf %03d $n)"\n'
            f'exec bash "$here/turn-$(( n < {len(turns)} ? n : {len(turns)} ))"\n'
        )
        return ScriptedAgent(folder)

    def replying(self, *replies):
        """A scripted agent that prints these objects as JSON, or these strings as they are."""
        texts = (reply if isinstance(reply, str) else json.dumps(reply) for reply in replies)
        return self.agent(*(f"printf '%s\\n' {shlex.quote(text)}" for text in texts))

    def enso(self, *args, env=None, stdin=""):
        done = run_enso(list(map(str, args)), self.root, {**os.environ, **(env or {})}, stdin, timeout=300)
        assert "harness/cli/main.py" not in done.stderr, done.stderr  # no traceback of ours
        return Call(done.returncode, done.stdout, done.stderr)

    def verify(self, *args, **options):
        return self.enso("verify", STORY, "--json", *args, **options)

    def run(self, generator, *args, **options):
        return self.enso("run", STORY, "--json", "--generator", generator.command, *args, **options)
