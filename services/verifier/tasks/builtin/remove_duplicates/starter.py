def remove_duplicates(items: list[object]) -> int:
    """Remove repeated items in place, and return how many were removed."""
