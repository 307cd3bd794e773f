"""Exceptions cross as their arguments and text, under a mirror of their class."""

from __future__ import annotations

import builtins
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from . import mirrors, shapes
from .containers import write_attributes

if TYPE_CHECKING:
    from .decoder import Decoder
    from .encoder import Encoder
    from .objects import Objects


def nearest_builtin(cls: type) -> Any:
    """Find the first built-in exception class in the ancestry of `cls`."""
    return next(
        base
        for base in cls.__mro__
        if issubclass(base, BaseException) and vars(builtins).get(base.__name__) is base
    )


def text_of(error: BaseException) -> str:
    try:
        return str.__str__(str(error))
    except Exception:
        return "<unprintable>"


def place_of(error: BaseException) -> str:
    """Say where in the code's own files an exception arose."""
    place, folder = "", os.getcwd() + os.sep
    traceback = error.__traceback__
    while traceback:
        path = traceback.tb_frame.f_code.co_filename.removeprefix(folder)
        if not path.startswith((os.sep, "<")) and "assay_cell" not in path:
            place = f"{path}, line {traceback.tb_lineno}"
        traceback = traceback.tb_next
    return place


def encode(objects: Objects, encoder: Encoder, error: BaseException) -> list[Any]:
    cls, table = type(error), objects.link.table
    arguments = list(error.args)
    if isinstance(error, OSError) and error.filename is not None and len(arguments) == 2:
        arguments += [error.filename, None, error.filename2]
    elif hasattr(error, "exceptions") and nearest_builtin(cls).__name__.endswith("ExceptionGroup"):
        # A list would still be empty when the group is made.
        arguments[1:] = [tuple(error.exceptions)]
    state = {name: item for name, item in vars(error).items() if not name.startswith("_")}
    number = table.numbers[id(error)] = objects.export(error)
    # False stands for `raise ... from None`.
    cause, error_cause = False if error.__suppress_context__ else None, error.__cause__
    if error_cause is not None and id(error_cause) not in table.numbers:
        cause = encoder.node(error_cause)
    if objects.link.trusting:
        # The exception is kept for good, but its frames need not be.
        error.__traceback__ = None
    shape = shapes.describe(objects, cls)
    parts = [cause, encoder.items(arguments), encoder.items([*state, *state.values()])]
    return ["error", number, text_of(error), shape, *parts]


def decode(
    objects: Objects, decoder: Decoder, number: int, text: str, shape: Any, cause: Any, nodes: Any, state: Any
) -> BaseException:
    # In the order of writing, since a node may refer to an earlier one.
    cause = decoder.items([cause])[0]
    mirror = mirrors.resolve(objects, shape)
    arguments, attributes = decoder.items(nodes), decoder.items(state)
    cls = vars(mirror).get("_assay_local") or mirror
    base = nearest_builtin(cls)
    error: BaseException = base.__new__(cls, *arguments)
    # A subclass may keep arguments that its built-in class would not take.
    with suppress(TypeError):
        base.__init__(error, *arguments)
    if not error.args:
        object.__setattr__(error, "args", tuple(arguments))
    with suppress(AttributeError, TypeError):
        write_attributes(error, attributes)
    if hasattr(cls, "_assay_link"):
        object.__setattr__(error, "_assay_text", str.__str__(text))
    if cause is not None:
        object.__setattr__(error, "__cause__", None if cause is False else cause)
    objects.link.table.adopt(number, error)
    return error
