def is_palindrome(text: str) -> bool:
    """Say whether the text's letters and digits read the same backwards."""
