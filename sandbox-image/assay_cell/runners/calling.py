"""Calls one function of the code, again and again, in this process."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import closed, frames
from .code import Code, call
from .frames import frame
from .recursion import discount_frames

if TYPE_CHECKING:
    from ..contract import Questions

_ODD = frame(frames.ODD)


def answer(
    code: Code, questions: Questions, calls: list[memoryview], report: Callable[[bytes], None]
) -> None:
    process, streams = os.getpid(), (sys.stdout, sys.stderr)

    def tell(result: bytes) -> None:
        # The code may have forked.
        if os.getpid() != process:
            os._exit(0)
        for stream in streams:
            try:  # noqa: SIM105
                stream.flush()
            except (ValueError, OSError):
                pass
        report(result)

    discount_frames(5)
    try:
        found: Any = code.open(questions["entry"]) or code.lookup(questions["function"])
        defined = tuple(name for name in questions["names"] if code.lookup(name))
    except BaseException as error:
        return tell(_failure(error))
    if not found:
        return tell(frame(frames.UNDEFINED) if questions["entry"] else _ODD)
    tell(frame(frames.LOADED, closed.dumps(defined)))
    for encoded in calls:
        arguments, keywords = closed.load_call(encoded)
        try:
            result = call(found[0], *arguments, **keywords)
        except BaseException as error:
            tell(_failure(error))
        else:
            tell(_value(result))
            del result


def _value(result: object) -> bytes:
    try:
        data = closed.dumps(result)
    except MemoryError:
        return _ODD
    return frame(frames.VALUE, data) if 0 < len(data) <= frames.MOST_VALUE_BYTES else _ODD


def _failure(error: BaseException) -> bytes:
    """Leave to two cells what means more to them than a failure, and a print that they would take."""
    cls = type(error)
    is_signal = any(
        base.__module__.startswith(("unittest", "_pytest", "bdb", "importlib")) for base in cls.__mro__
    )
    is_plain = issubclass(cls, Exception) and not is_signal and cls is not UnicodeEncodeError
    return frames.raised(error) if is_plain else _ODD
