"""Ask an agent for something. A failure or an unusable reply gets one more try, and is never an answer."""

import itertools
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from harness.agents.budget import Budget
from harness.agents.messages import AgentFailed, Reply, Request, Trouble, UnusableReply
from harness.agents.presets import NAMES
from harness.config import AgentSettings
from harness.errors import CouldNotRun, InputError, Problem
from harness.masking import Mask
from harness.prompts import render
from harness.results import AgentLine, Notice, Progress, Usage
from harness.shell import Shell
from harness.text import one_line

Answer = TypeVar("Answer")


@dataclass
class Agent:
    settings: AgentSettings
    shell: Shell
    budget: Budget
    progress: Progress
    usage: Usage = Usage()
    """What all its calls have cost, failed ones too."""

    def check(self, may_write: bool) -> None:
        """Refuse, before anything runs, a preset that can't take this role or isn't installed."""
        name = self.settings.command
        if name == "aider" and not may_write:
            raise InputError("aider can only be a generator; name another agent for a role that only reads")
        if name in NAMES and not shutil.which(name, path=self.shell.env.get("PATH")):
            raise CouldNotRun(f"{name} is not on PATH; install it, or name another agent")

    def ask(
        self,
        request: Request,
        logs: Path,
        read: Callable[[str], Answer],
        after_call: Callable[[], None] = lambda: None,
    ) -> Answer:
        """`read` may raise UnusableReply. `after_call` follows each process, and may raise to stop."""
        attempt = request
        for last_try in (False, True):
            self.budget.check()
            folder = _new_folder(logs, request.role)
            reply = self._call(attempt, folder)
            after_call()
            complaint = f"{reply.trouble}: {reply.detail}"
            if reply.trouble is None:
                try:
                    return read(reply.text)
                except UnusableReply as error:
                    complaint = f"gave an unusable reply: {error}"
                    attempt = _asked_again(request, str(error))
            if not last_try:
                self.progress(Notice(f"The {request.role} {complaint}. Trying once more."))
        raise AgentFailed(
            Problem(f"the {request.role} {complaint} (second try); see {folder / 'output.log'}")
        )

    def _call(self, request: Request, folder: Path) -> Reply:
        from harness.agents.launch import launch  # asyncio is slow to import

        assert self.settings.command is not None
        shell = self.shell.with_env(self._hand_over(request, folder))
        argv = [shell.bash, "-c", self.settings.command]
        ended = launch(
            argv,
            shell,
            folder,
            self.settings.timeout,
            lambda line: self.progress(AgentLine(request.role, line)),
        )
        if ended.timed_out:
            return Reply("", trouble=Trouble.FAILED, detail=f"no reply within {self.settings.timeout:g} s")
        if ended.code:
            last_words = one_line((ended.stderr or ended.stdout)[-200:])
            return Reply("", trouble=Trouble.FAILED, detail=f"exit code {ended.code} {last_words}".strip())
        return Reply(ended.stdout)

    def _hand_over(self, request: Request, folder: Path) -> dict[str, str]:
        """Write the prompt and its inputs, and give the variables that name them."""
        mask = self.shell.mask
        inputs = {"role": request.role, "iteration": request.iteration, **request.inputs}
        (folder / "prompt.md").write_bytes(mask(request.prompt).encode(errors="replace"))
        (folder / "request.json").write_text(json.dumps(_masked(inputs, mask), indent=2))
        return {
            "ENSO_ROLE": request.role,
            "ENSO_STORY": request.story,
            "ENSO_ITERATION": str(request.iteration),
            "ENSO_PROMPT_FILE": str(folder / "prompt.md"),
            "ENSO_REQUEST": str(folder / "request.json"),
        }


def _asked_again(request: Request, reason: str) -> Request:
    prompt = render("ask_again", prompt=request.prompt, reason=reason)
    return replace(request, prompt=prompt, inputs={**request.inputs, "previous_error": reason})


def _new_folder(logs: Path, role: str) -> Path:
    folder = next(path for n in itertools.count(1) if not (path := logs / f"{role}-{n}").exists())
    folder.mkdir(parents=True)
    return folder


def _masked(value: Any, mask: Mask) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each, mask) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(each, mask) for each in value]
    return mask(value) if isinstance(value, str) else value
