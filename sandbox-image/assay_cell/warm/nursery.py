"""Forks cells, as cheaply as it can."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import contextlib
import gc
import os
import select

from assay_cell.warm import child, libc, link, wire

# A rehearsal costs as much as some dozens of cells, so a single check never pays for one.
REHEARSE_AFTER = 32
REHEARSE_AFTER_IDLE_SECONDS = 0.25
# Handing a job to a spare costs more than forking for it, so a busy parent keeps none.
SPARE_AFTER_IDLE_SECONDS = 0.004
# The copies must fit, beside the parent, in the memory that a jail has on top of its cell's.
_MOST_COPIED_AHEAD = 12 << 20
_MADV_POPULATE_WRITE = 23


class Child:
    """A cell's first process, with its pipes for stdout, stderr, the report and notes."""

    def __init__(self) -> None:
        self.pid = 0
        self.readable, self.writable = zip(os.pipe(), os.pipe(), os.pipe(), os.pipe(), strict=True)


def _copy_ahead(line: _socket.socket) -> None:
    """Copy the inherited memory while waiting for the job, which then meets few page faults."""
    with open("/proc/self/maps", "rb") as table:
        spans = [row.split()[0] for row in table if row.split()[1] == b"rw-p"]
    room = _MOST_COPIED_AHEAD
    for span in spans:
        start, end = (int(address, 16) for address in span.split(b"-"))
        if end - start <= room and not select.select((line,), (), (), 0)[0]:
            room -= end - start
            with contextlib.suppress(OSError):
                libc.call("madvise", start, end - start, _MADV_POPULATE_WRITE)


class Nursery:
    def __init__(
        self, service: wire.Wire, programs: child.Programs, is_peer: bool, has_packages: bool
    ) -> None:
        self._service = service
        self._programs = programs
        self._is_peer = is_peer
        self._has_packages = has_packages
        # A package may have started a thread, or rely on the interpreter's hooks around a fork.
        self._fork = os.fork if has_packages else libc.bare_fork()
        self._until_rehearsal = 0 if has_packages else REHEARSE_AFTER
        self._cores = sorted(os.sched_getaffinity(0))
        self._core = -1
        # A child that was forked ahead of its job, and the line on which it waits for one.
        self._spare: tuple[Child, _socket.socket] | None = None
        os.register_at_fork(before=child.allow_census)

    def rest(self) -> None:
        """Use the time before the next request. The folders must be clean."""
        if self._until_rehearsal == 1:
            self._rehearse()
        self._until_rehearsal -= 1
        if not self._service.stays_quiet(SPARE_AFTER_IDLE_SECONDS):
            return
        self._fork_spare()
        if self._until_rehearsal > 0 and self._service.stays_quiet(REHEARSE_AFTER_IDLE_SECONDS):
            self._drop_spare()
            self._rehearse()
            self._fork_spare()

    def _rehearse(self) -> None:
        from assay_cell.warm.rehearsal import rehearse

        rehearse(self._is_peer)
        gc.freeze()
        self._until_rehearsal = 0

    def _fork_spare(self) -> None:
        near, far = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        spare = self._forked()
        if not spare.pid:
            try:
                if not self._has_packages:
                    _copy_ahead(far)
                stream, control, *_ = *link.take(far), -1, -1
                # `run` closes them, and a second close could hit a file of the program's.
                near.detach()
                far.detach()
                job = self._service.spooled()
                self._keep_to_lane(job)
                child.run(job, self._programs, spare.writable, stream, control)
            finally:
                os._exit(1)
        far.close()
        self._spare = spare, near

    def _drop_spare(self) -> None:
        if self._spare:
            (spare, line), self._spare = self._spare, None
            os.kill(spare.pid, _signal.SIGKILL)
            os.waitpid(spare.pid, 0)
            line.close()
            for descriptor in spare.readable + spare.writable:
                os.close(descriptor)

    def _forked(self) -> Child:
        made = Child()
        made.pid = self._fork()
        if made.pid < 0:
            raise SystemExit("can't fork a cell: the host is out of processes or memory")
        return made

    def start(self, job: wire.Job, stream: int, control: int) -> Child:
        """Start a cell. `stream` and `control` stay open here."""
        self._keep_to_lane(job)
        if self._spare:
            (started, line), self._spare = self._spare, None
            link.lend(line, *(descriptor for descriptor in (stream, control) if descriptor >= 0))
            line.close()
            return started
        started = self._forked()
        if not started.pid:
            child.run(job, self._programs, started.writable, stream, control)
        return started

    def _keep_to_lane(self, job: wire.Job) -> None:
        core = self._cores[job.lane % len(self._cores)] if job.lanes >= len(self._cores) else -1
        if core != self._core:
            self._core = core
            # The core may have been taken from the jail since it started.
            with contextlib.suppress(OSError):
                os.sched_setaffinity(0, self._cores if core < 0 else (core,))
