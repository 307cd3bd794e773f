"""Runs a planned suite against the peer, or with `--same-cell` against code in this cell."""

from __future__ import annotations

import marshal
import os
import sys
from typing import TYPE_CHECKING

from ..channel import wire
from ..runners import session

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import Job, Report


def main(cell: Cell) -> None:
    # An expected value may be an integer of any length.
    sys.set_int_max_str_digits(0)
    job: Job
    job, plan = wire.unpack(cell.input)
    if job["python"] != sys.hexversion:
        stale: Report = {"stale": True}
        cell.report(wire.pack(stale))
        return
    # Any ending without a report after this line is the tests' doing, and not Assay's.
    cell.report(b"started\n")
    process = os.getpid()
    report = session.run(cell, job, marshal.loads(plan))
    # A test may have forked.
    if os.getpid() == process:
        cell.report(wire.pack(report))
