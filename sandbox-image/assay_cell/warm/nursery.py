"""Forks cells, as cheaply as it can."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import contextlib
import gc
import os

from assay_cell.warm import child, libc, link, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assay_cell.warm.rehearsal import Rehearsal

# A rehearsal costs as much as some dozens of cells, so a single check never pays for one.
REHEARSE_AFTER = 32
REHEARSE_AFTER_IDLE_SECONDS = 0.25
# Handing a job to a spare costs more than forking for it, so a busy parent keeps none.
SPARE_AFTER_IDLE_SECONDS = 0.004


class Child:
    """A cell's first process, with its pipes for stdout, stderr, the report and notes."""

    def __init__(self) -> None:
        self.pid = 0
        self.readable, self.writable = zip(os.pipe(), os.pipe(), os.pipe(), os.pipe(), strict=True)


class Nursery:
    def __init__(
        self, service: wire.Wire, programs: child.Programs, is_peer: bool, has_packages: bool
    ) -> None:
        self._service = service
        self._programs = programs
        self._is_peer = is_peer
        self._rehearsal: Rehearsal | None = None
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
        from assay_cell.warm.rehearsal import ROUNDS, Rehearsal

        self._rehearsal = Rehearsal(self._is_peer)
        for _ in range(ROUNDS):
            self._rehearsal.play()
        gc.freeze()
        self._until_rehearsal = 0

    def _fork_spare(self) -> None:
        near, far = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        spare = self._forked()
        if not spare.pid:
            try:
                # This takes now the page faults that the job would meet.
                if self._rehearsal:
                    self._rehearsal.play()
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
