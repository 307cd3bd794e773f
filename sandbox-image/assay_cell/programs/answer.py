"""Runs the code on each of its inputs, and reports its answers. No expected value is in this cell."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..channel import wire
from ..runners import calling, program
from ..runners.code import Code

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import Questions


def main(cell: Cell) -> None:
    questions: Questions
    questions, (source, *inputs) = wire.unpack_parts(cell.input)
    code = Code(questions["layout"], bytes(source))
    if questions["function"]:
        calling.answer(code, questions, inputs, cell.report)
    else:
        program.answer(code, inputs, questions["output_bytes"], cell.report)
