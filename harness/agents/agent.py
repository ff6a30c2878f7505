"""Ask an agent for something. A failure or an unusable reply gets one more try, and is never an answer."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from harness.agents import acp
from harness.agents.acp.events import BRIDGE_SECONDS, bridge_command, require_usable
from harness.agents.budget import MAX_WAIT_MINUTES, Backoff, Budget
from harness.agents.json_filter import JsonFilter
from harness.agents.messages import LOG_FILE, PROMPT_FILE, AgentFailed, Failure, Reply, Request, UnusableReply
from harness.agents.presets import load_preset
from harness.agents.presets.base import Invocation, Preset
from harness.agents.presets.call_context import CallContext, Version
from harness.agents.versions import advice_on, require_supported, version_of
from harness.config import AgentSettings
from harness.errors import CouldNotRun, InputError
from harness.masking import Mask
from harness.progress import AgentLine, Notice, Progress, busy
from harness.prompts import render
from harness.shell.running import Shell
from harness.shell.sandbox_policy import with_login
from harness.text import listing
from harness.usage import Usage

Answer = TypeVar("Answer")

_ARGUMENT_REFERENCE = r"\$\{?[@*1-9]"  # as in `"$@"`, `$*` and `${1}`
_SHELL_OPERATOR = r"[\n;&|#<>()]"  # whatever makes shell text more than one simple command


@dataclass(frozen=True)
class _Call:
    """One agent process that has ended."""

    reply: Reply
    folder: Path
    """The folder with its prompt and its log."""


@dataclass
class Agent:
    """A preset or a shell command that turns prompts into replies."""

    settings: AgentSettings
    shell: Shell
    budget: Budget
    progress: Progress
    usage: Usage = Usage()
    """What all its calls have cost, failed ones too."""
    refused: tuple[str, ...] = ()
    """The edits that its CLI didn't allow in its last call. Only the tree can show if others were made."""
    edited: set[str] = field(default_factory=set)
    """The absolute paths, with symlinks resolved, of the files that its CLI says it wrote, in all its calls.

    What a command of the agent's wrote isn't among them, and a shell command reports nothing.
    """
    limit_notice: str = ""
    """The notice of a usage limit that was all that a shell command printed in its last call."""
    _version: Version | None = None
    _settings_seen: dict[str, list[bytes]] = field(default_factory=dict)

    @property
    def command(self) -> str:
        """A preset's name, `acp:COMMAND`, or shell text."""
        return str(self.settings.command)

    @property
    def preset(self) -> Preset | None:
        return load_preset(self.command)

    def check(self, may_write: bool) -> None:
        """Raise an error if the agent is known to be missing, or can't take this role."""
        if self.command.startswith(acp.PREFIX):
            require_usable(self.command)
        if self.preset is None:
            return
        if not may_write and not self.preset.can_read_only:
            raise InputError(
                f"{self.command} can only be a generator; name another agent for a role that only reads"
            )
        if not shutil.which(self.command, path=self.shell.env.get("PATH")):
            raise CouldNotRun(f"{self.command} is not on PATH; install it, or name another agent")

    def ask(
        self,
        request: Request,
        logs: Path,
        read: Callable[[str], Answer],
        after_call: Callable[[], None] = lambda: None,
    ) -> Answer:
        """Send the request, and return what `read` makes of the reply. Raise AgentFailed after two tries.

        Each call keeps its files in a new folder under `logs`. `read` may raise UnusableReply, whose reason
        goes into the second prompt. `after_call` runs after each agent process, and may raise to stop.
        """
        self.check(request.may_write)
        backoff = Backoff(self.budget)
        next_request = request
        for is_last_try in (False, True):
            call = self._call_until_not_rate_limited(next_request, logs, after_call, backoff)
            reply = call.reply
            if _is_readable(reply, request):
                try:
                    return read(reply.text)
                except UnusableReply as error:
                    complaint = f"gave an unusable reply: {error}"
                    next_request = _second_request(request, str(error))
            else:
                complaint = f"{reply.failure}: {reply.detail}"
            if not is_last_try:
                self.progress(Notice(f"The {request.role} {complaint.rstrip('.')}. Trying once more."))
        log = call.folder / LOG_FILE
        raise AgentFailed(
            f"the {request.role} {complaint} (second try); see {log}{self._version_advice(call)}"
        )

    def _call_until_not_rate_limited(
        self, request: Request, logs: Path, after_call: Callable[[], None], backoff: Backoff
    ) -> _Call:
        """Make one try, which is as many calls as it takes to wait out rate limits, and return the last."""
        while True:
            self.budget.check()
            folder = _new_call_folder(logs, request.role)
            reply = self._call(request, folder)
            self._record(request, reply)
            after_call()

            complaint = f"the {request.role} {reply.failure}: {reply.detail.rstrip('.')}"
            if reply.failure is Failure.UNAUTHORISED:
                advice = self.preset.login_advice if self.preset else "log in with the agent's own command"
                raise AgentFailed(f"{complaint}; {advice}")
            if reply.failure not in (Failure.RATE_LIMITED, Failure.UNAVAILABLE):
                return _Call(reply, folder)

            seconds = backoff.next_wait(reply.retry_seconds)
            if seconds is None:
                raise AgentFailed(
                    f"{complaint}; that outlasts the {MAX_WAIT_MINUTES} minutes that enso waits, "
                    "so run again later, or allow longer with --budget-minutes"
                )
            self.progress(Notice(f"Waiting {seconds:,.0f} s, because {complaint}."))
            if self.shell.cancel.wait(seconds):
                raise KeyboardInterrupt

    def _call(self, request: Request, folder: Path) -> Reply:
        """Run one agent process, and show its output as it comes."""
        from harness.agents.launch import launch  # asyncio is slow to import

        json_filter = JsonFilter(is_reply_json=not request.may_write)

        def show(line: str) -> None:
            shown = json_filter.visible_part(line)
            if shown is not None:
                self.progress(AgentLine(request.role, shown))

        shell = with_login(self.shell, self.command)
        timeout = self.settings.timeout
        if self.preset:
            invocation = self._invocation(self.preset, request, folder)
            argv = invocation.command_line(self.command, self.settings.model, self.settings.args)
            variables = invocation.env
            shell = replace(shell, mask=shell.mask.including(Mask.of(variables).values))
            if self.preset.writes_in_folder:
                shell = shell.writing_to(folder)
        else:
            argv = self._shell_command(request.role)
            variables = {"ENSO_MODEL": self.settings.model or ""}
        if self.command.startswith(acp.PREFIX):
            argv = bridge_command(argv, request, self.settings)
            timeout += BRIDGE_SECONDS
        shell = shell.with_env({**variables, **self._write_request(request, folder)})
        with busy(self.progress, f"the {request.role}"):
            return launch(self.command, argv, timeout, shell, folder, show)

    def _shell_command(self, role: str) -> list[str]:
        """Return the words that run the agent's shell text."""
        command, args = self.command.removeprefix(acp.PREFIX), self.settings.args
        if args and _can_append_arguments(command):
            command = f'{command.strip()} "$@"'
        return [self.shell.bash, "-c", command, role, *args]

    def _invocation(self, preset: Preset, request: Request, folder: Path) -> Invocation:
        """Return how to start a preset's CLI. Raise CouldNotRun if the CLI is too old."""
        version = self._ask_version(folder) if preset.oldest else ()
        require_supported(self.command, preset, version)
        context = CallContext(
            self.shell.root, folder, self.shell.env, self.settings.args, version, self._settings_seen
        )
        return preset.invocation(request, context)

    def _ask_version(self, folder: Path) -> Version:
        """Return the CLI's version. The CLI is asked only once."""
        if self._version is None:
            self._version = version_of(self.command, with_login(self.shell, self.command), folder)
        return self._version

    def _version_advice(self, call: _Call) -> str:
        """Return the end of an error message, if a preset's CLI failed and its version may be why."""
        if self.preset is None or call.reply.failure is not Failure.FAILED:
            return ""
        return advice_on(self.command, self.preset, self._ask_version(call.folder))

    def _write_request(self, request: Request, folder: Path) -> dict[str, str]:
        """Write the prompt and its inputs, masked, and return the variables that tell the agent of them."""
        mask = self.shell.mask
        prompt_file = folder / PROMPT_FILE
        prompt_file.write_bytes(mask(request.prompt).encode(errors="replace"))
        inputs = {"role": request.role, "iteration": request.iteration, **request.inputs}
        request_file = folder / "request.json"
        request_file.write_text(json.dumps(mask.over(inputs), indent=2))
        return {
            "ENSO_ROLE": request.role,
            "ENSO_STORY": request.story,
            "ENSO_ITERATION": str(request.iteration),
            "ENSO_PROMPT_FILE": str(prompt_file),
            "ENSO_REQUEST": str(request_file),
        }

    def _record(self, request: Request, reply: Reply) -> None:
        """Charge a call to the budget, and report a cost that is unknown and edits that were refused."""
        self.usage += reply.usage
        self.refused = reply.refused
        self.limit_notice = reply.limit_notice
        self.edited.update(reply.edited)
        self.budget.charge(reply.usage)
        if reply.failure is None and reply.usage.cost_usd is None and self.budget.usd is not None:
            text = f"The {request.role} reports no cost, so the budget in dollars can't count it."
            self.progress(Notice(text))
        if request.may_write and reply.refused:
            self.progress(Notice(f"{self.command} refused these edits: {listing(reply.refused)}."))


def _is_readable(reply: Reply, request: Request) -> bool:
    """Return whether the text of the reply may be used."""
    if reply.failure is Failure.TOO_LONG:
        # A generator's work is in the files, so the head and tail of its notes will do.
        return request.may_write
    return reply.failure is None


def _can_append_arguments(command: str) -> bool:
    """Return whether shell text is one simple command that doesn't place its arguments itself."""
    from harness.shell.parser import outside_quotes  # tree-sitter is slow to import

    if re.search(_ARGUMENT_REFERENCE, command):
        return False
    return not re.search(_SHELL_OPERATOR, outside_quotes(command.strip()))


def _second_request(request: Request, reason: str) -> Request:
    """Return the request again, with the reason why the first reply couldn't be used."""
    prompt = render("ask_again", prompt=request.prompt, reason=reason)
    return replace(request, prompt=prompt, inputs={**request.inputs, "previous_error": reason})


def _new_call_folder(logs: Path, role: str) -> Path:
    """Create and return the first free folder `ROLE-N`. Another thread may be asking for the same role."""
    logs.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        folder = logs.absolute() / f"{role}-{number}"
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
        else:
            return folder
