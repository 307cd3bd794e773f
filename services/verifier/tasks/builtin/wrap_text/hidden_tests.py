def refuses(*arguments):
    try:
        wrap_text(*arguments)
    except ValueError:
        return True
    return False


assert wrap_text("fits just so", 9) == ["fits just", "so"]
assert wrap_text("  many \t gaps\n\nhere  ", 30) == ["many gaps here"]
assert wrap_text("an extraordinarily big word", 8) == ["an", "extraordinarily", "big word"]
assert wrap_text("unbreakable", 4) == ["unbreakable"]
assert wrap_text("a well-known fact", 8) == ["a", "well-known", "fact"]
assert wrap_text("\u00e9\u00e9 \u00fc\u00fc\u2003\u00f1", 5) == ["\u00e9\u00e9 \u00fc\u00fc", "\u00f1"]
assert wrap_text(" \n\t", 12) == []
assert refuses("anything", 0)
