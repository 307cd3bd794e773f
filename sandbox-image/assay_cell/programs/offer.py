"""Serves a code artifact, which is its input, to the problem's verifier."""

from __future__ import annotations

from assay_cell.runners.code import UNNAMED, Code
from assay_cell.runners.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assay_cell.cell import Cell
    from assay_cell.contract import Layout


def main(cell: Cell) -> None:
    module: Layout = {"modules": [UNNAMED], "main": UNNAMED, "named": False, "roots": ["."], "entry": ""}
    Host(cell.peer, Code(module, cell.input)).run()
