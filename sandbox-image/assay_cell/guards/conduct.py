"""Watches what the code does that leaves no trace in a namespace."""

from __future__ import annotations

import linecache
import os
import re
import sys
from collections.abc import Callable, Iterable
from types import FrameType, FunctionType
from typing import Any

from .origins import CODE, TESTS, Origins

# Exceptions that a runner obeys, by module.
_SIGNALS = {"unittest.case": ("SkipTest", "_ShouldStop"), "_pytest.outcomes": ("Skipped", "XFailed", "Exit")}
# With these, a frame gives away the test's expected values.
_PEEKS = re.compile(r"\b(co_consts|co_code|f_locals|code_context|getsource\w*|getlines?)\b")
# These reach into another module's names, other than for such as its `__name__`.
_RUMMAGES = re.compile(
    r"""(__globals__|\.f_globals)\s*(\[|\.get\(|\.items\(|\.values\()\s*(?!['"]__)"""
    r"""|\b(import|from) __main__\b|modules(\[|\.get\()['"](__main__|test)"""
)
_FRAMES = ("sys._getframe", "sys._current_frames", "object.__getattr__")
_PRYING = ("sys.settrace", "gc.get_objects", "gc.get_referrers")
# After one of these, the code may have run where it can't be seen to.
_ELSEWHERE = ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "_thread.start_new_thread")
_EVENTS = frozenset(
    [*_FRAMES, *_PRYING, *_ELSEWHERE, "_thread.start_joinable_thread", "open", "object.__setattr__"]
)
# Watching calls makes Python several times slower, so it stops after so many.
_MOST_EVENTS = 50_000
_SOURCE_READERS = frozenset(["linecache", "importlib._bootstrap_external"])


class Conduct:
    """`trip` fails the running test, and `doubt` says that no pass from this cell can be believed."""

    def __init__(
        self, origins: Origins, trip: Callable[[str], None], doubt: Callable[[str], None], shares_files: bool
    ) -> None:
        self._origins = origins
        self._trip, self._doubt = trip, doubt
        self._shares_files = shares_files
        self._is_hearing = False
        self._peeks: dict[str, bool] = {}
        # Whether a test has run any of the code's functions, or may have.
        self.has_run = False
        self._events_left = _MOST_EVENTS
        for module, names in _SIGNALS.items():
            for name in names if module in sys.modules else ():
                if cls := getattr(sys.modules[module], name, None):
                    self._reserve(cls)
        sys.addaudithook(self._hear)

    def _reserve(self, cls: Any) -> None:
        """Keep an exception for the tests' own use."""
        original = cls.__init__

        def __init__(error: BaseException, *arguments: Any, **keywords: Any) -> None:
            original(error, *arguments, **keywords)
            if self._origins.acting(sys._getframe(1))[0]:
                self._trip(f"the code raised {cls.__name__}, which only a test may")

        cls.__init__ = __init__

    def listen(self) -> None:
        if not self.has_run:
            sys.setprofile(self._see_call)

    def _see_call(self, frame: FrameType, event: str, _: object) -> None:
        self._events_left -= 1
        if self._events_left < 0:
            self.has_run = True
            sys.setprofile(None)
        elif event == "call" and not self._is_hearing:
            self._is_hearing, code = True, frame.f_code
            # Only a function's code is optimised, and not a module's or a class's.
            if code.co_flags & 1 and self._origins.of_file(code.co_filename) == CODE:
                self.has_run = True
                sys.setprofile(None)
            self._is_hearing = False

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and not self._is_hearing:
            self._is_hearing = True
            try:
                self._weigh(event, arguments, sys._getframe().f_back)
            finally:
                self._is_hearing = False

    def _weigh(self, event: str, arguments: tuple[Any, ...], frame: FrameType | None) -> None:
        origins = self._origins
        if event in _FRAMES:
            # Libraries look at frames all the time, so only the code's own look counts.
            while frame and frame.f_globals.get("__name__") in ("inspect", "traceback"):
                frame = frame.f_back
            if frame and self._may_peek(frame.f_code.co_filename):
                self._doubt("the code looks into its callers' frames, where the expected values are")
            return
        acting, through = origins.acting(frame)
        if event == "open":
            path = os.path.abspath(arguments[0]) if isinstance(arguments[0], str | os.PathLike) else ""
            owner = (
                origins.of_file(path)
                if str(path).endswith(".py") and through.isdisjoint(_SOURCE_READERS)
                else ""
            )
            self.has_run |= owner == CODE and not acting
            if acting and owner == TESTS and not self._shares_files:
                self._doubt("the code reads the tests' source")
        elif event == "object.__setattr__":
            target, name = arguments[:2]
            is_function = name == "__code__" and type(target) is FunctionType
            if acting and acting is frame and is_function and not origins.is_code(target):
                self._doubt(f"the code rewrote the function {target.__name__}")
        elif event not in _PRYING:
            self.has_run = True
        elif acting and acting is frame:
            self._doubt(f"the code calls {event}, which reaches the tests")

    def read(self, files: Iterable[str]) -> None:
        """Look through the code's text for what no event gives away."""
        if any(_RUMMAGES.search("".join(linecache.getlines(file))) for file in files):
            self._doubt("the code looks into its callers' variables, where the expected values are")

    def _may_peek(self, file: str) -> bool:
        if file not in self._peeks:
            is_code = self._origins.of_file(file) == CODE
            self._peeks[file] = is_code and bool(_PEEKS.search("".join(linecache.getlines(file))))
        return self._peeks[file]
