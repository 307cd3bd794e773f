"""What one cell does with its own objects at the other's request."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import handles, shapes

_SCALARS = (int, float, str, bool, bytes, type(None))
_loops: list[Any] = []


def call(function: Any, count: int, *rest: Any) -> Any:
    """Call with `count` positional arguments, then the keywords' names, then their values."""
    if count == len(rest):
        return function(*rest)
    half = (len(rest) + count) // 2
    return function(*rest[:count], **dict(zip(rest[count:half], rest[half:], strict=True)))


def _special(target: object, name: str, *arguments: object) -> Any:
    if name not in shapes.SPECIAL:
        raise AttributeError(name)
    # As the interpreter does it: found on the class, and bound to the instance.
    method = next(vars(cls)[name] for cls in type(target).__mro__ if name in vars(cls))
    bind = getattr(type(method), "__get__", None)
    return (bind(method, target, type(target)) if bind else method)(*arguments)


def _advance(iterator: Any, count: int) -> list[Any]:
    """Take scalars, up to and including the first `(other item,)` or `(None, exception)`."""
    items: list[Any] = []
    try:
        while len(items) < count:
            item = next(iterator)
            if type(item) not in _SCALARS:
                return [*items, (item,)]
            items.append(item)
    except Exception as error:
        items.append((None, error))
    return items


def _await(awaitable: Any) -> Any:
    import asyncio

    async def wait() -> Any:
        return await awaitable

    # A loop that is waiting for the peer is still running, so a nested request needs another.
    outer = asyncio._get_running_loop()
    loop = _loops.pop() if _loops else asyncio.new_event_loop()
    # From Python 3.14 a thread has one current task, whatever its loop.
    task = asyncio.current_task(outer) if outer else None
    if task:
        asyncio._leave_task(task.get_loop(), task)
    asyncio._set_running_loop(None)
    try:
        return loop.run_until_complete(wait())
    finally:
        asyncio._set_running_loop(outer)
        if task:
            asyncio._enter_task(task.get_loop(), task)
        _loops.append(loop)


def _copy(target: object, deep: bool) -> object:
    import copy

    return copy.deepcopy(target) if deep else copy.copy(target)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": call,
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "special": _special,
    "advance": _advance,
    "await": _await,
    "copy": _copy,
    "comparable": shapes.comparable,
    "parameters": handles.parameters,
    "getitem": lambda target, key: target[key],
    "members": list,
    "isinstance": lambda cls, instance: isinstance(instance, cls),
}
