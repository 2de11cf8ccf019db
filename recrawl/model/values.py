"""`dataclasses.replace` for the values that each visit copies several times.

The standard one goes through `__init__`, which for a page is several times slower. This one needs
a class without slots, which is also quicker to pickle.
"""

from typing import TYPE_CHECKING

__all__ = ["replace"]

if TYPE_CHECKING:  # so that names and types are still checked
    from dataclasses import replace
else:

    def replace(value, /, **changes):
        copy = object.__new__(type(value))
        copy.__dict__.update(value.__dict__, **changes)
        return copy
