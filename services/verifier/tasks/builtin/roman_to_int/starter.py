def roman_to_int(numeral: str) -> int:
    """Return the value of a Roman numeral in standard form."""
