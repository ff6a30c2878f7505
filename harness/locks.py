"""Hold a folder against other processes, and say who holds it."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.errors import CouldNotRun, Problem
from harness.files import read_if_present

_CARD = "holder"


def has_live_holder(state: Path) -> bool:
    """Whether another process that signed a folder lives. Trying a lock could stop a starting run."""
    with suppress(OSError, ValueError, IndexError):
        holder = int((read_if_present(state / _CARD) or b"").split()[1])
        os.kill(holder, 0)
        return holder != os.getpid()
    return False


@contextmanager
def locked(folder: Path, state: Path, what: str) -> Iterator[None]:
    """Hold a folder against other processes, which learn the holder from a card in `state`.

    The kernel drops the lock when its holder dies, so there is no stale lock to clear.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = (read_if_present(state / _CARD) or b"another process").decode(errors="replace")
            raise CouldNotRun(f"{what} is in use by {holder}; wait for it to end, or stop it") from None
        sign(state)
        yield
    finally:
        os.close(descriptor)


def sign(state: Path) -> None:
    card = state / _CARD
    try:
        state.mkdir(parents=True, exist_ok=True)
        card.write_bytes(os.fsencode(f"process {os.getpid()} (enso {' '.join(sys.argv[1:3])})"))
    except OSError as error:
        raise CouldNotRun(Problem(f"can't be written: {error.strerror}", str(card))) from None
