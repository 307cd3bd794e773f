"""Builds a local class that mirrors one of the peer's, from its description.

A mirror has the original's name, ancestry and special methods. So `isinstance`, `except` and
`callable` are answered here, without asking the peer.
"""

from __future__ import annotations

import builtins
import collections
import sys
import types
from abc import ABCMeta
from typing import TYPE_CHECKING, Any

from . import ancestry, methods, records, shapes
from .errors import CannotCross
from .handles import Handle, call, get_attribute, is_inspected, signature_of
from .values import kind_named, value_base

if TYPE_CHECKING:
    from .link import Link
    from .objects import Objects

# Their exceptions steer a test run, so the peer may only imitate them.
_RUNNERS = ("unittest", "doctest", "bdb", "_pytest", "pytest", "assay_cell")
_UNNAMED: dict[str, type] = {
    "generator": types.GeneratorType,
    "coroutine": types.CoroutineType,
    "async_generator": types.AsyncGeneratorType,
    "NoneType": types.NoneType,
}
# A mirror has its own of these, which say nothing about the original.
_INSPECTED = frozenset(
    ["__dict__", "__annotations__", "__abstractmethods__", "__flags__", "__init__", "__slots__"]
)


class Mirror(ABCMeta):
    """The class of every mirror. It forwards calls and class attributes."""

    _assay_mirror = True
    _assay_link: Link
    _assay_traits: frozenset[str]

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        _refuse_subclass(cls)
        return call(cls._assay_link, cls, arguments, keywords)

    def __getattribute__(cls, name: str) -> Any:
        if name in _INSPECTED and _is_built(cls) and is_inspected(cls._assay_link):
            return cls._assay_link.request("getattr", cls, name)
        return type.__getattribute__(cls, name)

    def __getattr__(cls, name: str) -> Any:
        if not name.startswith(("_", "pytest")):
            _refuse_subclass(cls)
        is_special = name.startswith("__") and name not in ("__members__", "__slots__", "__match_args__")
        if not _is_built(cls) or (is_special and not is_inspected(cls._assay_link)):
            raise AttributeError(name)
        return get_attribute(cls._assay_link, cls, name)

    def __dir__(cls) -> list[str]:
        link = cls._assay_link
        return list(link.request("dir", cls) if _is_built(cls) and not link.trusting else type.__dir__(cls))

    @property
    def __signature__(cls) -> Any:
        link = cls._assay_link
        return signature_of(link, cls) if _is_built(cls) and not link.trusting else None

    def __setattr__(cls, name: str, value: object) -> None:
        if _is_built(cls):
            cls._assay_link.request("setattr", cls, name, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(cls, name: str) -> None:
        cls._assay_link.request("delattr", cls, name)

    @property
    def register(cls) -> Any:
        return get_attribute(cls._assay_link, cls, "register")

    def __instancecheck__(cls, instance: object) -> bool:
        if type.__instancecheck__(cls, instance):
            return True
        # A protocol or an abstract class may admit objects that don't derive from it.
        return (
            "abstract" in cls._assay_traits and cls._assay_link.request("isinstance", cls, instance) is True
        )

    def __subclasscheck__(cls, subclass: type) -> bool:
        return type.__subclasscheck__(cls, subclass)


def _is_built(cls: Mirror) -> bool:
    """Whether a class stands for one of the peer's. A subclass of a mirror does not."""
    return id(cls) in cls._assay_link.table.numbers


def _refuse_subclass(cls: Mirror) -> None:
    """Defining a subclass is let pass, so that only the tests that use it are affected."""
    if "_assay_link" not in vars(cls):
        cls._assay_link.interrupt(CannotCross(f"{cls.__name__} subclasses a class in the other cell"))


class EnumMirror(Mirror):
    """An enumeration is a collection of its members."""

    def __iter__(cls) -> Any:
        return iter(cls._assay_link.request("members", cls))

    def __getitem__(cls, name: object) -> Any:
        return cls._assay_link.request("getitem", cls, name)

    def __len__(cls) -> int:
        return len(list(iter(cls)))


class _Described(str):
    """A class's `__doc__` or `__module__`. A callable instance may have its own, as a decorator does."""

    name: str

    def __get__(self, instance: Any, owner: object) -> Any:
        return str(self) if instance is None else get_attribute(instance._assay_link, instance, self.name)

    def __set_name__(self, owner: object, name: str) -> None:
        self.name = name


def resolve(objects: Objects, node: Any) -> type:
    """Return the class that a description stands for: a mirror, or one that both cells have."""
    found: Any = None
    match node:
        case ["class", "value", str(tag)]:
            found = kind_named(tag)[0]
        case ["class", "builtin", str(name)]:
            found = vars(builtins)[name]
            if found is not bool and not issubclass(found, BaseException):
                found = None
        case ["class", "twin", str(name)]:
            found = objects.twins[name]
        case ["class", "known", int(number)]:
            found = objects.link.table.objects[number]
        case ["class", "new", int(number), *details]:
            found = _build(objects, *details)
            objects.link.table.adopt(number, found)
    if not isinstance(found, type):
        raise TypeError("not a class")
    return found


def instantiate(mirror: type) -> Any:
    """Make a handle. Its class must be a mirror with no value of its own."""
    if "_assay_link" not in vars(mirror):
        raise TypeError("not a mirror")
    return object.__new__(mirror)


def _standard(link: Link, module: str, qualname: str) -> Any:
    """Find our own copy of a class of the standard library or numpy, if it is loaded."""
    library = module.partition(".")[0]
    if library in _RUNNERS or (library not in sys.stdlib_module_names and library != "numpy"):
        return None
    if link.trusting and module not in sys.modules:
        __import__(module)
    found = shapes.loaded(module, qualname) or (_UNNAMED.get(qualname) if module == "builtins" else None)
    return found if isinstance(found, type) and not isinstance(found, Mirror) else None


def _build(
    objects: Objects,
    name: str,
    qualname: str,
    module: str,
    doc: str | None,
    parents: list[Any],
    names: list[str],
    traits: list[str],
    fields: list[str],
) -> type:
    link = objects.link
    bases = [resolve(objects, parent) for parent in parents]
    standard = _standard(link, module, qualname)
    is_error = standard and issubclass(standard, BaseException)
    if is_error or _is_zone(standard):
        bases = [standard]
    elif fields and bases == [tuple]:
        bases = [collections.namedtuple("fields", fields, rename=True)]
    if not all(isinstance(base, Mirror) or value_base(base) or _is_open(objects, base) for base in bases):
        raise TypeError("a class can't be a base")
    if not any(isinstance(base, Mirror) for base in bases):
        bases.insert(0, Handle)
    ancestors = [cls for base in bases for cls in base.__mro__]
    plain = next((cls for cls in map(value_base, bases) if cls), None)
    namespace = {
        **methods.build(link, names, frozenset(traits), plain, BaseException in ancestors),
        "__class_getitem__": classmethod(lambda cls, parameters: cls),
        "__qualname__": qualname,
        "__module__": module,
        "__doc__": doc,
        "_assay_link": link,
        "_assay_traits": frozenset(traits),
        # Where the class itself is the value, ours serves if having it gives the peer no power.
        "_assay_local": standard if is_error or link.trusting or _is_inert(standard) else None,
    }
    for local in (cls for cls in ancestors if _is_zone(cls) or cls in objects.twins.values()):
        inherited = [name for name in vars(local) if not name.startswith(("__", "_abc"))]
        namespace.update({name: methods.forwarded(link, name) for name in inherited})
    if "__call__" in names and not link.trusting:
        namespace.update(__doc__=_Described(doc or ""), __module__=_Described(module))
    if "dataclass" in traits:
        namespace["__dataclass_fields__"] = records.Fields(link, fields)
    if standard and not (plain or is_error or value_base(standard) or issubclass(standard, type)):
        namespace["__class__"] = property(lambda self: standard if type(self) is mirror else type(self))
    if standard and not (is_error or isinstance(standard, ABCMeta)) and value_base(standard) is plain:
        namespace[ancestry.STANDARD] = standard
    if not link.trusting and any(ancestry.STANDARD in vars(base) for base in bases):
        ancestry.reveal()
    metaclass = EnumMirror if "enum" in traits or any(type(base) is EnumMirror for base in bases) else Mirror
    try:
        mirror: type = metaclass(name, tuple(bases), namespace)
    except TypeError as error:
        raise CannotCross(f"the class {name[:80]} can't be mirrored in the other cell") from error
    # `ABCMeta` takes a member that is the class `property`, or the like, for an abstract method.
    type.__setattr__(mirror, "__abstractmethods__", frozenset())
    if isinstance(standard, ABCMeta) and not is_error:
        standard.register(mirror)
    return mirror


def _is_open(objects: Objects, base: type) -> bool:
    return issubclass(base, BaseException) or _is_zone(base) or base in objects.twins.values()


def _is_zone(cls: object) -> bool:
    """`datetime` takes only a true instance of `tzinfo`, so a mirror must derive from it."""
    return cls is not None and cls is shapes.loaded("datetime", "tzinfo")


def _is_inert(cls: Any) -> bool:
    return cls in (object, type(None)) or getattr(cls, "__module__", "") == "collections.abc"
