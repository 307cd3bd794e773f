"""Parses sources without running them, and reports what each defines and calls."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..channel import wire

if TYPE_CHECKING:
    from ..cell import Cell


def main(cell: Cell) -> None:
    from ..runners.planning.outline import outline

    request, _ = wire.unpack(cell.input)
    cell.report(wire.pack({"outlines": [outline(text) for text in request["sources"]]}))
