from collections.abc import Iterable


def chunk(items: Iterable[object], size: int) -> list[list[object]]:
    """Return the items in lists of the given size."""
