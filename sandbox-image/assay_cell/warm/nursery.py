"""Forks cells, as cheaply as it can."""

from __future__ import annotations

import contextlib
import gc
import os

from assay_cell.warm import child, libc, wire

# A rehearsal costs as much as some dozens of cells, so a single check never pays for one.
REHEARSE_AFTER = 32


class Nursery:
    def __init__(self, programs: child.Programs, is_peer: bool, has_packages: bool) -> None:
        self._programs = programs
        self._is_peer = is_peer
        # A package may have started a thread, or rely on the interpreter's hooks around a fork.
        self._fork = os.fork if has_packages else libc.bare_fork()
        self._until_rehearsal = -1 if has_packages else REHEARSE_AFTER
        self._cores = sorted(os.sched_getaffinity(0))
        self._core = -1
        os.register_at_fork(before=child.allow_census)

    def rest(self) -> None:
        """Use the time between two requests."""
        self._until_rehearsal -= 1
        if not self._until_rehearsal:
            from assay_cell.warm.rehearsal import rehearse

            rehearse(self._is_peer)
            gc.freeze()

    def start(self, job: wire.Job, pipes: list[int], stream: int, control: int) -> int:
        """Fork a cell, and return its process id."""
        core = self._cores[job.lane % len(self._cores)] if job.lanes >= len(self._cores) else -1
        if core != self._core:
            self._core = core
            # The core may have been taken from the jail since it started.
            with contextlib.suppress(OSError):
                os.sched_setaffinity(0, self._cores if core < 0 else (core,))
        pid = self._fork()
        if not pid:
            child.run(job, self._programs, pipes, stream, control)
        if pid < 0:
            raise SystemExit("can't fork a cell: the host is out of processes or memory")
        return pid
