"""Serves the code under test to the checker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..channel import wire
from ..runners.code import Code
from ..runners.host import Host

if TYPE_CHECKING:
    from ..cell import Cell


def main(cell: Cell) -> None:
    Host(cell.peer, Code(*wire.unpack(cell.input))).run()
