"""Runs its input as Python source, with the cell at hand as `cell`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assay_cell.cell import Cell


def main(cell: Cell) -> None:
    exec(compile(cell.input, "<script>", "exec", dont_inherit=True), {"__name__": "__main__", "cell": cell})
