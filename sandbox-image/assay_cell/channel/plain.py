"""Plain data as bytes that stand alone. Values that are built alike give the same bytes."""

from __future__ import annotations

from typing import Any

from . import wire
from .decoder import Decoder
from .encoder import BIG, Encoder
from .errors import Malformed
from .table import Table


def dumps(value: object) -> bytes:
    """Encode a value, or raise `CannotCross` if it holds anything that needs a handle."""
    cls = type(value)
    if cls is bool or cls is str or (cls is int and -BIG < value < BIG):  # type: ignore[operator]
        # The same bytes as below, at a third of the cost.
        return wire.dumps(["plain", [value], []])
    encoder = Encoder(Table(0), None)
    with wire.Headroom():
        return wire.dumps(["plain", [encoder.node(value)], encoder.fills()])


def from_json(text: str) -> bytes:
    """Encode the value that a JSON text of lists and scalars stands for, or raise `Malformed`.

    No list in it is shared, so it needs no numbers, and is many times faster to read.
    """
    return wire.dumps(["tree", wire.loads(text.strip().encode("utf-8", "surrogatepass"))])


def is_plain(data: bytes | memoryview) -> bool:
    """Tell a plain value from a message of a link."""
    return data[:9] == b'["plain",'


def loads(data: bytes) -> Any:
    """Decode a value, or raise `Malformed`."""
    with wire.Headroom():
        match wire.loads(data):
            case ["tree", value]:
                return value
            case ["plain", [_] as nodes, fills]:
                return Decoder(Table(1), None).message(nodes, fills)[0]
    raise Malformed("it is not a value")
