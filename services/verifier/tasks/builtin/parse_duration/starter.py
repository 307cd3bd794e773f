def parse_duration(text: str) -> int:
    """Return the number of seconds in a duration."""
