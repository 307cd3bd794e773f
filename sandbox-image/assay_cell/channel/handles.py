"""Stand-ins for objects that stay in the other cell."""

from __future__ import annotations

import sys
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from . import callers
from .errors import CannotCross

if TYPE_CHECKING:
    from .link import Link

# Attributes that libraries probe for and then act on, as an address or as an order to a test
# runner. The peer is never asked for them.
_PROBES = (
    *("__array", "__cuda", "_as_parameter_", "__code__", "__bases__", "__mro_entries__", "__notes__"),
    *("_pytest", "__pytest", "pytest", "__test__", "__unittest", "__traceback", "__suppress", "_assay"),
    *("__cause__", "__context__", "__signature__", "__spec__", "__path__", "__loader__", "__package__"),
    *("__file__", "__cached__", "__warningregistry__"),
)
_COROUTINE = 0x80
ROUTINES = {cls.__name__: cls for cls in (FunctionType, MethodType, BuiltinFunctionType)}
# Who is shown the original's namespace. Others, such as patchers and test runners, get the stand-in's.
_INSPECTORS = (callers.TESTS, "inspect", "typing", "doctest", "annotationlib")
_OWN_NAMESPACES = frozenset(["globals", "locals"])


def get_attribute(link: Link, proxy: object, name: str) -> Any:
    if name.startswith(_PROBES):
        raise AttributeError(name)
    if link.table.sealed and link.table.numbers.get(id(proxy)) in link.table.sealed:
        link.interrupt(
            CannotCross(
                f"the test reads {name} of a distance from a plain value, which is not the code's to say"
            )
        )
    return link.request("getattr", proxy, name)


def is_inspected(link: Link) -> bool:
    """Whether the look-up that calls this was made to learn about the code."""
    return not link.trusting and callers.owner(sys._getframe(2).f_globals, link.folder) in _INSPECTORS


