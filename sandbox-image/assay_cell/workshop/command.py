"""Starts one command, holds it to its limits, and ends all that it started."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import resource
import select
from time import monotonic

from assay_cell.warm import libc, link, walls, wire
from assay_cell.warm.meter import Census, Cgroup
from assay_cell.workshop.channel import Channel

LOOK_SECONDS = 0.02
WAIT_LOOK_SECONDS = 0.25
MOST_BLOCKED_CALLS = 16
REPORT_BYTES = 64 << 20
NOT_STARTED = 127

_ANY_CHILD = 0x40000000  # __WALL
_MOST_TASKS = 8192


class Bench:
    """What lasts from one command to the next."""

    def __init__(
        self, channel: Channel, listener: int, cgroup: Cgroup | None, memory_kib: int, processes: int
    ) -> None:
        self.channel = channel
        self.listener = listener
        self.cgroup = cgroup
        self.memory_kib = memory_kib
        self.processes = processes
        self.variables = dict(os.environb)
        # Process 1 ignores every signal from its own namespace for which it has no handler.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, (_signal.SIGCHLD,))
        mask = (1 << _signal.SIGCHLD - 1).to_bytes(128, "little")
        self.deaths = libc.call("signalfd", -1, mask, os.O_NONBLOCK | os.O_CLOEXEC)
        self.census = Census()


class Command:
    """One cell."""

    def __init__(self, bench: Bench, fields: list[bytes]) -> None:
        self.bench = bench
        self.cpu_limit, self.wall_limit = map(float, fields[:2])
        self.output_limit, self.stack, count = map(int, fields[2:5])
        self.folder, self.pipes_stdin, self.arguments = fields[5], fields[6] == b"true", fields[7 : 7 + count]
        self.variables = dict(bench.variables)
        for name, _, value in (variable.partition(b"=") for variable in fields[7 + count :]):
            before = self.variables.get(name, b"")
            self.variables[name] = value.replace(b"$PATH", before) if name == b"PATH" else value
        self.pid, self.status = 0, -1
        self.cpu = self.reaped_cpu = self.waited = self.next_wait_look = 0.0
        self.peak_kib = self.peak_tasks = self.output = self.reported = 0
        self.blocked: set[int] = set()

    def run(self) -> int:
        """Send what the command writes and how it ends, and return the ending."""
        bench = self.bench
        stdin = libc.call("memfd_create", b"stdin", 1)
        bench.channel.copy_body(stdin)
        os.lseek(stdin, 0, os.SEEK_SET)
        # What is left to send, and the pipe that takes it.
        self.spool = self.feed = -1
        if self.pipes_stdin:
            self.spool, (stdin, self.feed) = stdin, os.pipe()
            os.set_blocking(self.feed, False)
        readable, writable = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
        self.pipes = dict(zip(readable, (wire.STDOUT, wire.STDERR, wire.REPORT), strict=True))
        self.cpu_before = bench.cgroup.cells_cpu() if bench.cgroup else 0.0
        self.started = monotonic()
        try:
            self.pid = self._spawn((stdin, *writable))
        except OSError as error:
            name = os.fsdecode(error.filename or self.arguments[0])
            os.write(writable[1], os.fsencode(f"{name[:1000]}: {error.strerror}\n"))
            self.status = NOT_STARTED << 8
        os.close(stdin)
        # The write ends stay open here, so that a pipe wakes this process only when there is data.
        ending = self._watch()
        wall = monotonic() - self.started
        if self._reap(os.WNOHANG):
            # This reaches the whole PID namespace at once, so no fork can outrun it.
            os.kill(-1, _signal.SIGKILL)
            self._reap(0)
        for descriptor in (*writable, self.spool, self.feed):
            if descriptor >= 0:
                os.close(descriptor)
        self._drain()
        return self._report(ending, wall)

    def _spawn(self, descriptors: tuple[int, ...]) -> int:
        os.chdir(self.folder)
        program = self.arguments[0]
        if b"/" not in program:
            paths = (folder + b"/" + program for folder in self.variables[b"PATH"].split(b":"))
            program = next((p for p in paths if os.access(p, os.X_OK) and not os.path.isdir(p)), b"")
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (self.stack if hard < 0 else min(self.stack, hard), hard))
        return os.posix_spawn(
            program,
            self.arguments,
            self.variables,
            file_actions=[(os.POSIX_SPAWN_DUP2, old, new) for new, old in enumerate(descriptors)],
            setpgroup=0,
            setsigmask=(),
            setsigdef=(_signal.SIGPIPE, _signal.SIGXFSZ),
        )

    def _watch(self) -> int:
        bench = self.bench
        poller = select.poll()
        for descriptor in (*self.pipes, bench.deaths, bench.channel.source, bench.listener):
            if descriptor >= 0:
                poller.register(descriptor, select.POLLIN)
        if self.feed >= 0:
            poller.register(self.feed, select.POLLOUT)
        next_look = self.started + LOOK_SECONDS
        while self.status < 0:
            for descriptor, _ in poller.poll(max(0.0, next_look - monotonic()) * 1000):
                if descriptor in self.pipes:
                    self._relay(descriptor)
                elif descriptor == bench.deaths:
                    os.read(descriptor, 128)
                    self._reap(os.WNOHANG)
                elif descriptor == bench.listener:
                    self._refuse()
                elif descriptor == self.feed:
                    if not self._feed():
                        poller.unregister(descriptor)
                        os.close(descriptor)
                        self.feed = -1
                else:
                    # The service says nothing while a command runs, so it is gone.
                    os._exit(0)
            if self._wrote_too_much():
                return link.OUTPUT
            if self.status < 0 and monotonic() >= next_look:
                bench.channel.flush()
                if ending := self._look():
                    return ending
                next_look = monotonic() + LOOK_SECONDS
        return link.EXITED if os.WIFEXITED(self.status) else link.SIGNALLED

    def _feed(self) -> bool:
        """Send more of stdin, and return whether there may be more to send."""
        try:
            return bool(os.sendfile(self.feed, self.spool, None, wire.CHUNK))
        except BlockingIOError:
            return True
        except BrokenPipeError:
            return False

    def _wrote_too_much(self) -> bool:
        return self.output > self.output_limit or self.reported > REPORT_BYTES

    def _relay(self, descriptor: int) -> int:
        kind, data = self.pipes[descriptor], os.read(descriptor, wire.CHUNK)
        if kind == wire.REPORT:
            self.reported += len(data)
        else:
            self.output += len(data)
        if data:
            self.bench.channel.send(kind, data)
        return len(data)

    def _drain(self) -> None:
        for descriptor in self.pipes:
            # A write end can outlive its cell, in flight on a socket.
            os.set_blocking(descriptor, False)
            try:
                while self._relay(descriptor):
                    pass
            except BlockingIOError:
                pass
            os.close(descriptor)

    def _refuse(self) -> None:
        number = walls.refuse_call(self.bench.listener)
        if number >= 0 and number not in self.blocked and len(self.blocked) < MOST_BLOCKED_CALLS:
            self.blocked.add(number)
            self.bench.channel.send(wire.EVENT, b"call %d" % number)

    def _reap(self, options: int) -> bool:
        """Reap the dead, and return whether any process is left."""
        for _ in range(_MOST_TASKS):
            try:
                pid, status, usage = os.wait4(-1, options | _ANY_CHILD)
            except ChildProcessError:
                return False
            if not pid:
                break
            if pid == self.pid and self.status < 0:
                self.status = status
            self.reaped_cpu += usage.ru_utime + usage.ru_stime
            self.peak_kib = max(self.peak_kib, usage.ru_maxrss)
        return True

    def _look(self) -> int:
        """Return the limit that the command has passed, if any."""
        bench = self.bench
        if bench.cgroup:
            cpu = bench.cgroup.cells_cpu() - self.cpu_before
        else:
            cpu, tasks, memory = bench.census.take(self.reaped_cpu, bench.memory_kib)
            self.peak_tasks, self.peak_kib = max(self.peak_tasks, tasks), max(self.peak_kib, memory)
        self.cpu = max(self.cpu, cpu)
        # Waiting for a core is the host's doing, and does not count toward the wall limit.
        elapsed = monotonic() - self.started
        if elapsed - self.waited > self.wall_limit or elapsed > self.next_wait_look + WAIT_LOOK_SECONDS:
            self.next_wait_look = elapsed
            self.waited += bench.census.waited()
        if self._out_of_memory():
            return link.MEMORY
        if self.cpu > self.cpu_limit:
            return link.CPU
        return link.WALL if elapsed - self.waited > self.wall_limit else link.RUNNING

    def _out_of_memory(self) -> bool:
        cgroup = self.bench.cgroup
        return cgroup.kills.grew() if cgroup else self.peak_kib > self.bench.memory_kib

    def _report(self, ending: int, wall: float) -> int:
        bench, cgroup = self.bench, self.bench.cgroup
        self.cpu = max(self.cpu, self.reaped_cpu, cgroup.cells_cpu() - self.cpu_before if cgroup else 0.0)
        # A limit counts even if the command ended before the next look, so that timing decides nothing.
        if self._out_of_memory() or ending == link.MEMORY:
            ending = link.MEMORY
        elif self.cpu > self.cpu_limit:
            ending = link.CPU
        elif self._wrote_too_much():
            ending = link.OUTPUT
        if cgroup.refused_forks.grew() if cgroup else self.peak_tasks >= bench.processes > 1:
            bench.channel.send(wire.EVENT, b"processes")
        bench.census.reset()
        code = os.waitstatus_to_exitcode(self.status)
        outcome = (ending, max(code, 0), max(-code, 0), self.peak_kib, self.cpu, wall)
        bench.channel.send(wire.RESULT, b"%d %d %d %d %f %f" % outcome)
        return ending
