def word_counts(text: str) -> list[tuple[str, int]]:
    """Return each word with its count, the most frequent first."""
