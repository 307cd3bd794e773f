import unicodedata


def is_palindrome(text: str) -> bool:
    kept = [c for c in unicodedata.normalize("NFC", text.casefold()) if c.isalnum()]
    return kept == kept[::-1]
