"""What a candidate may do with the objects that a test passes to it.

It may call them, use their special methods, and reach the public attributes of the test's own
classes, of streams and of mocks. Nothing leads on from there to a frame, a module or a test runner.
"""

from __future__ import annotations

import io
import os
import sys
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from . import callers
from .errors import Malformed
from .link import Link
from .operations import OPERATIONS

# Besides streams, the standard classes whose public attributes lead only to data.
_OPEN_CLASSES = ("random.Random", "_random.Random", "re.Match", "queue.Queue", "argparse.Namespace")
_OPEN_MODULES = ("collections", "collections.abc", "_thread", "ipaddress", "urllib.parse", "tempfile")
_STEPS = ("send", "throw", "close", "asend", "athrow", "aclose")


def _is_tests_own(cls: type) -> bool:
    namespace = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    return callers.owner(namespace, os.getcwd() + os.sep) == callers.TESTS


def _is_open(target: object, name: str) -> bool:
    cls = target if isinstance(target, type) else type(target)
    if name.startswith("_") or isinstance(
        target, FunctionType | MethodType | BuiltinFunctionType | ModuleType
    ):
        return False
    if cls.__module__ == "unittest.mock":
        # A mock's own methods can set any attribute along any path.
        return not hasattr(cls, name)
    owner = next((base for base in cls.__mro__ if name in vars(base)), cls)
    if _is_tests_own(owner) or (_is_tests_own(cls) and owner.__module__ in ("builtins", "enum")):
        return True
    if isinstance(target, type):
        return False
    if cls.__module__ == "builtins" and cls.__name__ in ("generator", "coroutine", "async_generator"):
        return name in _STEPS
    return (
        isinstance(target, io.IOBase | BaseException)
        or f"{owner.__module__}.{owner.__name__}" in _OPEN_CLASSES
        or owner.__module__ in _OPEN_MODULES
    )


def perform(link: Link, operation: str, values: list[Any]) -> object:
    """Carry out a candidate's request, if it is allowed."""
    if not values or id(values[0]) not in link.table.exports:
        raise Malformed("it asks about an object that it was not given")
    target = values[0]
    cls = target if isinstance(target, type) else type(target)
    if operation in ("getattr", "setattr", "delattr"):
        name = values[1]
        if type(name) is not str:
            raise TypeError("an attribute's name must be a string")
        if operation == "getattr" and name == "__dict__" and _is_tests_own(cls) and target is not cls:
            link.doubt = f"the code got only a copy of the attributes of the test's {cls.__name__}"
            return {key: item for key, item in vars(target).items() if _is_open(target, key)}
        replaces_code = operation != "getattr" and (target is cls or callable(getattr(cls, name, None)))
        if replaces_code or not _is_open(target, name):
            if not name.startswith("__") and (operation != "getattr" or name in dir(target)):
                link.doubt = f"the code used {cls.__name__}.{name[:80]}, which stays in the tests' cell"
            raise AttributeError(f"{cls.__name__!r} object has no attribute {name!r}")
    elif operation not in OPERATIONS or (target is cls and not _is_tests_own(cls)):
        link.doubt = f"the code used the test's {cls.__name__} in a way that can't cross between cells"
        raise TypeError(link.doubt)
    return OPERATIONS[operation](*values)
