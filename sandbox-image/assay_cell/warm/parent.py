"""Serves the service's requests, and leaves the jail as it found it."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import select

from assay_cell.warm import folder, libc, link, wire
from assay_cell.warm.meter import Census, Cgroup
from assay_cell.warm.nursery import Nursery
from assay_cell.warm.running import Running

MOST_RESTARTS = 4096


class Parent:
    """What lasts from one cell to the next."""

    def __init__(
        self,
        service: wire.Wire,
        nursery: Nursery,
        listener: int,
        cgroup: Cgroup | None,
        memory_kib: int,
        processes: int,
    ) -> None:
        self.wire = service
        self.nursery = nursery
        self.listener = listener
        self.cgroup = cgroup
        self.memory_kib = memory_kib
        self.processes = processes
        self.census = Census()
        self.folders = folder.Folders()
        # The folders hold something of the last cell's.
        self.wrote_files = False
        # A cell ran out of memory or a wipe failed, so the jail ends once the run is over.
        self.spent = False
        # Process 1 ignores every signal from its own namespace for which it has no handler.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, (_signal.SIGCHLD,))
        mask = (1 << _signal.SIGCHLD - 1).to_bytes(128, "little")
        self.deaths = libc.call("signalfd", -1, mask, os.O_NONBLOCK)
        self.poller = select.poll()
        for descriptor in (self.deaths, service.source, listener):
            if descriptor >= 0:
                self.poller.register(descriptor, select.POLLIN)

    def serve_main(self, peer: _socket.socket | None) -> None:
        while True:
            self.nursery.rest()
            job = self.wire.receive()
            stream = control = -1
            if peer is not None and job.flags & wire.HAS_PEER:
                stream, far_stream = link.pair(_socket.SOCK_STREAM)
                control, far_control = link.pair(_socket.SOCK_SEQPACKET)
                link.give(peer, far_stream, far_control)
            cell = Running(self, job, stream, control)
            if stream >= 0:
                os.close(stream)
                os.close(control)
            cell.watch(-1)
            self._finish()

    def serve_peer(self, main: _socket.socket) -> None:
        while True:
            self.nursery.rest()
            job = self.wire.receive()
            if job.flags & wire.WATCHED:
                Running(self, job, -1, -1).watch(-1)
                self._finish()
                continue
            stream, control = link.take(main)
            line = link.wrap(control)
            self.poller.register(control, select.POLLIN)
            for starts_left in range(MOST_RESTARTS, -1, -1):
                if not self._run_peer(job, stream, line) or not starts_left or not self.tidy(None):
                    break
                stream, far = link.pair(_socket.SOCK_STREAM)
                try:
                    link.give(line, far)
                except OSError:
                    os.close(stream)
                    break
            self.poller.unregister(control)
            line.close()
            self._finish()

    def _finish(self) -> None:
        self.wire.finish(reusable=not self.spent)
        # The answer has gone, so nobody waits for this. The service replaces a jail that ends.
        if not self.tidy(None):
            raise SystemExit("the last cell's files can't be wiped")

    def _run_peer(self, job: wire.Job, stream: int, line: _socket.socket) -> bool:
        """Run the peer and answer the main cell's questions. Return whether it asked for a restart."""
        cell = Running(self, job, stream, -1)
        control = line.fileno()
        while True:
            cell.watch(control)
            if cell.ending and stream >= 0:
                # Held until now, so that the main cell can learn why the stream ended.
                os.close(stream)
                stream = -1
            try:
                question = line.recv(1)
                if question == link.ASK_USAGE:
                    line.send(link.USAGE.pack(cell.cpu_now(), cell.ending), _socket.MSG_DONTWAIT)
                    continue
            except OSError:
                question = b""
            if not cell.ending:
                cell.end(link.STOPPED)
                os.close(stream)
            return question == link.ASK_RESTART

    def tidy(self, collecting: wire.Job | None) -> bool:
        """Collect files and wipe the folders, in a child, which takes what it saw with it.

        Return whether the folders are clean.
        """
        if not (collecting or self.wrote_files):
            return True
        self.wire.flush()
        pid = os.fork()
        if not pid:
            code = 1
            try:
                if collecting:
                    self.folders.unlock()
                    folder.collect(collecting.read_manifest()[1], self.wire.sink)
                self.folders.restore()
                code = 0
            finally:
                os._exit(code)
        self.wrote_files = bool(os.waitpid(pid, 0)[1])
        if not self.wrote_files:
            self.folders.accept()
        return not self.wrote_files
