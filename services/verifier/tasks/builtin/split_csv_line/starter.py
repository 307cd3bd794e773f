def split_csv_line(line: str) -> list[str]:
    """Return the fields of one line of CSV."""
