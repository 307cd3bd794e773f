"""Watches a cell, holds it to its limits, and ends it."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import select
from time import monotonic

from assay_cell.warm import libc, link, walls, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from assay_cell.warm.parent import Parent

# Most cells end before the first look, and until then their output waits in its pipes.
FIRST_LOOK_SECONDS = 0.012
LOOK_SECONDS = 0.02
WAIT_LOOK_SECONDS = 0.25
MOST_BLOCKED_CALLS = 16

_ANY_CHILD = 0x40000000  # __WALL
_MOST_TASKS = 8192
_SET_PIPE_SIZE = 1031  # F_SETPIPE_SZ
# A watched cell's report gathers in its pipe between looks. Waking for a short answer costs more than it did.
_GATHERED_BYTES = 1 << 20
_PIPES = (wire.STDOUT, wire.STDERR, wire.REPORT, wire.NOTES)


class Running:
    """One cell, as its parent sees it."""

    def __init__(self, parent: Parent, job: wire.Job, stream: int, control: int) -> None:
        self.parent = parent
        self.job = job
        self.ending = link.RUNNING
        self.status = -1
        self.cpu = self.reaped_cpu = self.waited = 0.0
        self.next_wait_look = WAIT_LOOK_SECONDS
        self.reaped = self.peak_kib = self.peak_tasks = self.output = self.reported = 0
        self.blocked: set[int] = set()
        self.cpu_before = parent.cgroup.cells_cpu() if parent.cgroup else 0.0
        self.started = monotonic()
        self.next_look = self.started + FIRST_LOOK_SECONDS
        self.relaying = False
        child = parent.nursery.start(job, stream, control)
        self.pid = child.pid
        self.pipes = dict(zip(child.readable, _PIPES, strict=True))
        # The parent keeps the write ends, so that a pipe wakes it only when there is data.
        self.ends = child.writable
        self.watched = child.readable[2] if job.flags & wire.WATCHED else -1
        if self.watched >= 0:
            libc.attempt("fcntl", self.watched, _SET_PIPE_SIZE, _GATHERED_BYTES)

    def watch(self, control: int) -> None:
        """Return when the cell has ended, or there is something to read on `control`."""
        parent = self.parent
        while not self.ending:
            asked = is_stopped = False
            for descriptor, _ in parent.poller.poll(max(0.0, self.next_look - monotonic()) * 1000):
                if descriptor in self.pipes:
                    if self._relay(descriptor) < select.PIPE_BUF and descriptor == self.watched:
                        parent.poller.modify(descriptor, 0)
                elif descriptor == parent.deaths:
                    os.read(descriptor, 128)
                    self._reap(os.WNOHANG)
                elif descriptor == control:
                    asked = True
                elif descriptor == parent.listener:
                    self._refuse()
                else:
                    parent.wire.take_stop()
                    is_stopped = True
            if self.status >= 0:
                self.end(link.EXITED if os.WIFEXITED(self.status) else link.SIGNALLED)
            elif self.output > self.job.output or self.reported > self.job.report:
                self.end(link.OUTPUT)
            elif is_stopped:
                self.end(link.STOPPED)
            elif monotonic() >= self.next_look:
                self._look()
            if asked:
                return

    def _relay(self, descriptor: int) -> int:
        kind = self.pipes[descriptor]
        size = self.parent.wire.relay(kind, descriptor)
        if kind == wire.REPORT:
            self.reported += size
        elif kind != wire.NOTES:
            self.output += size
        return size

    def _drain(self) -> None:
        parent = self.parent
        for descriptor in self.ends:
            os.close(descriptor)
        for descriptor in self.pipes:
            # A write end can outlive its cell, in flight on a socket.
            os.set_blocking(descriptor, False)
            try:
                while self._relay(descriptor):
                    pass
            except BlockingIOError:
                pass
            if self.relaying:
                parent.poller.unregister(descriptor)
            os.close(descriptor)

    def _refuse(self) -> None:
        number = walls.refuse_call(self.parent.listener)
        if number >= 0 and number not in self.blocked and len(self.blocked) < MOST_BLOCKED_CALLS:
            self.blocked.add(number)
            self.parent.wire.send(wire.EVENT, b"call %d" % number)

    def _reap(self, options: int) -> bool:
        """Reap the dead, and return whether any process is left."""
        # Orphans that die as fast as they are reaped must not keep the parent from its limits.
        for _ in range(_MOST_TASKS):
            try:
                pid, status, usage = os.wait4(-1, options | _ANY_CHILD)
            except ChildProcessError:
                return False
            if not pid:
                return True
            if pid == self.pid and self.status < 0:
                self.status = status
            self.reaped_cpu += usage.ru_utime + usage.ru_stime
            self.peak_kib = max(self.peak_kib, usage.ru_maxrss)
            self.reaped += 1
        return True

    def cpu_now(self) -> float:
        parent = self.parent
        if self.ending:
            return self.cpu
        if parent.cgroup:
            cpu = parent.cgroup.cells_cpu() - self.cpu_before
        else:
            cpu, tasks, memory = parent.census.take(self.reaped_cpu, parent.memory_kib)
            self.peak_tasks = max(self.peak_tasks, tasks)
            self.peak_kib = max(self.peak_kib, memory)
        self.cpu = max(self.cpu, cpu)
        return self.cpu

    def _look(self) -> None:
        now = monotonic()
        self.next_look = now + LOOK_SECONDS
        if not self.relaying:
            self.relaying = True
            for descriptor in self.pipes:
                self.parent.poller.register(descriptor, select.POLLIN)
        if self.cpu_now() > self.job.cpu:
            self.end(link.CPU)
        elif self._out_of_memory():
            self.end(link.MEMORY)
        elif self._overdue(now):
            self.end(link.WALL)
        elif self.watched >= 0:
            self._tell_progress(now)

    def _tell_progress(self, now: float) -> None:
        """The time was read first, so the cell took at least that long over whatever it has not reported."""
        parent = self.parent
        for _ in range(_GATHERED_BYTES // wire.CHUNK):
            if not select.select((self.watched,), (), (), 0)[0]:
                break
            self._relay(self.watched)
        parent.poller.modify(self.watched, select.POLLIN)
        parent.wire.send(wire.PROGRESS, wire.USED.pack(self.cpu, now - self.started - self.waited))
        parent.wire.flush()

    def _overdue(self, now: float) -> bool:
        """Waiting for a core is the host's doing, and does not count toward the wall limit."""
        elapsed = now - self.started
        if elapsed - self.waited > self.job.wall or elapsed > self.next_wait_look:
            self.next_wait_look = elapsed + WAIT_LOOK_SECONDS
            self.waited += self.parent.census.waited()
        return elapsed - self.waited > self.job.wall

    def _out_of_memory(self) -> bool:
        cgroup = self.parent.cgroup
        return cgroup.kills.grew() if cgroup else self.peak_kib > self.parent.memory_kib

    def _ran_out_of_processes(self) -> bool:
        parent = self.parent
        if parent.cgroup:
            return parent.cgroup.refused_forks.grew()
        return max(self.peak_tasks, self.reaped) >= parent.processes > 1

    def end(self, ending: int) -> None:
        """End every process of the cell, and send its result."""
        parent, job, cgroup = self.parent, self.job, self.parent.cgroup
        wall = monotonic() - self.started
        self.reaped = int(self.status >= 0)
        if self._reap(os.WNOHANG):
            # This reaches the whole PID namespace at once, so no fork can outrun it.
            os.kill(-1, _signal.SIGKILL)
            self._reap(0)
        self._drain()

        self.cpu = max(self.cpu, self.reaped_cpu, cgroup.cells_cpu() - self.cpu_before if cgroup else 0.0)
        # A limit counts even if the cell ended before the next look, so that timing decides nothing.
        if self._out_of_memory():
            ending = link.MEMORY
        elif self.cpu > job.cpu:
            ending = link.CPU
        elif self.output > job.output or self.reported > job.report:
            ending = link.OUTPUT
        self.ending = ending
        # The service takes any kill in the cgroup of a dead jail for the fault of its last cell.
        parent.spent |= ending == link.MEMORY and cgroup is not None
        if self._ran_out_of_processes():
            parent.wire.send(wire.EVENT, b"processes")
        parent.census.reset()
        parent.wrote_files = parent.folders.touched()
        if parent.wrote_files and parent.folders.full():
            parent.wire.send(wire.EVENT, b"disk")
        # Files take memory. Whatever goes wrong in wiping many must fall on this cell, not the next.
        if job.flags & wire.COLLECTS or (parent.wrote_files and parent.folders.heavy()):
            parent.spent |= not parent.tidy(job)
        code = os.waitstatus_to_exitcode(self.status)
        outcome = (ending, max(code, 0), max(-code, 0), self.peak_kib, self.cpu, wall, self.waited)
        parent.wire.send(wire.RESULT, wire.OUTCOME.pack(*outcome))
