assert word_counts("the cat the") == [("the", 2), ("cat", 1)]
assert word_counts("Go, go, GO!") == [("go", 3)]
assert word_counts("") == []
