assert wrap_text("the quick brown fox", 10) == ["the quick", "brown fox"]
assert wrap_text("short", 20) == ["short"]
assert wrap_text("a b c", 1) == ["a", "b", "c"]
