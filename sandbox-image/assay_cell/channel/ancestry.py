"""Lets `isinstance` and `issubclass` see a standard class, such as `Enum`, among a mirror's ancestors.

The mirror can't derive from that class, whose methods would then run here on the peer's behalf.
"""

from __future__ import annotations

import builtins
from builtins import isinstance as _isinstance
from builtins import issubclass as _issubclass
from typing import Any

# In a mirror's namespace, the standard class that it stands for.
STANDARD = "_assay_standard"


def _derives(cls: Any, classes: Any) -> bool:
    if not hasattr(type(cls), "_assay_mirror"):
        return False
    standards = (vars(base)[STANDARD] for base in cls.__mro__ if STANDARD in vars(base))
    return any(_issubclass(standard, classes) for standard in standards)


def isinstance(value: object, classes: Any, /) -> bool:
    return _isinstance(value, classes) or _derives(type(value), classes)


def issubclass(cls: Any, classes: Any, /) -> bool:
    return _issubclass(cls, classes) or _derives(cls, classes)


CHECKS = {"isinstance": isinstance, "issubclass": issubclass}


def reveal() -> None:
    """Give libraries the two checks too. They are slower, so this waits for a class that needs them."""
    vars(builtins).update(CHECKS)
