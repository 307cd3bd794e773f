def wrap_text(text: str, width: int) -> list[str]:
    """Return the text as lines of at most the given width."""
