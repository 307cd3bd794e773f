"""How the plus sets compare an answer with the reference's: equal, or close where floats occur."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def close_within(arguments: Any, expected: Any, actual: Any, tolerance: float) -> bool:
    if actual == expected:
        return True
    items = expected if isinstance(expected, (list, tuple)) and expected else [expected]
    if not tolerance and all(isinstance(item, float) for item in items):
        tolerance = 1e-6
    return tolerance > 0 and type(actual) is type(expected) and _close(expected, actual, tolerance)


def _close(expected: Any, actual: Any, tolerance: float) -> bool:
    """The test of numpy's `allclose` with `rtol=1e-7`, without the cost of importing it."""
    if isinstance(expected, (list, tuple)):
        return len(expected) == len(actual) and all(
            _close(e, a, tolerance) for e, a in zip(expected, actual, strict=True)
        )
    return bool(
        actual == expected or abs(actual - expected) <= tolerance + 1e-7 * abs(expected) < float("inf")
    )
