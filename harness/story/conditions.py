"""What must hold of a command that has run. Every expectation that the tool can decide is one of these.

`str()` of a condition is its exact form, which `expectations.exact` parses.
"""

import json
from dataclasses import dataclass
from typing import Literal

Subject = Literal["exit_code", "stdout", "stderr", "output", "duration", "tests_passed", "new_tests_passed"]
COUNTS = ("tests_passed", "new_tests_passed")
"""The subjects that are numbers of tests."""
Operator = Literal["==", "!=", "<", "<=", ">", ">=", "contains", "matches"]

_JSON = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class Comparison:
    subject: Subject
    operator: Operator
    value: str | int | float

    def __str__(self) -> str:
        return f"{self.subject} {self.operator} {_JSON.encode(self.value)}"


@dataclass(frozen=True)
class IsEmpty:
    subject: Subject

    def __str__(self) -> str:
        return f"{self.subject} is empty"


@dataclass(frozen=True)
class WithinScope:
    def __str__(self) -> str:
        return "changes within scope"


@dataclass(frozen=True)
class Not:
    operand: "Condition"

    def __str__(self) -> str:
        return f"not {_bracketed(self.operand)}"


@dataclass(frozen=True)
class Joined:
    word: Literal["and", "or"]
    operands: tuple["Condition", ...]

    def __str__(self) -> str:
        return f" {self.word} ".join(map(_bracketed, self.operands))


Condition = Comparison | IsEmpty | WithinScope | Not | Joined

SUCCEEDS = Comparison("exit_code", "==", 0)


def parts_of(condition: Condition) -> tuple[Condition, ...]:
    """Return the conditions that must each hold: the operands of an `and`, or else the condition itself."""
    if isinstance(condition, Joined) and condition.word == "and":
        return condition.operands
    return (condition,)


def all_of(*conditions: Condition) -> Condition:
    """Return one condition that asks for all of these, without repeating a part."""
    if len(conditions) == 1 and not isinstance(conditions[0], Joined):
        return conditions[0]
    parts: list[Condition] = []
    for condition in conditions:
        parts += parts_of(condition)
    operands = tuple(dict.fromkeys(parts))
    if len(operands) == 1:
        return operands[0]
    return Joined("and", operands)


def leaves_of(condition: Condition) -> list[Comparison | IsEmpty | WithinScope]:
    """Return the simple conditions in a condition, without what joins or negates them."""
    if isinstance(condition, Not):
        return leaves_of(condition.operand)
    if not isinstance(condition, Joined):
        return [condition]
    leaves = []
    for operand in condition.operands:
        leaves += leaves_of(operand)
    return leaves


def reads_more_than_status(condition: Condition) -> bool:
    """Return whether a condition looks at more than the exit code and the time taken."""
    for leaf in leaves_of(condition):
        if isinstance(leaf, WithinScope) or leaf.subject not in ("exit_code", "duration"):
            return True
    return False


def counts_tests(condition: Condition) -> bool:
    """Return whether a condition asks how many tests passed."""
    return any(isinstance(leaf, Comparison) and leaf.subject in COUNTS for leaf in leaves_of(condition))


def _bracketed(condition: Condition) -> str:
    if isinstance(condition, Joined):
        return f"({condition})"
    return str(condition)
