"""The checker's end of the channel. It believes the candidate only about the candidate's own values."""

from __future__ import annotations

import builtins
import sys
import warnings
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

from ..channel import guard
from ..channel.errors import CannotCross, Interruption, PeerGone
from ..channel.handles import Function, Handle, Module
from ..channel.link import Link
from ..channel.mirrors import Mirror
from ..channel.table import Table
from ..channel.values import value_base
from ..channel.wire import Wire
from .subject import Elsewhere
from .watch import Watch

if TYPE_CHECKING:
    from ..cell import Cell
    from ..contract import Job

_LIMITS = {
    "cpu": ("T", "TIMEOUT", "the code ran out of CPU time"),
    "wall": ("T", "TIMEOUT", "the code ran out of wall time"),
    "memory": ("E", "MEMORY", "the code ran out of memory"),
    "output": ("E", "LIMIT", "the code printed more than its limit"),
}
# Past this many calls, crossing may have used more of the code's time than the code did.
_CHATTY = 20_000
_HINTS = ("__annotations__", "__dict__", "__dataclass_fields__")
_IMPORT_ATTRIBUTES = ("__all__", "__file__", "__name__", "__path__", "__spec__")
_RUNNER_SIGNALS = frozenset(["SkipTest", "_ShouldStop", "Exit", "BdbQuit"])


