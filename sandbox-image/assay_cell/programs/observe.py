"""Runs a problem's verifier on an artifact, or only imports it to find its mistakes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assay_cell.cell import Cell


def main(cell: Cell) -> None:
    from assay_cell.problem import observer

    observer.run(cell)
