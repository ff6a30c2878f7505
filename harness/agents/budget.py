"""The money and time that one call of the tool may spend on agents, shared by all its stories."""

import threading
import time

from harness.errors import CouldNotRun
from harness.results import Usage


class BudgetSpent(CouldNotRun):
    """No further agent may start. A loop catches this and pauses."""


class Budget:
    def __init__(self, usd: float | None = None, minutes: float | None = None) -> None:
        self._usd, self._minutes = usd, minutes
        self._started = time.monotonic()
        self._spent = Usage()
        self._lock = threading.Lock()

    def charge(self, usage: Usage) -> None:
        with self._lock:
            self._spent += usage

    def check(self, after_seconds: float = 0) -> None:
        """Refuse if an agent couldn't start now, or after a wait."""
        cost = self._spent.cost_usd or 0
        if self._usd is not None and cost >= self._usd:
            raise BudgetSpent(f"agents have cost ${cost:.2f}, and the budget is ${self._usd:.2f}")
        if (
            self._minutes is not None
            and time.monotonic() - self._started + after_seconds >= self._minutes * 60
        ):
            raise BudgetSpent(f"the budget of {self._minutes:g} minutes is used up")
