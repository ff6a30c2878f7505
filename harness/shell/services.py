"""Run what a project's checks need around them: its `setup` and `teardown`, and its services."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config import Service, Settings
from harness.errors import CouldNotRun
from harness.locks import in_turn
from harness.progress import Notice, Progress
from harness.shell.running import CommandRun, Job, Shell
from harness.store import state_home
from harness.text import digest, excerpt

if TYPE_CHECKING:
    from concurrent.futures import Future

_SETUP_SECONDS = 3600
_PROBE_SECONDS = 10
_SECONDS_BETWEEN_PROBES = 0.1


@contextmanager
def set_up(settings: Settings, shell: Shell, logs: Path, progress: Progress) -> Iterator[None]:
    """Run `setup` before the block and, whatever happens once it has been tried, `teardown` after it.

    What `setup` leaves running, such as a database, lives until after `teardown`.
    """
    with ExitStack() as stack:
        try:
            if settings.setup:
                progress(Notice(f"setup: {shell.mask(settings.setup)}"))
                log = logs / "setup.log"
                job = Job(shell, settings.setup, log)
                stack.callback(job.end, daemons=True)
                ran = job.wait(_SETUP_SECONDS)
                if ran.exit.code:
                    raise CouldNotRun(_describe_failure("setup", ran, log))
            yield
        finally:
            if settings.teardown:
                _tear_down(settings.teardown, shell, logs / "teardown.log", progress)


def _tear_down(command: str, shell: Shell, log: Path, progress: Progress) -> None:
    """Run `teardown`, even if the shell's commands were cancelled. Its failure is only reported."""
    uncancelled = replace(shell, cancel=threading.Event())
    try:
        ran = uncancelled.run(command, log, _SETUP_SECONDS)
    except KeyboardInterrupt:
        progress(Notice(f"`teardown` was interrupted too; run it yourself: {shell.mask(command)}"))
        raise
    if ran.exit.code:
        progress(Notice(_describe_failure("teardown", ran, log)))


def _describe_failure(setting: str, ran: CommandRun, log: Path) -> str:
    outcome = "timed out" if ran.exit.timed_out else f"failed with exit code {ran.exit.code}"
    output = excerpt(ran.shown.strip(), 1500)
    return f"`{setting}` {outcome}; its log is {log}\n{output}".strip()


@dataclass(frozen=True)
class NotReady:
    """A service that was started and didn't get ready."""

    name: str
    reason: str
    log: Path
    output: str

    def __str__(self) -> str:
        return f"the service `{self.name}` {self.reason}"

    def as_error(self) -> CouldNotRun:
        """Return the error for a caller that can't go on without the service."""
        return CouldNotRun(f"{self}; its log is {self.log}\n{self.output}".strip())


def free_ports(services: Mapping[str, Service], env: Mapping[str, str]) -> dict[str, str]:
    """Return `PORT_NAME` with a free port for each service that uses `$PORT`, and `PORT` with the first's.

    If the user has set PORT, their checks may count on that number, so it stays.
    """
    names = [name for name, service in services.items() if service.takes_a_port]
    if not names or env.get("PORT"):
        return {}
    import socket

    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        ports = [str(bound.getsockname()[1]) for bound in sockets]
    return {"PORT": ports[0], **dict(zip(map(_port_variable, names), ports, strict=True))}


def _port_variable(name: str) -> str:
    return "PORT_" + re.sub(r"\W", "_", name, flags=re.ASCII).upper()


@contextmanager
def running(services: Mapping[str, Service], shell: Shell, logs: Path) -> Iterator[list[NotReady]]:
    """Start the services in order, yield those that didn't get ready, and end them all after the block.

    Each evaluation starts its own, so that they run the code under test. While another process has a
    service at the same address, this waits, since that one would answer the checks.
    """
    with ExitStack() as stack:
        fixed = {service.ready for name, service in services.items() if _port_variable(name) not in shell.env}
        for ready in sorted(fixed):
            stack.enter_context(in_turn(state_home() / f"service-{digest(ready)[:12]}"))
        failures = []
        for name, service in services.items():
            port = shell.env.get(_port_variable(name))
            own_shell = shell.with_env({"PORT": port}) if port else shell
            failure = stack.enter_context(_run_service(name, service, own_shell, logs))
            if failure:
                failures.append(failure)
        yield failures


@contextmanager
def _run_service(name: str, service: Service, shell: Shell, logs: Path) -> Iterator[NotReady | None]:
    """Run one service for the length of the block, while another thread records its output."""
    from concurrent.futures import ThreadPoolExecutor  # It is slow to import, and few projects have services.

    log = logs / f"service-{re.sub(r'[^0-9A-Za-z-]', '_', name)}.log"
    if _is_ready(service, shell, log):
        raise CouldNotRun(
            f"the service `{name}` is ready before it was started, "
            "so a stale server would answer the checks; stop that server"
        )
    stop = threading.Event()
    job = Job(shell, service.start, log)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(job.watch, stop)
        try:
            reason = _wait_until_ready(service, shell, log, outcome)
            if reason:
                stop.set()
                yield NotReady(name, reason, log, excerpt(outcome.result().shown.strip(), 3000))
            else:
                yield None
        finally:
            stop.set()
            pool.shutdown()  # The thread must be done with the job's pipes before they are closed.
            job.end(daemons=True)


def _wait_until_ready(service: Service, shell: Shell, log: Path, outcome: "Future[CommandRun]") -> str | None:
    """Return None once the service is ready, or else the reason why it isn't.

    An exit with 0 is no reason, since the command may have left a server behind.
    """
    deadline = time.monotonic() + service.timeout
    while not _is_ready(service, shell, log):
        if outcome.done() and outcome.result().exit.code:
            return f"exited with code {outcome.result().exit.code} before it was ready"
        if time.monotonic() >= deadline:
            return f"wasn't ready within {service.timeout:g} s"
        if shell.cancel.wait(_SECONDS_BETWEEN_PROBES):
            raise KeyboardInterrupt
    return None


def _is_ready(service: Service, shell: Shell, log: Path) -> bool:
    """Run the service's `ready` command. Only the log of its latest run is kept."""
    probe_log = log.with_suffix(".ready.log")
    probe_log.unlink(missing_ok=True)
    return shell.run(service.ready, probe_log, min(_PROBE_SECONDS, service.timeout)).exit.code == 0
