"""Servers that checks need. Each evaluation starts its own, so that they run the code under test."""

import math
import re
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from harness.config import Service
from harness.errors import CouldNotRun
from harness.immutable import immutable
from harness.shell import Ran, Shell
from harness.text import excerpt

_PROBE_SECONDS = 10
_PAUSE_SECONDS = 0.1


@immutable
class NotReady:
    name: str
    reason: str
    log: Path
    output: str

    def __str__(self) -> str:
        return f"the service `{self.name}` {self.reason}"

    def as_error(self) -> CouldNotRun:
        return CouldNotRun(f"{self}; its log is {self.log}\n{self.output}".strip())


@contextmanager
def running(services: Mapping[str, Service], shell: Shell, logs: Path) -> Iterator[list[NotReady]]:
    """Start them in order, and give those that didn't get ready. All are ended afterwards."""
    with ExitStack() as stack:
        started = (stack.enter_context(_running(name, each, shell, logs)) for name, each in services.items())
        yield [failure for failure in started if failure]


@contextmanager
def _running(name: str, service: Service, shell: Shell, logs: Path) -> Iterator[NotReady | None]:
    log = logs / f"service-{re.sub(r'[^0-9A-Za-z-]', '_', name)}.log"
    if _is_ready(service, shell, log):
        raise CouldNotRun(
            f"the service `{name}` is ready before it was started, "
            "so a stale server would answer the checks; stop that server"
        )
    stop = threading.Event()
    process = shell.start(service.start)
    with ThreadPoolExecutor(1) as pool:
        followed = pool.submit(replace(shell, cancel=stop).follow, process, log, math.inf, math.inf)
        try:
            reason = _wait_for(service, shell, log, followed)
            if reason:
                stop.set()
            yield (
                NotReady(name, reason, log, excerpt(followed.result().shown.strip(), 3000))
                if reason
                else None
            )
        finally:
            stop.set()
            followed.exception()
            process.end(daemons=True)


def _wait_for(service: Service, shell: Shell, log: Path, followed: Future[Ran]) -> str | None:
    """Why it isn't ready. Exit 0 is no reason, since the command may have left a server behind."""
    deadline = time.monotonic() + service.timeout
    while not _is_ready(service, shell, log):
        if followed.done() and followed.result().exit.code:
            return f"exited with code {followed.result().exit.code} before it was ready"
        if time.monotonic() >= deadline:
            return f"wasn't ready within {service.timeout:g} s"
        if shell.cancel.wait(_PAUSE_SECONDS):
            raise KeyboardInterrupt
    return None


def _is_ready(service: Service, shell: Shell, log: Path) -> bool:
    probe_log = log.with_suffix(".ready.log")
    probe_log.unlink(missing_ok=True)
    return shell.run(service.ready, probe_log, min(_PROBE_SECONDS, service.timeout)).exit.code == 0
