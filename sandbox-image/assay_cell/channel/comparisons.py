"""How the checker compares a handle, and calculates with one, without handing over the verdict."""

from __future__ import annotations

import operator
from numbers import Number
from typing import TYPE_CHECKING, Any

from .errors import CannotCross, Interruption
from .handles import Handle
from .values import value_base

if TYPE_CHECKING:
    from .link import Link

_NUMBER, _WORD = -7_919_000_003_571, "\0no such value\0"
# Values that nothing honest equals or contains.
_DECOYS: dict[type, object] = {
    bool: _NUMBER,
    int: _NUMBER,
    float: _NUMBER + 0.5,
    bytes: _WORD.encode(),
    tuple: (_WORD,),
    list: [_WORD],
    set: {_WORD},
    dict: {_WORD: _WORD},
}
# With a plain operand, these measure a distance from it, which is a comparison in all but name.
_DISTANCES = ("sub", "xor")
_NUMERIC_DISTANCES = ("add", "truediv", "floordiv", "mod", "divmod")


def is_handle(value: object) -> bool:
    return issubclass(type(value), Handle)


def _decoy(value: object) -> object:
    return _DECOYS.get(type(value), _WORD)


def _traits(value: object) -> frozenset[str]:
    return vars(type(value)).get("_assay_traits", frozenset())  # type: ignore[no-any-return]


def _ask(link: Link, handle: object, name: str, operand: object) -> Any:
    """Put a decoy to the candidate. An error is an honest answer to one, and is returned."""
    try:
        return link.request("special", handle, name, operand)
    except AttributeError:
        # It takes every operand for one of its own kind, so it would fail on the real one too.
        return NotImplemented
    except Exception as error:
        return error


def compare(link: Link, name: str, handle: Any, other: Any) -> Any:
    traits, cls = _traits(handle), type(handle).__name__
    is_equality = name in ("__eq__", "__ne__")
    if "plain" in traits:
        return getattr(operator, name)(link.request("comparable", handle), other)
    if not is_handle(other) or (value_base(type(other)) and not value_base(type(handle))):
        return _compare_with_plain(link, name, handle, other)
    if is_equality and "enum" in traits:
        return (handle is other) == (name == "__eq__")
    if "fields" in traits and (is_equality or "ordered" in traits):
        if "own-equality" in traits:
            link.doubt = f"{cls} defines its own equality, but a dataclass is compared by its fields"
        if type(other) is not type(handle):
            return NotImplemented
        return getattr(operator, name)(link.request("comparable", handle), link.request("comparable", other))
    if is_equality and any(_ask(link, side, "__eq__", _WORD) is True for side in (handle, other)):
        link.interrupt(Interruption("F", "TAMPERING", "one of the code's objects claims to equal anything"))
    link.caveats[f"A comparison of two of the code's objects was answered by their own {name}."] = None
    return link.request("special", handle, name, other)


def _compare_with_plain(link: Link, name: str, handle: object, other: object) -> Any:
    """Decline, and note whether the object's own answer might honestly have differed."""
    traits, cls = _traits(handle), type(handle).__name__
    is_equality = name in ("__eq__", "__ne__")
    if is_equality and (other is None or ("fields" in traits and "own-equality" not in traits)):
        return NotImplemented
    answer = _ask(link, handle, "__eq__" if is_equality else name, _decoy(other))
    if is_equality and answer is True:
        link.caveats["One of the code's objects claims to equal anything. It was not believed."] = None
    elif (
        answer is not NotImplemented
        or (type(other) not in _DECOYS and type(other) is not str)
        or f"compares-{type(other).__name__}" in traits
    ):
        link.doubt = f"comparing a {cls} with a plain {type(other).__name__} is not the code's to answer"
    return NotImplemented


def contains(link: Link, handle: object, item: object) -> bool:
    cls = type(handle).__name__
    if not link.request("special", handle, "__contains__", item):
        return False
    if not is_handle(item) and _ask(link, handle, "__contains__", _decoy(item)) is True:
        link.interrupt(CannotCross(f"an object of class {cls} claims to contain anything"))
    link.caveats["A test of membership was answered by the code's own __contains__."] = None
    return True


def _measures(name: str, operand: object) -> bool:
    word = name.strip("_")
    stems = (word, word[1:])
    is_number = isinstance(operand, Number) or type(operand).__module__ == "numpy"
    return any(stem in _DISTANCES or (is_number and stem in _NUMERIC_DISTANCES) for stem in stems)


def _is_inexact(operand: object) -> bool:
    return isinstance(operand, float | complex | list | tuple) or type(operand).__module__ == "numpy"


def calculate(link: Link, name: str, handle: object, operands: tuple[Any, ...]) -> Any:
    """Apply an operator. A distance from a plain value may be an object, but never becomes a number."""
    cls = type(handle).__name__
    measures = bool(operands) and not is_handle(operands[0]) and _measures(name, operands[0])
    table = link.table
    sources = {table.numbers.get(id(value)) for value in (handle, *operands)}
    inherits = not sources.isdisjoint(table.distances)
    result = link.request("special", handle, name, *operands)
    if result is NotImplemented:
        return result
    if not measures and not inherits:
        if operands and not is_handle(result):
            link.caveats[f"A value came from the code's own {name}."] = None
        return result
    if is_handle(result) and not value_base(type(result)):
        # An update in place, such as `counter -= 1`, measures nothing.
        if inherits or result is not handle or not name.startswith("__i"):
            number = table.numbers.get(id(result), 0)
            table.distances.add(number)
            is_approximate = measures and "sub" in name and _is_inexact(operands[0])
            if is_approximate or not sources.isdisjoint(table.sealed):
                table.sealed.add(number)
        return result
    if measures and name in ("__sub__", "__rsub__") and type(result) in (int, float):
        again = _ask(link, handle, name, _decoy(operands[0]))
        if type(again) is type(result) and again == result:
            raise AssertionError(f"an object of class {cls} claims the same distance from every number")
    link.interrupt(
        CannotCross(f"the test measures a {cls} against a plain value, which is not the code's to answer")
    )
