"""Plain data as bytes that stand alone. Values that are built alike give the same bytes."""

from __future__ import annotations

from typing import Any

from . import wire
from .decoder import Decoder
from .encoder import Encoder
from .errors import Malformed
from .table import Table


def dumps(value: object) -> bytes:
    """Encode a value, or raise `CannotCross` if it holds anything that needs a handle."""
    encoder = Encoder(Table(0), None)
    with wire.Headroom():
        return wire.dumps(["plain", [encoder.node(value)], encoder.fills()])


def is_plain(data: bytes) -> bool:
    """Tell a plain value from a message of a link."""
    return data.startswith(b'["plain",')


def loads(data: bytes) -> Any:
    """Decode a value, or raise `Malformed`."""
    with wire.Headroom():
        match wire.loads(data):
            case ["plain", [_] as nodes, fills]:
                return Decoder(Table(1), None).message(nodes, fills)[0]
    raise Malformed("it is not a value")
