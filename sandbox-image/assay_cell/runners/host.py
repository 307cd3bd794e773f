"""The candidate's end of the channel. It does whatever the checker asks."""

from __future__ import annotations

import io
import os
import sys
import warnings
from contextlib import suppress
from types import ModuleType
from typing import Any

from ..channel import handles, plain, wire
from ..channel.errors import CannotCross, Interruption, Unreadable
from ..channel.exceptions import place_of
from ..channel.link import Link
from ..channel.operations import OPERATIONS
from .code import Code, call
from .recursion import discount_frames

_MAX_WARNINGS = 100


class _Tee(io.RawIOBase):
    """Writes to the cell's own stream, where the output limit applies, and keeps a copy to forward."""

    def __init__(self, descriptor: int, effects: list[Any]) -> None:
        self._descriptor = descriptor
        self._effects = effects

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        written = os.write(self._descriptor, data)
        self._effects.append([self._descriptor, str(data[:written], "latin-1")])
        return written


class Host(Link):
    """Serves one candidate."""

    def __init__(self, descriptor: int, code: Code) -> None:
        super().__init__(descriptor, 1)
        self._code = code
        self._process = os.getpid()
        self._effects: list[Any] = []
        self._patched: dict[tuple[object, str], object] = {}
        self._streams = [
            io.TextIOWrapper(io.BufferedWriter(_Tee(number, self._effects)), "utf-8", "backslashreplace")
            for number in (1, 2)
        ]
        sys.stdout, sys.stderr = self._streams
        # The tests' filters decide what becomes of a warning.
        warnings.showwarning = self._warn
        warnings.filters[:] = [("always", None, Warning, None, 0)]  # type: ignore[index]

    def run(self) -> None:
        """Serve until the checker ends."""
        discount_frames(9)
        try:
            with self._turn:
                while True:
                    operation, values = self.receive(self.wire.receive())
                    if operation == "batch":
                        self._batch(values.pop())
                    else:
                        self.send(*self._serve_freely(operation, values))
        except (CannotCross, Unreadable, MemoryError, RecursionError) as fault:
            reason = (
                str(fault)
                if isinstance(fault, Interruption)
                else "a value is too large to cross between cells"
            )
            self.wire.send(wire.dumps(["refuse", [reason], [], [], []]))
        except Interruption:
            return

    def _serve_freely(self, operation: str, values: list[Any]) -> tuple[str, list[Any]]:
        # The code's other threads may call back while this one runs it.
        self._turn.release()
        try:
            reply = self.serve(operation, values)
        finally:
            self._turn.acquire()
        if os.getpid() != self._process:
            os._exit(0)
        if self.fault:
            raise self.fault
        return reply

    def _batch(self, function: Any) -> None:
        """Answer calls one after another, up to the first whose answer is not plain data."""
        for line in self.wire.receive().split(b"\n"):
            arguments = plain.loads(line)
            outcome, result = self._serve_freely("apply", [function, arguments])
            try:
                answer = plain.dumps(result[0]) if outcome == "return" else b""
            except CannotCross:
                answer = b""
            if not answer:
                self.send(outcome, result)
                return
            self._effects.clear()
            self.wire.send(answer)

    def perform(self, operation: str, values: list[Any]) -> object:
        match operation, values:
            case "apply", [function, arguments]:
                return call(function, *arguments)
            case "call", [function, count, *rest] if count == len(rest):
                return call(function, *rest)
            case "code", ["twins", *names]:
                self.objects.twins = self._code.twins(*names)
                return tuple(self.objects.twins)
            case "code", [method, *arguments]:
                return getattr(self._code, method)(*arguments)
            case "setattr", [type() | ModuleType() as target, name, _] if name in vars(target):
                self._patched.setdefault((target, name), vars(target)[name])
            case "delattr", [type() | ModuleType() as target, name] if (target, name) in self._patched:
                # A patcher takes the original for an inherited one, and so undoes itself by deleting.
                setattr(target, name, self._patched.pop((target, name)))
                return None
            case "first", _:
                return getattr(self._code, values[0])(*values[1:])[0]
            case "rebind", [number, earlier, *arguments]:
                value = self.table.objects[number] = self.perform(earlier, arguments)
                self.table.exports[id(value)] = number
                return None
            case "skip", [number]:
                self.table.skip_to(number)
                return None
            case "annotations", [function]:
                return handles.annotations_of(function)
            case "pickle", _:
                return __import__("pickle").dumps(*values)
            case "unpickle", _:
                return __import__("pickle").loads(*values)
        return OPERATIONS[operation](*values)

    def serve(self, operation: str, values: list[Any]) -> tuple[str, list[Any]]:
        outcome, result = super().serve(operation, values)
        if outcome == "raise":
            self._effects.append(["place", place_of(result[0])])
        return outcome, result

    def side_effects(self) -> list[Any]:
        for stream in self._streams:
            with suppress(ValueError, OSError):
                stream.flush()
        effects = self._effects[:]
        self._effects.clear()
        return effects

    def _warn(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if len(self._effects) > _MAX_WARNINGS:
            return
        names = [f"{cls.__module__}:{cls.__qualname__}" for cls in category.__mro__]
        self._effects.append(["warning", str(message), *names])
