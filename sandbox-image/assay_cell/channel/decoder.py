"""Turns a peer's nodes into values. The peer may be hostile."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .containers import Container
from .encoder import MAX_DEPTH
from .errors import Unreadable
from .table import Table
from .values import BY_TAG, Kind, kind_named

if TYPE_CHECKING:
    from .link import Link

_OBJECT_TAGS = frozenset(["class", "derived", "error", "function", "handle", "module", "named", "twin"])


class Decoder:
    """Decodes one message. With no link, it reads plain data only."""

    def __init__(self, table: Table, link: Link | None) -> None:
        self._table = table
        self._link = link
        self._depth = 0

    def message(self, nodes: Any, fills: Any) -> list[Any]:
        """Decode a message's values and apply its contents, or raise `Unreadable`."""
        try:
            values = self.items(nodes)
            if fills:
                self._fill([(number, self.items(contents)) for number, contents in fills])
        except MemoryError:
            raise
        except Exception as error:
            raise Unreadable(error) from error
        return values

    def items(self, nodes: list[Any]) -> list[Any]:
        if type(nodes) is not list:
            raise TypeError("not a list")
        if list not in map(type, nodes):
            return nodes
        return [self.node(node) if type(node) is list else node for node in nodes]

    def node(self, node: list[Any]) -> Any:
        tag = node[0]
        if tag == "ref":
            return self._table.find(node[1])
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        if tag in _OBJECT_TAGS and self._link:
            value = self._link.objects.decode(self, node)
        else:
            cls, kind = BY_TAG.get(tag) or kind_named(tag)
            value = self.copy(node, cls, cls, kind)
        self._depth -= 1
        return value

    def copy(self, node: list[Any], cls: type, base: type, kind: Kind) -> Any:
        """Make our copy of a value, as an instance of `cls`, which is `base` or derives from it."""
        number, parts = node[1], self.items(node[2:])
        if isinstance(kind, Container):
            value = kind.shell(cls, base, *parts)
            self._table.adopt(number, value)
            self._table.copies[number] = (kind, [])
        else:
            self._table.copies.setdefault(number)
            value = kind.build(cls, base, *parts)
            self._table.adopt(number, value)
        return value

    def _fill(self, fills: list[tuple[int, list[Any]]]) -> None:
        table = self._table
        work = []
        for number, contents in fills:
            copy = table.copies[number]
            if not copy:
                raise ValueError("contents for a value that is immutable")
            work.append((number, copy[0], contents))
        work.sort(key=lambda entry: entry[1].hashes)
        for number, kind, contents in work:
            value = table.objects[number]
            # Hashing a handle sends a message, which must not report this value as changed.
            table.copies[number] = None
            kind.write(value, contents)
            table.copies[number] = (kind, kind.read(value))
