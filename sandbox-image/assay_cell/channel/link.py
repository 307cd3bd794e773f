"""A conversation between two cells: requests, replies, and requests within requests.

A message is `[operation, values, contents of mutable values, numbers to forget, side effects]`.
"""

from __future__ import annotations

import os
from _thread import RLock
from typing import Any, NoReturn

from . import wire
from .decoder import Decoder
from .encoder import Encoder
from .errors import CannotCross, Interruption, Malformed
from .objects import Objects
from .table import Table


class Link:
    """What the two ends have in common. A subclass says what its peer may ask for."""

    # Whether the peer's answers about its own objects are taken as they come.
    trusting = True

    def __init__(self, descriptor: int, first_number: int) -> None:
        self.wire = wire.Wire(descriptor)
        self.table = Table(first_number)
        self.objects = Objects(self)
        # The first interruption of the running test. No handler in the test can clear it.
        self.fault: Interruption | None = None
        # Set once a conversation is cut short, after which the two ends are out of step.
        self.broken: Interruption | None = None
        # Why a failure of the running test might be the channel's doing.
        self.doubt = ""
        # Where verdicts rested on the peer's word. They are public, so they never quote the peer.
        self.caveats: dict[str, None] = {}
        # Where this cell's own files are.
        self.folder = os.getcwd() + os.sep
        self.depth = 0
        self._turn = RLock()

    def perform(self, operation: str, values: list[Any]) -> object:
        """Carry out a request of the peer."""
        raise NotImplementedError

    def side_effects(self) -> list[Any]:
        """Return what has been printed or warned of since the last message."""
        return []

    def replay(self, effects: list[Any]) -> None:
        """Take the peer's side effects."""

    def explain(self, fault: Interruption) -> Interruption:
        """Improve on why a conversation ended."""
        return fault

    def throw(self, error: BaseException) -> NoReturn:
        """Raise what the peer raised."""
        raise error

    def interrupt(self, fault: Interruption) -> NoReturn:
        self.fault = self.fault or fault
        raise fault

    def request(self, operation: str, *values: object) -> Any:
        """Have the peer do something, serving it meanwhile, and return or raise what it does."""
        return self._converse(operation, values, None)

    def conclude(self, data: bytes) -> Any:
        """Finish a request that was sent some other way, given the first message of its answer."""
        return self._converse("", (), data)

    def _converse(self, operation: str, values: tuple[object, ...], data: bytes | None) -> Any:
        with self._turn:
            if self.broken:
                self.interrupt(self.broken)
            self.depth += 1
            try:
                if operation:
                    self.send(operation, list(values))
                outcome, result = self.reply(data)
            except Interruption as fault:
                self.cut(fault)
            except BaseException as error:
                self.cut(CannotCross(f"{type(error).__name__} while a value was crossing between cells"))
            finally:
                self.depth -= 1
        if outcome == "raise":
            self.throw(result)
        if outcome == "argument" and not 0 <= result < len(values):
            self.cut(Malformed("it returns an argument that it was not given"))
        return values[result] if outcome == "argument" else result

    def cut(self, fault: Interruption) -> NoReturn:
        """End the conversation for good."""
        self.broken = self.broken or self.explain(fault)
        self.interrupt(self.broken)

    def reply(self, data: bytes | None = None) -> tuple[str, Any]:
        """Serve the peer until it replies. `data` is a message that has been read already."""
        while True:
            operation, values = self.receive(data or self.wire.receive())
            data = None
            match operation, values:
                case (
                    ("return", [result])
                    | ("raise", [BaseException() as result])
                    | ("argument", [int(result)])
                ):
                    if self.depth == 1 and not self.trusting:
                        self.table.shed()
                    return operation, result
                case "refuse", [str(reason)]:
                    raise CannotCross(reason[:500])
                case "return" | "raise" | "argument" | "refuse", _:
                    raise Malformed("a reply has the wrong shape")
            self.send(*self.serve(operation, values))

    def serve(self, operation: str, values: list[Any]) -> tuple[str, list[Any]]:
        """Perform a request and give the reply. `values` is emptied, so that it keeps nothing alive."""
        try:
            result = self.perform(operation, values)
            # Scalars have no numbers, so one that is handed straight back is named by its place.
            if operation == "call" and type(result) in (str, int, float):
                for index, value in enumerate(values):
                    if value is result:
                        return "argument", [index]
            return "return", [result]
        except Interruption:
            raise
        except BaseException as error:
            return "raise", [error]
        finally:
            values.clear()

    def send(self, operation: str, values: list[Any]) -> None:
        """Send a message. `values` is emptied, so that it keeps nothing alive."""
        table = self.table
        thorough = self.depth <= (0 if self.trusting else 1)
        encoder = Encoder(table, self)
        with wire.Headroom():
            if table.copies:
                encoder.unfilled = table.changes(thorough)
            nodes = [encoder.node(value) for value in values]
            values.clear()
            # Written first, because the nodes hold the contents that they were made from.
            body = wire.dumps([operation, nodes, encoder.fills()])
        self.wire.send(body[:-1] + b"," + wire.dumps([table.unused(thorough), self.side_effects()])[1:])

    def receive(self, data: bytes) -> tuple[str, list[Any]]:
        with wire.Headroom():
            match wire.loads(data):
                case [str(operation), nodes, fills, list(dropped), list(effects)]:
                    values = Decoder(self.table, self).message(nodes, fills)
                case _:
                    raise Malformed("it has the wrong shape")
        for number in dropped:
            if type(number) is int:
                self.table.forget(number)
        if effects:
            self.replay(effects)
        return operation, values
