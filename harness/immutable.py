"""`@immutable` makes a frozen dataclass, at a quarter of the cost when its module is imported.

`dataclass(frozen=True)` compiles six methods for each class, which came to a fifth of a short `enso verify`.
Here only `__init__` is compiled, and the rest are shared.
"""

from dataclasses import FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: Class) -> Class:
    cls.__doc__ = cls.__doc__ or cls.__name__  # Otherwise `dataclass` works one out from the signature.
    made: Any = dataclass(eq=False, repr=False)(cls)
    values = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: (
        values(self) == values(other) if type(other) is type(self) else NotImplemented
    )
    made.__hash__ = lambda self: hash(values(self))
    made.__repr__, made.__setattr__, made.__delattr__ = _show, _set_once, _refuse
    return cls


def _show(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _set_once(self: Any, name: str, value: object) -> None:
    own = self.__dict__
    if name in own or name not in self.__dataclass_fields__:
        _refuse(self, name)
    own[name] = value


def _refuse(self: Any, name: str) -> None:
    raise FrozenInstanceError(f"cannot change {name!r} of a {type(self).__name__}")