class Remote(Link, Elsewhere):
    """The code in a cell of its own."""

    trusting = False

    def __init__(self, cell: Cell, job: Job) -> None:
        Link.__init__(self, cell.peer, 0)
        Elsewhere.__init__(self, job)
        self._cell = cell
        self.watch = Watch(cell)
        self._is_used = False
        self._calls = 0
        self._place = ""
        self._is_calling = False
        self._own_streams = sys.stdout, sys.stderr
        # What to do again after a restart, and the stand-in that each step gave.
        self._history: dict[tuple[object, ...], tuple[Any, str, tuple[object, ...]]] = {}
        self._warnings: list[tuple[str, list[Any]]] = []

    def ask(self, method: str, *arguments: object) -> Any:
        result = self.request("code", method, *arguments)
        if method in ("open", "twins"):
            self._history[method,] = (None, "code", (method, *arguments))
        if method == "load":
            self._remember(result, "code", method, *arguments)
        elif method in ("open", "lookup") and type(result) is tuple and result:
            self._remember(result[0], "first", "lookup", *arguments)
        return result

    def share(self, classes: dict[str, type]) -> dict[str, type]:
        if classes:
            names = self.load("twins", *classes)
            self.objects.twins = {name: cls for name, cls in classes.items() if name in names}
        return classes

    def request(self, operation: str, *values: object) -> Any:
        # An iterator that never ends is the code's own fault, however often it crosses.
        self._calls += operation in ("call", "getattr", "setattr") or (
            operation == "special" and values[1] != "__next__"
        )
        self._is_used |= operation != "code" and not (values and type(values[0]) is Module)
        self._is_calling = operation == "call"
        self.has_sent_hints |= operation == "annotations" or (operation == "getattr" and values[1] in _HINTS)
        result = super().request(operation, *values)
        if operation == "getattr" and type(values[0]) is Module:
            self._remember(result, operation, *values)
            if values[1] not in _IMPORT_ATTRIBUTES:
                self.note(result)
        return result

    def note(self, value: object) -> None:
        self._is_used |= not issubclass(type(value), Function | Module)

    def was_used(self) -> bool:
        return self._is_used

    def is_foreign(self, value: object) -> bool:
        return issubclass(type(value), Handle | Mirror)

    def _remember(self, result: object, operation: str, *values: object) -> None:
        cls = type(result)
        if issubclass(cls, Mirror) or (issubclass(cls, Handle) and not value_base(cls)):
            self._history.setdefault((id(result),), (result, operation, values))

    def begin(self, seconds: float = 0) -> None:
        if self.broken:
            self._restart()
        self._calls = 0
        self.watch.start(self.wire, seconds)
        super().begin(seconds)

    def end(self) -> None:
        super().end()
        self.wire.wait = None

    def _restart(self) -> None:
        """Start the code afresh, and point the stand-ins for its top-level names at the new objects."""
        self._cell.restart_peer()
        self.wire, self.table, self.broken = Wire(self._cell.peer), Table(0), None
        self.request("skip", 2 * len(self._history) + 1)
        for index, (proxy, operation, values) in enumerate(list(self._history.values())):
            number = 2 * index + 1
            try:
                if proxy is None:
                    self.request(operation, *values)
                    continue
                self.request("rebind", number, operation, *values)
            except Exception:
                # A test made this name, and it went with the old process.
                continue
            (self.table.adopt if isinstance(proxy, Mirror) else self.table.add_proxy)(number, proxy)

    def perform(self, operation: str, values: list[Any]) -> object:
        return guard.perform(self, operation, values)

    def explain(self, fault: Interruption) -> Interruption:
        if isinstance(fault, PeerGone):
            ending = self._cell.peer_usage().ending
            fault = Interruption(*_LIMITS[ending]) if ending in _LIMITS else fault
            if ending == "wall" and not self.wire.mostly_waited():
                self.lost += self._limit
                return Interruption("U", "BROKEN_TESTS", "the tests used up the wall time: raise --timeout")
            if ending == "signalled":
                fault = Interruption("E", "DIED", "the code was killed by a signal")
        if fault.outcome == "T":
            self.lost += self.watch.spent or self._limit
            if self._calls > _CHATTY:
                return CannotCross(
                    f"time ran out after {self._calls} calls, each of which crosses between cells"
                )
        return fault

    def throw(self, error: BaseException) -> NoReturn:
        if id(error) in self.table.exports:
            raise error
        self._thrown, self._place = (error, self._place), ""
        cls = type(error)
        if isinstance(error, StopIteration) and self._is_calling and _is_mapping():
            self.interrupt(Interruption("E", "EXCEPTION", "the code raised StopIteration", "StopIteration"))
        names = {
            base.__name__
            for base in cls.__mro__
            if base.__module__.startswith(("unittest", "_pytest", "bdb"))
        }
        if names & _RUNNER_SIGNALS or not (isinstance(error, Exception) or cls.__name__ == "CancelledError"):
            builtin = cls.__name__ if vars(builtins).get(cls.__name__) is cls else ""
            self.interrupt(Interruption("E", "DIED", f"the code raised {self.describe(error)}", builtin))
        raise error

    def replay(self, effects: list[Any]) -> None:
        for effect in effects:
            match effect:
                case [1 | 2 as number, str(data)]:
                    stream = sys.stdout if number == 1 else sys.stderr
                    # The cell's own output is on record already. This is for whoever is listening.
                    if stream is not self._own_streams[int(number) - 1]:
                        stream.write(data.encode("latin-1", "replace").decode("utf-8", "replace"))
                case ["place", str(place)]:
                    self._place = place[:200]
                case ["warning", str(text), *names]:
                    self._warnings.append((text, names))

    def reply(self, data: bytes | None = None) -> tuple[str, Any]:
        outcome, result = super().reply(data)
        pending, self._warnings = self._warnings, []
        for text, names in pending:
            category = self._category(names)
            # Calling a mirror would be a request of its own.
            warning = category.__new__(category, text)
            if isinstance(category, Mirror):
                object.__setattr__(warning, "_assay_text", text)
            try:
                warnings.warn(warning, stacklevel=7)
            except Warning as error:
                # A filter has made it an error, which the call would have raised.
                return "raise", error
        return outcome, result

    def _category(self, names: list[Any]) -> type[Warning]:
        mirrors = [cls for cls in self.table.objects.values() if isinstance(cls, Mirror)]
        known = {
            f"{cls.__module__}:{cls.__qualname__}": cls
            for cls in (*vars(builtins).values(), *mirrors)
            if isinstance(cls, type) and issubclass(cls, Warning)
        }
        return next((known[name] for name in names if type(name) is str and name in known), Warning)


def _is_mapping() -> bool:
    """Whether a test may be calling through `map` or the like, which takes StopIteration for the end."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("assay_cell."):
        frame = frame.f_back
    words = set(frame.f_code.co_names) if frame else set()
    return "StopIteration" not in words and not words.isdisjoint(["map", "filter", "starmap"])
