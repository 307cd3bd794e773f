from collections.abc import Iterable


def chunk(items: Iterable[object], size: int) -> list[list[object]]:
    if size < 1:
        raise ValueError("size must be at least 1")
    every = list(items)
    return [every[start : start + size] for start in range(0, len(every), size)]
