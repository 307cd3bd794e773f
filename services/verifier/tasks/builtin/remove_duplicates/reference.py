def remove_duplicates(items: list[object]) -> int:
    kept: list[object] = []
    for item in items:
        if item not in kept:
            kept.append(item)
    removed = len(items) - len(kept)
    items[:] = kept
    return removed
