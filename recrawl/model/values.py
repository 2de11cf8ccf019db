"""Quick forms of a frozen dataclass and of `replace`, for the values that each visit makes.

A frozen dataclass takes several times as long to make as a plain one, and the standard `replace`
goes through `__init__`. So `frozen` leaves it to the type checker to refuse a change, and this
`replace` copies the fields. It needs a class without slots, which is also quicker to pickle.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar, dataclass_transform

__all__ = ["frozen", "replace"]

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[T]) -> type[T]:
    return dataclass(unsafe_hash=True)(kind)


if TYPE_CHECKING:  # so that names and types are still checked
    from dataclasses import replace
else:

    def replace(value, /, **changes):
        copy = object.__new__(type(value))
        copy.__dict__.update(value.__dict__, **changes)
        return copy
