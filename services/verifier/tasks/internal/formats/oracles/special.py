"""Comparisons for the tasks of the plus sets that have more than one right answer."""

from __future__ import annotations

import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def any_root(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    terms = [c * math.pow(actual, power) for power, c in enumerate(arguments[0])]
    return bool(abs(sum(terms)) <= tolerance)


def any_order(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    return set(actual) == set(expected)


def matched(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    """The answer may be a bool, or a match object or None."""
    return bool(expected == (actual if isinstance(actual, bool) else actual is not None))


def anything(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    """The statement is too vague for EvalPlus to reject any answer."""
    return True


def or_zero(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    return bool(actual == expected or actual == 0)


def either_height(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    """A pyramid's height may be read as the slant height, as the reference does, or the upright one."""
    if actual == expected:
        return True
    edge, height = arguments
    area = edge**2 + 2 * edge * math.sqrt((edge / 2) ** 2 + height**2)
    if abs(actual - round(area)) <= tolerance:
        return True
    return type(actual) is type(expected) is float and math.isclose(
        actual, expected, rel_tol=1e-7, abs_tol=1e-6
    )


def either_alignment(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    """Numbers of unequal length may be padded with zeros before their digits are compared."""
    width = max(len(str(number)) for number in arguments)
    first, second = (str(number).zfill(width) for number in arguments)
    return bool(
        actual == expected or actual == sum(abs(int(a) - int(b)) for a, b in zip(first, second, strict=True))
    )
