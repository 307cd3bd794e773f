"""The few C calls that the standard library does not wrap in every build of Python."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable

_library = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | ctypes.Array[ctypes.c_char] | None) -> int:
    """Call a function of the C library, and raise OSError if it fails."""
    result: int = getattr(_library, name)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def attempt(name: str, *arguments: int) -> None:
    """Call a function of the C library that may as well fail."""
    getattr(_library, name)(*arguments)


def bare_fork() -> Callable[[], int]:
    """Return a fork that skips the interpreter's hooks, which cost as much again. It returns -1 on
    failure. It is sound only in a process with one thread, where there is nothing for them to mend.
    """
    fork: Callable[[], int] = ctypes.PyDLL(None).fork
    return fork


def prctl(option: int, value: int) -> int:
    return call("prctl", option, value, 0, 0, 0)
