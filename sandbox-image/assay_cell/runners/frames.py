"""What `answer` reports. The other half is services/verifier/internal/onecell/frames.go."""

from __future__ import annotations

from ..channel.exceptions import nearest_builtin, place_of, text_of
from . import closed

LOADED, VALUE, OUTPUT, RAISED, UNDEFINED, STATUS, TOO_LONG, ODD = (bytes([kind]) for kind in b"LVORUST?")
MOST_VALUE_BYTES = 64 << 20
_MOST_TEXT = 1000


def frame(kind: bytes, payload: bytes | bytearray = b"") -> bytes:
    return kind + len(payload).to_bytes(4, "little") + payload


def raised(error: BaseException, tells_place: bool = True) -> bytes:
    cls, place = type(error), place_of(error)[:200] if tells_place else ""
    facts = str.__str__(cls.__name__), nearest_builtin(cls).__name__, text_of(error)[:_MOST_TEXT], place
    return frame(RAISED, closed.dumps(facts))
