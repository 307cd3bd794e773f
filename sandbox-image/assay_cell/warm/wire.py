"""Talks to the Sandbox service without letting task data into memory that a cell inherits.

The other half of this protocol is services/sandbox/internal/jail/wire.go.
"""

from __future__ import annotations

import mmap
import os
import select
import struct

from assay_cell.warm import libc

# The fields of `Job`. Times are in seconds and sizes in bytes.
REQUEST = struct.Struct("<xddIIIIIIHH")
HAS_PEER, COLLECTS, WATCHED = 1, 2, 4
# The byte that stops a watched cell. No request starts with it.
STOP = 0

FRAME = struct.Struct("<BI")
HELLO, STDOUT, STDERR, REPORT, NOTES, EVENT, FILE, CONTENT, PROGRESS, RESULT, DONE = b"HOERNSFCPXZ"
# Seconds of CPU, and on the wall but for waiting for a core.
USED = struct.Struct("<dd")
# Ending, exit code, signal, peak memory in KiB, and seconds of CPU, on the wall and waiting for a core.
OUTCOME = struct.Struct("<iiiiddd")

LENGTH = struct.Struct("<I")
CHUNK = 1 << 16


def private_buffer(size: int) -> mmap.mmap:
    """Return memory that is absent from every child."""
    buffer = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    buffer.madvise(mmap.MADV_DONTFORK)
    return buffer


def write_all(descriptor: int, data: bytes | memoryview) -> None:
    written = os.write(descriptor, data)
    while written < len(data):
        written += os.write(descriptor, memoryview(data)[written:])


class Job:
    """A request's limits. Its program, files and input stay in the spool until a child reads them."""

    def __init__(self, spool: int, header: bytes | memoryview) -> None:
        fields: tuple[float, float, int, int, int, int, int, int, int, int] = REQUEST.unpack_from(header)
        self.cpu, self.wall, self.output, self.report, self.seed, self.flags = fields[:6]
        self.manifest_size, self.input_size, self.lane, self.lanes = fields[6:]
        self.spool = spool

    def read_input(self) -> bytes:
        return os.pread(self.spool, self.input_size, REQUEST.size + self.manifest_size)

    def read_manifest(self) -> tuple[bytes, list[bytes], list[bytes]]:
        """Return the program's name, the paths to collect, and each file's path and content in turn."""
        data = os.pread(self.spool, self.manifest_size, REQUEST.size)
        fields = []
        end = 1
        while end < len(data):
            start = end + LENGTH.size
            end = start + LENGTH.unpack_from(data, end)[0]
            fields.append(data[start:end])
        files = 1 + data[0]
        return fields[0], fields[1:files], fields[files:]


class Wire:
    """The streams to the service, moved off descriptors 0 and 1 so that no stray print lands in them."""

    def __init__(self) -> None:
        self.source = os.dup(0)
        self.sink = os.dup(1)
        self.spool = libc.call("memfd_create", b"spool", 0)
        os.dup2(2, 1)
        self._transit = memoryview(private_buffer(4 * CHUNK))
        self._used = 0
        self._spooled = 0

    def receive(self) -> Job:
        """Wait for a request. The service sends none until the last one is answered."""
        transit = self._transit
        size = 0
        while size < REQUEST.size:
            size += self._read(transit[size:])
            if transit[0] == STOP:
                # It came too late for the last cell.
                size -= 1
                transit[:size] = transit[1 : size + 1]
        job = Job(self.spool, transit)
        self._spooled = REQUEST.size + job.manifest_size + job.input_size
        offset = 0
        while True:
            offset += os.pwrite(self.spool, transit[:size], offset)
            if offset == self._spooled:
                return job
            size = self._read(transit)

    def take_stop(self) -> None:
        """Read the one thing that the service may say while a cell runs."""
        self._read(memoryview(bytearray(1)))

    def stays_quiet(self, seconds: float) -> bool:
        """Wait for a request without reading it, and return whether none came."""
        return not select.select((self.source,), (), (), seconds)[0]

    def spooled(self) -> Job:
        """Return the request that the parent has received, to a child that was forked before it came."""
        return Job(self.spool, os.pread(self.spool, REQUEST.size, 0))

    def _read(self, into: memoryview) -> int:
        size = os.readv(self.source, (into,))
        if not size:
            # The service is gone. When process 1 ends, the kernel ends the whole jail.
            os._exit(0)
        return size

    def send(self, kind: int, data: bytes) -> None:
        """Queue a frame of the parent's own."""
        start = self._reserve()
        FRAME.pack_into(self._transit, self._used, kind, len(data))
        self._used = start + len(data)
        self._transit[start : self._used] = data

    def relay(self, kind: int, descriptor: int) -> int:
        """Queue a frame of what a cell wrote to a pipe, and return its size."""
        start = self._reserve()
        size = os.readv(descriptor, (self._transit[start : start + CHUNK],))
        if size:
            FRAME.pack_into(self._transit, self._used, kind, size)
            self._used = start + size
        return size

    def _reserve(self) -> int:
        if self._used > 2 * CHUNK:
            self.flush()
        return self._used + FRAME.size

    def flush(self) -> None:
        write_all(self.sink, self._transit[: self._used])
        self._used = 0

    def finish(self, reusable: bool) -> None:
        """End the answer to a request, and give back the memory of a large one."""
        if self._spooled > CHUNK:
            os.ftruncate(self.spool, 0)
        self.send(DONE, b"\1" if reusable else b"\0")
        self.flush()
