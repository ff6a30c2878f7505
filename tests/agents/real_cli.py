"""A pinned agent CLI, with a scratch HOME and a dummy key, that can reach only a scripted model.

@pytest.mark.agents
@pytest.mark.parametrize("name", ["claude"])
def test_it(cli, project):
    cli.script([cli.write(project.root / "a.txt", "a"), Say("Done.")], [cli.reply({"findings": []})])
    call = cli.run_story(project, "--reviewer", "claude")
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from tests.agents.model_server import Handler, Say, Use
from tests.support import REPOSITORY, STORY, Call

CHECK = "`grep -q fixed src/a.txt`"
"""The check that `RealCli.fixing` meets."""

PORT = 8642
_URL = f"http://127.0.0.1:{PORT}"
_KEY = "dummy-key-for-a-scripted-model"
_PRICE = {"input": 3, "output": 15}

_ENV = {
    "claude": {
        "ANTHROPIC_BASE_URL": _URL,
        "ANTHROPIC_API_KEY": _KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
    },
    "codex": {"SCRIPTED_KEY": _KEY},
    "opencode": {
        f"OPENCODE_DISABLE_{what}": "1"
        for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    },
    "pi": {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": _URL, "GEMINI_API_KEY": _KEY},
    "aider": {
        "OPENAI_API_BASE": f"{_URL}/v1",
        "OPENAI_API_KEY": _KEY,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    },
}
_CODEX_CONFIG = f"""
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
_HOME = {
    "claude": {},
    "codex": {".codex/config.toml": _CODEX_CONFIG},
    "opencode": {
        ".config/opencode/opencode.json": {
            "model": "scripted/scripted",
            "provider": {
                "scripted": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": f"{_URL}/v1", "apiKey": _KEY},
                    "models": {"scripted": {"cost": _PRICE}},
                }
            },
        }
    },
    "pi": {
        ".pi/agent/settings.json": {
            "defaultProvider": "scripted",
            "defaultModel": "scripted",
            "retry": {"enabled": False, "provider": {"maxRetries": 0}},
        },
        ".pi/agent/models.json": {
            "providers": {
                "scripted": {
                    "baseUrl": f"{_URL}/v1",
                    "api": "openai-completions",
                    "apiKey": _KEY,
                    "models": [{"id": "scripted", "cost": {**_PRICE, "cacheRead": 0, "cacheWrite": 0}}],
                }
            }
        },
    },
    "gemini": {
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "maxAttempts": 1},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
    },
    "aider": {
        ".aider.conf.yml": "model: openai/scripted\nanalytics: false\nmap-tokens: 0\n",
        ".aider.model.metadata.json": {
            "openai/scripted": {
                "max_input_tokens": 100_000,
                "input_cost_per_token": 3e-6,
                "output_cost_per_token": 15e-6,
                "litellm_provider": "openai",
                "mode": "chat",
            }
        },
    },
}


