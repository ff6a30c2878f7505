"""Limit the money and time that one enso command spends on agents, waits for rate limits included."""

import threading
import time

from harness.errors import CouldNotRun
from harness.usage import Usage

MAX_WAIT_MINUTES = 60
"""How long one request waits for rate limits in all, if there is no budget of minutes."""

_FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 300


class BudgetSpent(CouldNotRun):
    """No further agent may start. A loop catches this and pauses."""


class Budget:
    """The limits that all the stories of a command share. A limit of None is no limit."""

    def __init__(self, usd: float | None = None, minutes: float | None = None) -> None:
        self.usd = usd
        self.minutes = minutes
        self._started = time.monotonic()
        self._charged_usd = 0.0
        self._lock = threading.Lock()

    def charge(self, usage: Usage) -> None:
        """Add the cost of a call, if its agent reported one."""
        if usage.cost_usd is not None:
            with self._lock:
                self._charged_usd += usage.cost_usd

    @property
    def cost(self) -> float:
        """The dollars charged so far. Parallel stories override this with a sum that they share."""
        return self._charged_usd

    def check(self, after_seconds: float = 0) -> None:
        """Raise BudgetSpent if an agent may not start now, or after a wait of `after_seconds`."""
        cost = self.cost
        if self.usd is not None and cost >= self.usd:
            raise BudgetSpent(f"agents have cost ${cost:.2f}, and the budget is ${self.usd:.2f}")
        elapsed = time.monotonic() - self._started
        if self.minutes is not None and elapsed + after_seconds >= self.minutes * 60:
            state = "would be used up before the rate limit ends" if after_seconds else "is used up"
            raise BudgetSpent(f"the budget of {self.minutes:g} minutes {state}")


class Backoff:
    """The waits of one request that meets rate limits."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._waited = 0.0
        self._shortest_wait: float = _FIRST_WAIT_SECONDS

    def next_wait(self, stated_seconds: float | None) -> float | None:
        """Return the seconds to wait, or None to give up. Raise BudgetSpent if the budget can't afford them.

        The wait doubles each time, unless the provider states a longer one. So a provider that keeps saying
        "in a moment" is still asked less and less often.
        """
        seconds = self._shortest_wait
        if stated_seconds is not None:
            seconds = max(stated_seconds, seconds)
        self._budget.check(after_seconds=seconds)
        if self._budget.minutes is None and self._waited + seconds > MAX_WAIT_MINUTES * 60:
            return None
        self._waited += seconds
        self._shortest_wait = min(2 * self._shortest_wait, _LONGEST_WAIT_SECONDS)
        return seconds
