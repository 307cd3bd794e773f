"""Length-prefixed JSON messages on a byte stream."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, NoReturn

from .errors import CannotCross, Malformed, PeerGone

MAX_MESSAGE = 128 << 20
_CHUNK = 1 << 16
# The recursion limit before each `Headroom` that is open.
_limits: list[int] = []


def _refuse(value: object) -> NoReturn:
    raise ValueError(f"{type(value).__name__} is not part of the encoding")


_read_document = json.JSONDecoder().raw_decode
_read_nodes = json.JSONDecoder(object_hook=_refuse).raw_decode
_write_document = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_refuse).encode
_write_nodes = json.JSONEncoder(
    separators=(",", ":"), check_circular=False, default=_refuse, ensure_ascii=False
).encode


def dumps(message: list[Any]) -> bytes:
    """Write a message. Lone surrogates stay unescaped, so that two of them never merge."""
    data = _write_nodes(message).encode("utf-8", "surrogatepass")
    if len(data) > MAX_MESSAGE:
        raise CannotCross(f"a value is larger than the {MAX_MESSAGE >> 20} MiB that can cross between cells")
    return data


def loads(data: bytes) -> Any:
    """Read a message, or raise `Malformed`."""
    try:
        text = data.decode("utf-8", "surrogatepass")
        message, end = _read_nodes(text)
    except Exception as error:
        raise Malformed("it is not JSON") from error
    if end != len(text):
        raise Malformed("it has trailing bytes")
    return message


def pack(header: Mapping[str, object], body: bytes = b"") -> bytes:
    """Write a program's report: a line of JSON, then any bytes."""
    return _write_document(header).encode() + b"\n" + body


def unpack(data: bytes) -> tuple[Any, bytes]:
    """Read a program's input, which has the shape of a report."""
    line, _, body = data.partition(b"\n")
    return _read_document(line.decode())[0], body


def unpack_parts(data: bytes) -> tuple[Any, list[memoryview]]:
    """Read an input whose header gives the `sizes` of what follows, which is not copied."""
    end = data.index(b"\n") + 1
    header, whole, parts = _read_document(data[:end].decode())[0], memoryview(data), []
    for size in header["sizes"]:
        parts.append(whole[end : (end := end + size)])
    return header, parts


class Headroom:
    """Lifts the recursion limit, so that how deep a caller is doesn't decide what can cross."""

    def __enter__(self) -> None:
        # Lifting it again within a lift would let a runaway recursion overflow the stack.
        _limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(min(_limits[0] + 4000, 2**31 - 1))

    def __exit__(self, *_: object) -> None:
        sys.setrecursionlimit(_limits.pop())


class Wire:
    """One end of the stream."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        # Called before each read that may block.
        self.wait: Callable[[], None] | None = None
        self._opened = monotonic()
        self._waited = 0.0
        self._buffer = b""
        self._start = 0

    def send(self, data: bytes) -> None:
        frame = memoryview(len(data).to_bytes(4, "big") + data)
        try:
            while frame:
                frame = frame[os.write(self.descriptor, frame) :]
        except OSError:
            raise PeerGone from None

    def receive(self) -> bytes:
        size = int.from_bytes(self._take(4), "big")
        if size > MAX_MESSAGE:
            raise Malformed("it is too long")
        return self._take(size)

    def _take(self, size: int) -> bytes:
        missing = self._start + size - len(self._buffer)
        if missing > 0:
            parts = [self._buffer[self._start :]]
            while missing > 0:
                parts.append(self._read())
                missing -= len(parts[-1])
            self._buffer, self._start = b"".join(parts), 0
        self._start += size
        return self._buffer[self._start - size : self._start]

    def mostly_waited(self) -> bool:
        """Whether most of the stream's life has gone on waiting for the peer."""
        return 2 * self._waited > monotonic() - self._opened

    def _read(self) -> bytes:
        started = monotonic()
        if self.wait:
            self.wait()
        try:
            chunk = os.read(self.descriptor, _CHUNK)
        except OSError:
            chunk = b""
        self._waited += monotonic() - started
        if not chunk:
            raise PeerGone
        return chunk
