"""The loop that stories and grills share: act, look up the next phase, and journal the state."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import Any, ClassVar, Protocol, TypeVar


class Phased(Protocol):
    """A frozen dataclass with a phase."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def phase(self) -> Any: ...


State = TypeVar("State", bound=Phased)
Phase = TypeVar("Phase", bound=StrEnum)
Event = TypeVar("Event", bound=StrEnum)


class StepLog(Protocol):
    """Where each step is saved before the next begins."""

    def append(self, event: str, state: Any) -> None: ...


def run_phases(
    state: State,
    actions: Mapping[Phase, Callable[[State], tuple[Event, State]]],
    transitions: Mapping[tuple[Phase, Event], Phase],
    journal: StepLog,
) -> State:
    """Run each phase's action until a phase has none. An action must be safe to repeat after a kill."""
    while state.phase in actions:
        event, after = actions[state.phase](state)
        state = replace(after, phase=transitions[state.phase, event])
        journal.append(event, state)
    return state
