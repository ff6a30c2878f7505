"""Wait out a rate limit: for as long as the provider says, else twice as long each time."""

from dataclasses import dataclass

from harness.agents.budget import Budget

_FIRST_SECONDS, _LONGEST_SECONDS = 2, 300
PATIENCE_MINUTES = 60
"""How long one request waits in all, when no budget of minutes says."""


@dataclass
class Backoff:
    budget: Budget
    waited: float = 0
    _step: float = _FIRST_SECONDS

    def next_wait(self, stated: float | None) -> float | None:
        """Seconds to wait, or None to give up. A wait that the budget can't afford is BudgetSpent."""
        # A provider that keeps saying "in a moment" is still asked less and less often.
        seconds = max(stated or 0, self._step)
        self.budget.check(after_seconds=seconds)
        if self.budget.minutes is None and self.waited + seconds > PATIENCE_MINUTES * 60:
            return None
        self.waited += seconds
        self._step = min(2 * self._step, _LONGEST_SECONDS)
        return seconds
