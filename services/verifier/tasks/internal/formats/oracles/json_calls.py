"""Helpers for tests whose arguments and answers were written as JSON, which has no tuples or integer keys."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def from_json(text: str) -> Any:
    import json

    return json.loads(text)


def either(method: Callable[[], Any], function: Callable[[], Any]) -> Any:
    """Return the method of `Solution` if the code has it, and otherwise the function."""
    try:
        return method()
    except (NameError, AttributeError):
        return function()


def with_integer_keys(mapping: dict[str, Any]) -> dict[Any, Any]:
    try:
        return {int(key): value for key, value in mapping.items()}
    except ValueError:
        return mapping


def tuple_as_list(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def same_as_json(actual: Any, expected: Any, tolerance: float) -> bool:
    """Compare with the expected value, or with the one item of a list that wraps it."""
    if _same(actual, expected, tolerance):
        return True
    return isinstance(expected, list) and len(expected) == 1 and _same(actual, expected[0], tolerance)


def _same(actual: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, list):
        if not isinstance(actual, (list, tuple)) or len(actual) != len(expected):
            return False
        return all(_same(a, e, tolerance) for a, e in zip(actual, expected, strict=True))
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or len(actual) != len(expected):
            return False
        spelled = {_json_key(key): value for key, value in actual.items()}
        return all(key in spelled and _same(spelled[key], e, tolerance) for key, e in expected.items())
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        if expected != expected:
            return actual != actual
        if tolerance and abs(expected) < float("inf"):
            return bool(abs(actual - expected) <= tolerance * max(1, abs(expected)))
    if tolerance and isinstance(actual, float) and type(expected) is int:
        return abs(actual - expected) <= tolerance
    return bool(actual == expected)


def _json_key(key: Any) -> Any:
    if key is None:
        return "null"
    return str(key).lower() if isinstance(key, (int, float)) else key
