"""What a preset fills in: everything that enso knows about one coding agent's CLI."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.agents.messages import Request
from harness.agents.presets.call_context import CallContext
from harness.agents.transcripts import Transcript


@dataclass(frozen=True)
class Invocation:
    """How to start a CLI."""

    args: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables to add to the user's environment."""
    last_args: Sequence[str] = ()
    users_args: Sequence[str] | None = None
    """What is left of the user's arguments, if the preset has taken some into its own."""

    def command_line(self, program: str, model: str | None, users_args: Sequence[str]) -> list[str]:
        """Return `PROGRAM *args [--model MODEL] *users_args *last_args`."""
        words = [program, *self.args]
        if model:
            words += ["--model", model]
        words += users_args if self.users_args is None else self.users_args
        return [*words, *self.last_args]


@dataclass(frozen=True)
class HookFile:
    """A JSON settings file, laid out as Claude Code's is, in which a CLI looks for its stop hook."""

    path: str
    """The file's path from the project root."""
    event: str
    """The CLI's name for the moment when the agent wants to stop."""
    units_per_second: int = 1
    """The unit of a hook's `timeout`: 1 for seconds, 1000 for milliseconds."""
    caveat: str = ""
    """Text that `enso init` appends to "NAME runs `COMMAND`"."""
    personal_files: tuple[str, ...] = ()
    """Other settings files that the CLI writes during a session, and that are not the agent's work."""


@dataclass(frozen=True)
class Preset:
    """One coding agent's CLI.

    To add one, write a module in this folder that is named after the program and defines `PRESET`, and add
    that name to `NAMES` in `__init__.py`. For example, `acme.py`:

        def _invocation(request: Request, context: CallContext) -> Invocation:
            args = ["--json", "--mode", "edit" if request.may_write else "read"]
            for command in allowed_commands(request):
                args += ["--allow", command]
            return Invocation(args)

        class _Transcript(EventTranscript):
            def read_event(self, event: JsonValue) -> Iterator[str]:
                match event.text("type"):
                    case "answer":
                        self.text = event.text("text")
                        self.usage += Usage(event.total("input"), event.total("output"), event.number("usd"))
                        yield self.text
                    case "error":
                        self.error = failed_reply(event.text("message"), event.total("status"))

        PRESET = Preset(_invocation, _Transcript, login_advice="run `acme login`", tested="1.0.0")

    enso does the rest. It starts the program in the project root with the prompt on stdin, and it sees to the
    time limit, the log, secrets, retries and the budget. The supervisor imports the module without
    site-packages, so it may import only the standard library and enso's own light modules.
    """

    invocation: Callable[[Request, CallContext], Invocation]
    """Return how to start the CLI, with its user's own set-up and our limits added.

    The CLI must never wait for a person. Unless `request.may_write`, it must not be able to change a file.
    Otherwise it may edit the project and run `allowed_commands(request)`, and as little else as it can be
    held to. If it can enforce a JSON Schema, pass it `request.schema`, fitted by `harness.agents.schemas`.
    """

    transcript: type[Transcript]
    """The class that turns the CLI's output into lines to show and a reply. Each call has its own instance.

    Subclass `EventTranscript` for a CLI that prints JSON events, and `Transcript` for one that prints text.
    Give `failed_reply` the CLI's own errors, and never what the model wrote: it tells a rate limit, which is
    waited out, and a failed login, which ends the run, from failures that get a second try.
    """

    login_advice: str
    """What to do when the CLI can't log in. It ends the error message, after a semicolon."""

    tested: str
    """The version that the tests run. A failure of an older one says so."""

    oldest: str = ""
    """The oldest version that has the preset's flags. With one, the CLI is asked before its first call."""

    writes_in_folder: bool = False
    """Whether the CLI writes in the call's folder, which a sandbox must then allow."""

    can_read_only: bool = True
    """False if the CLI can't be kept from writing, so that it can only be a generator."""

    hook_file: HookFile | None = None
    """Where `enso init --hook` adds the stop hook, if the CLI has hooks."""

    skills_folder: str | None = ".agents"
    """The folder of the project in whose `skills/` the CLI looks for skills, or None if it has none."""
