"""The objects that both cells know, by number.

A mutable value that has crossed has a copy on each side. Each message carries the changes to those
copies, for as long as both sides hold theirs, so aliasing works as it does in one process.
"""

from __future__ import annotations

from sys import getrefcount
from typing import Any
from weakref import ref

from .containers import Container

# Looking for changes costs a unit an item. Past the allowance, only a little stays shared.
_ALLOWANCE = 20_000_000
_ENTRY_COST = 60
_FRUGAL_COST = 2_000


class Table:
    """One side's half. The checker numbers its objects evenly, and the candidate oddly."""

    def __init__(self, first: int) -> None:
        self.parity = first % 2
        self.objects: dict[int, Any] = {}
        # By `id`: what the peer knows, so that a reference to it is enough.
        self.numbers: dict[int, int] = {}
        # By `id`: our objects and classes that the peer has handles to.
        self.exports: dict[int, int] = {}
        # Copies, with their kind and their contents as the peer last saw them if they are mutable.
        self.copies: dict[int, tuple[Container, list[Any]] | None] = {}
        # Copies that the peer also uses as handles, which only it may let go.
        self.pinned: set[int] = set()
        self.proxies: dict[int, ref[Any]] = {}
        # Handles that stand for a distance from one of the test's values, and those of them that
        # stand for an error of approximation, whose attributes are not to be believed either.
        self.distances: set[int] = set()
        self.sealed: set[int] = set()
        # Numbers to tell the peer to forget.
        self.dropped: list[int] = []
        self._released: set[int] = set()
        self._next = first
        self._spent = 0

    def add(self, value: object) -> int:
        """Number one of our objects, and keep it."""
        self._next += 2
        self.objects[self._next] = value
        return self._next

    def claim(self, number: int) -> None:
        """Check that a number is the peer's to give, and is free."""
        if type(number) is not int or number % 2 == self.parity or number in self.objects:
            raise ValueError("a number is taken")

    def adopt(self, number: int, value: object) -> None:
        """Keep our copy of one of the peer's objects."""
        self.claim(number)
        self.objects[number] = value
        self.numbers[id(value)] = number

    def add_proxy(self, number: int, proxy: object) -> None:
        """Track a stand-in. When it is collected, the peer may forget the original."""
        self.claim(number)
        key = id(proxy)

        def release(_: object) -> None:
            del self.proxies[number], self.numbers[key]
            self._released.add(number)

        self._released.discard(number)
        self.numbers[key] = number
        self.proxies[number] = ref(proxy, release)

    def find(self, number: int) -> Any:
        """Return the object of a number, or raise `KeyError`."""
        return self.objects[number] if number in self.objects else self.proxies[number]()

    def skip_to(self, number: int) -> None:
        """Leave the numbers up to this one alone."""
        self._next = max(self._next, number)

    def forget(self, number: int) -> None:
        if number in self.objects:
            key = id(self.objects.pop(number))
            self.copies.pop(number, None)
            self.pinned.discard(number)
            for index in (self.numbers, self.exports):
                if index.get(key) == number:
                    del index[key]

    def changes(self, thorough: bool) -> list[int]:
        """List the copies that have changed here since the peer saw them."""
        changed: list[int] = []
        frugal = not thorough and self._spent > _ALLOWANCE
        cost = 0
        for number, copy in reversed(self.copies.items()):
            cost += _ENTRY_COST + (len(copy[1]) if copy else 0)
            if frugal and cost > _FRUGAL_COST:
                return changed
            if copy and not copy[0].unchanged(copy[1], copy[0].read(self.objects[number])):
                changed.append(number)
        self._spent += cost
        return changed

    def unused(self, thorough: bool) -> list[int]:
        """Forget the copies that only the table holds, and list all that the peer may now forget."""
        if thorough or self._spent <= _ALLOWANCE:
            # A container comes before its contents, so dropping it frees them in the same pass.
            for number in list(self.copies):
                if getrefcount(self.objects[number]) == 2 and number not in self.pinned:
                    self.forget(number)
                    self.dropped.append(number)
        dropped, self.dropped = self.dropped, []
        while self._released:
            dropped.append(self._released.pop())
        return dropped

    def shed(self) -> None:
        """Past the allowance, stop sharing all but the oldest copies. Both sides must be in step."""
        if self._spent <= _ALLOWANCE:
            return
        cost = 0
        for number, copy in list(self.copies.items()):
            cost += _ENTRY_COST + (len(copy[1]) if copy else 0)
            # A stand-in for a subclass's instance is no use without its original.
            if cost > _FRUGAL_COST and not hasattr(type(self.objects[number]), "_assay_link"):
                self.forget(number)
                self.dropped.append(number)
