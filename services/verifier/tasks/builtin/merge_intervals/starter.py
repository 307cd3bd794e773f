def merge_intervals(intervals: list[list[int]]) -> list[list[int]]:
    """Return the intervals with those that overlap or touch merged."""
