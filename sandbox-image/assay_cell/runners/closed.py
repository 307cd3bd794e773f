"""The closed encoding, in which values leave a cell to be compared outside it.

It is version 2 of marshal, which is fast, has no references and takes no subclass. The reader in
services/verifier/internal/compare narrows it to None, numbers, strings and the built-in collections.
"""

from __future__ import annotations

import marshal
from typing import Any

from ..channel import plain

_VERSION = 2


def dumps(value: Any) -> bytes:
    """Encode a value, or give nothing."""
    try:
        return marshal.dumps(value, _VERSION)
    except ValueError:
        return b""


def dump_call(arguments: list[Any], keywords: dict[str, Any], may_share: bool = False) -> bytes:
    """Encode a call so that the code gets what it would in two cells.

    `may_share` says that one object may occur twice in it.
    """
    call = dumps([arguments, keywords])
    # These are marshal's marks for sets, whose order it may change.
    if call and not may_share and b"<" not in call and b">" not in call:
        return call
    exact = plain.dumps([arguments, keywords])
    return call if call and plain.dumps(marshal.loads(call)) == exact else exact


def load_call(call: bytes | memoryview) -> Any:
    """Return a call's arguments and keywords. Only a suite's own plan may be read so."""
    return plain.loads(bytes(call)) if plain.is_plain(call) else marshal.loads(call)
