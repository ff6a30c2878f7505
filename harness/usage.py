"""What agents cost. It has a module of its own so that the supervisor starts without `results.py`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """What agents cost, as far as they say."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        cost = self.cost_usd
        if other.cost_usd is not None:
            cost = (cost or 0) + other.cost_usd
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, cost)
