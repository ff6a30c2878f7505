"""Run stories side by side, each in a process of its own: two pytest sessions can't share one."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from harness.agents.budget import Budget
from harness.errors import CouldNotRun
from harness.progress import Progress, Update
from harness.results import Result, failed
from harness.usage import Usage

StoryJob = Callable[[Progress], Result]

# A fork starts in milliseconds, with everything imported. It is safe because the parent has no threads.
_FORK = multiprocessing.get_context("fork")
_IMPORTED_BY_EVERY_STORY = ("jinja2", "harness.agents.launch")


class SharedBudget(Budget):
    """One budget for all the processes."""

    def __init__(self, usd: float | None, minutes: float | None) -> None:
        super().__init__(usd, minutes)
        self._cost = _FORK.Value("d", 0.0)

    def charge(self, usage: Usage) -> None:
        with self._cost.get_lock():
            self._cost.value += usage.cost_usd or 0

    @property
    def cost(self) -> float:
        return float(self._cost.value)


class Workers:
    """The processes that are running stories."""

    def __init__(self, progress: Callable[[str, Update], None]) -> None:
        self._progress = progress
        self._running: dict[Connection, tuple[str, BaseProcess]] = {}

    def __len__(self) -> int:
        return len(self._running)

    def start(self, story: str, job: StoryJob) -> None:
        for name in _IMPORTED_BY_EVERY_STORY:
            import_module(name)
        ours, theirs = _FORK.Pipe(duplex=False)
        process = _FORK.Process(target=_work, args=(job, theirs, [ours, *self._running], os.getpid()))
        process.start()
        theirs.close()
        self._running[ours] = story, process

    def next_result(self) -> tuple[str, Result]:
        """Pass progress on until a story ends, and return that story's name and result."""
        while True:
            ready = wait(list(self._running))
            for pipe, (story, process) in self._running.items():
                if pipe not in ready:
                    continue
                try:
                    message = pipe.recv()
                except (EOFError, OSError):
                    message = failed(story, CouldNotRun(f"{story}: its process died; run again to go on"))
                if isinstance(message, Result):
                    process.join()
                    pipe.close()
                    del self._running[pipe]
                    return story, message
                self._progress(story, message)

    def close(self) -> None:
        """Interrupt whatever still runs, and wait for it to tidy up."""
        for pipe, (_, process) in self._running.items():
            process.terminate()
            pipe.close()
        for _, process in self._running.values():
            process.join()


def _work(job: StoryJob, pipe: Connection, inherited: list[Connection], parent: int) -> None:
    """Run a job in the child process, and send its progress and its result to the parent."""
    os.setsid()  # Ctrl-C reaches the parent alone, so that a second signal can't cut the tidying short.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for other in inherited:
        other.close()
    threading.Thread(target=_stop_when_orphaned, args=(parent,), daemon=True).start()
    lock = threading.Lock()

    def send(message: Update | Result) -> None:
        with lock, suppress(OSError):
            pipe.send(message)

    with suppress(KeyboardInterrupt):
        send(job(send))


def _stop_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGTERM)
