"""Turns values into nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .containers import Container
from .errors import CannotCross
from .table import Table
from .values import BY_CLASS, Kind, kind_of

if TYPE_CHECKING:
    from .link import Link

# Mutable values cross flat, so this bounds only tuples and the like.
MAX_DEPTH = 500
# Larger integers cross in hexadecimal, which takes linear time to read.
BIG = 1 << 256
_TEXT_AND_FLAGS = frozenset([str, bool, type(None)])
_INTEGERS = frozenset([int, bool])
_FLOATS = frozenset([float])


class Encoder:
    """Encodes one message. With no link, a value that would need a handle raises `CannotCross`."""

    def __init__(self, table: Table, link: Link | None) -> None:
        self.table = table
        self.link = link
        # The numbers of mutable values whose contents are still to be written.
        self.unfilled: list[int] = []
        self._depth = 0

    def items(self, values: list[Any]) -> list[Any]:
        if len(values) > 4:
            classes = set(map(type, values))
            if (
                classes <= _TEXT_AND_FLAGS
                or (classes <= _INTEGERS and min(values) > -BIG and max(values) < BIG)
                or (classes == _FLOATS and (total := sum(values)) == total)
            ):
                return values
        return [self.node(value) for value in values]

    def node(self, value: Any) -> Any:
        cls = type(value)
        if cls is str or cls is bool or value is None:
            return value
        if (cls is int and -BIG < value < BIG) or (cls is float and value == value):
            return value
        number = self.table.numbers.get(id(value))
        if number is not None:
            return ["ref", number]
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise CannotCross(
                f"a value is nested more than {MAX_DEPTH} deep, too deep to cross between cells"
            )
        kind = BY_CLASS.get(cls) or kind_of(cls)
        if kind:
            node = self.copy(value, kind)
        elif self.link:
            node = self.link.objects.encode(self, value)
        else:
            raise CannotCross(f"a value of type {cls.__name__} is not plain data")
        self._depth -= 1
        return node

    def copy(self, value: object, kind: Kind) -> list[Any]:
        """Encode a value that crosses as a copy: `[tag, number, *parts]`."""
        table = self.table
        number = table.add(value)
        if isinstance(kind, Container):
            parts = self.items(kind.fixed(value))
            table.copies[number] = (kind, [])
            self.unfilled.append(number)
        else:
            table.copies[number] = None
            parts = self.items(kind.parts(value))
        table.numbers[id(value)] = number
        return [kind.tag, number, *parts]

    def fills(self) -> list[Any]:
        """Encode the contents of each new or changed mutable value: `[number, contents]`."""
        table = self.table
        fills = []
        # Contents may hold further mutable values, which join the list as it is read.
        for number in self.unfilled:
            copy = table.copies[number]
            assert copy
            contents = copy[0].read(table.objects[number])
            table.copies[number] = (copy[0], contents)
            fills.append([number, self.items(contents)])
        return fills
