"""Limits the candidate's CPU time in one test, by the sandbox's count and not by the clock."""

from __future__ import annotations

import select
from time import monotonic, sleep
from typing import TYPE_CHECKING

from ..channel.errors import Interruption
from ..channel.wire import Wire

if TYPE_CHECKING:
    from ..cell import Cell


# How often a slow test is looked at, and the share of a core below which it counts as asleep.
_LOOK_EVERY = 0.25
_ASLEEP = 0.02


def wall_seconds(cpu_seconds: float) -> float:
    """How long a test may take, without the time that it waits for a core."""
    return 4 * cpu_seconds + 3


class Watch:
    """Asking for the count costs more than most tests do, so it starts once a test proves slow."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._limit = self._started = self._due = 0.0
        self._baseline: float | None = None
        self._descriptor = -1
        # When the count was last read, what it was, and the time that the code has slept so far.
        self._looked = self._counted = self._slept = 0.0
        # Answers are coming in a stream, so it pays to let a few gather before waking for them.
        self.streaming = False
        # What the running test cost, if it timed out.
        self.spent = 0.0

    def start(self, wire: Wire, seconds: float) -> None:
        self._descriptor, self._limit, self._baseline, self.spent = wire.descriptor, seconds, None, 0.0
        self._started = self._looked = monotonic()
        self._slept = 0.0
        self._due = self._started + min(seconds / 10, 0.02)
        wire.wait = self._wait if seconds else None

    def _ready(self, seconds: float) -> bool:
        return bool(select.select([self._descriptor], [], [], max(seconds, 0))[0])

    def _wait(self) -> None:
        if self.streaming and not self._ready(0):
            sleep(0.0005)
        while True:
            if monotonic() >= self._due:
                self._check()
            if self._ready(self._due - monotonic()):
                return

    def _check(self) -> None:
        total = self._cell.peer_usage().cpu_seconds
        if self._baseline is None:
            self._baseline = self._counted = total
        left, now = self._limit - (total - self._baseline), monotonic()
        if left <= 0:
            self.spent = self._limit
            raise Interruption("T", "TIMEOUT", f"the code ran past {self._limit:g} s of CPU time in one test")
        if total - self._counted < _ASLEEP * (now - self._looked):
            self._slept += now - self._looked
        self._looked, self._counted = now, total
        wall = wall_seconds(self._limit)
        # No load is so heavy that it explains five times the limit.
        if (self._slept + self._limit - left > wall or now - self._started > 5 * wall) and not self._ready(0):
            self.spent = wall
            raise Interruption("T", "TIMEOUT", f"the code gave no answer in {wall:g} s")
        self._due = now + min(max(left, 0.002), _LOOK_EVERY)
