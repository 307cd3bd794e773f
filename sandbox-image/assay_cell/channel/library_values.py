"""Value classes of the standard library, numpy and pandas."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from .containers import Container
from .errors import CannotCross
from .values import Kind, Value, construct

Kinds = dict[type, Kind]
_DATE = ("year", "month", "day")
_TIME = ("hour", "minute", "second", "microsecond")


def kinds(library: str) -> Kinds:
    """Import a library and list its value classes."""
    try:
        module = importlib.import_module(library)
    except ImportError as error:
        raise CannotCross(f"the tests' cell can't import {library}, so its values can't cross") from error
    return _READERS[library](module)


def _fields(*names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(value, name) for name in names]


def _datetime(module: Any) -> Kinds:
    def zone(value: Any) -> Any:
        # A zone of the sender's own is code. The offset that it gives here is data.
        cls = type(value.tzinfo)
        if value.tzinfo is None or cls.__module__ in ("datetime", "zoneinfo") or hasattr(cls, "_assay_link"):
            return value.tzinfo
        offset = value.utcoffset()
        return None if offset is None else module.timezone(offset, value.tzname() or "")

    def clock(tag: str, *names: str) -> Value:
        return Value(
            tag,
            lambda value: [value.fold, *_fields(*names)(value), zone(value)],
            lambda cls, base, fold, *parts: base.__new__(cls, *parts, fold=fold),
        )

    return {
        module.date: Value("datetime.date", _fields(*_DATE), construct),
        module.time: clock("datetime.time", *_TIME),
        module.datetime: clock("datetime.datetime", *_DATE, *_TIME),
        module.timedelta: Value("datetime.timedelta", _fields("days", "seconds", "microseconds"), construct),
        module.timezone: Value("datetime.timezone", lambda value: list(value.__getinitargs__()), construct),
    }


def _decimal(module: Any) -> Kinds:
    return {
        module.Decimal: Value("decimal.Decimal", lambda value: [module.Decimal.__str__(value)], construct)
    }


def _fractions(module: Any) -> Kinds:
    def build(cls: Any, base: Any, numerator: int, denominator: int) -> Any:
        return base.__new__(cls, int.__int__(numerator), int.__int__(denominator))

    return {module.Fraction: Value("fractions.Fraction", _fields("numerator", "denominator"), build)}


def _call(cls: Any, base: Any, *parts: Any) -> Any:
    if cls is not base:
        raise CannotCross(f"a subclass of {base.__name__} can't cross between cells")
    return base(*parts)


def _pathlib(module: Any) -> Kinds:
    classes = (module.PurePosixPath, module.PureWindowsPath, module.PosixPath)
    return {cls: Value(f"pathlib.{cls.__name__}", lambda path: [str(path)], _call) for cls in classes}


def _uuid(module: Any) -> Kinds:
    return {module.UUID: Value("uuid.UUID", _fields("hex"), _call)}


def _zoneinfo(module: Any) -> Kinds:
    return {module.ZoneInfo: Value("zoneinfo.ZoneInfo", _fields("key"), _call)}


def _re(module: Any) -> Kinds:
    def build(cls: Any, base: Any, pattern: str, flags: int) -> Any:
        return module.compile(pattern, flags)

    return {module.Pattern: Value("re.Pattern", _fields("pattern", "flags"), build)}


def _array(module: Any) -> Kinds:
    def write(value: Any, items: list[Any]) -> None:
        module.array.__delitem__(value, slice(None))
        module.array.frombytes(value, items[0].encode("latin-1"))

    kind = Container(
        "array.array",
        lambda value: [str(value, "latin-1")],
        write,
        shell=construct,
        fixed=_fields("typecode"),
        unchanged=list.__eq__,
    )
    return {module.array: kind}


def _numpy(np: Any) -> Kinds:
    def spell(dtype: Any) -> Any:
        if (dtype.names and dtype.hasobject) or dtype.kind not in "biufcmMOSUV":
            raise CannotCross(f"numpy values of type {dtype} can't cross between cells")
        return tuple(dtype.descr) if dtype.names else dtype.str

    def dtype_of(spelling: Any) -> Any:
        dtype = np.dtype(list(spelling) if type(spelling) is tuple else str.__str__(spelling))
        spell(dtype)
        return dtype

    def read(value: Any) -> list[Any]:
        array = np.asarray(value)
        return list(array.flat) if array.dtype.hasobject else [array.tobytes().decode("latin-1")]

    def write(value: Any, items: list[Any]) -> None:
        array = np.asarray(value)
        if array.dtype.hasobject:
            for index, item in zip(np.ndindex(array.shape), items, strict=True):
                array[index] = item
        elif array.nbytes:
            array[...] = np.frombuffer(items[0].encode("latin-1"), array.dtype).reshape(array.shape)

    def shell(cls: Any, base: Any, spelling: Any, *shape: int) -> Any:
        return np.zeros(shape, dtype_of(spelling)).view(cls)

    def unchanged(before: list[Any], after: list[Any]) -> bool:
        if len(before) != len(after):
            return False
        return all(
            a is b or (type(a) is type(b) is str and a == b) for a, b in zip(before, after, strict=True)
        )

    def scalar(cls: Any, base: Any, spelling: Any, data: str) -> Any:
        dtype = dtype_of(spelling)
        # frombuffer refuses object types, which would read the bytes as pointers.
        return np.frombuffer(data.encode("latin-1"), dtype)[0] if dtype.itemsize else dtype.type()

    def scalar_parts(value: Any) -> list[Any]:
        return [spell(value.dtype), value.tobytes().decode("latin-1")]

    def layout(value: Any) -> list[Any]:
        return [spell(value.dtype), *value.shape]

    found: Kinds = {
        np.ndarray: Container("numpy.ndarray", read, write, shell=shell, fixed=layout, unchanged=unchanged)
    }
    for cls in set(np.sctypeDict.values()) - {np.object_}:
        found[cls] = Value(f"numpy.{cls.__name__}", scalar_parts, scalar)
        dtype = type(np.dtype(cls))
        found[dtype] = Value(
            f"numpy.{dtype.__name__}", lambda v: [spell(v)], lambda cls, base, spelling: dtype_of(spelling)
        )
    return found


def _pandas(module: Any) -> Kinds:
    from . import pandas_values

    return pandas_values.kinds(module)


_READERS: dict[str, Callable[[Any], Kinds]] = {
    "array": _array,
    "datetime": _datetime,
    "decimal": _decimal,
    "fractions": _fractions,
    "numpy": _numpy,
    "pandas": _pandas,
    "pathlib": _pathlib,
    "re": _re,
    "uuid": _uuid,
    "zoneinfo": _zoneinfo,
}
