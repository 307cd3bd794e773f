"""Lets the code recurse as deep as it could in a script of its own."""

from __future__ import annotations

import sys

_get, _set = sys.getrecursionlimit, sys.setrecursionlimit
_DEFAULT_LIMIT = 1000


def discount_frames(to_come: int) -> None:
    """Leave our frames, and so many more to come, out of the limit that the code sets and sees."""
    frame, depth = sys._getframe(), to_come
    while frame.f_back:
        frame, depth = frame.f_back, depth + 1

    def setrecursionlimit(limit: int, /) -> None:
        _set(min(limit + depth, 2**31 - 1) if 0 < limit < 2**31 else limit)

    def getrecursionlimit() -> int:
        return _get() - depth

    vars(sys).update(setrecursionlimit=setrecursionlimit, getrecursionlimit=getrecursionlimit)
    setrecursionlimit(_DEFAULT_LIMIT)
