"""Talks to the Sandbox service. The other half is services/sandbox/internal/workshop/wire.go."""

from __future__ import annotations

import os
import struct

from assay_cell.warm import wire

# A request is its kind, fields with a zero byte between them, and a body.
REQUEST = struct.Struct("<BIQ")
PUT, MARK, RUN, COLLECT, PACK, WIPE = b"fmrcpw"
# Answers are frames as in `wire`, with two more kinds.
ENTRY, REFUSAL = b"TU"


class Channel:
    """The streams to the service, moved off descriptors 0 and 1."""

    def __init__(self) -> None:
        self.source = os.dup(0)
        self.sink = os.dup(1)
        os.dup2(2, 1)
        self._reader = os.fdopen(self.source, "rb", buffering=wire.CHUNK)
        self._writer = os.fdopen(self.sink, "wb", buffering=2 * wire.CHUNK)
        self._unread = 0

    def receive(self) -> tuple[int, list[bytes]]:
        """Wait for a request, past whatever is left of the last one's body."""
        while self._unread:
            self._next_chunk()
        kind, size, self._unread = REQUEST.unpack(self._read(REQUEST.size))
        return kind, self._read(size).split(b"\0")

    def copy_body(self, descriptor: int) -> None:
        while self._unread:
            wire.write_all(descriptor, self._next_chunk())

    def _next_chunk(self) -> bytes:
        chunk = self._read(min(self._unread, 4 * wire.CHUNK))
        self._unread -= len(chunk)
        return chunk

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            # The service is gone. When process 1 ends, the kernel ends the whole jail.
            os._exit(0)
        return data

    def send(self, kind: int, data: bytes = b"") -> None:
        self._writer.write(wire.FRAME.pack(kind, len(data)) + data)

    def flush(self) -> None:
        self._writer.flush()
