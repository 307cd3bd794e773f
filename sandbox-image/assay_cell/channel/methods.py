"""The methods of a mirror."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any

from . import comparisons
from .containers import CONTAINERS
from .errors import CannotCross
from .handles import call
from .shapes import BINARY, COMPARISONS, SPECIAL, UNARY

if TYPE_CHECKING:
    from .link import Link

Method = Callable[..., Any]
_TEXT = ("__repr__", "__str__", "__format__")
# Methods of a built-in container that answer a question about the test's own value.
_QUESTIONS = (
    "__contains__",
    "count",
    "index",
    "find",
    "startswith",
    "endswith",
    "issubset",
    "issuperset",
    "isdisjoint",
)


def build(
    link: Link, names: list[str], traits: frozenset[str], plain: type | None, is_error: bool
) -> dict[str, Any]:
    """Make the methods for a class that defines `names`, and derives from `plain` if that is set."""
    found: dict[str, Any] = {}
    for name in names:
        if name in SPECIAL or (plain and not name.startswith("_") and callable(getattr(plain, name, None))):
            found[name] = _override(link, name, plain) if plain else _special(link, name)
    if plain:
        found["__hash__"] = plain.__hash__
    elif "unhashable" not in traits and ("__hash__" not in found or "enum" in traits):
        found["__hash__"] = object.__hash__
    elif "fields" in traits and not link.trusting:
        found["__hash__"] = lambda self: hash(link.request("comparable", self))
    if "unhashable" in traits:
        found["__hash__"] = None
    if is_error:
        found["__str__"] = lambda self: object.__getattribute__(self, "_assay_text")
        found["__repr__"] = BaseException.__repr__
        # Test runners ask `if error:`.
        found["__bool__"] = lambda self: True
    elif not plain:
        found["__dict__"] = forwarded(link, "__dict__")
    if "__await__" in found:
        found.update(_awaitable(link))
    return found


def forwarded(link: Link, name: str) -> property:
    """Make an attribute that is the original's, though a local base class has one of that name."""
    return property(lambda self: link.request("getattr", self, name))


def _special(link: Link, name: str) -> Method:
    def forward(self: object, *arguments: object) -> Any:
        return link.request("special", self, name, *arguments)

    if name == "__call__":
        return lambda self, /, *arguments, **keywords: call(link, self, arguments, keywords)
    if name == "__next__":
        return _iterator(link)
    if link.trusting:
        return forward
    if name in COMPARISONS:
        return lambda self, other: comparisons.compare(link, name, self, other)
    if name in BINARY or name in UNARY:
        return lambda self, *operands: comparisons.calculate(link, name, self, operands)
    if name == "__contains__":
        return lambda self, item: comparisons.contains(link, self, item)
    if name in ("__exit__", "__aexit__"):
        return _exit(name, forward)
    return forward


def _override(link: Link, name: str, plain: type) -> Method:
    """Make a method that a subclass of a built-in overrides. The plain value has the last word."""
    inherited = getattr(plain, name) if name in dir(plain) else None
    is_question = name in COMPARISONS or name in BINARY or name in _QUESTIONS
    is_safe = name in _TEXT or inherited is None or (plain in CONTAINERS and not is_question)
    if link.trusting or (is_safe and name not in COMPARISONS):
        if name in SPECIAL:
            return _special(link, name)
        return lambda self, /, *args, **keywords: link.request("getattr", self, name)(*args, **keywords)

    def method(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if name in COMPARISONS or name in BINARY:
            if comparisons.is_handle(arguments[0]):
                return _special(link, name)(self, *arguments)
            if name in ("__eq__", "__ne__"):
                return getattr(plain, name)(self, *arguments)
        link.doubt = (
            f"{type(self).__name__} overrides {plain.__name__}.{name}, but crosses as its plain value"
        )
        return getattr(plain, name)(self, *arguments, **keywords)

    return method


def _exit(name: str, forward: Method) -> Method:
    async def keep(result: Any) -> bool:
        await result
        return False

    def leave(self: object, cls: Any, error: BaseException | None, traceback: object) -> Any:
        if error is None or (isinstance(error, Exception) and not isinstance(error, AssertionError)):
            return forward(self, cls, error, None)
        # A failed assertion is not the candidate's to read, or to swallow.
        result = forward(self, AssertionError, AssertionError(), None)
        return keep(result) if name == "__aexit__" else False

    return leave


def _iterator(link: Link) -> Method:
    """Step one item at a time, so that laziness shows, until a long run makes reading ahead worth it."""

    def step(self: object) -> Any:
        try:
            run, ahead = object.__getattribute__(self, "_assay_run")
        except AttributeError:
            run, ahead = 0, []
        if not ahead and run >= 2000:
            ahead = list(reversed(link.request("advance", self, 128)))
        object.__setattr__(self, "_assay_run", (run + 1, ahead))
        if not ahead:
            return link.request("special", self, "__next__")
        item = ahead.pop()
        if type(item) is not tuple:
            return item
        if len(item) == 1:
            # Objects may be reused from one step to the next, so they are never read ahead.
            object.__setattr__(self, "_assay_run", (0, []))
            return item[0]
        link.throw(item[1])

    return step


def _awaitable(link: Link) -> dict[str, Any]:
    """The other cell awaits the original to its end, on a loop of its own."""

    def wait(self: object) -> Any:
        yield from ()
        return link.request("await", self)

    def send(self: object, value: object) -> Any:
        raise StopIteration(link.request("await", self))

    def throw(self: object, *error: object) -> Any:
        link.interrupt(CannotCross("a coroutine can't be cancelled across cells"))

    def close(self: Any) -> None:
        link.request("getattr", self, "close")()

    def own(name: str, method: Method) -> property:
        # An awaitable that is no coroutine may have its own method of this name.
        return property(
            lambda self: (
                MethodType(method, self)
                if type(self).__name__ == "coroutine"
                else link.request("getattr", self, name)
            )
        )

    return {
        "__await__": wait,
        "send": own("send", send),
        "throw": own("throw", throw),
        "close": own("close", close),
    }