def call(link: Link, proxy: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return link.request("call", proxy, len(arguments), *arguments, *keywords, *keywords.values())


def _unpickle(data: bytes) -> Any:
    # The bytes are opaque here. Only the cell that wrote them reads them.
    return Handle._assay_pickler.request("unpickle", data)


class Handle:
    """Forwards attributes. A mirror adds the special methods that the original's class has."""

    __slots__ = ()
    _assay_link: Link
    _assay_pickler: Link

    def __getattr__(self, name: str) -> Any:
        return get_attribute(self._assay_link, self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith(_PROBES) or id(self) not in self._assay_link.table.numbers:
            object.__setattr__(self, name, value)
        else:
            self._assay_link.request("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._assay_link.request("delattr", self, name)

    def __dir__(self) -> list[str]:
        return list(self._assay_link.request("dir", self))

    def __copy__(self) -> Any:
        return self._assay_link.request("copy", self, False)

    def __deepcopy__(self, memo: object) -> Any:
        return self._assay_link.request("copy", self, True)

    def __reduce_ex__(self, protocol: Any) -> Any:
        Handle._assay_pickler = self._assay_link
        try:
            return _unpickle, (self._assay_link.request("pickle", self, protocol),)
        except Exception:
            if self._assay_link.table.exports:
                self._assay_link.doubt = "the code can't pickle an object that holds one of the test's"
            raise


class Function(Handle):
    """A function of the candidate's."""

    _assay_link: Link
    # The original's class.
    _assay_routine: type
    # pytest must not take it for a test, whatever its name.
    __test__ = False

    @property
    def _assay_binds(self) -> bool:
        return self._assay_routine is FunctionType

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._assay_routine

    @property
    def __code__(self) -> Any:
        # A handle, which can be read but not run.
        return self._assay_link.request("getattr", self, "__code__")

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return call(self._assay_link, self, arguments, keywords)

    def __get__(self, instance: object, owner: object = None) -> Any:
        return MethodType(self, instance) if self._assay_binds and instance is not None else self

    def __eq__(self, other: object) -> bool:
        # Each look-up of a method makes a new object, equal to the last.
        if self is other or type(other) is not Function or self._assay_binds or other._assay_binds:
            return self is other
        return self.__name__ == other.__name__ and getattr(self, "__self__", 0) is getattr(
            other, "__self__", 1
        )

    def __hash__(self) -> int:
        return hash(self.__name__)

    def __repr__(self) -> str:
        return str(self._assay_link.request("special", self, "__repr__"))

    @property
    def __signature__(self) -> Any:
        return signature_of(self._assay_link, self)

    @property
    def __module__(self) -> Any:  # type: ignore[override]
        return self._assay_link.request("getattr", self, "__module__")


class Module(Handle, ModuleType):
    """A module of the other cell's."""

    _assay_link: Link

    def __init__(self, link: Link, name: str) -> None:
        ModuleType.__init__(self, name)
        ModuleType.__setattr__(self, "_assay_link", link)
        vars(self).update(__path__=[], __file__=f"/candidate/{name}.py")
        del vars(self)["__doc__"]

    def __setattr__(self, name: str, value: object) -> None:
        # An import sets each submodule on its package, which the other cell has done already.
        if type(value) is not Module:
            Handle.__setattr__(self, name, value)

    def __getattribute__(self, name: str) -> Any:
        # A test that copies the namespace into its own must keep its built-ins and modules.
        is_read = name == "__dict__" and _OWN_NAMESPACES.isdisjoint(sys._getframe(1).f_code.co_names)
        if name == "__doc__" or (is_read and is_inspected(self._assay_link)):
            return self._assay_link.request("getattr", self, name)
        return ModuleType.__getattribute__(self, name)


# They would hide the originals' own.
del Handle.__annotations__, Function.__annotations__, Module.__annotations__
Function.__name__ = Function.__qualname__ = FunctionType.__name__


def parameters(function: Any) -> tuple[Any, ...]:
    """List each parameter's name and kind, and its default if it has one."""
    import inspect

    found = inspect.signature(function).parameters.values()
    return tuple((p.name, int(p.kind), *(() if p.default is p.empty else (p.default,))) for p in found)


def annotations_of(function: Any) -> tuple[tuple[str, object], ...]:
    import inspect

    found = inspect.signature(function)
    hints = [(p.name, p.annotation) for p in found.parameters.values()] + [
        ("return", found.return_annotation)
    ]
    return tuple((name, hint) for name, hint in hints if hint is not found.empty)


def signature_of(link: Link, proxy: object) -> Any:
    """Give the signature of one of the code's functions or classes."""
    bare = _signature(link.request("parameters", proxy))
    hints = dict(link.request("annotations", proxy))
    return bare.replace(
        parameters=[p.replace(annotation=hints.get(p.name, p.empty)) for p in bare.parameters.values()],
        return_annotation=hints.get("return", bare.empty),
    )


def _signature(described: Any) -> Any:
    from inspect import Parameter, Signature

    return Signature(
        [
            Parameter(name, kind, default=rest[0] if rest else Parameter.empty)
            for name, kind, *rest in described
        ]
    )


def describe_function(function: Any) -> list[Any]:
    code = getattr(function, "__code__", None)
    is_async = bool(code and code.co_flags & _COROUTINE)
    doc = function.__doc__ if type(function.__doc__) is str else None
    name = str(getattr(function, "__name__", ""))
    return [name, str(getattr(function, "__qualname__", name)), doc, type(function).__name__, is_async]


def make_function(link: Link, name: str, qualname: str, doc: str | None, routine: str, is_async: bool) -> Any:
    if not link.trusting:
        proxy = Function()
        vars(proxy).update(
            _assay_link=link, _assay_routine=ROUTINES[routine], __name__=str.__str__(name), __doc__=doc
        )
        return proxy

    # A test's function can be called and nothing more, so a real function stands in for it well.
    def forward(*arguments: Any, **keywords: Any) -> Any:
        return call(link, callback, arguments, keywords)

    async def forward_async(*arguments: Any, **keywords: Any) -> Any:
        return await forward(*arguments, **keywords)

    callback: Any = forward_async if is_async else forward
    callback.__name__, callback.__qualname__ = name, qualname
    callback.__doc__ = doc
    if "inspect" in sys.modules:
        callback.__signature__ = _late_signature(link, callback)
    return callback


def _late_signature(link: Link, callback: object) -> Any:
    """Make a signature that asks for its parameters when they are read."""
    from inspect import Signature

    class Late(Signature):
        @property
        def parameters(self) -> Any:
            return _signature(link.request("parameters", callback)).parameters

    return Late()
