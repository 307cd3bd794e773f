"""Has a suite's own oracle or checker rule on answers that the code has given. The code is not run."""

from __future__ import annotations

import marshal
import sys
from typing import TYPE_CHECKING

from ..channel import wire
from ..kinds import KINDS
from ..runners import evaluation
from ..runners.results import Results
from ..runners.subject import Elsewhere

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import Appeal


def main(cell: Cell) -> None:
    # An answer may be an integer of any length.
    sys.set_int_max_str_digits(0)
    appeal: Appeal
    appeal, (compiled, *texts) = wire.unpack_parts(cell.input)
    if appeal["job"]["python"] != sys.hexversion:
        cell.report(wire.pack({"stale": True}))
        return
    cell.report(b"started\n")
    plan, subject = marshal.loads(compiled), Elsewhere(appeal["job"])
    results = Results(appeal["job"], subject)
    with evaluation.guarded(subject):
        KINDS[plan["kind"]].rule(plan, results, appeal["tests"], texts)
    cell.report(wire.pack(results.report()))
