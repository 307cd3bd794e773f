"""pandas frames, series, indexes and scalars, taken apart into tuples of plain values."""

from __future__ import annotations

from typing import Any

import numpy as np  # type: ignore[import-not-found]

from .containers import Container
from .errors import CannotCross
from .values import Kind, Value


def _same(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in (tuple, list):
        # A list is a cell of an object column, which reports its own changes.
        return a is b or (type(a) is tuple and len(a) == len(b) and all(map(_same, a, b)))
    return a is b or (type(a) is type(b) and type(a).__module__.startswith(_SCALARS) and _spelt_alike(a, b))


_SCALARS = ("builtins", "numpy", "pandas", "datetime")


def _spelt_alike(a: Any, b: Any) -> bool:
    return getattr(type(a), "__hash__", None) is not None and repr(a) == repr(b)


class _Codec:
    def __init__(self, pd: Any) -> None:
        self.pd = pd

    def spell_array(self, holder: Any) -> tuple[Any, ...]:
        """Take apart the values of a series or an index."""
        dtype = holder.dtype
        if isinstance(dtype, self.pd.CategoricalDtype):
            codes = tuple(holder.array.codes.tolist())
            return "category", codes, self.spell_index(dtype.categories), bool(dtype.ordered)
        if not isinstance(dtype, np.dtype):
            name = f"string[{dtype.storage}]" if dtype.name == "string" else str(dtype)
            return "extension", name, tuple(holder.array)
        array = np.asarray(holder)
        return ("object", tuple(array)) if dtype.hasobject else ("bytes", dtype.str, array.tobytes())

    def array(self, kind: str, *parts: Any) -> Any:
        match kind, parts:
            case "category", (codes, categories, ordered):
                return self.pd.Categorical.from_codes(list(codes), self.index(*categories), ordered)
            case "extension", (str(name), items):
                return self.pd.array(list(items), dtype=name)
            case "bytes", (str(dtype), bytes(data)):
                # frombuffer refuses object types, which would read the bytes as pointers.
                return np.frombuffer(data, dtype).copy()
        array = np.empty(len(parts[0]), object)
        for position, item in enumerate(parts[0]):
            array[position] = item
        return array

    def spell_index(self, index: Any) -> tuple[Any, ...]:
        if isinstance(index, self.pd.RangeIndex):
            return "range", index.name, index.start, index.stop, index.step
        if isinstance(index, self.pd.MultiIndex):
            codes = tuple(tuple(level.tolist()) for level in index.codes)
            return "multi", tuple(index.names), tuple(map(self.spell_index, index.levels)), codes
        is_spaced = isinstance(index, self.pd.DatetimeIndex | self.pd.TimedeltaIndex)
        return "flat", index.name, self.spell_array(index), index.freqstr if is_spaced else None

    def index(self, kind: str, name: Any, *parts: Any) -> Any:
        if kind == "range":
            return self.pd.RangeIndex(*parts, name=name)
        if kind == "multi":
            levels = [self.index(*level) for level in parts[0]]
            return self.pd.MultiIndex(levels, [list(codes) for codes in parts[1]], names=list(name))
        array = self.array(*parts[0])
        index = self.pd.Index(array, dtype=array.dtype, name=name, tupleize_cols=False)
        return type(index)(index, freq=parts[1]) if parts[1] else index

    def column(self, spelling: tuple[Any, ...], **options: Any) -> Any:
        array = self.array(*spelling)
        return self.pd.Series(array, dtype=array.dtype, **options)

    def read_series(self, series: Any) -> list[Any]:
        return [
            self.spell_array(series),
            self.spell_index(series.index),
            series.name,
            tuple(series.attrs.items()),
        ]

    def write_series(self, series: Any, parts: list[Any]) -> None:
        values, index, name, attrs = parts
        self.pd.Series.__init__(series, self.column(values, index=self.index(*index), name=name))
        series.name, series.attrs = name, dict(attrs)

    def read_frame(self, frame: Any) -> list[Any]:
        columns = tuple(self.spell_array(column) for _, column in self.pd.DataFrame.items(frame))
        return [
            columns,
            self.spell_index(frame.index),
            self.spell_index(frame.columns),
            tuple(frame.attrs.items()),
        ]

    def write_frame(self, frame: Any, parts: list[Any]) -> None:
        columns, index, labels, attrs = parts
        rows = self.index(*index)
        built = self.pd.DataFrame(dict(enumerate(map(self.column, columns))), index=range(len(rows)))
        built.index, built.columns = rows, self.index(*labels)
        self.pd.DataFrame.__init__(frame, built)
        frame.attrs = dict(attrs)


def _empty(cls: Any, base: Any) -> Any:
    value = base.__new__(cls)
    base.__init__(value, dtype=object)
    return value


def kinds(pd: Any) -> dict[type, Kind]:
    codec = _Codec(pd)

    def table(name: str, read: Any, write: Any) -> Container:
        def unchanged(before: list[Any], after: list[Any]) -> bool:
            return _same(tuple(before), tuple(after))

        return Container(f"pandas.{name}", read, write, shell=_empty, unchanged=unchanged)

    def value(cls: type, parts: Any, build: Any) -> tuple[type, Kind]:
        def build_exactly(wanted: type, base: type, *given: Any) -> Any:
            if wanted is not base:
                raise CannotCross(f"a subclass of {base.__name__} can't cross between cells")
            return build(*given)

        return cls, Value(f"pandas.{cls.__name__}", parts, build_exactly)

    def moment(instant: Any, zone: Any) -> Any:
        naive = pd.Timestamp(instant)
        return naive if zone is None else naive.tz_localize("UTC").tz_convert(zone)

    def zone_of(stamp: Any) -> Any:
        # A zone of pytz crosses by its name.
        return getattr(stamp.tz, "zone", stamp.tz)

    indexes = (pd.Index, pd.RangeIndex, pd.MultiIndex, pd.CategoricalIndex, pd.IntervalIndex)
    times = (pd.DatetimeIndex, pd.TimedeltaIndex, pd.PeriodIndex)
    return dict(
        [
            (pd.DataFrame, table("DataFrame", codec.read_frame, codec.write_frame)),
            (pd.Series, table("Series", codec.read_series, codec.write_series)),
            *(value(cls, lambda i: list(codec.spell_index(i)), codec.index) for cls in indexes + times),
            value(pd.Timestamp, lambda stamp: [stamp.asm8, zone_of(stamp)], moment),
            value(pd.Timedelta, lambda span: [span.asm8], pd.Timedelta),
            value(
                pd.Period, lambda p: [p.ordinal, p.freqstr], lambda n, freq: pd.Period(ordinal=n, freq=freq)
            ),
            value(
                pd.Interval, lambda interval: [interval.left, interval.right, interval.closed], pd.Interval
            ),
            value(type(pd.NA), lambda _: [], lambda: pd.NA),
            value(type(pd.NaT), lambda _: [], lambda: pd.NaT),
        ]
    )
