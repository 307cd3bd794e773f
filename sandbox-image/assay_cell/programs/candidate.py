"""Serves the code under test to the checker."""

from __future__ import annotations

# Most candidates and tests import some of these. In the warm parent that is paid once.
import bisect  # noqa: F401
import copy  # noqa: F401
import heapq  # noqa: F401
import random  # noqa: F401
import re  # noqa: F401
import string  # noqa: F401
from typing import TYPE_CHECKING

from ..channel import wire
from ..runners.code import Code
from ..runners.host import Host

if TYPE_CHECKING:
    from ..cell import Cell


def main(cell: Cell) -> None:
    Host(cell.peer, Code(*wire.unpack(cell.input))).run()
