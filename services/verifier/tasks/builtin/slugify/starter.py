def slugify(title: str) -> str:
    """Return the title as a URL slug."""
