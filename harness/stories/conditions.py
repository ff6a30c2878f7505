"""What must hold of a command that has run. Every expectation that the tool can decide is one of these."""

import json
from dataclasses import dataclass
from typing import Literal

Subject = Literal["exit_code", "stdout", "stderr", "output", "duration"]
Operator = Literal["==", "!=", "<", "<=", ">", ">=", "contains", "matches"]


@dataclass(frozen=True)
class Comparison:
    subject: Subject
    operator: Operator
    value: str | int | float

    def __str__(self) -> str:
        return f"{self.subject} {self.operator} {json.dumps(self.value, ensure_ascii=False)}"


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


def _bracketed(condition: Condition) -> str:
    return f"({condition})" if isinstance(condition, Joined) else str(condition)
