"""Limits the candidate's CPU time in one test, by the sandbox's count and not by the clock."""

from __future__ import annotations

import select
from time import monotonic, sleep
from typing import TYPE_CHECKING

from ..channel.errors import Interruption
from ..channel.wire import Wire

if TYPE_CHECKING:
    from ..cell import Cell


def wall_seconds(cpu_seconds: float) -> float:
    """How long a test may take while using no CPU. Load must never reach it."""
    return 20 * cpu_seconds + 5


class Watch:
    """Asking for the count costs more than most tests do, so it starts once a test proves slow."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._limit = self._started = self._due = 0.0
        self._baseline: float | None = None
        self._descriptor = -1
        # Answers are coming in a stream, so it pays to let a few gather before waking for them.
        self.streaming = False
        # What the running test cost, if it timed out.
        self.spent = 0.0

    def start(self, wire: Wire, seconds: float) -> None:
        self._descriptor, self._limit, self._baseline, self.spent = wire.descriptor, seconds, None, 0.0
        self._started = monotonic()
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
            self._baseline = total
        left, now = self._limit - (total - self._baseline), monotonic()
        if left <= 0:
            self.spent = self._limit
            raise Interruption("T", "TIMEOUT", f"the code ran past {self._limit:g} s of CPU time in one test")
        if now - self._started > wall_seconds(self._limit) and not self._ready(0):
            self.spent = wall_seconds(self._limit)
            raise Interruption("T", "TIMEOUT", f"the code gave no answer in {self.spent:g} s")
        self._due = now + max(left, 0.002)