class RealCli:
    def __init__(self, pin, folder):
        """`pin` is a name that install.sh knows: a preset's, or `opencode2`."""
        name = pin.removesuffix("2")
        program = REPOSITORY / ".tools" / pin / "bin" / name
        assert program.exists(), f"run tests/agents/install.sh {pin}"
        self.pin, self.name, self.home = pin, name, folder / "home"
        self.env = dict(_ENV[name])
        """The variables that lead it to the scripted model."""
        self.requests = []
        """Each request that reached the model, as text."""
        self._folder, self._turns = folder, []
        self._starts = folder / "starts"
        counting = (
            f'#!/bin/sh\n[ "$1" = --version ] || echo >> {shlex.quote(str(self._starts))}\n'
            f'exec {shlex.quote(str(program))} "$@"\n'
        )
        _put(folder / "bin" / name, counting).chmod(0o755)
        _put(self._starts, "")
        (folder / "tmp").mkdir()
        self.home.mkdir()
        for path, content in _HOME[name].items():
            _put(self.home / path, content)

    @property
    def starts(self):
        return len(self._starts.read_text())

    def script(self, *turns):
        """A list of steps for each start of the CLI. The last step, and the last list, serve all further.

        A step is a Say, a Use or a Refuse, or a function from the request's text to one.
        """
        self._turns = [list(turn) for turn in turns]

    def put(self, path, content):
        """Write a file of the user's set-up. An object is merged into the JSON that is there."""
        if isinstance(content, dict) and (self.home / path).exists():
            content = json.loads((self.home / path).read_text()) | content
        _put(self.home / path, content)

    def read(self, path):
        """The step that makes this CLI read a file."""
        return {
            "claude": Use("Read", {"file_path": str(path)}),
            "opencode": Use("read", {"filePath": str(path)}),
            "opencode2": Use("read", {"path": str(path)}),
            "gemini": Use("read_file", {"file_path": str(path)}),
        }[self.pin]

    def write(self, path, text):
        """The step that makes this CLI write a file."""
        return {
            "claude": Use("Write", {"file_path": str(path), "content": text}),
            "codex": self.run(f"printf %s {shlex.quote(text)} > {shlex.quote(str(path))}"),
            "opencode": Use("write", {"filePath": str(path), "content": text}),
            "opencode2": Use("write", {"path": str(path), "content": text}),
            "pi": Use("write", {"path": str(path), "content": text}),
            "gemini": Use("write_file", {"file_path": str(path), "content": text}),
            "aider": Say(f"{path}\n```\n{text}```\n"),
        }[self.pin]

    def run(self, command):
        """The step that asks this CLI to run a command."""
        return {
            "claude": Use("Bash", {"command": command}),
            "codex": Use("exec_command", {"cmd": command}),
            "opencode": Use("bash", {"command": command, "description": "a command"}),
            "opencode2": Use("shell", {"command": command}),
            "pi": Use("bash", {"command": command}),
            "gemini": Use("run_shell_command", {"command": command}),
            "aider": Say(f"```bash\n{command}\n```\n"),
        }[self.pin]

    def reply(self, value):
        """The step that gives an object as the reply to a request with a schema."""
        return Use("StructuredOutput", value) if self.name == "claude" else Say(json.dumps(value))

    def fixing(self, project):
        """The steps of a turn that meets CHECK. Its last words must not be taken for an error."""
        return [self.write(project.root / "src/a.txt", "fixed\n"), Say("Fixed. No 429 or 401 in sight.")]

    def run_story(self, project, *args, generator=None):
        """Run the story's loop with this CLI as the generator, and no reviewer unless `args` name one."""
        agents = ["--generator", generator or self.name, "--reviewer", "none"]
        return self.enso(project, "run", STORY, "--json", *agents, *args)

    def enso(self, project, *args):
        return self.call(project, "enso", *args)

    def call(self, project, *command, stdin=""):
        """Run a command in the project, in a network that has only loopback and the scripted model."""
        ours, theirs = socket.socketpair()
        unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
        enter = [sys.executable, "-I", Path(__file__).with_name("loopback.py"), theirs.fileno(), PORT]
        with ours:
            with theirs:
                process = subprocess.Popen(
                    [str(word) for word in (*unshare, *enter, *command)],
                    cwd=project.root,
                    env=self._env(),
                    pass_fds=[theirs.fileno()],
                    text=True,
                    **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
                )
            listening = socket.recv_fds(ours, 1, 1)[1]
        assert listening, f"no network namespace could be made: {process.communicate()[1]}"
        with process, self._serve(listening[0]) as server:
            try:
                stdout, stderr = process.communicate(stdin, timeout=400)
            finally:
                process.kill()
                server.shutdown()
        return Call(process.returncode, stdout, stderr)

    def _env(self):
        programs = (self._folder / "bin", Path(sys.executable).parent, Path(shutil.which("node")).parent)
        return {
            **{name: value for name, value in os.environ.items() if name.startswith(("GIT_", "ENSO_"))},
            "PATH": os.pathsep.join([*map(str, programs), os.defpath]),
            "HOME": str(self.home),
            "TMPDIR": str(self._folder / "tmp"),  # codex won't set up its sandbox in a HOME inside TMPDIR
            "LANG": "C.UTF-8",
            **self.env,
        }

    def _serve(self, descriptor):
        server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler, bind_and_activate=False)
        server.socket.close()
        server.socket, server.answer = socket.socket(fileno=descriptor), self._answer
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        return server

    def _answer(self, body):
        self.requests.append(json.dumps(body))
        steps = self._turns[min(self.starts, len(self._turns)) - 1]
        step = steps.pop(0) if len(steps) > 1 else steps[0]
        return step(self.requests[-1]) if callable(step) else step


def _put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path
