"""Eight bytes that are equal for equal answers, whichever candidate gave them."""

from __future__ import annotations

from _blake2 import blake2b
from collections import deque
from itertools import islice
from typing import Any

from ..channel.errors import Interruption
from ..channel.handles import Function, Handle, Module
from ..channel.values import value_base
from .results import NO_DIGEST

_MAX_VISITS = 2_000_000
_MAX_ITEMS = 100_000


class _Opaque(Exception):
    """The answer's content can't be read without changing it."""


def digest(value: object, drain: bool = False) -> bytes:
    """Digest an answer. With `drain`, an iterator counts as its items, and is used up."""
    try:
        text = _Canon(drain).text(value)
    except (_Opaque, Interruption, Exception):
        return NO_DIGEST
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()


def _number(value: Any) -> str:
    if value != value:
        return "nan"
    if value.imag:
        return f"complex({_number(value.real)},{_number(value.imag)})"
    try:
        numerator, denominator = value.real.as_integer_ratio()
    except OverflowError:
        return "inf" if value.real > 0 else "-inf"
    return f"{numerator:x}" if denominator == 1 else f"{numerator:x}/{denominator:x}"


class _Canon:
    def __init__(self, drain: bool) -> None:
        self._drain = drain
        self._visits = 0
        self._path: list[int] = []

    def text(self, value: Any) -> str:
        cls = type(value)
        if cls is int:
            return f"{value:x}"
        if isinstance(value, str):
            return str.__repr__(value)
        self._visits += 1
        if self._visits > _MAX_VISITS:
            raise _Opaque
        if id(value) in self._path:
            return f"^{self._path.index(id(value))}"
        self._path.append(id(value))
        text = self._compound(value, value_base(cls))
        self._path.pop()
        return text

    def _join(self, items: Any) -> str:
        return ",".join(map(self.text, items))

    def _compound(self, value: Any, base: Any) -> str:
        if value is None:
            return "None"
        if base is None:
            return self._object(value)
        if base.__module__ == "numpy":
            return f"array{self.text(value.tolist())}" if value.ndim else self.text(value.item())
        if base.__name__ in ("int", "float", "complex", "Decimal", "Fraction"):
            return _number(value)
        if base in (list, tuple, deque, range):
            return f"{base.__name__}[{self._join(islice(base.__iter__(value), _MAX_VISITS))}]"
        if base in (bytes, bytearray):
            return repr(bytes(value))
        if hasattr(base, "items"):
            return (
                "{" + ",".join(sorted(f"{self.text(k)}:{self.text(v)}" for k, v in base.items(value))) + "}"
            )
        if hasattr(base, "isdisjoint"):
            return "set{" + ",".join(sorted(map(self.text, base.__iter__(value)))) + "}"
        return str(base.__repr__(value))

    def _object(self, value: Any) -> str:
        cls = type(value)
        if isinstance(value, type | Function | Module):
            return f"<{value.__name__}>"
        if isinstance(value, BaseException):
            return f"{cls.__name__}({self._join(value.args)})"
        traits = vars(cls).get("_assay_traits", ())
        if issubclass(cls, Handle) and any(trait in traits for trait in ("plain", "enum", "fields")):
            form = self.text(value._assay_link.request("comparable", value))
            return form if "plain" in traits else cls.__name__ + form
        if hasattr(cls, "__next__"):
            if not self._drain:
                raise _Opaque
            return f"iterator[{self._join(islice(value, _MAX_ITEMS))}]"
        return cls.__name__ + self.text(vars(value))
