"""The money and time that one call of the tool may spend on agents, shared by all its stories."""

import threading
import time

from harness.errors import CouldNotRun
from harness.results import Usage


class BudgetSpent(CouldNotRun):
    """No further agent may start. A loop catches this and pauses."""


class Budget:
    def __init__(self, usd: float | None = None, minutes: float | None = None) -> None:
        self.usd, self.minutes = usd, minutes
        self._started = time.monotonic()
        self._spent = Usage()
        self._lock = threading.Lock()

    def charge(self, usage: Usage) -> None:
        with self._lock:
            self._spent += usage

    @property
    def cost(self) -> float:
        return self._spent.cost_usd or 0

    def check(self, after_seconds: float = 0) -> None:
        """Refuse if an agent couldn't start now, or after a wait."""
        cost = self.cost
        if self.usd is not None and cost >= self.usd:
            raise BudgetSpent(f"agents have cost ${cost:.2f}, and the budget is ${self.usd:.2f}")
        if self.minutes is not None and time.monotonic() - self._started + after_seconds >= self.minutes * 60:
            state = "would be used up before the rate limit ends" if after_seconds else "is used up"
            raise BudgetSpent(f"the budget of {self.minutes:g} minutes {state}")
