"""Keeps text that the code may have written from running in the tests' cell.

`eval(repr(value))` and `eval(answer) == 24` are honest tests, but any expression could take over the
checker. So the tests may evaluate arithmetic, and calls that build values or go to the code. Other
text makes the test unverified, unless it is a literal of the test's own.
"""

# No `from __future__`: every text that passes through here would inherit it.
import builtins
import math
import os
import sys
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from ..channel import callers
from ..channel.errors import CannotCross
from ..channel.handles import Handle, Module
from ..channel.mirrors import EnumMirror, Mirror
from ..channel.values import kind_of
from .subject import Elsewhere

_ORIGINALS: dict[str, Callable[..., Any]] = {"eval": eval, "exec": exec}
# They evaluate annotations that are strings.
_HINT_READERS = ("typing", "inspect", "annotationlib")
_PURE = (abs, all, any, bin, bool, chr, divmod, hex, len, max, min, object, ord, pow, round, sorted, sum)
_ZONES = ("datetime", "timezone")


class _Unsafe(Exception):
    """Says what an expression uses that it may not."""


@contextmanager
def guarded(link: Elsewhere) -> Iterator[None]:
    """Replace `eval` and `exec` while the tests run."""
    vars(builtins).update({name: _guard(link, name) for name in _ORIGINALS})
    try:
        yield
    finally:
        vars(builtins).update(_ORIGINALS)


def _guard(link: Elsewhere, name: str) -> Callable[..., Any]:
    original = _ORIGINALS[name]

    def refuse(reason: object) -> NoReturn:
        link.interrupt(CannotCross(f"the test runs text that the code may have written, and {reason}"))

    def run(source: Any, /, globals: Any = None, locals: Any = None, **options: Any) -> Any:
        frame = sys._getframe(1)
        is_offered = isinstance(globals, dict) and "__name__" not in globals
        if globals is None:
            globals, locals = frame.f_globals, frame.f_locals if locals is None else locals
        elif isinstance(globals, dict):
            globals.setdefault("__builtins__", frame.f_builtins)
        if _is_trusted(link, frame, source):
            return original(source, globals, locals, **options)
        if name == "exec":
            refuse("statements could take over the tests' cell")
        if isinstance(source, str | bytes | bytearray):
            source = compile(source.lstrip(), "<string>", "eval")
        if not isinstance(source, CodeType):
            raise TypeError("eval() arg 1 must be a string, bytes or code object")
        fallback = globals["__builtins__"]
        scope = ChainMap(locals or {}, globals, vars(fallback) if type(fallback) is ModuleType else fallback)
        try:
            bound = _bind(source, scope, is_offered)
        except _Unsafe as reason:
            refuse(reason)
        return original(source, {"__builtins__": {}}, bound)

    # If a test passes it to the code, the code uses its own.
    run.__name__, run.__qualname__, run.__module__ = name, name, "builtins"
    return run


def _is_trusted(link: Elsewhere, frame: FrameType, source: object) -> bool:
    caller = callers.owner(frame.f_globals, link.folder)
    if caller == callers.TESTS:
        # Strings of one character are shared, whoever made them.
        return type(source) is str and len(source) > 1 and _holds(frame.f_code.co_consts, source)
    if caller == "doctest":
        return _is_own_doctest(frame.f_locals, link.folder)
    if caller in _HINT_READERS:
        return not link.has_sent_hints
    return not caller.startswith("assay_cell.channel")


def _holds(constant: object, text: str) -> bool:
    if isinstance(constant, tuple | frozenset):
        return any(_holds(item, text) for item in constant)
    return constant is text


def _is_own_doctest(runner: Mapping[str, Any], folder: str) -> bool:
    """Whether the examples that doctest is running are ours, or are from one of the tests' files."""
    if type(runner.get("self")).__module__.startswith("assay_cell."):
        return True
    with suppress(KeyError, OSError, TypeError, ValueError):
        test = runner["test"]
        if os.path.abspath(test.filename).startswith(folder):
            with open(test.filename, encoding="utf-8-sig") as file:
                return bool(test.docstring) and test.docstring in file.read()
    return False


def _bind(code: CodeType, scope: Mapping[str, Any], is_offered: bool) -> dict[str, Any]:
    """Look up an expression's names, once, and check all that it can reach from them."""
    import dis

    if any(isinstance(constant, CodeType) for constant in code.co_consts):
        raise _Unsafe("it has a function or a comprehension")
    bound: dict[str, Any] = {}
    paths: list[list[str]] = []
    is_open = False
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_NAME":
            paths.append([step.argval])
        elif is_open and step.opname in ("LOAD_ATTR", "LOAD_METHOD") and not step.is_jump_target:
            paths[-1].append(step.argval)
        elif step.opcode in dis.hasname:
            raise _Unsafe(f"it uses {step.argval[:80]}")
        is_open = step.opcode in dis.hasname
    for root, *attributes in paths:
        if root not in bound:
            with suppress(KeyError):
                bound[root] = scope[root]
        # A name that nobody defines raises NameError in its turn.
        if root in bound and not _is_harmless(bound[root], attributes, is_offered):
            raise _Unsafe(f"it uses {'.'.join([root, *attributes])[:80]}")
    return bound


def _is_harmless(value: Any, attributes: list[str], is_offered: bool) -> bool:
    """`is_offered` says that the test made a namespace for the text, so its data is no secret."""
    cls = type(value)
    if attributes:
        name, *rest = attributes
        if name.startswith("_"):
            return False
        if cls in (Module, Mirror, EnumMirror):
            # The code answers, unless the stand-in has it from a local class.
            ancestry = cls.__mro__ if cls is Module else (*value.__mro__, *cls.__mro__)
            return not rest and not any(name in vars(base) for base in ancestry)
        if value is math or (isinstance(value, type) and (value.__module__, value.__name__) == _ZONES):
            return not rest
        return cls is ModuleType and name in vars(value) and _is_harmless(vars(value)[name], rest, False)
    if issubclass(cls, Handle | Mirror):
        return is_offered or callable(value)
    if any(value is pure for pure in (*_PURE, *vars(math).values())):
        return True
    if issubclass(cls, type):
        # numpy's constructor reads raw bytes as addresses.
        is_value = bool(kind_of(value)) and value.__name__ != "ndarray"
        return is_value or issubclass(value, BaseException) or value.__module__ == "collections.abc"
    return is_offered and (cls is bool or bool(kind_of(cls)))
