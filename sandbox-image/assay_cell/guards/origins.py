"""Tells whose a file, a function or a running frame is."""

from __future__ import annotations

import os
import sys
from functools import partial
from types import FrameType, FunctionType, MethodType

from ..runners.code import UNNAMED

CODE, TESTS, LIBRARY, UNKNOWN = "code", "tests", "library", "unknown"
_ASSAY = sys._getframe().f_code.co_filename.rpartition("guards")[0]


class Origins:
    """Make it before the tests' and the code's folders join `sys.path`."""

    def __init__(self, test_paths: list[str]) -> None:
        self._folder = os.getcwd() + os.sep
        self._libraries = (_ASSAY, "<frozen", *(path + os.sep for path in sys.path if os.path.isabs(path)))
        self._tests = {*test_paths, *map(os.path.abspath, test_paths)}

    def add_tests(self, path: str) -> None:
        self._tests.add(os.path.abspath(path))

    def of_file(self, name: str) -> str:
        if name in self._tests or name.startswith(("<doctest", "test ")) or name == "setup.py":
            return TESTS
        if name == f"{UNNAMED}.py" or name.startswith(self._folder):
            return TESTS if os.path.normpath(name) in self._tests else CODE
        return LIBRARY if name.startswith(self._libraries) else UNKNOWN

    def of(self, value: object) -> str:
        """Say who wrote what runs when a value is called. A built-in or an instance is `UNKNOWN`."""
        while type(value) in (MethodType, classmethod, staticmethod, partial, property):
            value = next(
                getattr(value, name) for name in ("__func__", "func", "fget") if hasattr(value, name)
            )
        if type(value) is FunctionType:
            return self.of_file(value.__code__.co_filename)
        cls = value if isinstance(value, type) else type(value)
        origin = self.of_file(str(getattr(sys.modules.get(cls.__module__), "__file__", "")))
        return UNKNOWN if origin == LIBRARY and cls is not value else origin

    def is_code(self, value: object) -> bool:
        return self.of(value) == CODE

    def acting(self, frame: FrameType | None) -> tuple[FrameType | None, set[str]]:
        """Find the code's frame, if it is the nearest that is not a library's, and the modules in between."""
        through: set[str] = set()
        while frame:
            origin = self.of_file(frame.f_code.co_filename)
            if origin in (CODE, TESTS):
                return frame if origin == CODE else None, through
            through.add(str(frame.f_globals.get("__name__")))
            frame = frame.f_back
        return None, through
