def value_as_text(value: object) -> str:
    """Write any value as text. A long text is cut, and ends with its hash."""
    import hashlib
    from collections.abc import Iterator

    def write(item: object) -> str:
        name = type(item).__name__
        if isinstance(item, dict):
            return "{" + ", ".join(sorted(f"{write(k)}: {write(v)}" for k, v in item.items())) + "}"
        if isinstance(item, (set, frozenset)):
            return "set(" + ", ".join(sorted(map(write, item))) + ")"
        if isinstance(item, (list, tuple, Iterator)):
            kind = "iterator" if isinstance(item, Iterator) else name
            return kind + "(" + ", ".join(map(write, item)) + ")"
        if isinstance(item, str) or " at 0x" not in repr(item):
            return repr(item)
        fields = [(key, getattr(item, key)) for key in dir(item) if not key.startswith("__")]
        return name + "(" + ", ".join(f"{k}={write(v)}" for k, v in fields if not callable(v)) + ")"

    text = write(value)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return text if len(text) <= 240 else f"{text[:100]} ... {text[-60:]} (hash {digest})"
